"""What counted tables with back-off smoothing say of some rows, worked out for just the cells that those fall in."""

import numpy as np

from ..data.rows import Rows
from ..data.statistics import Family
from .cells import cell_numbers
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
        logs += np.log(_shares(training, rows, families[start : start + step], strength)).sum(axis=0)
    return logs


def _shares(training: Rows, rows: Rows, families: list[Family], strength: float) -> np.ndarray:
    """P(feature | class, parents) by family, row and class. The longest families come first."""
    sizes = np.array([rows.variables[family[-1]].size for family in families])
    own, totals = _counts(training, rows, [family[-1:] for family in families])
    pooled = (own.sum(axis=2) + strength / sizes[:, None]) / (totals.sum(axis=2) + strength)
    shares = (own + strength * pooled[..., None]) / (totals + strength)
    for depth in range(1, len(families[0])):
        deeper = [(*family[:depth], family[-1]) for family in families if len(family) > depth]
        own, totals = _counts(training, rows, deeper)
        shares[: len(deeper)] = (own + strength * shares[: len(deeper)]) / (totals + strength)
    return shares


def _counts(training: Rows, rows: Rows, families: list[Family]) -> tuple[np.ndarray, np.ndarray]:
    """By family, row and class: the count of the row's cell, and that of its parents' states. Zero for a blank."""
    classes = next(iter(training.variables.values())).size
    cells, starts = cell_numbers(training, families)
    weights = None if training.weights is None else np.tile(training.weights, len(families))
    # Cell 0 gathers the blanks.
    counts = np.bincount(((cells + 1) * classes + training.codes[0]).ravel(), weights, (starts[-1] + 1) * classes)
    counts = counts.reshape(-1, classes).astype(float)
    counts[0] = 0
    sizes = np.array([rows.variables[family[-1]].size for family in families])
    widths = np.append(1, np.repeat(sizes, np.diff(starts) // sizes))  # of each row of each table
    totals = np.add.reduceat(counts, widths.cumsum() - widths)
    wanted = cell_numbers(rows, families)[0] + 1
    return counts.take(wanted, axis=0), totals.take(np.repeat(np.arange(len(widths)), widths)[wanted], axis=0)
