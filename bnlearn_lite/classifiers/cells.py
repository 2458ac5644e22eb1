"""Rows as a sparse matrix of the table cells that they fall in, which makes an optimiser's steps products."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ..data.amounts import parse_number
from ..data.groups import flat_index
from ..data.rows import Rows
from ..data.statistics import Family
from ..data.variables import Variable


def indicators(rows: Rows, families: Sequence[Family]) -> tuple[sparse.csr_array, np.ndarray]:
    """A column for each cell of each family, and where each family's begin. A family with a blank marks none."""
    shapes = [[rows.variables[name].size for name in family] for family in families]
    starts = np.cumsum([0, *map(math.prod, shapes)])
    cells = np.empty((len(families), len(rows)), np.int32)
    for line, family, shape, start in zip(cells, families, shapes, starts, strict=False):
        codes = [rows[name] for name in family]
        line[:] = np.where(np.min(codes, axis=0) < 0, -1, start + flat_index(codes, shape, len(rows)))
    known = cells.T >= 0
    ends = np.append(0, known.sum(axis=1).cumsum())
    return sparse.csr_array((np.ones(ends[-1]), cells.T[known], ends), (len(rows), starts[-1])), starts


def ordered_states(variable: Variable) -> int:
    """How many of the first states are intervals or rising numbers, whose neighbours are likely to be alike."""
    size = variable.size - variable.has_missing_state
    if not 2 < size <= 256:
        return 0
    rising = variable.cuts is not None or (np.diff([parse_number(s) for s in variable.states[:size]]) > 0).all()
    return size if rising else 0
