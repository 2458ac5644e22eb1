"""Choosing a classifier by cross-validation on a sample of the training rows.

Effort is bounded by the size of the problem and never by the clock, so a seed fixes the result.
"""

import math
from collections.abc import Callable
from dataclasses import replace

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
LEAST_WORK, WORK_PER_ROW = 1e8, 5e4
FINE_QUANTILES = 16

GAPS = "gaps", (False, True)
CUTS = "quantiles", (None, 5, 10)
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


def _at_most(limit: int, grid: Grid) -> int:
    return max(value for value in grid[1] if value <= limit)


def choose(
    whole: Builder, missing: str | None, keep_counts: bool, advance: Callable[[float], None]
) -> tuple[Recipe, Recipe | None]:
    """The best recipe that the options leave open: one that keeps counts, unless another is clearly better.

    That other comes with a counted one over the same variables, for all the questions that it was not tuned for.
    """
    rows, trials = whole.rows, Trials(whole, advance)
    work = LEAST_WORK + WORK_PER_ROW * len(rows)
    features = min(len(rows.variables) - 1, MOST_FEATURES)
    plain = Recipe("counted", features, gaps=missing == "state")
    if not trials.folds:
        return plain, None
    first = trials.folds[0].builder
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
    start = replace(plain, quantiles=5 if uncut else None)
    counting = [*gaps, *narrowing, depth, *smoothing, *cuts, fewer, depth, *smoothing]
    best = trials.descend(start, counting, work * (4 if keep_counts or gaussian else 1))

    def or_averaged(best: Recipe) -> Recipe:
        aode = replace(best, depth=0, averaged=True)
        allowed = 1 < best.features <= MOST_AVERAGED and missing != "em" and not trials.is_flawless(best, STEP_GAIN)
        return aode if allowed and trials.beats(aode, best, STEP_GAIN, trials.work + work / 2) else best

    if keep_counts or gaussian or trials.is_flawless(best, CLEAR_GAIN):
        return or_averaged(best), None

    features = max(best.features, _at_most(MOST_LINKED, fewer))
    fine = replace(plain, features=features, quantiles=FINE_QUANTILES, gaps=plain.gaps or gapped, smoothing=0.5)
    gaps = [GAPS] if gapped else []
    _, *finely_cut = first.view(FINE_QUANTILES, fine.gaps, features).variables.values()
    blur = [BLUR] if any(map(ordered_states, finely_cut)) else []
    starts = [replace(fine, tables="mixed", members=members) for members in (16, 4, 1)]
    mixed = trials.descend(next(filter(trials.has_room, starts), starts[-1]), [MEMBERS, fewer], work * 0.7)
    features = max(best.features, mixed.features, _at_most(SPARE_FEATURES, fewer))
    narrowing = [fewer] if features < plain.features else []
    starts = [replace(fine, tables="tuned", features=features, depth=d) for d in (min(best.depth, 1), 0)]
    tuned = trials.descend(next(filter(trials.has_room, starts)), [depth, *narrowing, PENALTY], work)
    def contends(r, others):
        return not any(trials.beats(o, r, trials.loss(r) / 5, until=0) for o in others)
    if contends(tuned, [best, mixed]):
        tuned = trials.descend(tuned, [depth, PENALTY, fewer, depth, PENALTY], work)
    only_mixed = missing == "available" and bool(rows.tally.missing)
    if contends(mixed, [best] if only_mixed else [best, tuned]):
        mixed = trials.descend(mixed, [*blur, MEMBERS, *gaps, fewer, *smoothing, *blur, MEMBERS], work)
    until = trials.work + work / 2
    rival = mixed if only_mixed or trials.beats(mixed, tuned, 0, until) else tuned
    if not trials.beats(rival, best, CLEAR_GAIN, until):
        return or_averaged(best), None
    counted = Recipe("counted", rival.features, rival.intervals, rival.gaps, smoothing=2.0)
    return rival, trials.descend(counted, [depth, LIGHT_SMOOTHING, depth], work / 3)
