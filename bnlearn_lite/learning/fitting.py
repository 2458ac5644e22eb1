"""Filling a network's tables from statistics."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..data.reading import Reading
from ..data.statistics import Counts, Family, Statistics
from ..data.tally import Tally
from ..model.kinds import kind_of
from ..model.kinds.base import Table
from ..model.network import Network
from ..model.record import Fitted
from .counting import check_table_sizes
from .estimators import Estimator


def without_statistics(network: Network) -> list[str]:
    """The variables whose tables do not follow from statistics: an expert's, edited or tuned."""
    return [name for name, table in network.tables.items() if table.statistics(network.nodes[name]) is None]


def saved_statistics(networks: Iterable[Network]) -> Statistics:
    """Those that fitted networks over the same variables keep; zero for a table that keeps none."""
    families: dict[Family, Counts] = {}
    for network in networks:
        for family in network.families:
            table = network.tables[family[-1]]
            kept = table.statistics(network.nodes[family[-1]])
            if kept is None or family not in families:
                families[family] = np.zeros(table.values.size) if kept is None else kept
    return Statistics(network.variables, families, recorded_tally(network.fitted))


def recorded_tally(record: Fitted | None) -> Tally:
    """The rows that a model has seen so far."""
    return Tally(weight=record.rows, used=record.rows_used) if record else Tally()


def estimate_tables(statistics: Statistics, families: Iterable[Family], estimator: Estimator) -> dict[str, Table]:
    return {f[-1]: kind_of(statistics.variables[f[-1]]).estimate(statistics, f, estimator) for f in families}


def make_record(estimator: Estimator | None, reading: Reading, tally: Tally, **more: Any) -> Fitted:
    """Fixed hypotheses see rows without an estimator."""
    return Fitted(
        **(estimator.record() if estimator else {}),
        rows=float(tally.weight),
        rows_used=float(tally.used),
        missing=reading.missing,
        weights=reading.weights or None,
        na=reading.na,
        exact_labels=bool(reading.exact_labels),
        **more,
    )


def with_tables(network: Network, statistics: Statistics, estimator: Estimator, record: Fitted) -> Network:
    """The network's graph with tables from the statistics. Their other variables join it as unconnected nodes."""
    families = [(*network.parents.get(name, ()), name) for name in statistics.variables]
    check_table_sizes(statistics.variables, families)
    tables = estimate_tables(statistics, families, estimator)
    return network.replaced(variables=statistics.variables, cpts=tables, fitted=record)
