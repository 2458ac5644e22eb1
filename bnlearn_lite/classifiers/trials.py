"""Racing recipes against each other on inner folds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ..data.rows import Rows
from .folds import cases_of, stratified
from .inner_fold import InnerFold
from .recipes import Builder, Recipe

FOLDS = 5
ENOUGH_TESTED = 2_000  # rows; once so many have been held out, further folds add little
FEWEST_TESTED = 60  # before any verdict, since the standard error of fewer says little
STEP_GAIN = 0.0005  # in mean loss, to change a setting
# In standard errors of the mean gain: to win on all the folds, to win on the first few, and to lose on them.
WINNING, WINNING_EARLY, LOSING_EARLY = 0.5, 2.0, -0.25

Grid = tuple[str, Sequence[Any]]  # a field of a recipe, and its values in order


class Trials:
    """Each recipe's loss on the held-out rows of as many folds as it takes to tell, each worked out once."""

    def __init__(self, whole: Builder, advance: Callable[[float], None]) -> None:
        rows, weights, self.advance = whole.rows, whole.rows.frequencies(), advance
        self.folds: list[InnerFold] = []
        # The rows come shuffled by the seed, so the folds need none of their own.
        for held in islice(stratified(rows.codes[0], weights, FOLDS, 0), math.ceil(FOLDS * ENOUGH_TESTED / len(rows))):
            training, test = _part(rows, weights - held), _part(rows, held)
            if len(training) and len(test):
                self.folds.append(InnerFold(whole.on(training), test))
        self.losses: dict[Recipe, list[np.ndarray]] = {}
        self.prices: dict[Recipe, float] = {}  # the work of one fold

    @property
    def work(self) -> float:
        return sum(fold.work for fold in self.folds)

    def _row_losses(self, recipe: Recipe, folds: int) -> np.ndarray:
        """The Brier score, which follows accuracy with less noise, and a little log loss against overconfidence."""
        known = self.losses.setdefault(recipe, [])
        for fold in self.folds[len(known) : folds]:
            before = fold.work
            chances = fold.chances(recipe)
            self.prices[recipe] = fold.work - before
            of_truth = chances[np.arange(len(chances)), fold.test.codes[0]]
            known.append((chances**2).sum(axis=1) - 2 * of_truth + 1 - 0.1 * np.log(np.maximum(of_truth, 1e-9)))
            self.advance(1)
        return np.concatenate(known[:folds])

    def _weights(self, folds: int) -> np.ndarray:
        return np.concatenate([fold.test.frequencies() for fold in self.folds[:folds]])

    def has_room(self, recipe: Recipe) -> bool:
        return recipe in self.losses or self.folds[0].builder.has_room(recipe)

    def loss(self, recipe: Recipe) -> float:
        """The mean over the folds that it has run on, or else the first."""
        if not self.has_room(recipe):
            return math.inf
        folds = len(self.losses.get(recipe, ())) or 1
        return float(np.average(self._row_losses(recipe, folds), weights=self._weights(folds)))

    def is_flawless(self, recipe: Recipe, margin: float) -> bool:
        """Whether nothing could beat it by the margin."""
        if self.loss(recipe) < margin:
            self._row_losses(recipe, len(self.folds))
        return self.loss(recipe) < margin

    def beats(self, rival: Recipe, holder: Recipe, margin: float, until: float = math.inf) -> bool:
        """By the margin and by part of a standard error. No further fold is begun once the work has reached `until`."""
        if not (self.has_room(rival) and self.has_room(holder)):
            return self.has_room(rival)
        known = min(len(self.losses.get(recipe, ())) for recipe in (rival, holder))
        for folds in range(max(known, self._fewest_folds), len(self.folds) + 1):
            gains, weights = self._row_losses(holder, folds) - self._row_losses(rival, folds), self._weights(folds)
            gain = np.average(gains, weights=weights)
            error = math.sqrt(np.average((gains - gain) ** 2, weights=weights) / cases_of(weights).sum())
            if not LOSING_EARLY * error < gain - margin < WINNING_EARLY * error or self.work >= until:
                break
        return bool(gain > max(margin, WINNING * error))

    @property
    def _fewest_folds(self) -> int:
        return min(len(self.folds), math.ceil(FEWEST_TESTED / cases_of(self._weights(1)).sum()))

    def contends(self, recipe: Recipe, *others: Recipe) -> bool:
        """Whether none of the others is so far ahead that finer settings would hardly catch it."""
        return not any(self.beats(other, recipe, self.loss(recipe) / 5, until=0) for other in others)

    def descend(self, recipe: Recipe, grids: Sequence[Grid], work: float) -> Recipe:
        """Move each field in turn along its grid of values, either way, while that helps and the work lasts."""
        until = self.work + work  # the second half goes to further steps, and not to surer verdicts
        for field, grid in grids:
            before, start = recipe, grid.index(getattr(recipe, field))
            for onward in (grid[start + 1 :], grid[:start][::-1]):
                for value in onward:
                    step = replace(recipe, **{field: value})
                    # A step is taken to cost what the recipe in hand did.
                    if self.is_flawless(recipe, STEP_GAIN) or self.work + self.prices.get(recipe, 0) > until:
                        return recipe
                    if self.beats(step, recipe, STEP_GAIN, until - work / 2):
                        recipe = step
                    # Among many useless features, halving them may tell only after several steps.
                    elif field != "features" or self.beats(recipe, step, self.loss(recipe) / 10, until=0):
                        break
                if recipe is not before:
                    break
        return recipe


def _part(rows: Rows, weights: np.ndarray) -> Rows:
    """The rows with these weights, of which zero leaves one out."""
    return replace(rows, weights=None if rows.weights is None else weights).take(np.flatnonzero(weights))
