"""Rows as a sparse matrix of the table cells that they fall in, which makes an optimiser's steps products."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import sparse

from ..data.amounts import parse_number
from ..data.rows import Rows
from ..data.statistics import Family
from ..data.variables import Variable

FLOAT = np.float32  # ample for an optimiser's steps, and twice as fast as double precision


def cell_numbers(rows: Rows, families: Sequence[Family]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cell of each family, or −1 for a blank, with the tables laid end to end; and where each begins."""
    cells, lengths = np.zeros((len(families), len(rows)), np.int32), np.ones(len(families), np.int32)
    blank = np.zeros(cells.shape, bool)
    for axis in range(max(map(len, families))):
        # A family with no such axis gets one with a single state.
        sizes = np.array([rows.variables[f[axis]].size if axis < len(f) else 1 for f in families], np.int32)
        codes = rows.codes[[rows.position[f[min(axis, len(f) - 1)]] for f in families]]
        blank |= codes < 0
        codes[sizes == 1] = 0
        cells *= sizes[:, None]
        cells += codes
        lengths *= sizes
    starts = np.append(0, lengths.cumsum()).astype(np.int32)
    cells += starts[:-1, None]
    cells[blank] = -1
    return cells, starts


def indicators(rows: Rows, families: Sequence[Family]) -> tuple[sparse.csr_array, np.ndarray]:
    """A column for each cell of each family, and where each family's begin. A family with a blank marks none."""
    cells, starts = cell_numbers(rows, families)
    cells = cells.T.ravel()
    ends = np.arange(len(rows) + 1, dtype=np.int32) * len(families)
    return sparse.csr_array(((cells >= 0).astype(FLOAT), np.maximum(cells, 0), ends), (len(rows), starts[-1])), starts


def softmax(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row of logs as shares, and the log of its total."""
    # NumPy reduces along a short last axis slowly, and is slow with subnormal numbers too.
    top = logs.max(axis=1) if logs.shape[1] > 24 else np.ascontiguousarray(logs.T).max(axis=0)
    shares = logs - top[:, None]
    np.exp(np.maximum(shares, -50, out=shares), out=shares)
    totals = np.einsum("rc->r", shares)
    shares /= totals[:, None]
    return shares, top + np.log(totals)


def ordered_states(variable: Variable) -> int:
    """How many of the first states are intervals or rising numbers, whose neighbours are likely to be alike."""
    size = variable.size - variable.has_missing_state
    if not 2 < size <= 256:
        return 0
    return size if variable.cuts is not None or _rising(variable.states[:size]) else 0


@lru_cache(maxsize=1024)
def _rising(states: tuple[str, ...]) -> bool:
    return bool((np.diff([parse_number(state) for state in states]) > 0).all())
