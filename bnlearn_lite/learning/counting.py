"""From a source to sufficient statistics, in one pass. Every fit, update and score counts here."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from .. import limits
from ..data.batch import Batch
from ..data.encoding import Encoder
from ..data.rows import Rows
from ..data.statistics import Counts, Family, Statistics
from ..data.variables import Variable
from ..errors import DataError, LimitError, listing, quoted
from ..model.kinds import KINDS, kind_of
from ..model.kinds.base import Node, Table
from ..sources.base import Source

SizeCheck = Callable[[Mapping[str, Variable], Sequence[Family]], None]


def by_kind(variables: Mapping[str, Variable], families: Iterable[Family]) -> dict[type[Table], list[Family]]:
    """A kind takes all its families at once, which lets it share work among them."""
    grouped: dict[str, list[Family]] = {}
    for family in families:
        grouped.setdefault(variables[family[-1]].kind, []).append(family)
    return {KINDS[kind]: own for kind, own in grouped.items()}


def count(rows: Rows, families: Iterable[Family]) -> Statistics:
    """Each family's statistics, over the rows that are complete for it."""
    counts: dict[Family, Counts] = {}
    for kind, own in by_kind(rows.variables, families).items():
        counts |= kind.suffstats(rows, own)
    return Statistics(rows.variables, counts, rows.tally)


def family_cells(variables: Mapping[str, Variable], family: Family) -> int:
    return kind_of(variables[family[-1]]).cells(Node.of(variables, family))


def check_table_sizes(variables: Mapping[str, Variable], families: Sequence[Family]) -> None:
    for family in families:
        if (cells := family_cells(variables, family)) > limits.CELLS:
            size = f"{cells:,}" if cells < 1e18 else f"about 2^{cells.bit_length() - 1}"
            raise LimitError(
                f"The table of {quoted(family[-1])} would have {size} cells, and the limit is {limits.CELLS:,}. "
                "Give it fewer parents or states. The structure can still be scored."
            )


def gather(source: Source, encoder: Encoder, families: Sequence[Family], check: SizeCheck | None) -> Statistics:
    """One pass over the data. The check sees the states as they come, so a table too large is refused early."""

    def statistics(batch: Batch) -> Statistics:
        rows = encoder(batch)
        if check and any(variable.origin for variable in encoder.variables):
            check(rows.variables, families)
        return count(rows, families)

    if check:
        check({variable.name: variable for variable in encoder.variables}, families)
    total = source.total(encoder.request, statistics)
    total.tally.require_rows(source.name)
    return total


def settled(fresh: Statistics, source: str, earlier: Statistics | None = None) -> Statistics:
    """The statistics of all the rows so far, in which every variable has states. Notes what the fresh rows held."""
    total = earlier + fresh if earlier else fresh
    require_states(total.variables, source)
    fresh.tally.report(total.variables)
    return total


def require_states(variables: Mapping[str, Variable], source: str) -> None:
    if empty := [name for name, variable in variables.items() if not variable.settled]:
        raise DataError(f"{source}: every cell of {listing(empty)} is missing. Declare the states, or leave it out.")
