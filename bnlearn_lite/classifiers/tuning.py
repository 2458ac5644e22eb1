"""Tables tuned for conditional likelihood.

Over families whose parents are joined to each other, a classifier is a logistic regression on table cells. So tuning
is a convex problem, and its answer can be written as ordinary tables again.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np
from scipy import sparse

from ..data.rows import Rows
from ..data.statistics import Family
from ..learning.counting import count
from ..learning.estimators import backoff_prior
from ..model.kinds import DiscreteTable
from ..model.kinds.dirichlet import estimate
from .cells import indicators, ordered_states
from .descent import dot, minimise
from .graphs import Parents

BACKOFF = 4.0  # of the counted tables that tuning starts from
KNOTS = 5
STEP_WORK = 1e9  # multiplications in one optimisation, which bounds its steps
Arrays = dict[Family, np.ndarray]  # the class is each one's first axis, and the family () is the class alone


def tuned_tables(rows: Rows, parents: Parents, penalty: float, trust: float) -> dict[str, DiscreteTable]:
    """Maximise Σ log P(class | features) − `penalty`/2 · |change|². The target is the first variable.

    The change is from the counted tables, with their log odds multiplied by `trust`. Nothing fits the
    features' own distribution, so the tables are good for complete rows alone.
    """
    target = next(iter(rows.variables.values()))
    families = [(*given, name) for name, given in parents.items()]
    shapes = [[rows.variables[name].size for name in family] for family in families]
    marks, starts = indicators(rows, families)
    labels = np.zeros((len(rows), target.size))
    labels[np.arange(len(rows)), rows[target.name]] = rows.frequencies()

    def unstacked(cells: np.ndarray) -> Arrays:
        parts = zip(families, shapes, np.split(cells, starts[1:-1]), strict=True)
        return {family: part.T.reshape(-1, *shape) for family, shape, part in parts}

    statistics = count(rows, [(target.name, *family) for family in families])
    counts = {
        f: statistics.dense((target.name, *f)).reshape(-1, *shape) for f, shape in zip(families, shapes, strict=True)
    }
    pooled = {family: _counted_logs(cells.sum(axis=0, keepdims=True)) for family, cells in counts.items()}
    odds = np.vstack([(_counted_logs(counts[f]) - pooled[f]).reshape(target.size, -1).T for f in families]) * trust
    layouts = [tuple((v.size, ordered_states(v)) for v in map(rows.variables.__getitem__, f)) for f in families]
    basis = sparse.csr_array(sparse.block_diag([_basis(layout) for layout in layouts]))
    change, intercepts = _regress(marks, basis, marks @ odds, labels, penalty)
    logs = {(): intercepts} | {family: cells + pooled[family] for family, cells in unstacked(odds + change).items()}
    tables = {}
    for family, values in _conditionals(logs).items():
        *given, name = (target.name, *family)
        tables[name] = DiscreteTable(tuple(given), np.maximum(values.reshape(-1, values.shape[-1]), 1e-300))
    return tables


def _counted_logs(counts: np.ndarray) -> np.ndarray:
    flat = counts.reshape(-1, counts.shape[-1])
    return np.log(estimate(flat, backoff_prior(flat, counts.shape[:-1], BACKOFF), mode=False)).reshape(counts.shape)


@lru_cache(maxsize=64)
def _basis(layout: tuple[tuple[int, int], ...]) -> sparse.coo_array:
    """A table's cells as sums of effects: of each subset of its family, and smooth along ordered states.

    The layout gives each member's number of states, and how many of them are ordered.
    """
    axes = []
    for size, ordered in layout:
        place = np.linspace(0, 1, ordered)[:, None]
        knots = min(KNOTS, ordered)
        bumps = np.maximum(0, 1 - abs(place * (knots - 1) - np.arange(knots)))
        smooth = np.hstack([1.5 * (2 * place - 1), 0.5 * bumps])
        own = sparse.block_diag([sparse.coo_array(smooth), 0.7 * sparse.eye_array(size - ordered)])
        axes.append(sparse.hstack([np.ones((size, 1)), own]))
    return reduce(lambda first, second: sparse.kron(first, second, "coo"), axes)


def _regress(
    marks: sparse.csr_array, basis: sparse.csr_array, offsets: np.ndarray, labels: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Ridge logistic regression on `marks @ basis`. Gives each cell's change, and each class's intercept."""
    weights, classes = labels.sum(axis=1), labels.shape[1]
    mass = marks.T @ weights / weights.sum()
    seen = np.flatnonzero(mass)
    used = np.unique(basis[seen].indices)
    marks, effects, mass = marks[:, seen], basis[seen][:, used], mass[seen]
    # Centred effects, scaled by their curvature, take far fewer steps.
    means = effects.T @ mass
    curvature = np.append(np.maximum(effects.power(2).T @ mass - means**2, 0), 1) * weights.sum() / (5 * classes)
    scale = (curvature + penalty)[:, None] ** -0.5
    prior = np.log(labels.sum(axis=0) + 0.5)
    offsets, marks_back, effects_back = offsets + prior, marks.T, effects.T

    def intercepts(terms: np.ndarray) -> np.ndarray:
        return terms[-1] - np.einsum("e,ec->c", means, terms[:-1])

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        terms = point.reshape(-1, classes) * scale
        scores = marks @ (effects @ terms[:-1]) + offsets + intercepts(terms)
        scores -= scores.max(axis=1, keepdims=True)
        chances = np.exp(scores)
        totals = chances.sum(axis=1)
        errors = chances * (weights / totals)[:, None] - labels
        excess = errors.sum(axis=0)
        slope = np.vstack([effects_back @ (marks_back @ errors) - np.outer(means, excess), excess]) + penalty * terms
        value = dot(weights, np.log(totals)) - (labels * scores).sum() + penalty / 2 * (terms**2).sum()
        return value, (slope * scale).ravel()

    work = (marks.nnz + effects.nnz + 10 * len(labels) + 20 * len(used)) * classes
    terms = minimise(loss, len(scale) * classes, _steps(work)).reshape(-1, classes) * scale
    return basis[:, used] @ terms[:-1], prior + intercepts(terms)


def _steps(work: float) -> int:
    return int(np.clip(STEP_WORK / work, 25, 100))


def _hosts(families: Sequence[Family]) -> dict[Family, Family]:
    """For each family, the earlier one that holds all its parents."""
    rank = {family[-1]: at for at, family in enumerate(families) if family}
    return {f: families[max(map(rank.__getitem__, f[:-1]))] if f[:-1] else () for f in families if f}


def _axes(names: Sequence[str], host: Family) -> tuple[list[int], list[int]]:
    """Where the class and these variables stand among the host's axes, and its other axes."""
    axes = [0, *(host.index(name) + 1 for name in names)]
    return axes, [axis for axis in range(len(host) + 1) if axis not in axes]


def _conditionals(logs: Arrays) -> Arrays:
    """The tables whose product is proportional to exp(Σ logs).

    From the last family up, each row's total moves into the family that holds its parents.
    """
    logs, hosts, tables = dict(logs), _hosts(list(logs)), {}
    for family in reversed(logs):
        top = logs[family].max(axis=-1, keepdims=True)
        values = np.exp(logs[family] - top)
        totals = values.sum(axis=-1, keepdims=True)
        tables[family], moved = values / totals, (top + np.log(totals))[..., 0]
        if family:
            host = hosts[family]
            axes, others = _axes(family[:-1], host)
            logs[host] = logs[host] + np.expand_dims(moved.transpose(np.argsort(axes)), others)
    return {family: tables[family] for family in logs}
