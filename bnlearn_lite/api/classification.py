"""A classification's answers as a DataFrame, as batches to write, or as a folder of parts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.batch import Batch
from ..data.labels import Matcher, spell
from ..data.tally import Tally
from ..errors import OptionError, listing
from ..files import PathLike, replacing_folder
from ..inference.prediction import Predictions, Predictor, report_predictions
from ..sources import PARQUET, is_pandas_frame, open_source
from ..sources.base import Source
from .inputs import Data

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Classification:
    predictor: Predictor
    keep: dict[str, str]  # the name to write, and the name to read

    @classmethod
    def of(cls, predictor: Predictor, keep: list[str]) -> "Classification":
        if clash := [name for name in keep if name in ("prediction", *predictor.number_names)]:
            raise OptionError(f"--keep {listing(clash)} would repeat a column of the answer. Rename it in the data.")
        names = list(predictor.prepared.model.variables)
        matcher = Matcher(names)
        return cls(
            predictor, {text: names[found[0]] if len(found := matcher.find(text)) == 1 else text for text in keep}
        )

    def _answers(self, source: Source) -> Iterator[tuple[Predictions, dict[str, Any]]]:
        def work(batch: Batch) -> tuple[Predictions, dict[str, Any]]:
            return self.predictor(batch), {text: batch.columns[name].to_arrow() for text, name in self.keep.items()}

        return source.each(self.predictor.request(list(self.keep.values())), work)

    def write(self, source: Source, output: PathLike, raw: bool) -> Tally:
        """Stream the answers to a file."""
        import pyarrow as pa

        from ..sources.columns import CodedColumn
        from ..sources.writers import write_table

        total = Tally()

        def batches() -> Iterator[pa.RecordBatch]:
            nonlocal total
            for (choices, numbers, tally), columns in self._answers(source):
                total += tally
                if choices is not None:
                    columns["prediction"] = CodedColumn(self.predictor.labels, choices).to_arrow()
                for name, line in zip(self.predictor.number_names, numbers, strict=True):
                    columns[name] = pa.array(line, mask=np.isnan(line))
                yield pa.record_batch(columns)

        write_table(batches(), output, raw)
        return total

    def frame(self, source: Source, data: Data) -> "pd.DataFrame":
        import pandas as pd

        from ..sources.columns import to_series

        names, index = self.predictor.number_names, data.index if is_pandas_frame(data) else None
        answers = self._answers(source) if index is not None else list(self._answers(source))
        length = len(index) if index is not None else sum(part.numbers.shape[1] for part, _ in answers)
        numbers, choices, kept = np.empty((len(names), length)), np.empty(length, np.int16), []
        start, tally = 0, Tally()
        for part, columns in answers:  # copied as they come, while the threads work on the next
            rows = slice(start, start := start + part.numbers.shape[1])
            numbers[:, rows], choices[rows] = part.numbers, -1 if part.choices is None else part.choices
            kept.append(columns)
            tally += part.tally
        frame = pd.DataFrame(numbers.T, index, names, copy=False)
        if not self.predictor.target.numeric:
            frame.insert(0, "prediction", pd.Categorical.from_codes(choices, self.predictor.labels, validate=False))
        for at, (text, name) in enumerate(self.keep.items()):
            if index is not None:
                header = [spell(label) for label in data.columns]
                column = data.iloc[:, self.predictor.request([name]).positions(header, source.name)[name]]
            else:
                column = pd.concat([to_series(columns[text]) for columns in kept])
            frame.insert(at, text, column.array)
        report_predictions(tally, source.name)
        return frame

    def partition(self, part: "pd.DataFrame") -> "pd.DataFrame":
        with open_source(part, replace(self.predictor.reading, jobs=1)) as source:
            return self.frame(source, part)

    def write_parts(self, source: Any, output: PathLike, raw: bool) -> Tally:
        suffix = ".parquet" if Path(output).suffix.lower() in PARQUET else ".csv"
        with replacing_folder(output, "part-*") as folder:

            def write(number: int, portion: Source) -> Tally:
                return self.write(portion, folder / f"part-{number:06d}{suffix}", raw)

            return source.sum(source.tasks(self.predictor.request(list(self.keep.values())), write))
