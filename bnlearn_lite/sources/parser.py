"""Parsing a chunk of CSV. Whatever pyarrow cannot judge is read again row by row, which names the line."""

import io
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..data.batch import Batch, Column, Request
from ..errors import DataError, counted, quoted
from .chunks import Chunk, count_lines
from .columns import ArrowColumn, joined, text_column
from .header import Layout, Record, filled, own_csv, records

PARSER_BYTES = 256 << 10  # pyarrow is quickest on blocks that fit the second-level cache


def decoded(chunk: Chunk, source: str) -> str:
    try:
        return chunk.content.decode(chunk.encoding or "ascii")
    except UnicodeDecodeError as error:
        line = chunk.first_line + count_lines(chunk.content[: error.start])
        raise DataError(
            f"{source}, line {line}: this is not {chunk.encoding} text. Give the right --encoding."
        ) from None


@dataclass(frozen=True)
class Parser:
    source: str
    layout: Layout
    request: Request
    positions: dict[str, int]

    def parse(self, chunk: Chunk) -> Batch:
        try:
            columns, length = self._with_arrow(chunk) if chunk.regular else self._row_by_row(chunk)
        except pa.ArrowInvalid:
            columns, length = self._row_by_row(chunk)
        place = partial(self._place, chunk)
        return Batch(self.source, columns, length, place, self.layout.notation, self.layout.notes)

    def _with_arrow(self, chunk: Chunk) -> tuple[dict[str, Column], int]:
        plain = chunk.encoding is None or chunk.content.isascii()
        content = chunk.content if plain else decoded(chunk, self.source).encode()
        numeric = {self.positions.get(name) for name in self.request.numeric}
        wanted = sorted(self.positions.values()) or [0]
        columns, length = self._arrow_columns(content, wanted, numeric)
        batch = {name: columns[at] for name, at in self.positions.items()}
        if self.request.every_row or (blank := _blank_rows(list(columns.values()))) is None:
            return batch, length
        if others := [at for at in range(len(self.layout.header)) if at not in columns]:
            blank = _blank_rows([*columns.values(), *self._arrow_columns(content, others, set())[0].values()])
        if blank is None:
            return batch, length
        kept = np.flatnonzero(~blank)
        return {name: column.take(kept) for name, column in batch.items()}, len(kept)

    def _arrow_columns(
        self, content: bytes | bytearray, wanted: list[int], numeric: set[int | None]
    ) -> tuple[dict[int, Column], int]:
        width, coded = len(self.layout.header), pa.dictionary(pa.int32(), pa.string())
        types = {str(at): pa.string() if at in numeric else coded for at in wanted}
        block = max(PARSER_BYTES, len(content) // 16)
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=block, column_names=list(map(str, range(width)))),
            pyarrow.csv.ParseOptions(
                delimiter=self.layout.separator,
                newlines_in_values=b'"' in content,
                ignore_empty_lines=width > 1 or not self.request.every_row,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=types, include_columns=list(types), null_values=[]
            ),
        )
        columns = (ArrowColumn(joined(column)) for column in table.columns)
        return dict(zip(wanted, columns, strict=True)), table.num_rows

    def _row_by_row(self, chunk: Chunk) -> tuple[dict[str, Column], int]:
        rows = [cells for _, cells in self._rows(chunk)]
        return {name: text_column([row[at] for row in rows]) for name, at in self.positions.items()}, len(rows)

    def _place(self, chunk: Chunk, row: int) -> str:
        return f"{self.source}, line {next(itertools.islice(self._rows(chunk), row, None))[0]}"

    def _rows(self, chunk: Chunk) -> Iterator[tuple[int, Record]]:
        """The rows that count, each with the line that it starts on."""
        lines = list(io.StringIO(decoded(chunk, self.source), newline=""))
        width, start = len(self.layout.header), 0
        for end, cells in records(lines, self.layout.separator):
            line = chunk.first_line + start
            if end - start > 1 or end == len(lines):
                self._check_quotes(lines[start:end], line)
            start = end
            if not filled(cells):
                if self.request.every_row and (len(cells) > 1 or width == 1):
                    yield line, [""] * width
            elif len(cells) == width:
                yield line, cells
            else:
                raise DataError(
                    f"{self.source}, line {line}: the row has {counted(len(cells), 'field')}, but the header has "
                    f"{width}. Mend it, quoting any cell that holds {quoted(self.layout.separator)}; or give "
                    "--separator or --skip."
                )

    def _check_quotes(self, lines: list[str], line: int) -> None:
        """A quote that is never closed would swallow the rows after it."""
        try:
            list(records(lines, self.layout.separator, strict=True))
        except own_csv.Error as error:
            if len(lines) > 1 or "end of data" in str(error):
                raise DataError(f"{self.source}, line {line}: a quote opens here and is not closed.") from None


def _blank_rows(columns: list[Column]) -> np.ndarray | None:
    """The rows that are blank in every one of the columns, if there are any."""
    blank = None
    for column in columns:
        texts, cells = column.spellings()
        empty = np.array([not text.strip() for text in texts], bool)
        blank = empty[cells] if blank is None else blank & empty[cells]
        if not blank.any():
            return None
    return blank
