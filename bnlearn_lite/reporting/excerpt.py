"""The part of a variable's table that is shown, in text or on the page."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..model.kinds import DiscreteTable, kind_of
from ..model.kinds.base import FEW_CASES
from ..model.kinds.discrete import beta_interval
from ..model.network import Network


def table_title(network: Network, name: str) -> str:
    kind, parents = kind_of(network.variables[name]), ", ".join(network.parents[name])
    return f"{'P' if kind is DiscreteTable else kind.title}({name}{' | ' if parents else ''}{parents})"


class Line(NamedTuple):
    states: list[str]  # of the parents
    values: np.ndarray
    cases: float | None
    dirichlet: np.ndarray | None  # of the whole row
    intervals: np.ndarray | None  # (columns, 2)

    @property
    def thin(self) -> bool:
        return self.cases is not None and self.cases < FEW_CASES


class Excerpt:
    """The first rows and columns; None is all."""

    def __init__(self, network: Network, name: str, level: float, rows: int | None, columns: int | None) -> None:
        self.table, self.node, self.level = network.tables[name], network.nodes[name], level
        self.labels = [variable.name for variable in self.table.levels(self.node)]
        self.values, self.columns = self.table.values[:rows, :columns], self.table.columns(self.node)[:columns]
        self.header = [*self.columns] if self.table.cases is None else [*self.columns, "cases"]
        self.dirichlet = network.dirichlet(name)

    def lines(self) -> Iterator[Line]:
        (rows, columns), cases, dirichlet = self.values.shape, self.table.cases, self.dirichlet
        ends = None if dirichlet is None else beta_interval(dirichlet[:rows], self.level)
        for row, values in enumerate(self.values):
            yield Line(
                list(self.table.row_states(self.node, row).values()),
                values,
                None if cases is None else cases[row],
                None if dirichlet is None else dirichlet[row],
                None if ends is None else ends[:, row, :columns].T,
            )

    def notes(self, way_to_all: str) -> list[str]:
        notes, (rows, columns), whole = [], self.values.shape, self.table.values.shape
        if (rows, columns) != whole:
            notes.append(
                f"Cut short: {rows:,} of {whole[0]:,} rows and {columns:,} of {whole[1]:,} columns. {way_to_all}"
            )
        if self.table.cases is not None and self.table.statistics(self.node) is None:
            notes.append("These probabilities no longer follow from the counts.")
        return notes
