"""The Gaussian kind: normal about a linear function of its Gaussian parents, for each configuration of the others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ....data.groups import Groups
from ....data.rows import Rows
from ....data.statistics import Counts, Family, Statistics
from ....data.variables import Variable
from ....errors import DataError, NetworkError, quoted
from ...checks import finite_numbers
from ...record import Scoring
from ..base import Estimating, Node, Table
from .integration import integrate
from .regression import checked_lines, maximum_likelihood, smoothed


@dataclass(frozen=True, eq=False)
class GaussianTable(Table):
    """`moments` has the table's rows: the weight, then the means and the flattened scatter matrix of the Gaussian
    parents and the variable itself.
    """

    moments: np.ndarray | None = None

    kind, title = "gaussian", "Gaussian"
    extra_keys = ("moments",)
    integrate = staticmethod(integrate)

    @classmethod
    def accepts(cls, parent: Variable) -> bool:
        return not parent.numeric or parent.kind == cls.kind

    @classmethod
    def columns(cls, node: Node) -> tuple[str, ...]:
        return ("intercept", *(f"slope({parent})" for parent in node.numeric_parents), "variance")

    @classmethod
    def cells(cls, node: Node) -> int:
        width = len(node.numeric_parents) + 1
        return node.configurations * (1 + width + width**2)

    @classmethod
    def placeholder(cls, shape: tuple[int, int]) -> np.ndarray:
        return np.broadcast_to(np.arange(shape[1]) == shape[1] - 1, shape)  # the standard normal

    @classmethod
    def read(cls, node: Node, entry: Mapping[str, Any]) -> Self:
        values, name = super().read(node, entry).values, quoted(node.name)
        if (values[:, -1] <= 0).any():
            raise NetworkError(f"The variance of {name}, last in each row of its table, must be above zero.")
        moments = entry.get("moments")
        if moments is not None:
            moments = finite_numbers(moments, f"The moments of {name}")
            if moments.shape != (len(values), cls.cells(node) // len(values)) or (moments[:, 0] < 0).any():
                raise NetworkError(f"The moments of {name} do not match its table. Remove them, or fit it again.")
        return cls(node.parent_names, values, moments)

    @classmethod
    def estimate(cls, statistics: Statistics, family: Family, estimator: Estimating) -> Self:
        groups, sizes = statistics.sparse(family), statistics.sizes(family)
        assert groups.scatter is not None
        if not len(groups.weights):
            raise DataError(f"No row has values for {quoted(family[-1])} and all its parents.")
        width, cells = len(groups.means), groups.cells(sizes)
        moments = np.zeros((math.prod(sizes), 1 + width + width**2))
        moments[cells] = np.column_stack([groups.weights, groups.means.T, groups.scatter.reshape(width**2, -1).T])
        if estimator.method == "ml":
            return cls(family[:-1], maximum_likelihood(statistics, family, moments[:, 0], estimator.unbiased), moments)
        return cls(family[:-1], smoothed(statistics, family, len(moments), cells), moments)

    @classmethod
    def parameters(cls, node: Node) -> int:
        return math.prod(cls.shape(node))

    @classmethod
    def log_fit(cls, statistics: Statistics, families: Sequence[Family], scoring: Scoring) -> np.ndarray:
        fits, way_out = [], 'Its likelihood is unbounded: drop a parent, or give it "cuts".'
        for family in families:
            rows, rss = statistics.sparse(family).weights, checked_lines(statistics, family, way_out).rss
            fits.append(-(rows * (np.log(2 * math.pi * rss / rows) + 1)).sum() / 2)
        return np.array(fits)

    @classmethod
    def information(cls, statistics: Statistics, family: Family, corrected: bool) -> float:
        """Half the log of the share of the last variable's variance, within a class, that the other leaves."""
        groups = statistics.sparse(family)
        if not len(groups.weights):
            return 0.0
        classes = groups.pooled(keeping=1)
        assert groups.scatter is not None and classes.scatter is not None
        before = (classes.scatter[-1, -1] / classes.weights)[
            np.searchsorted(classes.configurations[0], groups.configurations[0])
        ]
        left = groups.scatter[-1, -1]
        if len(groups.means) == 2:
            left = left - groups.scatter[0, 1] ** 2 / np.where(groups.scatter[0, 0] > 0, groups.scatter[0, 0], np.inf)
        # One more row of the class's own spread keeps a group of one row from seeming perfectly explained.
        share = (np.maximum(left, 0) / np.where(before > 0, before, 1) + 1) / (groups.weights + 1)
        return float(-np.log(np.where(before > 0, share, 1)) @ groups.weights / groups.weights.sum() / 2)

    def statistics(self, node: Node) -> Counts | None:
        if self.moments is None:
            return None
        width, seen = self.values.shape[1] - 1, self.moments[self.moments[:, 0] > 0].T
        configurations = Groups.from_dense(self.moments[:, 0], [p.size for p in node.discrete_parents]).configurations
        return Groups(configurations, seen[0], seen[1 : 1 + width], seen[1 + width :].reshape(width, width, -1))

    @property
    def cases(self) -> np.ndarray | None:
        return None if self.moments is None else self.moments[:, 0]

    def draw(self, node: Node, rows: Rows, lines: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        intercept, *slopes, variance = self.values[lines].T
        shifts = (slope * rows.numbers[parent] for slope, parent in zip(slopes, node.numeric_parents, strict=True))
        return intercept + sum(shifts) + np.sqrt(variance) * rng.standard_normal(len(lines))
