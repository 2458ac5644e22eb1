"""How much each pair of features tells of each other given the target, by which a classifier picks its edges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..data.rows import Rows
from ..data.statistics import Counts, Family, Statistics
from ..data.variables import Variable
from ..learning.counting import count
from ..model.kinds import kind_of
from ..progress import tracked

AT_ONCE = 4096  # pairs that no tile holds, between reports of progress
TILE = 32  # features along a tile's side
MOST_TILED_STATES, MOST_TILED_CELLS = 16, 4096  # of a feature, and of its table with a feature like it


def tileable(target: Variable, feature: Variable) -> bool:
    """A product's cost grows with the states, so features with many are better counted pair by pair."""
    return 0 < feature.size <= MOST_TILED_STATES and target.size * feature.size**2 <= MOST_TILED_CELLS


def pair_families(target: str, features: Sequence[Variable], tiled: Sequence[str] = ()) -> list[Family]:
    """Those that the tiles leave. A numeric member comes last."""
    names, covered = [feature.name for feature in sorted(features, key=lambda f: f.numeric)], set(tiled)
    loose = [at for at, name in enumerate(names) if name not in covered]
    pairs = {(min(at, other), max(at, other)) for at in loose for other in range(len(names)) if other != at}
    return [(target, names[first], names[second]) for first, second in sorted(pairs)]


@dataclass(frozen=True)
class PairCounts:
    """The statistics of pairs of features with the target, which is the first variable.

    A tile holds the counts of all the pairs between two runs of features, by a state of the first run, class, and a
    state of the second. One matrix product gives it. Tiles add only if their rows have the same variables.
    """

    tiles: Mapping[tuple[Family, Family], np.ndarray]
    others: Statistics

    @classmethod
    def of(cls, rows: Rows, tiled: Sequence[str], others: Sequence[Family]) -> "PairCounts":
        counts: dict[Family, Counts] = {}
        starts = range(0, len(others), AT_ONCE)
        for start in tracked(starts, "Counting pairs of columns", len(starts)):
            counts |= count(rows, others[start : start + AT_ONCE]).families
        return cls(_tiles(rows, tiled) if tiled else {}, Statistics(rows.variables, counts, rows.tally))

    def __add__(self, other: "PairCounts") -> "PairCounts":
        tiles = {runs: tile + other.tiles[runs] for runs, tile in self.tiles.items()}
        return PairCounts(tiles, self.others + other.others)

    def dependence(self, features: Sequence[str], corrected: bool = False) -> np.ndarray:
        """I(a; b | target) in nats for every pair. `corrected` takes off what chance alone would give."""
        position, variables = {name: at for at, name in enumerate(features)}, self.others.variables
        matrix = np.zeros((len(features), len(features)))
        for family in tracked(self.others.families, "Weighing pairs of columns", len(self.others.families)):
            value = kind_of(variables[family[-1]]).information(self.others, family, corrected)
            matrix[position[family[1]], position[family[2]]] = value
        for runs, tile in tracked(self.tiles.items(), "Weighing pairs of columns", len(self.tiles)):
            starts = [np.cumsum([0, *(variables[name].size for name in run[:-1])]) for run in runs]
            values = _information(tile, starts[0], starts[1], corrected)
            places = np.ix_(*([position[name] for name in run] for run in runs))
            matrix[places] = np.triu(values, 1) if runs[0] == runs[1] else values
        return np.round(matrix + matrix.T, 12)  # so that rounding errors break no tie


def relevance(rows: Rows, features: Sequence[str]) -> np.ndarray:
    """I(feature; target) in nats, less what chance alone would give. The target is the first variable."""
    from .cells import indicators  # late, since it loads SciPy

    marks, starts = indicators(rows, [(name,) for name in features])
    labels = indicators(rows, [(next(iter(rows.variables)),)])[0].toarray() * rows.frequencies()[:, None]
    return np.round(_information((marks.T @ labels)[:, None], starts[:-1], np.array([0]), corrected=True)[:, 0], 12)


def _tiles(rows: Rows, features: Sequence[str]) -> dict[tuple[Family, Family], np.ndarray]:
    """The product is a sparse one, which needs no BLAS, whose threads could change a sum of weights."""
    from .cells import indicators  # late, since it loads SciPy

    target = next(iter(rows.variables.values()))
    runs = [tuple(features[start : start + TILE]) for start in range(0, len(features), TILE)]
    with_class = {run: indicators(rows, [(name, target.name) for name in run])[0].T for run in runs}
    tiles = {}
    for at, second in enumerate(tracked(runs, "Counting pairs of columns", len(runs))):
        states = indicators(rows, [(name,) for name in second])[0].toarray()
        if rows.weights is not None or len(rows) > 1 << 24:  # else single precision counts exactly
            states = states * rows.frequencies()[:, None]
        for first in runs[: at + 1]:
            tiles[first, second] = (with_class[first] @ states).reshape(-1, target.size, states.shape[1]).astype(float)
    return tiles


def _information(tile: np.ndarray, first_starts: np.ndarray, second_starts: np.ndarray, corrected: bool) -> np.ndarray:
    """`DiscreteTable.information` for all of a tile's pairs. Each has its own margins, since blanks differ."""

    def terms(counts: np.ndarray) -> np.ndarray:
        sums = np.einsum("acb,acb->ab", counts, np.log(np.maximum(counts, 1e-300)))
        return sums - (counts > 0).sum(axis=1) / 2 if corrected else sums

    def over_first(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, first_starts, axis=0)

    def over_second(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, second_starts, axis=-1)

    first, second = over_second(tile), over_first(tile)
    given = over_first(first)
    nats = over_first(over_second(terms(tile)) - terms(first)) - over_second(terms(second)) + terms(given)
    rows = given.sum(axis=1)
    return nats / np.where(rows > 0, rows, 1)
