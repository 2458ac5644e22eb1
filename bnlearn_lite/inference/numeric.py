"""Numeric variables, which their kinds integrate out. That leaves likelihoods over their hidden discrete parents."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..data.groups import group_ids, members
from ..data.rows import Rows
from ..errors import LimitError, listing
from ..model.kinds.base import Component, Integral
from ..model.network import Network
from .engine import BLOCK_CELLS, Engine, Posterior
from .logspace import Likelihood
from .plan import Purpose, Scope, ancestors


@dataclass(frozen=True)
class _Tied:
    """Numeric variables, all of one kind, that unobserved ones tie together."""

    network: Network
    names: Scope
    unknown: Scope
    hidden: Scope  # discrete parents that are summed over
    given: Scope  # discrete parents that are observed

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.network.variables[name].size for name in self.hidden)

    def check(self) -> None:
        if len(self.unknown) > limits.GAUSSIAN_UNKNOWNS:
            raise LimitError(
                f"{listing(self.unknown)} are linked numeric variables without values; the limit is "
                f"{limits.GAUSSIAN_UNKNOWNS:,}. Observe some of them."
            )
        mixture = math.prod(self.shape)
        if mixture > limits.GAUSSIAN_MIXTURE or mixture * len(self.names) * len(self.unknown) > limits.CELLS // 4:
            raise LimitError(
                f"{listing(self.names)} are a mixture of {mixture:,} distributions, over the unobserved "
                f"{listing(self.hidden)}; the limit is {limits.GAUSSIAN_MIXTURE:,}, or 2^25 cells. Observe some."
            )

    def solve(self, rows: Rows, target: str | None) -> Integral:
        solved = np.empty((3, math.prod(self.shape), len(rows)))
        if self.unknown and self.given:
            for chosen in members(group_ids((rows[name] for name in self.given), len(rows))[0]):
                for whole, part in zip(solved, self._integrate(rows.take(chosen), target), strict=True):
                    whole[:, chosen] = part
        else:
            solved[0], solved[1], solved[2] = self._integrate(rows, target)
        solved[0][np.isnan(solved[0])] = 0  # a blank in a variable that has no numeric neighbour
        return Integral(*solved)

    def likelihood(self, solved: Integral) -> Likelihood:
        return Likelihood(self.hidden, solved.log_density.reshape(*self.shape, -1))

    def _integrate(self, rows: Rows, target: str | None) -> Integral:
        nodes, lines = [self.network.nodes[name] for name in self.names], [self._lines(n, rows) for n in self.names]
        return self.network.tables[self.names[0]].integrate(Component(nodes, lines, self.unknown, rows, target))

    def _lines(self, name: str, rows: Rows) -> np.ndarray:
        """The table's row for each hidden configuration and each row; with unknowns, all rows share theirs."""
        mixture = math.prod(self.shape)
        hidden = dict(zip(self.hidden, np.indices(self.shape).reshape(len(self.hidden), mixture, 1), strict=True))
        index, read = np.zeros((mixture, 1), np.intp), slice(1 if self.unknown else None)
        for level in self.network.tables[name].levels(self.network.nodes[name]):
            index = index * level.size + (hidden[level.name] if level.name in hidden else rows[level.name][read])
        return self.network.tables[name].values[index]


def _components(network: Network, rows: Rows, target: str | None) -> list[_Tied]:
    """For rows that observe the same variables, but for those with no numeric neighbour."""
    import networkx as nx

    seen = {name for name, high in zip(rows.variables, rows.codes.max(axis=1), strict=True) if high >= 0}
    needed = ancestors(network.parents, [name for name in rows.numbers if name in seen or name == target])
    ties, rank = nx.Graph(), rows.position
    for name in (name for name in rows.numbers if name in needed):
        ties.add_node(name)
        ties.add_edges_from((name, p) for p in network.parents[name] if p in rows.numbers and p not in seen)
    components = []
    for tied in nx.connected_components(ties):
        names = tuple(sorted(tied, key=rank.__getitem__))
        parents = dict.fromkeys(p for name in names for p in network.parents[name] if p not in rows.numbers)
        unknown, hidden = (tuple(name for name in group if name not in seen) for group in (names, parents))
        components.append(_Tied(network, names, unknown, hidden, tuple(p for p in parents if p in seen)))
        components[-1].check()
    return components


def _alike(network: Network, rows: Rows) -> Iterator[np.ndarray]:
    """Groups of rows that need the same components."""
    deciding = {parent for name in rows.numbers for parent in network.parents[name]}
    deciding |= {name for name in rows.numbers if not rows.numbers.keys().isdisjoint(network.parents[name])}
    yield from members(group_ids((rows[name] < 0 for name in rows.variables if name in deciding), len(rows))[0])


def likelihoods(network: Network, row: Rows) -> list[Likelihood]:
    """What one row's numeric values say of the discrete variables."""
    return [part.likelihood(part.solve(row, None)) for part in _components(network, row, None)]


def integrated_posterior(
    network: Network, engine: Engine, rows: Rows, targets: Scope, purpose: Purpose, supplied: Sequence[Likelihood]
) -> Posterior:
    """The posterior in a network with numeric variables, of discrete targets or of one that is numeric."""
    target = targets[0] if targets and targets[0] in rows.numbers else None
    lines = 2 if target else math.prod(network.variables[name].size for name in targets)
    whole = Posterior(np.empty((lines, len(rows))), np.empty(len(rows)))
    for group in _alike(network, rows):
        parts = _components(network, rows.take(group), target)
        step = max(1, 4 * BLOCK_CELLS // sum((math.prod(part.shape) * len(part.names) for part in parts), 1))
        for chosen in np.split(group, range(step, len(group), step)):
            block, factors, keep, moments = rows.take(chosen), [soft.take(chosen) for soft in supplied], targets, None
            for part in parts:
                solved = part.solve(block, target)
                factors.append(part.likelihood(solved))
                if target in part.names:
                    keep, moments = part.hidden, (solved.mean, solved.variance)
                    if target not in part.unknown:
                        moments = block.numbers[target], 0.0
            values, whole.log_evidence[chosen] = engine.run(block, keep, purpose, factors)
            whole.values[:, chosen] = values if moments is None else mix_moments(values, *moments)
    return whole


def mix_moments(weights: np.ndarray, means: np.ndarray | float, variances: np.ndarray | float) -> np.ndarray:
    """The mean and variance of a mixture whose parts lie along the first axis."""
    mean = (weights * means).sum(axis=0)
    return np.array([mean, (weights * (variances + (means - mean) ** 2)).sum(axis=0)])
