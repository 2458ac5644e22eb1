"""Statistics kept only for the configurations that occur: sparse counts, and centred moments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np


def flat_index(columns: Iterable[np.ndarray], sizes: Iterable[int], length: int, kind: type = np.intp) -> np.ndarray:
    """Each row's cell in a table with these axes, the last fastest."""
    index: np.ndarray = np.zeros(length, kind)
    for column, size in zip(columns, sizes, strict=True):
        index *= size
        index += column
    return index


def configurations_at(cells: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """The inverse of `flat_index`."""
    configurations = np.empty((len(sizes), len(cells)), np.int16)
    for axis in reversed(range(len(sizes))):
        cells, configurations[axis] = np.divmod(cells, max(sizes[axis], 1))
    return configurations


def group_ids(columns: Iterable[np.ndarray], length: int) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows of non-negative columns in sorted order; also give one example row of each."""
    keys, span = np.zeros(length, np.int64), 1
    for column in columns:
        size = int(column.max(initial=0)) + 1
        if span * size >= 1 << 62:
            keys, span = _ranks(keys, span), length
        keys *= size
        keys += column
        span *= size
    ids = _ranks(keys, span)
    examples = np.empty(ids.max(initial=-1) + 1, np.intp)
    examples[ids[::-1]] = np.arange(length)[::-1]
    return ids, examples


def _ranks(keys: np.ndarray, span: int) -> np.ndarray:
    if span > 4 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    return (np.cumsum(np.bincount(keys, minlength=1) > 0) - 1)[keys]


def members(ids: np.ndarray) -> list[np.ndarray]:
    """The rows of each group."""
    return np.split(np.argsort(ids, kind="stable"), np.cumsum(np.bincount(ids))[:-1]) if len(ids) else []


@dataclass(frozen=True)
class Groups:
    """For m configurations of k discrete variables, the weight of their rows and the moments of d numeric ones."""

    configurations: np.ndarray  # (k, m)
    weights: np.ndarray  # (m,)
    means: np.ndarray  # (d, m)
    scatter: np.ndarray | None = None  # (d, d, m), sums of products about the means; None where each group is a row

    @classmethod
    def from_dense(cls, counts: np.ndarray, sizes: Sequence[int]) -> "Groups":
        cells = np.flatnonzero(counts)
        return cls.of_counts(configurations_at(cells, sizes), counts.ravel()[cells])

    @classmethod
    def of_counts(cls, configurations: np.ndarray, weights: np.ndarray) -> "Groups":
        return cls(configurations, weights, np.empty((0, len(weights))), np.empty((0, 0, len(weights))))

    def cells(self, sizes: Sequence[int]) -> np.ndarray:
        return flat_index(self.configurations, sizes, len(self.weights))

    def collapsed(self) -> "Groups":
        """Merge the groups that share a configuration."""
        ids, examples = group_ids(self.configurations, len(self.weights))
        count, width = len(examples), len(self.means)
        weights = np.bincount(ids, self.weights, count)
        # Measured from a member of their own group, values near 1e9 keep their small differences.
        means = self.means[:, examples]
        gaps = self.means - means[:, ids]
        for mean, gap in zip(means, gaps, strict=True):
            shift = np.bincount(ids, self.weights * gap, count) / weights
            mean += shift
            gap -= shift[ids]
        scatter = np.empty((width, width, count))
        for i, j in combinations_with_replacement(range(width), 2):
            products = self.weights * gaps[i] * gaps[j] + (0 if self.scatter is None else self.scatter[i, j])
            scatter[i, j] = scatter[j, i] = np.bincount(ids, products, count)
        return Groups(self.configurations[:, examples], weights, means, scatter)

    def pooled(self, keeping: int = 0) -> "Groups":
        """Merge the groups that agree in the first so many discrete variables."""
        return Groups(self.configurations[:keeping], self.weights, self.means, self.scatter).collapsed()

    def scaled(self, factor: float) -> "Groups":
        scatter = None if self.scatter is None else self.scatter * factor
        return Groups(self.configurations, self.weights * factor, self.means, scatter)

    def __add__(self, other: "Groups") -> "Groups":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Groups(*(np.concatenate(pair, axis=-1) for pair in pairs)).collapsed()
