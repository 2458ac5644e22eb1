"""Excel workbooks, under the same rules as CSV."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..data.batch import Batch, Column, Request
from ..data.labels import spell
from ..data.reading import Reading
from ..errors import DataError, import_extra, listing, quoted
from ..files import accessing
from .base import Loaders, Source
from .columns import text_column
from .header import HEAD_LINES, Record, filled, find_header, find_notation, title_note
from .memory import slices


@dataclass
class WorkbookSource(Source):
    name: str
    path: Path
    reading: Reading
    layout_options = frozenset({"skip", "sheet"})
    is_file = True

    @cached_property
    def _sheets(self) -> dict[str, list[Record]]:
        """The sheets that may hold the data. The format allows a million rows, so they are read whole."""
        calamine = import_extra("python_calamine", "excel")
        try:
            with accessing(self.name), calamine.CalamineWorkbook.from_path(self.path) as book:
                names, chosen = book.sheet_names, self.reading.sheet
                if chosen is not None and chosen not in names:
                    raise DataError(f"{self.name}: there is no sheet {quoted(chosen)}. --sheet takes {listing(names)}.")
                grids = {
                    name: book.get_sheet_by_name(name).to_python(False) for name in names if chosen in (None, name)
                }
        except calamine.CalamineError as error:
            raise DataError(f"{self.name}: this is not a readable workbook: {error}") from None
        sheets = {
            name: [[_text(cell, self.reading.decimal) for cell in row] for row in grid] for name, grid in grids.items()
        }
        return {name: rows for name, rows in sheets.items() if any(map(filled, rows[self.reading.skip :]))}

    def _table(self, hints: Sequence[str]) -> tuple[str, int]:
        """The sheet, and its header's row."""
        if not self._sheets:
            raise DataError(f"{self.name}: the workbook is empty: there is no header and there are no rows.")
        found = {}
        for name, rows in self._sheets.items():
            first = next(at for at in range(self.reading.skip or 0, len(rows)) if filled(rows[at]))
            at, matches = find_header(rows[first : first + (HEAD_LINES if self.reading.skip is None else 1)], hints)
            found[name] = matches, first + at
        most = max(matches for matches, _ in found.values())
        best = [name for name, (matches, _) in found.items() if matches == most]
        if len(best) > 1:
            raise DataError(f"{self.name}: the data could be on any of the sheets {listing(best)}. Give --sheet.")
        return best[0], found[best[0]][1]

    def header(self, hints: Sequence[str] = ()) -> list[str]:
        sheet, at = self._table(hints)
        return self._sheets[sheet][at]

    def loaders(self, request: Request) -> Loaders:
        sheet, top = self._table(request.names)
        rows, name = self._sheets[sheet], f"{self.name}, sheet {quoted(sheet)}"
        used = [at for at in range(top + 1, len(rows)) if filled(rows[at])]
        kept = range(top + 1, max(used, default=top) + 1) if request.every_row else used
        columns: dict[str, Column] = {
            wanted: text_column([rows[at][position] for at in kept])
            for wanted, position in request.positions(rows[top], name).items()
        }
        notation = find_notation(rows[top + 1 : top + HEAD_LINES], "\t", self.reading)
        notes = title_note(name, rows[self.reading.skip : top], top + 1, "row")
        if len(self._sheets) > 1:
            notes += (f"{self.name}: read the sheet {quoted(sheet)}, which has the columns. --sheet picks another.",)
        yield from slices(Batch(name, columns, len(kept), lambda row: f"{name}, row {kept[row] + 1}", notation, notes))


def _text(cell: object, decimal: str | None) -> str:
    """A number is spelt in the notation in which the sheet's text will be read."""
    return spell(cell).replace(".", decimal or ".") if isinstance(cell, float) else spell(cell)
