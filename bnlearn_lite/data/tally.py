"""What was read and what was left out, for the notes that follow a job."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import DataError, counted, listing, log, quoted
from .labels import fold
from .sums import Sum
from .variables import Variable

MOST_NOTES = 20
MOST_COLUMNS = 6
TOTALS = ("total", "totals", "grand total", "sum")


@dataclass
class Tally(Sum):
    rows: int = 0
    weight: float = 0.0  # of the rows read; equal to `rows` without --weights
    used: float = 0.0  # of the rows kept
    impossible: int = 0
    missing: Counter[str] = field(default_factory=Counter)  # cells, by column
    markers: Counter[str] = field(default_factory=Counter)  # cells, by marker
    respelt: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # by column, spelling and state
    unknown: Counter[str] = field(default_factory=Counter)  # cells, by column
    examples: dict[str, str] = field(default_factory=dict)  # an unknown value, by column
    absent: dict[str, None] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)

    def require_rows(self, source: str) -> None:
        if not self.rows:
            raise DataError(f"{source}: there are no rows under the header.")
        if not self.weight:
            raise DataError(f"{source}: every weight is zero, so there are no rows to count.")
        if not self.used:
            raise DataError(
                f"{source}: no row is complete; cells are missing in {listing(self.missing)}. Try --missing state."
            )

    def require_most(self, source: str) -> None:
        if self.used < self.weight / 2:
            raise DataError(
                f"{source}: only {self.used:,.15g} of {counted(self.weight, 'row')} are complete; most gaps are in "
                f"{listing([name for name, _ in self.missing.most_common(3)])}. Give --missing drop to use just these, "
                "or --missing state to make a missing cell a state."
            )

    def report_summed_out(self, source: str) -> None:
        if self.absent:
            log.warning("%s has no column %s; summed out.", source, listing(self.absent, most=50))

    def report(self, variables: Mapping[str, Variable]) -> None:
        for note in self.notes:
            log.warning("%s", note)
        if self.markers:
            markers = ", ".join(f"{quoted(text)} in {counted(cells, 'cell')}" for text, cells in self.markers.items())
            log.warning("Read as missing: %s. --na replaces the list of markers.", markers)
        if self.missing:
            log.warning("Missing cells: %s.", _by_column(self.missing))
        if self.used < self.weight:
            left_out = counted(self.weight - self.used, "incomplete row")
            log.warning("Left out %s of %s.", left_out, counted(self.weight, "row"))
        if self.unknown:
            name, value = next(iter(self.examples.items()))
            log.warning(
                "Took %s as unobserved, such as %s in %s: %s.",
                *(counted(self.unknown.total(), "unknown value"), quoted(value), quoted(name)),
                _by_column(self.unknown),
            )
        for name, variable in variables.items():
            for group in variable.origin.groups() if variable.origin else ():
                if len(variable.states) > 2 and group[0][1] == 1 and fold(group[0][0]) in TOTALS:
                    log.warning(
                        "One row has %s in %s. If it sums the others, remove it.", quoted(group[0][0]), quoted(name)
                    )
                if len(group) > 1:
                    spellings = ", ".join(f"{quoted(text)} ({rows:,.15g})" for text, rows in group)
                    log.warning(
                        "In %s, merged %s as %s. --exact-labels keeps them apart.",
                        *(quoted(name), spellings, quoted(group[0][0])),
                    )
        for (name, text, state), cells in self.respelt.most_common(MOST_NOTES):
            log.warning(
                "In %s, read %s as %s in %s.", quoted(name), quoted(text), quoted(state), counted(cells, "cell")
            )
        if len(self.respelt) > MOST_NOTES:
            log.warning("Matched %s to states likewise.", counted(len(self.respelt) - MOST_NOTES, "more spelling"))


def _by_column(cells: Counter[str]) -> str:
    shown = listing(cells.most_common(), MOST_COLUMNS, lambda pair: f"{pair[1]:,} in {quoted(pair[0])}")
    return shown + (" of the columns" if len(cells) > MOST_COLUMNS else "")
