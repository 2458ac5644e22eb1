"""Choosing a classifier by cross-validation on a sample of the training rows.

Effort is bounded by counted work, in proportion to the rows, and never by the clock, so a seed fixes the result.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..data.encoding import Encoder
from ..data.rows import Rows, concatenate
from ..errors import DataError, quoted
from ..sources.base import Source
from .cells import ordered_states
from .recipes import MOST_LINKED, Builder, Recipe
from .trials import STEP_GAIN, Grid, Trials

MOST_FEATURES = 512
MOST_AVERAGED = 24
SPARE_FEATURES = 16
LEAST_ROWS, CHOOSING_ROWS, TUNING_ROWS = 4_000, 20_000, 200_000
CHOOSING_WORK, TUNING_WORK = 8e6, 4e7  # rows × features × classes
CLEAR_GAIN = 0.002  # in mean loss, to give up counts
LEAST_WORK, WORK_PER_ROW = 6e7, 5e4  # in multiplications, for one stage of the search
FINE_QUANTILES = 16

GAPS = "gaps", (False, True)
CUTS = "quantiles", (10, 5, None)
SMOOTHING = "smoothing", (0.125, 0.5, 2.0, 8.0, 32.0, 128.0)
LIGHT_SMOOTHING = "smoothing", (0.5, 2.0, 8.0)
PENALTY = "penalty", (0.002, 0.01, 0.06, 0.3, 1.5, 6.0, 30.0, 150.0, 1000.0)
MEMBERS = "members", (1, 4, 16, 32, 64)
BLUR = "blur", (0.03, 0.1, 0.25, 0.5, 0.7)


def sample_rows(source: Source, encoder: Encoder, seed: int) -> Rows:
    """Rows with a known target, the first variable, in random order. Their states and tally are of all the rows."""
    rng, most = np.random.default_rng(seed), max(LEAST_ROWS, min(TUNING_ROWS, 10**7 // len(encoder.variables)))
    parts, keys, bar = list[Rows](), np.empty(0), 1.0
    for rows in source.each(encoder.request, encoder):
        drawn = rng.random(len(rows))
        kept = np.flatnonzero((drawn < bar) & (rows.codes[0] >= 0))
        parts.append(rows.take(kept))
        keys = np.append(keys, drawn[kept])
        if len(keys) > 2 * most:
            order = np.argsort(keys)[:most]
            parts, keys, bar = [concatenate(parts).take(order)], keys[order], keys[order[-1]]
    sample = concatenate(parts).take(np.argsort(keys)[:most])
    sample.tally.require_rows(source.name)
    if not len(sample):
        raise DataError(f"{source.name}: every cell of {quoted(encoder.variables[0].name)} is missing.")
    return sample


def affordable(sample: Rows, most: int, work: float) -> Rows:
    """The first rows of a sample, fewer where there are many features or classes."""
    per_row = min(len(sample.variables) - 1, MOST_FEATURES) * next(iter(sample.variables.values())).size
    return sample.take(slice(max(LEAST_ROWS, min(most, int(work / per_row)))))


def choose(
    whole: Builder, missing: str | None, keep_counts: bool, advance: Callable[[float], None]
) -> tuple[Recipe, Recipe | None]:
    """The best recipe that the options leave open: one that keeps counts, unless another is clearly better.

    That other comes with a counted one over the same variables, for all the questions that it was not tuned for.
    """
    trials = Trials(whole, advance)
    search = _Search(whole, trials, missing)
    if not trials.folds:
        return search.plain, None
    only_counted = keep_counts or not search.all_discrete
    counted = search.counted(stages=4 if only_counted else 1)
    if not (only_counted or trials.is_flawless(counted, CLEAR_GAIN)):
        rival = search.without_counts(counted)
        if search.beats(rival, counted, CLEAR_GAIN):
            return rival, search.counted_beside(rival, counted.depth)
    return search.or_averaged(counted), None


class _Search:
    """Where each family of recipes starts, and which settings it tries in what order."""

    def __init__(self, whole: Builder, trials: Trials, missing: str | None) -> None:
        rows, self.whole, self.trials, self.missing = whole.rows, whole, trials, missing
        self.work = LEAST_WORK + WORK_PER_ROW * len(rows)
        features = min(len(rows.variables) - 1, MOST_FEATURES)
        self.plain = Recipe("counted", features, gaps=missing == "state")
        self.uncut = [name for name, variable in rows.variables.items() if variable.uncut]
        self.all_discrete = len(rows.numbers) == len(self.uncut)
        self.gapped = missing is None and bool(rows.tally.missing.keys() - {whole.target.name})
        self.fewer = ("features", sorted({math.ceil(features / 2**halvings) for halvings in range(10)}, reverse=True))
        self.depth = ("depth", (0, 1, 2, 3, 4) if self.all_discrete else (0, 1))

    def beats(self, rival: Recipe, holder: Recipe, margin: float) -> bool:
        return self.trials.beats(rival, holder, margin, until=self.trials.work + self.work / 2)

    def counted(self, stages: int) -> Recipe:
        # Counting with a state for missing cells would make a class of the rows that have none.
        gaps = [GAPS] if self.gapped and self.whole.target.name not in self.whole.rows.tally.missing else []
        cuts = [CUTS] if self.uncut else []
        smoothing = [SMOOTHING] if self.whole.estimator is None else []
        grids = [*gaps, *self._thinning(self.plain), self.depth, *smoothing, *cuts, self.fewer, self.depth, *smoothing]
        return self.trials.descend(replace(self.plain, quantiles=5 if self.uncut else None), grids, stages * self.work)

    def or_averaged(self, counted: Recipe) -> Recipe:
        if self.missing == "em" or not 1 < counted.features <= MOST_AVERAGED:
            return counted
        aode = replace(counted, depth=0, averaged=True)
        wins = not self.trials.is_flawless(counted, STEP_GAIN) and self.beats(aode, counted, STEP_GAIN)
        return aode if wins else counted

    def without_counts(self, counted: Recipe) -> Recipe:
        """A mixture and tuned tables each get a first stage, and a second only if they then contend."""
        trials, fewer, depth = self.trials, self.fewer, self.depth
        features = max(counted.features, self._at_most(MOST_LINKED))
        fine = Recipe("mixed", features, FINE_QUANTILES, self.plain.gaps or self.gapped, smoothing=0.5)
        _, *finely_cut = trials.folds[0].builder.view(fine.quantiles, fine.gaps, features).variables.values()
        blur = [BLUR] if any(map(ordered_states, finely_cut)) else []
        narrowing = [fewer] if counted.features < features else self._thinning(fine)
        start = self._with_room(fine, "members", 16, 4, 1)
        mixed = trials.descend(start, [*narrowing, *blur, MEMBERS], self.work)
        rivals = [counted]

        tuned = None
        if not (self.missing == "available" and self.whole.rows.tally.missing):
            # A feature that tells nothing alone may still tell with another, so tuning starts with some to spare.
            features = max(counted.features, mixed.features, self._at_most(SPARE_FEATURES))
            narrowing = [fewer] if features < self.plain.features else []
            start = self._with_room(replace(fine, tables="tuned", features=features), "depth", min(counted.depth, 1), 0)
            tuned = trials.descend(start, [*self._thinning(start), depth, *narrowing, PENALTY], self.work)
            if trials.contends(tuned, counted, mixed):
                tuned = trials.descend(tuned, [PENALTY, depth, PENALTY, fewer, depth, PENALTY], self.work)
            rivals.append(tuned)

        if trials.contends(mixed, *rivals):
            gaps = [GAPS] if self.gapped else []
            mixed = trials.descend(mixed, [*gaps, fewer, SMOOTHING, *blur, MEMBERS, *blur], self.work)
        return mixed if tuned is None or self.beats(mixed, tuned, 0) else tuned

    def counted_beside(self, rival: Recipe, depth: int) -> Recipe:
        counted = Recipe("counted", rival.features, rival.intervals, rival.gaps)
        start = self._with_room(counted, "depth", min(depth, 1), 0)
        return self.trials.descend(start, [self.depth, LIGHT_SMOOTHING, self.depth], self.work / 3)

    def _thinning(self, recipe: Recipe) -> list[Grid]:
        """Very many features make every trial dear, so their number is settled first."""
        return [self.fewer] if recipe.features > MOST_LINKED else []

    def _at_most(self, features: int) -> int:
        return max(value for value in self.fewer[1] if value <= features)

    def _with_room(self, recipe: Recipe, field: str, *values: Any) -> Recipe:
        """With the first of the values that its tables have room for, or else the last."""
        recipes = [replace(recipe, **{field: value}) for value in values]
        return next(filter(self.trials.has_room, recipes), recipes[-1])
