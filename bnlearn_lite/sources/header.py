"""Finding the header under title lines, and with it the separator and the decimal mark."""

import importlib.util
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from .. import limits
from ..data.labels import Matcher, Notation, number_text, reads_two_ways
from ..data.reading import Reading
from ..errors import DataError, counted, listing, quoted

SEPARATORS = (",", ";", "\t", "|")
HEAD_LINES = 100

Record = list[str]

# The limit on a cell's length belongs to the module, so an instance of our own leaves the process's `csv` as it was.
_spec: Any = importlib.util.find_spec("_csv")
own_csv = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(own_csv)
own_csv.field_size_limit(4 * limits.ROW_BYTES)


def records(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[tuple[int, Record]]:
    """Each record, with the number of lines read to reach its end."""
    reader = own_csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)
    return ((reader.line_num, cells) for cells in reader)


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_header(rows: Sequence[Record], hints: Sequence[str]) -> tuple[int, int]:
    """Which row is the header, and how many of the hints it holds. Some row must have a cell."""
    matcher = Matcher(hints)
    named = cache(lambda cell: tuple(matcher.find(cell)))
    by_shape = _header_by_shape(rows)
    found = [len({at for cell in row for at in named(cell)}) if hints else 0 for row in rows]
    best = max(range(len(rows)), key=lambda at: (found[at], at == by_shape, filled(rows[at])))
    # One name alone, below a plausible header, is more likely a cell that happens to spell it.
    believable = found[best] > 1 or best <= by_shape or filled(rows[best]) == 1 or not filled(rows[best - 1])
    return (best, found[best]) if found[best] and believable else (by_shape, found[by_shape])


def _header_by_shape(rows: Sequence[Record]) -> int:
    """The first row that is no title."""
    used = [at for at, row in enumerate(rows) if filled(row)]
    width = Counter(len(rows[at]) for at in reversed(used)).most_common(1)[0][0]
    columns = {column for at in used if len(rows[at]) == width for column, cell in enumerate(rows[at]) if cell.strip()}

    def is_full(row: Record) -> bool:  # the first column may be an index without a name
        return len(row) == width and all(row[column].strip() for column in columns - {0})

    def is_title(row: Record) -> bool:
        sparse = filled(row) < len(columns) and filled(row) <= max(1, len(columns) // 2)
        return not is_full(row) and (sparse or row[0].lstrip().startswith("#"))

    first = next((at for at in used if not is_title(rows[at])), used[0])
    # Lines such as "Exported, 2024" look like a header, but an empty line parts them from the table.
    below = next((at for at in used if first < at < first + 10 and not filled(rows[at - 1])), None)
    if below is None or not is_full(rows[below]):
        return first
    body = [rows[at] for at in used if at > below and len(rows[at]) == width]
    return below if not any(map(is_full, rows[first:below])) or _stands_out(rows[below], body) else first


def _stands_out(row: Record, body: Sequence[Record]) -> bool:
    """Whether the row is unlike those under it: names that never recur, over numbers or a few repeated labels."""
    columns = list(zip(row, *body, strict=True))
    if len(body) < 4 or any(number_text(name) or (name.strip() and name in cells) for name, *cells in columns):
        return False
    patterned = [all(map(number_text, cells)) or 2 * len(set(cells)) <= len(cells) for _, *cells in columns]
    return sum(patterned) >= min(2, len(columns))


def find_notation(rows: Sequence[Record], separator: str, reading: Reading) -> Notation:
    """Take decimal commas only where the head of a file shows them."""
    if reading.decimal or separator == ",":
        return reading.notation
    marks = {cell: max(",.", key=cell.rfind) for row in rows for cell in row if "," in cell or "." in cell}
    clear = {cell: mark for cell, mark in marks.items() if number_text(cell) and not reads_two_ways(cell)}
    # A mark that a number holds twice groups its thousands, which leaves the other for decimals.
    shown = {mark for cell, mark in clear.items() if cell.count(mark) == 1} or {",.".strip(m) for m in clear.values()}
    doubtful = separator == ";" and any(mark == "," and reads_two_ways(cell) for cell, mark in marks.items())
    return Notation(",") if "," in shown or (doubtful and not shown) else Notation()


def title_note(source: str, above: Sequence[Record], line: int, unit: str = "line") -> tuple[str, ...]:
    titles = [row for row in above if filled(row)]
    if not titles:
        return ()
    first = quoted(next(cell for cell in titles[0] if cell.strip()))
    skipped = counted(len(titles), unit)
    return (f"{source}: took {unit} {line} as the header, and skipped {skipped} above it ({first}). --skip overrides.",)


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Record
    lines: int  # up to and including the header
    notation: Notation
    notes: tuple[str, ...]


def find_layout(lines: Sequence[str], hints: Sequence[str], reading: Reading, source: str) -> Layout:
    """The layout of a text file, from its first lines after any that --skip names."""
    present = [mark for mark in SEPARATORS if any(mark in line for line in lines)]
    # A file of one column reads the same under any separator that it lacks, and may hold decimal commas.
    absent = [mark for mark in (",", "\t") if mark not in present][:1]
    trials = []
    for separator in [reading.separator] if reading.separator else present + absent:
        ends, rows = zip(*records(lines, separator), strict=True) if lines else ((), ())
        if not any(map(filled, rows)):
            raise DataError(f"{source}: the file is empty: there is no header and there are no rows.")
        at, found = find_header(rows, hints)
        if reading.skip is not None:
            at = next(at for at, row in enumerate(rows) if filled(row))
            found = find_header(rows[at : at + 1], hints)[1]
        header, body = rows[at], [row for row in rows[at + 1 :] if filled(row)]
        even = sum(len(row) == len(header) for row in body) / len(body) if body else 1
        plural = len(header) > 1 and even >= 0.5 and not (at and all(map(number_text, header)))
        if separator in absent and "," in present and not all(number_text(row[0]) for row in body if "," in row[0]):
            even = -1  # commas outside numbers are separators, and such rows too long
        notes = title_note(source, rows[:at], (reading.skip or 0) + ends[at])
        layout = Layout(separator, header, ends[at], find_notation(body, separator, reading), notes)
        trials.append(((found, plural, even >= 0.9, -at, even), layout))
    rank = max(rank for rank, _ in trials)
    best = [layout for own, layout in trials if own == rank]
    if len(best) > 1 and rank[1]:
        separators = listing([layout.separator for layout in best])
        raise DataError(f"{source}: the separator could be any of {separators}. Give --separator.")
    return best[0]
