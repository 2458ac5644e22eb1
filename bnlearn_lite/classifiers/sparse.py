"""Naive Bayes on a sparse matrix, at a cost that follows its entries. It gives what `train` gives on the dense table.

Such a matrix has many thousands of columns, so all their tables lie end to end, and a cell is a state of a column.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..data.groups import group_ids, members
from ..data.labels import spell
from ..data.reading import Reading
from ..data.statistics import Family, Statistics
from ..data.tally import Tally
from ..data.variables import Origin, Variable
from ..learning.cuts import Sketch, buckets_for
from ..learning.estimators import Estimator
from ..learning.fitting import make_record, with_tables
from ..learning.profiles import FEW_VALUES
from ..model.kinds.dirichlet import estimate, pseudo_counts
from ..model.network import Network
from ..model.space import normalised
from .graphs import augmented


def canonical(matrix: Any) -> csr_array:
    """With one entry for each cell that is not zero. The caller's own arrays are left alone."""
    matrix = csr_array(matrix)
    if not matrix.data.all() or not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    return matrix


def smooths_evenly(estimator: Estimator) -> bool:
    """Whether every count gets the same addition, above zero, which is all that this module can do."""
    return not estimator.follows_counts and bool(pseudo_counts(*estimator.even_prior(1)) > 0)


