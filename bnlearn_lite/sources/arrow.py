"""Parquet files, and frames that offer the Arrow stream interface."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from ..data.batch import Batch, Column, Request
from ..data.reading import Reading
from ..errors import DataError
from ..files import accessing
from ..progress import tracked
from .base import Loaders, Source
from .columns import arrow_column
from .memory import slices

BATCH_ROWS = 1 << 16
PORTION_ROWS = 1 << 20


def _loaders(
    source: Source, pieces: Iterable[pa.RecordBatch], schema: pa.Schema, positions: dict[str, int], first_row: int
) -> Loaders:
    for table in _regrouped(pieces, schema):
        columns: dict[str, Column] = {
            name: arrow_column(table[at], name, source.name) for name, at in positions.items()
        }

        def place(row: int, first: int = first_row) -> str:
            return f"{source.name}, row {first + row + 1}"

        yield from slices(Batch(source.name, columns, table.num_rows, place, source.reading.notation))
        first_row += table.num_rows


def _regrouped(pieces: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.Table]:
    """Join small batches, each of which would cost as much to set up as a large one."""
    waiting, rows = list[pa.RecordBatch](), 0
    for piece in pieces:
        if rows >= BATCH_ROWS:
            yield pa.Table.from_batches(waiting)
            waiting, rows = [], 0
        waiting.append(piece)
        rows += piece.num_rows
    yield pa.Table.from_batches(waiting) if waiting else schema.empty_table()


class StreamSource(Source):
    name = "the frame"

    def __init__(self, frame: Any, reading: Reading, repeatable: bool) -> None:
        self.reading = reading
        try:
            reader = pa.RecordBatchReader.from_stream(frame)
        except pa.ArrowInvalid:
            raise DataError(f"Data must be a table with named columns, not a {type(frame).__name__}.") from None
        self.frame = reader.read_all() if repeatable else reader

    def header(self, hints: Sequence[str] = ()) -> list[str]:
        return self.frame.schema.names

    def loaders(self, request: Request) -> Loaders:
        reader = pa.RecordBatchReader.from_stream(self.frame)
        yield from _loaders(self, reader, reader.schema, request.positions(reader.schema.names, self.name), 0)


@dataclass
class ParquetSource(Source):
    name: str
    path: Path
    reading: Reading
    row_groups: range | None = None
    is_file = True

    @contextmanager
    def _opened(self, **options: Any) -> Iterator[Any]:
        import pyarrow.parquet as pq

        try:
            with accessing(self.name), pq.ParquetFile(self.path, pre_buffer=False, **options) as file:
                yield file
        except pa.ArrowException as error:
            raise DataError(f"{self.name}: this is not a readable Parquet file: {error}") from None

    @property
    def _partition(self) -> dict[str, str]:
        """The columns that a partitioned data set keeps in its folders' names, as in year=2024/part-0.parquet."""
        folders = itertools.takewhile(lambda folder: "=" in folder, reversed(self.path.parent.parts))
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders)
        return {name: value.replace("__HIVE_DEFAULT_PARTITION__", "") for name, value in pairs}

    def header(self, hints: Sequence[str] = ()) -> list[str]:
        with self._opened() as file:
            stored = file.schema_arrow.names
        return stored + [name for name in self._partition if name not in stored]

    def loaders(self, request: Request) -> Loaders:
        header = self.header()
        wanted = {name: header[at] for name, at in request.positions(header, self.name).items()}
        with self._opened() as file:
            stored = [field for field in file.schema_arrow if field.name in wanted.values()]
        names = [field.name for field in stored]
        constant = {name: value for name, value in self._partition.items() if name not in names}
        schema = pa.schema([*stored, *((name, pa.string()) for name in constant)])
        with self._opened(
            read_dictionary=[field.name for field in stored if not pa.types.is_nested(field.type)]
        ) as file:
            groups = self.row_groups or range(file.num_row_groups)
            before = sum(file.metadata.row_group(group).num_rows for group in range(groups.start))

            def pieces() -> Iterator[pa.RecordBatch]:
                for group in groups:
                    for piece in file.iter_batches(BATCH_ROWS, [group], names, use_threads=False):
                        repeated = [pa.repeat(value, piece.num_rows) for value in constant.values()]
                        yield pa.record_batch([*piece.select(names).columns, *repeated], schema.names)

            positions = {name: schema.names.index(column) for name, column in wanted.items()}
            read = tracked(pieces(), f"Reading {self.name}", file.metadata.num_rows, len)
            yield from _loaders(self, read, schema, positions, before)

    def portions(self, request: Request) -> Sequence[Source]:
        with self._opened() as file:
            count = file.num_row_groups
            step = max(1, count * PORTION_ROWS // max(file.metadata.num_rows, 1))
        return [replace(self, row_groups=range(at, min(at + step, count))) for at in range(0, count, step)] or [self]
