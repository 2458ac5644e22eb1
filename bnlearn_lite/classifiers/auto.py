"""Choosing a classifier by cross-validation on a sample of the training rows.

Effort is bounded by the size of the problem and never by the clock, so a seed fixes the result.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ..data.encoding import Encoder
from ..data.rows import Rows, concatenate
from ..errors import DataError, quoted
from ..sources.base import Source
from .cells import ordered_states
from .folds import cases_of, stratified
from .recipes import MOST_LINKED, Builder, Recipe

FOLDS = 5
ENOUGH_TESTED = 2_500  # rows; once so many have been held out, further folds add little
MOST_FEATURES = 512
MOST_AVERAGED = 24
SPARE_FEATURES = 16
LEAST_ROWS, CHOOSING_ROWS, TUNING_ROWS = 4_000, 20_000, 200_000
CHOOSING_WORK, TUNING_WORK = 8e6, 4e7  # rows × features × classes
STEP_GAIN, CLEAR_GAIN = 0.0005, 0.002  # in mean loss: to change a setting, and to give up counts
TRIALS_WORK = 2.5e7  # rows × features × classes, summed over the trials of tuned tables, which are the slow ones
FINE_QUANTILES = 16

Grid = tuple[str, Sequence[Any]]  # a field of a recipe, and its values in order
GAPS = "gaps", (False, True)
CUTS = "quantiles", (None, 5, 10)
SMOOTHING = "smoothing", (0.125, 0.5, 2.0, 8.0, 32.0, 128.0)
LIGHT_SMOOTHING = "smoothing", (0.5, 2.0, 8.0)
PENALTY = "penalty", (0.002, 0.01, 0.06, 0.3, 1.5, 6.0, 30.0, 150.0, 1000.0)
TRUST = "trust", (0.0, 0.25, 0.5)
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


class _Trials:
    """Each recipe's loss on every held-out row, worked out once."""

    def __init__(self, rows: Rows, builder: Callable[[Rows], Builder], advance: Callable[[float], None]) -> None:
        weights, self.advance = rows.frequencies(), advance
        self.folds = []  # the rows come shuffled by the seed, so the folds need none of their own
        for held in islice(stratified(rows.codes[0], weights, FOLDS, 0), math.ceil(FOLDS * ENOUGH_TESTED / len(rows))):
            training, test = (replace(rows, weights=part).take(np.flatnonzero(part)) for part in (weights - held, held))
            if len(training) and len(test):
                self.folds.append((builder(training), test))
        self.weights = np.concatenate([np.empty(0), *(test.frequencies() for _, test in self.folds)])
        self.losses: dict[Recipe, np.ndarray] = {}
        self.effort = 0  # in trials, of which one counts double for each parent past the first

    def loss(self, recipe: Recipe) -> float:
        if recipe not in self.losses:
            if not self.folds[0][0].has_room(recipe):
                return math.inf
            self.losses[recipe] = np.concatenate([self._row_losses(recipe, *fold) for fold in self.folds])
            self.effort += 2 ** max(recipe.depth - 1, 0)
            self.advance(1)
        return float(np.average(self.losses[recipe], weights=self.weights))

    @staticmethod
    def _row_losses(recipe: Recipe, builder: Builder, test: Rows) -> np.ndarray:
        """The Brier score, which follows accuracy with less noise, and a little log loss against overconfidence."""
        chances = builder.chances(recipe, test)
        of_truth = chances[test.codes[0], np.arange(len(test))]
        return (chances**2).sum(axis=0) - 2 * of_truth + 1 - 0.1 * np.log(np.maximum(of_truth, 1e-9))

    def descend(self, recipe: Recipe, grids: Sequence[Grid], most: float = math.inf) -> Recipe:
        """Move each field in turn along its grid of values, either way, while that helps and effort lasts."""
        most += self.effort
        for field, grid in grids:
            before, start = recipe, grid.index(getattr(recipe, field))
            for onward in (grid[start + 1 :], grid[:start][::-1]):
                for value in onward:
                    step = replace(recipe, **{field: value})
                    if self.effort >= most or self.loss(recipe) < STEP_GAIN:
                        return recipe
                    if self.beats(step, recipe, STEP_GAIN):
                        recipe = step
                    # Among many useless features, halving them may tell only after several steps.
                    elif field != "features" or self.beats(recipe, step, self.loss(recipe) / 10):
                        break
                if recipe is not before:
                    break
        return recipe

    def beats(self, rival: Recipe, holder: Recipe, margin: float) -> bool:
        """By the margin, and by half the standard error of the rows' differences."""
        gain = self.loss(holder) - self.loss(rival)
        if not margin < gain < math.inf:
            return gain > margin
        spread = np.average((self.losses[holder] - self.losses[rival] - gain) ** 2, weights=self.weights)
        return gain > math.sqrt(spread / cases_of(self.weights).sum()) / 2


