"""The classifiers that `auto` chooses among, and how each is built from rows in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import numpy as np

from ..data.rows import Rows, code_type
from ..data.variables import Variable
from ..errors import counted
from ..learning.counting import count, family_cells
from ..learning.cuts import Sketch, buckets_for
from ..learning.estimators import Estimator
from ..learning.fitting import with_tables
from ..model.record import Fitted
from ..model.space import Model, families_of
from .graphs import Parents, augmented, averaged, grow, linkable, one_dependence
from .mixture import fit_mixture
from .pairs import dependence, pair_families, relevance, tileable
from .tuning import Tuner

MOST_CELLS = 600_000  # in all of a model's tables, unless naive Bayes alone needs more
MOST_EFFECTS = 2_000_000
MOST_LINKED = 64  # only so many features, the most informative, get or become parents


@dataclass(frozen=True)
class Recipe:
    """`tables` says which of the later fields apply."""

    tables: str  # "counted", "tuned" or "mixed"
    features: int  # the most informative so many
    quantiles: int | None = None  # None cuts by the MDL rule
    gaps: bool = False  # missing cells have a state
    depth: int = 0  # a feature's parents beside the target
    averaged: bool = False  # as AODE
    smoothing: float = 2.0
    penalty: float = 1.5
    members: int = 1
    blur: float = 0.5

    @property
    def intervals(self) -> int | None:
        """Tuning more parents calls for fewer intervals, or its tables would grow by that factor with each."""
        if self.quantiles and self.tables == "tuned" and self.depth > 1:
            return max(3, self.quantiles >> (self.depth - 1))
        return self.quantiles

    @property
    def shape(self) -> "Recipe":
        """Without the settings that leave the variables and the graph as they are."""
        return Recipe(self.tables, self.features, self.quantiles, self.gaps, self.depth)

    @property
    def fewest_findings(self) -> int:
        """For which tables that keep no counts can be trusted. A mixture is a model of the features too, if blurred."""
        return self.features if self.tables == "tuned" else min(self.features, max(4, self.features // 2))

    @property
    def graph(self) -> str:
        if self.members > 1:
            return f"a mixture of {self.members} naive Bayes networks"
        if self.depth > 1:
            return f"a {self.depth}-dependence network"
        return "AODE" if self.averaged else "TAN" if self.depth else "naive Bayes"

    def describe(self, features: int, numeric: bool, own_smoothing: bool) -> str:
        words = [self.graph]
        if self.features < features:
            words[0] += f" on the {self.features:,} most informative of {counted(features, 'column')}"
        if numeric:
            words.append(f"up to {self.intervals} quantile bins" if self.quantiles else "MDL cuts")
        if self.gaps:
            words.append("a state for missing cells")
        if self.tables == "tuned":
            words.append("tables tuned for conditional likelihood, which keep no counts")
        elif self.tables == "mixed":
            words.append("tables of tuned smoothness, which keep no counts")
        elif own_smoothing:
            words.append("back-off smoothing")
        head, *rest = words
        if len(rest) > 1:
            rest = [", ".join(rest[:-1]) + " and " + rest[-1]]
        return ", with ".join([head, *rest])


def encoded(rows: Rows, variables: Sequence[Variable]) -> Rows:
    """The rows under some of their variables, which may have gained cuts or a missing state; and hidden ones."""
    codes = np.empty((len(variables), len(rows)), code_type(variables))
    for line, variable in zip(codes, variables, strict=True):
        line[:] = rows[variable.name] if variable.name in rows.variables else -1
        gaps = line < 0
        if variable.name in rows.numbers and variable.cuts is not None:
            line[:] = np.searchsorted(variable.cuts, rows.numbers[variable.name], "right")
        line[gaps] = variable.size - 1 if variable.has_missing_state else -1
    numbers = {variable.name: rows.numbers[variable.name] for variable in variables if variable.numeric}
    return replace(rows, variables={variable.name: variable for variable in variables}, codes=codes, numbers=numbers)


class Builder:
    """Builds any recipe on one set of rows, whose first variable is the target. Cuts and rankings are found once."""

    def __init__(self, rows: Rows, estimator: Estimator | None, seed: int, whole: "Builder | None" = None) -> None:
        self.rows, self.estimator, self.seed, self.whole = rows, estimator, seed, whole
        self.target = next(iter(rows.variables.values()))
        self.sketch, self.cut, self.view = cache(self._sketch), cache(self._cut), cache(self._view)
        self.gains, self.parents = cache(self._gains), cache(self._parents)
        self.tuner = lru_cache(maxsize=3)(self._tuner)

    def on(self, part: Rows) -> "Builder":
        """For some of the rows. It shares our quantiles, which tell nothing of the other rows' classes."""
        return Builder(part, self.estimator, self.seed, self)

    def _sketch(self, name: str) -> Sketch:
        rows = self.rows
        return Sketch.of(rows.numbers[name], rows.codes[0], rows.frequencies(), buckets_for(len(rows.numbers)))

    def _cut(self, name: str, quantiles: int | None) -> Variable:
        if quantiles and self.whole:
            return self.whole.cut(name, quantiles)
        variable = self.rows.variables[name]
        return variable.cut(self.sketch(name).cuts(quantiles, variable.dated))

    def _view(self, quantiles: int | None, gaps: bool, features: int | None) -> Rows:
        """The rows with their numbers cut, under the most informative features or else all."""
        kept = set(self.rows.variables if features is None else self.ranking[:features])
        variables = [self.target]
        for name, variable in self.rows.variables.items():
            if name in kept and variable is not self.target:
                if variable.uncut or (variable.numeric and variable.reads_numbers and features is None):
                    variable = self.cut(name, quantiles)
                blank = gaps and not variable.numeric and name in self.rows.tally.missing
                variables.append(variable.with_missing_state() if blank else variable)
        return encoded(self.rows, variables)

    @cached_property
    def ranking(self) -> list[str]:
        rows = self._view(5, True, None)
        _, *features = rows.variables
        discrete = [name for name in features if name not in rows.numbers]
        worth = dict(zip(discrete, relevance(rows, discrete), strict=True)) if discrete else {}
        return sorted(features, key=lambda name: -worth.get(name, np.inf))  # texts come first

    def _gains(self, quantiles: int | None, gaps: bool, features: int) -> np.ndarray:
        rows = self.view(quantiles, gaps, features)
        linked = linkable([rows.variables[name] for name in self.ranking[:features]])
        tiled = [f.name for f in linked if tileable(self.target, f)]
        others = pair_families(self.target.name, linked, tiled)
        small = [family for family in others if family_cells(rows.variables, family) <= MOST_CELLS // 4]
        return dependence(rows, self.ranking[:features], tiled, small, corrected=True)

    def _parents(self, shape: Recipe) -> Parents:
        rows = self.view(shape.intervals, shape.gaps, shape.features)
        features = [rows.variables[name] for name in self.ranking[: shape.features]]
        parents: Parents = {}
        if shape.depth:
            places = [at for at, feature in enumerate(features[:MOST_LINKED]) if linkable([feature])]
            # A few intervals tell well enough which numbers depend on each other, and with far less noise.
            gains = self.gains(shape.intervals and 5, shape.gaps, min(len(self.ranking), MOST_LINKED))
            room = MOST_CELLS / len(features) / self.target.size
            if shape.tables == "tuned":  # a cell is a sum of about three effects for each member of its family
                room = min(room, MOST_EFFECTS / len(features) / 3 ** (shape.depth + 1))
            parents = grow([features[at] for at in places], gains[np.ix_(places, places)], shape.depth, room)
        return {**parents, **{feature.name: () for feature in features if feature.name not in parents}}

    def _tuner(self, shape: Recipe) -> Tuner:
        return Tuner(self.view(shape.intervals, shape.gaps, shape.features), self.parents(shape))

    def graphs(self, recipe: Recipe) -> tuple[Rows, dict[str, Parents]]:
        """The rows as the recipe reads them, and its members' graphs by name."""
        rows = self.view(recipe.intervals, recipe.gaps, recipe.features)
        if recipe.averaged:
            return rows, one_dependence(list(rows.variables.values())[1:])
        return rows, {"": self.parents(recipe.shape)}

    def has_room(self, recipe: Recipe) -> bool:
        """Whether the tables stay within bounds, and some feature can have as many parents as the recipe says."""
        rows, graphs = self.graphs(recipe)
        if max(map(len, next(iter(graphs.values())).values()), default=0) < recipe.depth:
            return False
        states = sum(variable.size or 3 for variable in list(rows.variables.values())[1:])
        cells = self.target.size * states * (states if recipe.averaged else recipe.members)
        return cells <= MOST_CELLS or (recipe.tables == "counted" and not recipe.averaged)

    def estimator_for(self, recipe: Recipe, variables: Sequence[Variable]) -> Estimator:
        if self.estimator is None:
            return Estimator("bayes", backoff=recipe.smoothing)
        priors = self.estimator.priors
        return replace(self.estimator, priors={v.name: priors[v.name] for v in variables if v.name in priors})

    def model(self, recipe: Recipe, record: Fitted) -> Model:
        rows, graphs = self.graphs(recipe)
        if recipe.tables == "mixed":
            return fit_mixture(rows, recipe.members, recipe.blur, recipe.smoothing, self.seed).model(record)
        variables = list(rows.variables.values())
        networks = [augmented(variables, parents) for parents in graphs.values()]
        if recipe.tables == "tuned":
            tables = self.tuner(recipe.shape).tables(recipe.penalty)
            return networks[0].rebuilt(cpts=tables, fitted=record)
        statistics = count(rows, families_of(networks))
        estimator = self.estimator_for(recipe, variables)
        fitted = [with_tables(network, statistics, estimator, record) for network in networks]
        return averaged(dict(zip(graphs, fitted, strict=True)))
