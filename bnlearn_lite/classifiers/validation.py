"""Cross-validation. A fold is trained from its own raw cells, so no column choice, cut or edge sees its test rows."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..data.batch import Batch, CodedColumn, Request
from ..data.encoding import Encoder
from ..data.tally import Tally
from ..data.variables import Variable
from ..data.weights import weighted_rows, weights_as_written
from ..errors import DataError, OptionError, counted, listing, quoted
from ..files import PathLike
from ..model.space import Model
from ..notes import in_order
from ..parallel import tree_sum
from ..progress import progress
from ..sources.base import Source
from ..sources.memory import MemorySource
from ..sources.writers import write_table
from .folds import cases_of, stratified
from .metrics import Outcomes, outcomes
from .out_of_fold import OutOfFold

FOLDS = 5
Learner = Callable[[Source], Model]


class Trial(NamedTuple):
    folds: int | None
    seed: int
    costs: Mapping[Any, Any] | None
    output: PathLike | None  # for the out-of-fold predictions
    keep: Sequence[str]
    raw: bool


def cross_validate(
    source: Source,
    columns: Sequence[str],
    target: Variable,
    learners: Mapping[str, Learner],
    trial: Trial,
) -> list[dict[str, Any]]:
    """Each learner's figures over all the held-out rows, on the same folds."""
    table, classes, weights, numbers = _load(source, [*columns, *trial.keep], target)
    record = None if trial.output is None else OutOfFold(target.name, trial.keep, trial.costs, len(learners) > 1)
    cases = int(cases_of(weights)[classes >= 0].sum())
    folds = trial.folds or max(2, min(FOLDS, cases))
    if folds > cases:
        raise OptionError(
            f"{source.name} has {counted(cases, 'row')} with a value of {quoted(target.name)}, too few for "
            f"--folds {folds}."
        )
    results: dict[str, list[Outcomes]] = {name: [] for name in learners}
    chosen: dict[str, list[str]] = {name: [] for name in learners}
    with progress("Cross-validating", folds * len(learners)) as advance:
        for fold, held in enumerate(stratified(classes, weights, folds, trial.seed), 1):
            training, test = _part(table, weights - held, weights), _part(table, held, weights)
            for name, learn in learners.items():
                with in_order(f"Training fold {fold}", only_news=True):
                    model = learn(training)
                results[name].append(outcomes(model, test, target.name, trial.costs))
                if record:
                    record.add(name, fold, model, test, numbers[held > 0])
                chosen[name] += [model.fitted.chosen] if model.fitted and model.fitted.chosen else []
                advance(1)
    figures = []
    for name, parts in results.items():
        total, accuracies = tree_sum(parts), [part.accuracy for part in parts]
        with in_order(f"Testing {name}"):
            Tally(unknown=total.tally.unknown, examples=total.tally.examples).report({})
            replace(total, unlabelled=float(weights[classes < 0].sum())).report(source.name, target.name)
        spread = {"accuracy_sd": statistics.stdev(accuracies), "folds": folds, "fold_accuracies": accuracies}
        figures.append({"name": name} | total.figures() | spread | ({"chosen": chosen[name]} if chosen[name] else {}))
    if record and trial.output is not None:
        write_table(record.batches(), trial.output, trial.raw)
    return figures


class _Loaded(NamedTuple):
    table: MemorySource
    classes: np.ndarray
    weights: np.ndarray
    numbers: np.ndarray  # of the rows in the data, from 1


def _load(source: Source, columns: Sequence[str], target: Variable) -> _Loaded:
    """Every fold is told the list of classes, even one that it lacks."""
    reading = source.reading
    names = dict.fromkeys([target.name, *columns, *filter(None, [reading.weight_column])])
    batches = MemorySource.of(source, Request(tuple(names))).batches
    kept = [weighted_rows(batch.recoded(reading), reading)[0] for batch in batches]
    table = MemorySource(source.name, replace(reading, recode=None), kept)
    rule = reading.missing if reading.missing in ("state", "refuse") else None
    labels = table.rows(Encoder((target,), replace(reading, missing=rule)))
    replace(labels.tally, rows=sum(batch.length for batch in batches)).require_rows(source.name)
    replace(labels.tally, missing=Tally().missing).report(labels.variables)
    classes, states = labels.codes[0], labels.variables[target.name].states
    if len(present := np.unique(classes[classes >= 0])) < 2:
        found = f"only the value {listing([states[at] for at in present])}" if len(present) else "no value"
        raise DataError(f"{source.name}: {quoted(target.name)} has {found}, so there is nothing to predict.")
    if target.cuts is None:
        table = _with_column(table, target.name, CodedColumn(states, classes, categorical=True))
    numbers = np.arange(len(classes))
    if column := reading.weight_column:
        numbers = np.flatnonzero(np.concatenate([weights_as_written(b.recoded(reading), column) for b in batches]))
    return _Loaded(table, classes, labels.frequencies(), numbers + 1)


def _with_column(table: MemorySource, name: str, column: CodedColumn) -> MemorySource:
    batches, start = list[Batch](), 0
    for batch in table.batches:
        batches.append(replace(batch, columns=batch.columns | {name: column.take(slice(start, start + batch.length))}))
        start += batch.length
    return MemorySource(table.name, table.reading, batches)


def _part(table: MemorySource, shares: np.ndarray, weights: np.ndarray) -> MemorySource:
    """The rows with these shares of their weights."""
    inside = shares > 0
    if (shares == weights)[inside].all():
        return table.subset(inside)
    distinct, codes = np.unique(shares[inside], return_inverse=True)
    column = CodedColumn([f"{share:.17e}" for share in distinct], codes)  # a spelling that any --decimal reads
    return _with_column(table.subset(inside), str(table.reading.weight_column), column)
