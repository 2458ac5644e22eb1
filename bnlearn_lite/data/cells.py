"""What one cell says of a variable. Rows of data and a query's findings are both read by these rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..errors import listing, nearest, quoted
from .labels import UNKNOWN_NOTATION, Notation, number_text, reads_two_ways, spell
from .reading import Reading
from .variables import Variable

MISSING, UNKNOWN, AMBIGUOUS = -1, -2, -3  # the codes that are no state
TWO_WAYS = "{} could hold a decimal mark or a thousands mark. Give --decimal '.' or ','."


def parse_number(text: str, notation: Notation = UNKNOWN_NOTATION) -> float:
    """The finite number that the text spells, or NaN."""
    number = float(number_text(text, notation) or "nan")
    return number if math.isfinite(number) else math.nan


@dataclass(slots=True)
class CellReader:
    variable: Variable
    reading: Reading
    notation: Notation = UNKNOWN_NOTATION

    def code(self, text: str) -> int:
        """The state that the text names or whose interval holds it; else MISSING, UNKNOWN or AMBIGUOUS."""
        variable, reading = self.variable, self.reading
        if variable.cuts is not None and reading.na and text not in variable.states and reading.is_missing(text):
            return MISSING  # a marker such as -999 belongs to no interval
        if found := variable.matcher.find(text, bool(reading.exact_labels), self.notation):
            return found[0] if len(found) == 1 else AMBIGUOUS
        if variable.cuts is not None and not math.isnan(number := parse_number(text, self.notation)):
            return int(np.searchsorted(variable.cuts, number, side="right"))
        if reading.is_missing(text):
            return MISSING
        return AMBIGUOUS if variable.reads_numbers and reads_two_ways(text) else UNKNOWN

    def numbers(self, texts: Sequence[str]) -> tuple[list[int], list[float]]:
        """For a numeric variable: each text's code, which is 0 for a number, and its value or NaN."""
        values = [parse_number(text, self.notation) for text in texts]
        if self.reading.na:
            values = [math.nan if self.reading.is_missing(t) else v for t, v in zip(texts, values, strict=True)]
        codes = [
            self.code(text) if math.isnan(value) else AMBIGUOUS if abs(value) > limits.MAGNITUDE else 0
            for text, value in zip(texts, values, strict=True)
        ]
        return codes, values

    def why_unmatched(self, text: str) -> str:
        """Why the text has no code, and what to do."""
        variable = self.variable
        if len(found := variable.matcher.find(text)) > 1:
            states = listing([variable.states[at] for at in found])
            return f"{quoted(text)} matches the states {states}. Spell one exactly."
        if not variable.reads_numbers:
            return (
                f"{quoted(text)} is not a state of {quoted(variable.name)}; the nearest is "
                f"{nearest(text, variable.states)}. Its states are {listing(variable.states)}."
            )
        if reads_two_ways(text):
            return TWO_WAYS.format(quoted(text))
        if abs(parse_number(text, self.notation)) > limits.MAGNITUDE:
            return f"{quoted(text)} is past 1e100, the limit."
        also = f" or one of the states {listing(variable.states)}" if variable.states else ""
        return f"{quoted(text)} is not a finite number{also}."


def named_state(variable: Variable, value: object, subject: str, refusal: type[Exception]) -> int:
    """The state that an option or an argument names."""
    reader, text = CellReader(variable, Reading()), spell(value)
    if (state := reader.code(text)) < 0:
        raise refusal(f"{subject}: {reader.why_unmatched(text)}")
    return state
