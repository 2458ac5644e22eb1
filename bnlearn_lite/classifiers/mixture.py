"""A mixture of naive Bayes networks, in which each member describes one cluster of each class's rows."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from ..data.groups import members
from ..data.rows import Rows
from ..model.kinds import DiscreteTable
from ..model.network import Network
from ..model.record import Fitted
from ..model.space import Model, normalised
from .cells import indicators, ordered_states
from .graphs import augmented, averaged

# EM starts with widely blurred counts, so that clusters gather rows that are near each other and not only equal.
EARLY_BLURS = (0.7, 0.7, 0.6, 0.5, 0.4, 0.3)
LATE_STEPS = 5


def as_members(mixture: Network, record: Fitted) -> Model:
    """A network for each cluster, so that the model's variables are just the columns."""
    *variables, cluster = mixture.variables.values()
    target, star, networks = variables[0].name, augmented(variables, {}), {}
    masses = mixture.tables[target].values.T * mixture.tables[cluster.name].values
    for at, mass in enumerate(masses.T):
        rows = slice(at, None, cluster.size)
        tables = {v.name: DiscreteTable((target,), mixture.tables[v.name].values[rows].copy()) for v in variables[1:]}
        tables[target] = DiscreteTable((), mass[None] / mass.sum())
        networks[f"cluster {at + 1}"] = star.rebuilt(cpts=tables, fitted=record)
    return averaged(networks, masses.sum(axis=0).tolist())


def fit_mixture(rows: Rows, size: int, blur: float, strength: float, seed: int) -> Network:
    """One network whose last variable is the hidden cluster, by EM within each class. The target is the first.

    A count spreads to the ordered state d steps away in proportion to `blur`^d, and a cluster's table row is
    smoothed toward its whole class's by `strength` cases.
    """
    target, *features = rows.variables.values()
    marks, starts = indicators(rows, [(feature.name,) for feature in features])
    sizes, rng = np.diff(starts), np.random.default_rng(seed)
    layout = tuple((feature.size, ordered_states(feature)) for feature in features)
    blurs = [*(max(blur, early) for early in EARLY_BLURS), *[blur] * LATE_STEPS] if size > 1 else [blur]

    def shares(counts: np.ndarray, toward: np.ndarray, cases: float) -> np.ndarray:
        mass = counts + cases * toward
        return mass / np.repeat(np.add.reduceat(mass, starts[:-1]), sizes, axis=0)

    weights = rows.frequencies()
    overall = shares((marks.T @ weights)[:, None], 1 / np.repeat(sizes, sizes)[:, None], 1)
    values = np.tile(overall, (target.size, 1, size))
    masses = np.full((target.size, size), 0.5 / size)
    for state, chosen in enumerate(members(rows[target.name].astype(np.intp))):
        if not len(chosen):
            continue
        own, weight = marks[chosen], weights[chosen, None]
        by_cell = own.T
        whole = shares(_blurring(layout, blur) @ (by_cell @ weight), overall, min(strength, 1))
        founders = np.argsort(rng.exponential(size=len(chosen)) / weight[:, 0])[:size]
        belonging = np.zeros((len(chosen), size))
        belonging[founders, np.arange(len(founders))] = 1
        for width in blurs:
            tables = shares(_blurring(layout, width) @ (by_cell @ belonging), whole, strength)
            logs = own @ np.log(tables) + np.log(belonging.sum(axis=0) + 0.5 / size)
            belonging = weight * np.exp(normalised(logs.T).T)
        values[state] = shares(_blurring(layout, blur) @ (by_cell @ belonging), whole, strength)
        masses[state] += belonging.sum(axis=0)
    cluster, classes = max(rows.variables, key=len) + " cluster", masses.sum(axis=1)
    cpts = {
        target.name: DiscreteTable((), classes[None] / classes.sum()),
        cluster: DiscreteTable((target.name,), masses / classes[:, None]),
    }
    for feature, part in zip(features, np.split(values, starts[1:-1], axis=1), strict=True):
        cpts[feature.name] = DiscreteTable((target.name, cluster), part.mT.reshape(-1, feature.size))
    edges = [(parent, name) for name, table in cpts.items() for parent in table.parents]
    return Network(edges, {**rows.variables, cluster: range(size)}, cpts)


@lru_cache(maxsize=16)
def _blurring(layout: tuple[tuple[int, int], ...], blur: float) -> sparse.csr_array:
    """For features of so many states, of which so many are ordered."""
    kernels = {}
    for size, ordered in set(layout):
        kernel = blur ** abs(np.arange(ordered)[:, None] - np.arange(ordered))
        kernels[size, ordered] = sparse.block_diag(
            [sparse.coo_array(kernel / kernel.sum(axis=0)), sparse.eye_array(size - ordered)], "coo"
        )
    return sparse.csr_array(sparse.block_diag([kernels[feature] for feature in layout]))
