"""A mixture of naive Bayes networks, in which each member describes one cluster of each class's rows."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from ..data.groups import members
from ..data.rows import Rows
from ..data.variables import Variable
from ..model.kinds import DiscreteTable
from ..model.record import Fitted
from ..model.space import Model
from .cells import FLOAT, indicators, ordered_states, softmax
from .graphs import augmented, averaged

# EM starts with widely blurred counts, so that clusters gather rows that are near each other and not only equal.
EARLY_BLURS = (0.7, 0.7, 0.6, 0.5, 0.4, 0.3)
LATE_STEPS = 5
AT_ONCE = 1 << 20  # rows × classes × clusters, to keep the arrays small


@dataclass(frozen=True)
class Mixture:
    variables: list[Variable]  # the target is the first
    masses: np.ndarray  # P(class, cluster)
    tables: np.ndarray  # P(state | class, cluster), by the features' states laid end to end, class and cluster

    def log_joints(self, rows: Rows) -> np.ndarray:
        """log P(class, features) by row and class."""
        marks, _ = indicators(rows, [(feature.name,) for feature in self.variables[1:]])
        logs = np.log(self.tables).reshape(len(self.tables), -1).astype(FLOAT)
        masses = np.log(self.masses).astype(FLOAT)
        step, parts = max(1, AT_ONCE // masses.size), []
        for start in range(0, len(rows), step):
            by_cluster = marks[start : start + step] @ logs + masses.ravel()
            parts.append(softmax(by_cluster.reshape(-1, masses.shape[1]))[1])
        return np.concatenate(parts).reshape(len(rows), -1)

    def model(self, record: Fitted | None) -> Model:
        """A network for each cluster, so that the model's variables are just the columns."""
        (target, *features), star, networks = self.variables, augmented(self.variables, {}), {}
        parts = np.split(self.tables, np.cumsum([feature.size for feature in features[:-1]], dtype=int))
        for at, mass in enumerate(self.masses.T):
            tables = {
                feature.name: DiscreteTable((target.name,), part[:, :, at].T.copy())
                for feature, part in zip(features, parts, strict=True)
            }
            tables[target.name] = DiscreteTable((), mass[None] / mass.sum())
            networks[f"cluster {at + 1}"] = star.rebuilt(cpts=tables, fitted=record)
        return averaged(networks, self.masses.sum(axis=0).tolist())


def fit_mixture(rows: Rows, size: int, blur: float, strength: float, seed: int) -> Mixture:
    """By EM within each class, all at once. The target is the first variable.

    A count spreads to the ordered state d steps away in proportion to `blur`^d, and a cluster's table row is
    smoothed toward its whole class's by `strength` cases.
    """
    target, *features = rows.variables.values()
    marks, _ = indicators(rows, [(feature.name, target.name) for feature in features])
    by_cell, of_class = marks.T, indicators(rows, [(target.name,)])[0]
    by_class, classes = of_class.T, rows[target.name].astype(np.intp)
    layout = tuple((feature.size, ordered_states(feature)) for feature in features)
    sizes = np.array([feature.size for feature in features])
    states = np.arange(sizes.sum())
    by_feature = sparse.csr_array((np.ones(len(states), FLOAT), states, np.append(0, sizes.cumsum())))

    def shares(belonging: np.ndarray, width: float, prior: np.ndarray) -> np.ndarray:
        """By state, class and cluster, from each row's weight in each cluster."""
        counts = _blurring(layout, width) @ (by_cell @ belonging).reshape(len(states), -1)
        mass = counts.reshape(len(states), target.size, -1)
        mass += prior
        counts /= np.repeat(by_feature @ counts, sizes, axis=0)
        return mass

    weights = rows.frequencies()[:, None]
    overall = (by_cell @ weights).reshape(len(states), -1).sum(axis=1) + 1 / np.repeat(sizes, sizes)
    overall /= np.repeat(by_feature @ overall, sizes)
    prior = strength * shares(weights, blur, min(strength, 1) * overall[:, None, None])
    belonging = weights
    if size > 1:
        unit = max(float(weights.mean()), 1)  # keeps great weights within single precision
        light, light_prior = (weights / unit).astype(FLOAT), np.maximum(prior / unit, 1e-20).astype(FLOAT)
        one_case = max(1 / unit, 1e-12)
        belonging = _founders(classes, weights[:, 0], size, seed) * one_case
        for width in [*(max(blur, early) for early in EARLY_BLURS), *[blur] * LATE_STEPS]:
            logs = marks @ np.log(shares(belonging, width, light_prior)).reshape(-1, size)
            logs += np.log(by_class @ belonging + one_case / 2 / size).take(classes, axis=0)
            chances = softmax(logs)[0]
            belonging = chances * light
        belonging = chances * weights
    masses = by_class @ belonging + 0.5 / size
    return Mixture([target, *features], masses / masses.sum(), shares(belonging, blur, prior))


def _founders(classes: np.ndarray, weights: np.ndarray, size: int, seed: int) -> np.ndarray:
    """By row and cluster: one case in each cluster of each class, drawn by weight."""
    rng, belonging = np.random.default_rng(seed), np.zeros((len(classes), size), FLOAT)
    for own in members(classes):
        founders = own[np.argsort(rng.exponential(size=len(own)) / weights[own])[:size]]
        belonging[founders, np.arange(len(founders))] = 1
    return belonging


@lru_cache(maxsize=32)
def _blurring(layout: tuple[tuple[int, int], ...], blur: float) -> sparse.csr_array:
    """For features of so many states, of which so many are ordered."""
    sizes, ordered = np.array(layout).T
    starts = np.repeat(sizes.cumsum() - sizes, sizes)
    states, ordered = np.arange(sizes.sum()), np.repeat(ordered, sizes)
    # An ordered state is reached from all of its feature's ordered states, and any other just from itself.
    spreads = states - starts < ordered
    first, reach = np.where(spreads, starts, states), np.where(spreads, ordered, 1)
    ends = np.append(0, reach.cumsum())
    sources = np.arange(ends[-1]) + np.repeat(first - ends[:-1], reach)
    kernel = blur ** abs(sources - np.repeat(states, reach))
    kernel /= np.bincount(sources, kernel)[sources]
    matrix = sparse.csr_array((np.where(kernel > 1e-6, kernel, 0).astype(FLOAT), sources, ends))
    matrix.eliminate_zeros()
    return matrix
