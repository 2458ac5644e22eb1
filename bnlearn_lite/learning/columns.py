"""Which columns of a raw table become variables, and of which kind."""

import math
import re
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..data.batch import Batch, Request
from ..data.cells import TWO_WAYS, parse_number
from ..data.encoding import cell_counts, plain_numbers, weighted_rows
from ..data.labels import meaning, reads_two_ways, tidy
from ..data.reading import Reading
from ..data.sums import Sum
from ..data.tally import Tally
from ..data.variables import Variable, open_variable
from ..errors import DataError, OptionError, listing, log, quoted
from ..model.declarations import declare_variable
from ..options.groups import ColumnOptions
from ..sources.base import Source

FEW_VALUES = 10  # a column of numbers with no more than this is discrete
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|no\.?|nr\.?|#)|^row|^index|^unnamed: 0)$|[a-z](Id|ID)$")


class _Values(frozenset[object]):
    """A column's distinct meanings, up to just past the limit on states."""

    def __add__(self, other: "_Values") -> "_Values":
        return self if len(self) > limits.STATES else _Values(self | other)


@dataclass(frozen=True)
class _Profile(Sum):
    """What a column holds; enough of it to tell its kind."""

    values: _Values
    cells: float  # that are not missing
    gaps: int = 0  # batches that lack a cell
    fractions: int = 0  # batches with a number that is not whole
    words: float = 0.0  # cells that are not numbers
    doubtful: float = 0.0  # words that would be numbers if the decimal mark were known
    word: str | None = None  # the first of them
    place: str | None = None


@dataclass(frozen=True)
class _Survey(Sum):
    profiles: dict[str, _Profile]
    tally: Tally


def _profile(batch: Batch, name: str, weights: np.ndarray | None, reading: Reading) -> _Profile:
    column = batch.columns[name]
    # Weights are frequencies, but a small one must not make a row count for less than a row.
    sizes = None if weights is None else np.maximum(weights, 1)
    # Many plain numbers are quicker to read as numbers than one spelling at a time.
    head = None if reading.na or column.categorical else plain_numbers(column.take(slice(256)), batch.notation_of(name))
    values = plain_numbers(column, batch.notation_of(name)) if head is not None and len(np.unique(head)) > 64 else None
    return _profile_texts(batch, name, sizes, reading) if values is None else _profile_numbers(values, sizes)


def _profile_numbers(values: np.ndarray, sizes: np.ndarray | None) -> _Profile:
    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    return _Profile(
        values=_Values(distinct[: limits.STATES + 1].tolist()),
        cells=float(known.sum() if sizes is None else sizes[known].sum()),
        gaps=not known.all(),
        fractions=bool((distinct % 1).any()),
    )