@dataclass(frozen=True)
class _States:
    """In the order of the columns, and then rising."""

    columns: np.ndarray
    lows: np.ndarray  # the state's value or, in a column that is cut, its interval's lower end
    cut: np.ndarray  # by column

    @classmethod
    def of(cls, matrix: csr_array, classes: np.ndarray, weights: np.ndarray) -> "_States":
        height, width = matrix.shape
        with_zeros = np.flatnonzero(np.bincount(matrix.indices, minlength=width) < height)
        columns, values = np.append(matrix.indices, with_zeros), np.append(matrix.data, np.zeros(len(with_zeros)))
        _, distinct = group_ids([columns, np.searchsorted(np.unique(values), values)], len(values))
        cut = np.bincount(columns[distinct], minlength=width) > FEW_VALUES
        kept = distinct[~cut[columns[distinct]]]
        parts = [(columns[kept], values[kept])]
        if cut.any():
            cuts = _cuts(matrix[:, np.flatnonzero(cut)].tocsc(), classes, weights)
            parts += [
                ([at] * (len(own) + 1), [-np.inf, *own]) for at, own in zip(np.flatnonzero(cut), cuts, strict=True)
            ]
        columns, lows = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(columns, kind="stable")
        return cls(columns[order], lows[order], cut)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.columns, prepend=-1))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.columns))

    @cached_property
    def zeros(self) -> np.ndarray:
        return self.find(np.arange(len(self.cut)), np.zeros(len(self.cut)))

    def find(self, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each value's state, or −1 if its column never held it. All the columns are searched by halves at once."""
        found, last = self.starts[columns], (self.starts + self.sizes - 1)[columns]
        for power in reversed(range(int(self.sizes.max() - 1).bit_length())):
            further = np.minimum(found + (1 << power), last)
            found = np.where(self.lows[further] <= values, further, found)
        return np.where(self.cut[columns] | (self.lows[found] == values), found, -1)


def _cuts(matrix: Any, classes: np.ndarray, weights: np.ndarray) -> list[list[float]]:
    """By the MDL rule, with each class's zeros as one heavy row."""
    by_class, sizes, cuts = np.bincount(classes, weights), np.bincount(classes), []
    for start, end in zip(matrix.indptr[:-1], matrix.indptr[1:], strict=True):
        rows = matrix.indices[start:end]
        some = np.flatnonzero(sizes > np.bincount(classes[rows], minlength=len(sizes)))
        zeros = (by_class - np.bincount(classes[rows], weights[rows], len(sizes)))[some]
        values = np.append(matrix.data[start:end], np.zeros(len(some)))
        most = buckets_for(matrix.shape[1])
        cuts.append(Sketch.of(values, np.append(classes[rows], some), np.append(weights[rows], zeros), most).cuts())
    return cuts


@dataclass(frozen=True)
class SparseNaive:
    states: _States
    counts: np.ndarray  # (classes, states)
    by_class: np.ndarray
    estimator: Estimator
    number: type  # the matrix's type, which says how its values are spelt

    @classmethod
    def of(
        cls, matrix: csr_array, classes: np.ndarray, weights: np.ndarray, size: int, estimator: Estimator
    ) -> "SparseNaive":
        """`classes` are codes below `size`."""
        if not weights.all():
            matrix, classes, weights = (part[np.flatnonzero(weights)] for part in (matrix, classes, weights))
        states, lengths = _States.of(matrix, classes, weights), np.diff(matrix.indptr)
        cells = np.repeat(classes, lengths) * len(states.lows) + states.find(matrix.indices, matrix.data)
        counts = (
            np.bincount(cells, np.repeat(weights, lengths), size * len(states.lows)).reshape(size, -1).astype(float)
        )
        by_class = np.bincount(classes, weights, size)
        zeros = np.maximum(by_class[:, None] - np.add.reduceat(counts, states.starts, axis=1), 0)
        counts[:, states.zeros[states.zeros >= 0]] += zeros[:, states.zeros >= 0]
        return cls(states, counts, by_class, estimator, matrix.dtype.type)

    @cached_property
    def _logs(self) -> np.ndarray:
        """(states, classes), and then zeros for a value that is unknown."""
        sizes = self.states.sizes[self.states.columns]
        added = pseudo_counts(*self.estimator.even_prior(sizes * len(self.by_class)))
        logs = np.log((self.counts + added) / (self.by_class[:, None] + added * sizes))
        return np.vstack([logs.T, np.zeros(len(logs))])

    @property
    def shares(self) -> np.ndarray:
        """Of the classes."""
        return estimate(self.by_class[None], *self.estimator.even_prior(len(self.by_class)))[0]

    def log_posterior(self, matrix: csr_array, shares: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """(rows, classes): the answer for a row of zeros, and what each entry changes in it."""
        states, zeros = self.states.find(matrix.indices, matrix.data), self._logs[self.states.zeros]
        marks = csr_array(
            (np.ones(len(states)), states % len(self._logs), matrix.indptr), (matrix.shape[0], len(self._logs))
        )
        entries = csr_array((marks.data, matrix.indices, matrix.indptr), matrix.shape)
        self._note_unknown(matrix, states, names)
        return normalised((marks @ self._logs - entries @ zeros + zeros.sum(axis=0) + np.log(shares)).T).T

    def _note_unknown(self, matrix: csr_array, states: np.ndarray, names: Sequence[str]) -> None:
        width, strays = matrix.shape[1], np.flatnonzero(states < 0)
        cells = (matrix.shape[0] - np.bincount(matrix.indices, minlength=width)) * (self.states.zeros < 0)
        example = (matrix.indices[strays[0]], matrix.data[strays[0]]) if len(strays) else (cells.argmax(), 0)
        cells += np.bincount(matrix.indices[strays], minlength=width)
        unknown = Counter({names[at]: int(cells[at]) for at in np.flatnonzero(cells).tolist()})
        Tally(unknown=unknown, examples={names[int(example[0])]: spell(example[1])}).report({})

    def network(self, target: Variable, names: Sequence[str], reading: Reading) -> Network:
        variables, families = {target.name: target}, dict[Family, Any]({(target.name,): self.by_class})
        for name, cut, own in zip(names, self.states.cut, members(self.states.columns), strict=True):
            lows, counts = self.states.lows[own], self.counts[:, own]
            if cut:
                variables[name] = Variable(name).cut(lows[1:].tolist())
            else:
                spellings = zip(map(spell, map(self.number, lows)), counts.sum(axis=0).tolist(), strict=True)
                variables[name] = Variable(name).with_origin(Origin(spellings=tuple(sorted(spellings))))
            families[target.name, name] = counts.ravel()
        tally = Tally(weight=self.by_class.sum(), used=self.by_class.sum())
        record = make_record(self.estimator, reading, tally, target=target.name, kind="naive")
        graph = augmented(list(variables.values()), {})
        return with_tables(graph, Statistics(variables, families), self.estimator, record)
