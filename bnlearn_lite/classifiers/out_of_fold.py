"""Each row's prediction by a model that was trained without it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import OptionError, listing
from ..inference.prediction import Costs, Predictor
from ..inference.prepared import most_probable, prepare
from ..model.checks import repeated
from ..model.network import find_variable
from ..model.space import Model
from ..sources.base import Source
from ..sources.columns import label_array


class OutOfFold:
    def __init__(self, target: str, keep: Sequence[str], costs: Mapping[Any, Any] | None, several: bool) -> None:
        self.target, self.keep, self.costs, self.several = target, keep, costs, several
        self.parts: dict[str, list[pa.Table]] = {}

    def add(self, name: str, fold: int, model: Model, rows: Source, numbers: np.ndarray) -> None:
        variable = model.variables[find_variable(model.variables, self.target)]
        predictor, start = Predictor(prepare(model), variable, rows.reading), 0
        copied = {text: text for text in (*self.keep, rows.reading.weight_column) if text} | {
            self.target: variable.name
        }
        for batch in rows.each(predictor.request(list(dict.fromkeys(copied.values()))), lambda batch: batch):
            chances, own = predictor(batch).numbers, numbers[start : (start := start + batch.length)]
            columns = [("row", own), ("fold", np.full(len(own), fold))]
            if self.several:
                columns.insert(0, ("model", pa.array([name] * len(own), pa.string())))
            columns += [(text, _plain(batch.columns[read].to_arrow())) for text, read in copied.items()]
            columns.append(("prediction", _plain(label_array(variable.states, most_probable(chances), typed=False))))
            columns += [
                (title, pa.array(line, mask=np.isnan(line)))
                for title, line in zip(predictor.number_names, chances, strict=True)
            ]
            if self.costs is not None:
                costs = Costs.of(variable, self.costs)
                columns.append(
                    ("decision", _plain(label_array(costs.decisions, costs.decide(chances)[0], typed=False)))
                )
            if twice := repeated(title for title, _ in columns):
                raise OptionError(
                    f"The predictions have a column {listing(twice)} of their own. Rename it in the data."
                )
            self.parts.setdefault(name, []).append(pa.table(dict(columns)))

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Model by model, in the order of the rows."""
        tables = [pa.concat_tables(own, promote_options="permissive").sort_by("row") for own in self.parts.values()]
        return iter(pa.concat_tables(tables, promote_options="permissive").combine_chunks().to_batches(1 << 16))


def _plain(array: pa.Array) -> pa.Array:
    return array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array