def _profile_texts(batch: Batch, name: str, sizes: np.ndarray | None, reading: Reading) -> _Profile:
    column = batch.columns[name]
    texts, cells = column.spellings()
    markers = not column.categorical or bool(reading.na)  # a category is a state, whatever it spells

    def held(cells: np.ndarray, sizes: np.ndarray | None) -> dict[int, float]:
        return {
            at: count
            for at, count in enumerate(cell_counts(cells, texts, sizes))
            if count and texts[at].strip() and not (markers and reading.is_missing(texts[at]))
        }

    # Of a few categories it matters only that two occur, which the first rows nearly always show.
    if column.categorical and len(texts) <= FEW_VALUES and len(seen := held(cells[:2048], None)) > 1:
        return _Profile(_Values(texts[at] for at in seen), batch.length, words=batch.length)
    counts = held(cells, sizes)
    filled = sum(counts.values())
    gaps = filled < (batch.length if sizes is None else sizes.sum()) - 0.5
    if column.categorical:
        return _Profile(_Values(texts[at] for at in counts), filled, gaps, words=filled)
    numbers = {at: parse_number(texts[at], batch.notation_of(name)) for at in counts}
    words = [at for at, number in numbers.items() if math.isnan(number)]
    # Finding a line reads the chunk again, so it is done only among cells that look like numbers.
    suspect = words and len(counts) > 2 and (len(words) <= len(counts) // 2 or reads_two_ways(texts[words[0]]))
    exact = reading.exact_labels
    found = [texts[at] if exact else meaning(texts[at]) if math.isnan(n) else n for at, n in numbers.items()]
    return _Profile(
        values=_Values(found[: 4 * limits.STATES]),
        cells=filled,
        gaps=gaps,
        words=sum(counts[at] for at in words),
        word=texts[words[0]] if suspect else None,
        place=batch.place(int(np.argmax(cells == words[0]))) if suspect else None,
        doubtful=sum(counts[at] for at in words if reads_two_ways(texts[at])),
        fractions=any(number % 1 > 0 for number in numbers.values()),
    )


def resolved(source: Source, choice: ColumnOptions, target: str | None) -> tuple[list[str], ColumnOptions, str | None]:
    """The columns that may become features; and the choice and the target, under the header's own names."""
    exclude, cuts = choice.exclude or (), choice.cuts or {}
    special = [name for name in (target, source.reading.weights) if name]
    picked = [*(choice.columns or ()), *cuts]
    mentioned = tuple(dict.fromkeys([*special, *picked, *exclude]))
    header = source.header(mentioned)
    names = [tidy(name) for name in header]
    own = {name: names[Request((name,)).positions(header, source.name)[name]] for name in mentioned}
    excluded, reserved = {own[name] for name in exclude}, {own[name] for name in special}
    if clash := [name for name in (*special, *picked) if own[name] in excluded]:
        raise OptionError(f"{listing(clash)} cannot be both used and excluded.")
    if clash := [name for name in cuts if own[name] in reserved]:
        raise OptionError(f"--cuts is for features, and {listing(clash)} is the target or holds the weights.")
    if choice.columns is None and "" in names:
        log.warning("%s: left out column %d, which has no name.", source.name, names.index("") + 1)
    allowed = set(names if choice.columns is None else map(own.__getitem__, picked)) - excluded - reserved - {""}
    columns = None if choice.columns is None else [own[name] for name in choice.columns]
    cuts = {own[name]: values for name, values in cuts.items()}
    features = [name for name in dict.fromkeys(names) if name in allowed]
    return features, ColumnOptions(choice.numeric, columns, (), cuts), target and own[target]


def choose_variables(
    source: Source, choice: ColumnOptions, target: str | None = None, keep_constant: bool = False
) -> list[Variable]:
    """The table's variables, the target first. Numeric columns come back as Gaussian, for `bin_variables` to cut."""
    features, choice, target = resolved(source, choice, target)
    reading = source.reading

    def survey(batch: Batch) -> _Survey:
        kept, weights = weighted_rows(batch, reading)
        profiles = {name: _profile(kept, name, weights, reading) for name in features}
        return _Survey(profiles, Tally(batch.length, kept.length, kept.length))

    total = source.total(Request((*features, *(name for name in (target, reading.weights) if name))), survey)
    total.tally.require_rows(source.name)
    wanted, variables, reasons = set(choice.columns or ()), [], dict[str, list[str]]()
    for name, profile in total.profiles.items():
        if choice.cuts and name in choice.cuts:
            variables.append(declare_variable(name, {"cuts": np.ravel(choice.cuts[name]).tolist()}))
            continue
        numeric = _is_numeric(name, profile, choice)
        if name not in wanted and (reason := _why_useless(name, profile, numeric, choice, reading, keep_constant)):
            reasons.setdefault(reason, []).append(name)
        else:
            variables.append(declare_variable(name, {"type": "gaussian"}) if numeric else open_variable(name))
    for reason, columns in reasons.items():
        log.warning("Left out %s: %s. --columns overrides this.", listing(columns), reason)
    if not variables:
        beside = f" beside {quoted(target)}" if target else ""
        raise DataError(f"{source.name}: there is no usable column{beside}. --columns picks some.")
    return [open_variable(target), *variables] if target else variables


def _is_numeric(name: str, profile: _Profile, choice: ColumnOptions) -> bool:
    if len(profile.values) <= FEW_VALUES or choice.numeric == "states":
        return False
    if profile.word and profile.words == profile.doubtful:
        raise DataError(f"{profile.place}, column {quoted(name)}: {TWO_WAYS.format(quoted(profile.word))}")
    if profile.word and profile.words <= profile.cells / 5:
        note = "%s: %s is not a number, so %s is read as text. If it means missing, give --na."
        log.warning(note, profile.place, quoted(profile.word), quoted(name))
    return not profile.words


def _why_useless(
    name: str, profile: _Profile, numeric: bool, choice: ColumnOptions, reading: Reading, keep_constant: bool
) -> str | None:
    distinct = len(profile.values)
    if not distinct:
        return "every cell is missing"
    if distinct == 1 and not keep_constant and not (profile.gaps and reading.missing == "state"):
        return "constant"
    share = 1.0 if distinct > limits.STATES else distinct / profile.cells
    if not profile.words and (numeric or choice.numeric == "states"):
        named_so = not profile.fractions and share > 0.5 and distinct > FEW_VALUES and _ID_NAME.search(name)
        return "an identifier, by its name and its distinct whole numbers" if named_so else None
    if distinct > FEW_VALUES and share > (0.5 if distinct > 50 else 0.9):
        return "an identifier or free text, with a different value in most rows"
    return None