def _at_most(limit: int, grid: Grid) -> int:
    return max(value for value in grid[1] if value <= limit)


def choose(
    sample: Rows,
    builder: Callable[[Rows], Builder],
    missing: str | None,
    keep_counts: bool,
    advance: Callable[[float], None],
) -> tuple[Recipe, Recipe | None]:
    """The best recipe that the options leave open: one that keeps counts, unless another is clearly better.

    That other comes with a counted one over the same variables, for all the questions that it was not tuned for.
    """
    rows = affordable(sample, CHOOSING_ROWS, CHOOSING_WORK)
    trials = _Trials(rows, builder, advance)
    features = min(len(rows.variables) - 1, MOST_FEATURES)
    plain = Recipe("counted", features, gaps=missing == "state")
    if not trials.folds:
        return plain, None
    first = trials.folds[0][0]
    uncut = [name for name, variable in rows.variables.items() if variable.uncut]
    gaussian = len(rows.numbers) > len(uncut)
    gapped = missing is None and bool(rows.tally.missing.keys() - {first.target.name})
    fewer = ("features", sorted({math.ceil(features / 2**halvings) for halvings in range(10)}, reverse=True))
    depth = ("depth", (0, 1) if gaussian else (0, 1, 2, 3, 4))
    smoothing = [SMOOTHING] if first.estimator is None else []

    # Counting with a state for missing cells would make a class of the rows that have none.
    gaps = [GAPS] if gapped and first.target.name not in rows.tally.missing else []
    cuts = [CUTS] if uncut else []
    narrowing = [fewer] if features > MOST_LINKED else []
    best = trials.descend(plain, [*gaps, *cuts, *narrowing, depth, *smoothing, *cuts, fewer, depth, *smoothing])
    if 1 < best.features <= MOST_AVERAGED and missing != "em":
        aode = replace(best, depth=0, averaged=True)
        best = aode if trials.beats(aode, best, STEP_GAIN) else best
    if keep_counts or gaussian or trials.loss(best) < CLEAR_GAIN:
        return best, None

    features = max(best.features, _at_most(MOST_LINKED, fewer))
    fine = replace(plain, features=features, quantiles=FINE_QUANTILES, gaps=plain.gaps or gapped, smoothing=0.5)
    gaps = [GAPS] if gapped else []
    _, *finely_cut = first.view(FINE_QUANTILES, False, features).variables.values()
    blur = [BLUR] if any(map(ordered_states, finely_cut)) else []
    mixed = trials.descend(replace(fine, tables="mixed"), [*gaps, MEMBERS, fewer, *blur, *smoothing, MEMBERS])
    # A feature that tells nothing alone may still tell with another, so tuning starts with some to spare.
    features = max(best.features, mixed.features, _at_most(SPARE_FEATURES, fewer))
    narrowing = [fewer] if features < plain.features else []
    tuned = trials.descend(
        replace(fine, tables="tuned", features=features),
        [*narrowing, depth, TRUST, PENALTY, fewer, depth, TRUST, PENALTY],
        most=max(4, TRIALS_WORK / sum(len(fold.rows) * features * first.target.size for fold, _ in trials.folds)),
    )
    rival = mixed if missing == "available" and rows.tally.missing else min(tuned, mixed, key=trials.loss)
    if not trials.beats(rival, best, CLEAR_GAIN):
        return best, None
    counted = Recipe("counted", rival.features, rival.intervals, rival.gaps, smoothing=2.0)
    return rival, trials.descend(counted, [depth, LIGHT_SMOOTHING, depth])
