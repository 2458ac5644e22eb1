"""Classifying batches of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..data.batch import Batch, Request
from ..data.cells import named_state
from ..data.encoding import Encoder
from ..data.labels import spell
from ..data.reading import Reading
from ..data.rows import Rows
from ..data.tally import Tally
from ..data.variables import Variable
from ..errors import DataError, OptionError, counted, listing, log, quoted
from ..model.space import TIE
from .prepared import Prepared, most_probable, note_if_only_tuned


@dataclass(frozen=True)
class Costs:
    decisions: tuple[str, ...]
    matrix: np.ndarray  # (decisions, true states)

    @classmethod
    def of(cls, target: Variable, given: Mapping[Any, Any]) -> "Costs":
        """From {decision: {true state: cost}}. A decision need not be a state: it could be "refer"."""
        matrix = np.full((len(given), target.size), np.nan)
        for line, costs in zip(matrix, given.values(), strict=True):
            for state, cost in costs.items() if isinstance(costs, Mapping) and len(costs) == target.size else ():
                at = named_state(target, state, "In --costs", OptionError)
                line[at] = cost if isinstance(cost, int | float | np.number) else np.nan
        if target.numeric or not len(given) or not np.isfinite(matrix).all():
            raise OptionError(
                f"--costs needs a discrete target and each decision's cost under each of {listing(target.states)}: "
                '{"decision": {"true state": cost, ...}, ...}.'
            )
        return cls(tuple(map(spell, given)), matrix)


class Predictions(NamedTuple):
    choices: np.ndarray | None  # positions among the labels, −1 for an impossible row; None for a numeric target
    numbers: np.ndarray  # a line for each of `number_names`
    tally: Tally


@dataclass(frozen=True)
class Predictor:
    prepared: Prepared
    target: Variable
    reading: Reading
    costs: Costs | None = None
    ratios: np.ndarray | None = None  # of each class's share where the model is used to its share in the model

    @cached_property
    def _encoder(self) -> Encoder:
        reading = replace(self.reading, weights=None, sampling_weights=None, missing=None)
        return Encoder(tuple(self.prepared.model.variables.values()), reading, evidence=True)

    def request(self, keep: Sequence[str] = ()) -> Request:
        """Any of the evidence columns, and all of the kept ones."""
        evidence = [name for name in self.prepared.model.variables if name != self.target.name]
        if not evidence:
            raise DataError(
                f"The model has only {quoted(self.target.name)}, so no column could be evidence. Use query."
            )
        names, others = tuple(dict.fromkeys([*evidence, *keep])), frozenset(keep).difference(evidence)
        optional = frozenset(evidence).difference(keep)
        return replace(self._encoder.request, names=names, optional=optional, incidental=others)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.costs.decisions if self.costs else self.target.states

    @property
    def number_names(self) -> list[str]:
        if self.target.numeric:
            return ["prediction", "sd"]
        return [f"P({state})" for state in self.target.states] + (["expected_cost"] if self.costs else [])

    def rows(self, batch: Batch) -> Rows:
        """With the target unobserved, whatever its column holds."""
        columns = {name: column for name, column in batch.columns.items() if name != self.target.name}
        return self._encoder(replace(batch, columns=columns))

    def __call__(self, batch: Batch) -> Predictions:
        rows = self.rows(batch)
        values, evidence = self.prepared.posterior(rows, (self.target.name,))
        del rows.tally.absent[self.target.name]
        rows.tally.impossible = int(np.count_nonzero(evidence == -np.inf))
        if self.target.numeric:
            return Predictions(None, np.array([values[0], np.sqrt(values[1])]), rows.tally)
        if self.ratios is not None:
            values = values * self.ratios[:, None] / (self.ratios @ values)
        if self.costs is None:
            return Predictions(most_probable(values), values, rows.tally)
        expected = np.einsum("ds,sr->dr", self.costs.matrix, values)
        least = expected.min(axis=0)
        choices = most_probable(
            np.where(np.isnan(least), np.nan, expected <= least + TIE * abs(self.costs.matrix).max())
        )
        return Predictions(choices, np.vstack([values, least]), rows.tally)

    def report(self, tally: Tally, source: str) -> None:
        tally.report({})
        tally.report_unused(self.reading)
        tally.report_summed_out(source)
        if tally.impossible:
            rows = counted(tally.impossible, "impossible row")
            log.warning("Left %s empty: the model gives such evidence probability zero.", rows)
        # Where blanks have a state of their own, tuning has seen them.
        variables = self.prepared.model.variables
        if tally.absent or tally.unknown or not all(variables[name].has_missing_state for name in tally.missing):
            note_if_only_tuned(self.prepared.model)
