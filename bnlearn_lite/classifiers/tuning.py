"""Tables tuned for conditional likelihood.

Over families whose parents are joined to each other, a classifier is a logistic regression on table cells. So tuning
is a convex problem, and its answer can be written as ordinary tables again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..data.rows import Rows
from ..data.statistics import Family
from ..learning.counting import count
from ..learning.estimators import backoff_prior
from ..model.kinds import DiscreteTable
from ..model.kinds.dirichlet import estimate
from .cells import FLOAT, indicators, softmax
from .descent import dot, minimise
from .effects import basis
from .graphs import Parents

BACKOFF = 4.0  # of the pooled tables that tuning starts from
MOST_STEPS = 100
Arrays = dict[Family, np.ndarray]  # the class is each one's first axis, and the family () is the class alone


class Effort(NamedTuple):
    tolerance: float
    work: float  # in multiplications, which bounds the steps
    fewest_steps: int


ROUGH, CLOSE = Effort(2e-3, 5e7, 12), Effort(1e-4, 1.5e8, 25)


class Tuner:
    """Maximises Σ log P(class | features) − `penalty`/2 · |change|² over one graph. The target is the first variable.

    The change is from tables that are the same for every class. Nothing fits the features' own distribution, so the
    tables are good for complete rows alone.
    """

    def __init__(self, rows: Rows, parents: Parents) -> None:
        self.rows, self.parents, self.target = rows, parents, next(iter(rows.variables.values()))
        self.families = [(*given, name) for name, given in parents.items()]
        marks, self.starts = indicators(rows, self.families)
        weights, every = rows.frequencies(), basis(rows.variables, self.families)
        # The regression is on `marks @ effects`, over just the cells and effects that some row has.
        mass = marks.T @ weights / weights.sum()
        seen = np.flatnonzero(mass)
        effects = every[seen]
        used = np.flatnonzero(np.bincount(effects.indices))
        self.marks, self.effects, self.basis = marks[:, seen], effects[:, used], every[:, used]
        # Centred effects, scaled by their curvature, take far fewer steps.
        self.means = (self.effects.T @ mass[seen]).astype(FLOAT)
        self.variances = np.append(np.maximum(self.effects.power(2).T @ mass[seen] - self.means**2, 0), 1)
        self.prior = np.log(np.bincount(rows.codes[0], weights, self.target.size) + 0.5).astype(FLOAT)
        # Two classes' terms are opposite at the optimum, so the second's alone are fitted, as their difference.
        self.free = slice(1, 2) if self.target.size == 2 else slice(0, self.target.size)
        # Each effect's size by free class, and last the intercepts. A fit starts from those of the one before.
        self.terms = np.zeros((len(used) + 1, self.free.stop - self.free.start), FLOAT)
        per_class = self.marks.nnz + self.effects.nnz + 10 * len(rows) + 20 * len(used)
        self.step_work = per_class * (self.terms.shape[1] + 2)
        self.steps = 0

    def trial(self, test: Rows, penalty: float) -> np.ndarray:
        """The logs of the classes' odds by row and class, from a rough fit."""
        change, intercepts = self._fit(penalty, ROUGH)
        return indicators(test, self.families)[0] @ change + intercepts

    def tables(self, penalty: float) -> dict[str, DiscreteTable]:
        change, intercepts = self._fit(penalty, CLOSE)
        statistics = count(self.rows, self.families)
        logs: Arrays = {(): intercepts}
        for family, cells in zip(self.families, np.split(change, self.starts[1:-1]), strict=True):
            counts, sizes = statistics.dense(family), statistics.sizes(family)
            pooled = estimate(counts, backoff_prior(counts, sizes[:-1], BACKOFF), mode=False)
            logs[family] = np.log(pooled).reshape(sizes) + cells.T.reshape(-1, *sizes)
        tables = {}
        for family, values in _conditionals(logs).items():
            *given, name = (self.target.name, *family)
            tables[name] = DiscreteTable(tuple(given), np.maximum(values.reshape(-1, values.shape[-1]), 1e-300))
        return tables

    def _fit(self, penalty: float, effort: Effort) -> tuple[np.ndarray, np.ndarray]:
        """Ridge logistic regression. Gives each cell's change, and each class's intercept."""
        rows, classes, free = self.rows, self.target.size, self.free
        marks, effects, marks_back, effects_back = self.marks, self.effects, self.marks.T, self.effects.T
        unit = max(float(rows.frequencies().mean()), 1)  # keeps great weights within single precision
        weights = (rows.frequencies() / unit).astype(FLOAT)
        penalty = max(penalty / unit / (2 if classes == 2 else 1), 1e-8)
        scale = ((self.variances * weights.sum() / (5 * classes) + penalty)[:, None] ** -0.5).astype(FLOAT)
        truths = np.arange(len(rows)) * classes + rows.codes[0]

        def intercepts(terms: np.ndarray) -> np.ndarray:
            logs = self.prior.copy()
            logs[free] += terms[-1] - np.einsum("e,ec->c", self.means, terms[:-1])
            return logs

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            self.steps += 1
            terms = point.reshape(self.terms.shape) * scale
            scores = np.repeat(intercepts(terms)[None], len(rows), axis=0)
            scores[:, free] += marks @ (effects @ terms[:-1])
            errors, log_totals = softmax(scores)
            errors *= weights[:, None]
            errors.ravel()[truths] -= weights
            excess, slope = np.einsum("rc->c", errors[:, free]), penalty * terms
            value = dot(weights, log_totals - scores.ravel()[truths]) + dot(slope.ravel(), terms.ravel()) / 2
            slope[:-1] += effects_back @ (marks_back @ errors[:, free]) - self.means[:, None] * excess
            slope[-1] += excess
            return value, (slope * scale).ravel()

        steps = int(np.clip(effort.work / self.step_work, effort.fewest_steps, MOST_STEPS))
        point = minimise(loss, (self.terms / scale).ravel(), steps, effort.tolerance)
        self.terms = point.reshape(self.terms.shape) * scale
        change = np.zeros((self.basis.shape[0], classes))
        change[:, free] = self.basis @ self.terms[:-1]
        # Centred, or one class's tables would bear all the change, and be too extreme to update.
        return change - change.mean(axis=1, keepdims=True), intercepts(self.terms).astype(float)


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
