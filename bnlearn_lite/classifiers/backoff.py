"""What counted tables with back-off smoothing say of some rows, worked out for just the cells that those fall in."""

import numpy as np

from ..data.rows import Rows
from ..data.statistics import Family
from .cells import FLOAT, cell_numbers
from .graphs import Parents

AT_ONCE = 1 << 19  # features × rows × classes, to keep the arrays small


def log_prior(training: Rows, strength: float) -> np.ndarray:
    """log P(class). Here and below, the target is the first variable."""
    classes = next(iter(training.variables.values())).size
    mass = np.bincount(training.codes[0], training.frequencies(), classes) + strength / classes
    return np.log(mass / mass.sum())


def log_likelihoods(training: Rows, rows: Rows, parents: Parents, strength: float) -> np.ndarray:
    """log P(features | class) by row and class, as tables under `backoff_prior` give it.

    A blank feature is passed over, and its children back off to the parents before it. Where it has children, that
    only comes near to summing it out.
    """
    classes = next(iter(training.variables.values())).size
    logs = np.zeros((len(rows), classes))
    families = sorted(((*given, name) for name, given in parents.items()), key=len, reverse=True)
    step = max(1, AT_ONCE // (len(rows) * classes))
    for start in range(0, len(families), step):
        shares = _shares(training, rows, families[start : start + step], strength)
        logs += np.log(np.maximum(shares, 1e-35, out=shares), out=shares).sum(axis=0)
    return logs


def _shares(training: Rows, rows: Rows, families: list[Family], strength: float) -> np.ndarray:
    """P(feature | class, parents) by family, row and class. The longest families come first."""
    classes, alone = next(iter(training.variables.values())).size, [family[-1:] for family in families]
    uniform = np.array([1 / rows.variables[name].size for (name,) in alone], FLOAT)[:, None, None]
    own, rest = _split(training, rows, alone, strength, classes=1)
    pooled = own + rest * uniform
    own, rest = _split(training, rows, alone, strength, classes)
    shares = own + rest * pooled
    for depth in range(1, len(families[0])):
        deeper = [(*family[:depth], family[-1]) for family in families if len(family) > depth]
        own, rest = _split(training, rows, deeper, strength, classes)
        shares[: len(deeper)] *= rest
        shares[: len(deeper)] += own
    return shares


def _split(
    training: Rows, rows: Rows, families: list[Family], strength: float, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """By family, row and class: the share that a cell's own count gives it, and the share left to the coarser table.

    One class pools them all.
    """
    cells, starts = cell_numbers(training, families)
    cells = (cells + 1) * classes + (training.codes[0] if classes > 1 else 0)  # cell 0 gathers the blanks
    weights = None if training.weights is None else np.tile(training.weights, len(families))
    counts = np.bincount(cells.ravel(), weights, (starts[-1] + 1) * classes).reshape(-1, classes)
    counts[0] = 0
    sizes = np.array([rows.variables[family[-1]].size for family in families])
    widths = np.append(1, np.repeat(sizes, np.diff(starts) // sizes))  # of each row of each table
    per_case = np.repeat(1 / (np.add.reduceat(counts, widths.cumsum() - widths) + strength), widths, axis=0)
    wanted = cell_numbers(rows, families)[0] + 1
    own, rest = (counts * per_case).astype(FLOAT), (strength * per_case).astype(FLOAT)
    return own.take(wanted, axis=0), rest.take(wanted, axis=0)
