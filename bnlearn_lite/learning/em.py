"""Expectation maximisation, for blanks and hidden variables in discrete networks."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..data.encoding import Encoder
from ..data.rows import Rows
from ..data.statistics import Family, Statistics
from ..data.sums import Sum
from ..errors import OptionError, listing, log
from ..inference.prepared import prepare
from ..model.kinds import DiscreteTable, other_kinds
from ..model.kinds.base import Table
from ..model.kinds.discrete import estimate, pseudo_counts
from ..model.network import Network
from ..model.record import EmRecord
from ..options.groups import EmOptions
from ..progress import progress
from ..sources.base import Held
from .counting import Intake, count
from .estimators import Estimator

HIDDEN_RESTARTS = 5
LIKELY_ITERATIONS = 30


@dataclass(frozen=True)
class _Expectation(Sum):
    counts: dict[str, np.ndarray]
    log_likelihood: float


def _expect(network: Network, rows: Rows) -> _Expectation:
    (member,) = prepare(network).members
    counts, evidence = member.engine.expected_counts(rows.recoded(network.variables), repeats=LIKELY_ITERATIONS)
    return _Expectation(counts, float((evidence * rows.frequencies()).sum()))


def _normalised(table: Table, mass: np.ndarray) -> DiscreteTable:
    return DiscreteTable(table.parents, estimate(mass, np.array(0.0), mode=False))


class _Run(NamedTuple):
    statistics: Statistics
    objectives: list[float]  # after each iteration
    converged: bool


def expected_statistics(
    network: Network, intake: Intake, encoder: Encoder, estimator: Estimator
) -> tuple[Statistics, EmRecord]:
    """The expected counts at the best run's end. Any earlier counts are added as they are."""
    if others := other_kinds(network.variables.values(), DiscreteTable):
        raise OptionError(f"--missing em is for discrete networks, and {others}. Use available.")
    source, options, earlier = intake.source, intake.em, intake.earlier
    may_hide = frozenset(variable.name for variable in encoder.variables if variable.states)
    intake.check(network.variables, network.families)
    held = source.hold(replace(encoder, optional=may_hide))
    available = intake.settled(held.total(partial(count, families=network.families)), encoder)
    estimator = estimator.seen(available, network.families)  # a prior that moved would spoil EM's steady climb
    if available.tally.absent:
        log.warning("%s has no column %s, so EM takes it as hidden.", source.name, listing(available.tally.absent))
    # A table that no row informs would start symmetric and stay so, unless an expert's prior tells the states apart.
    unseen = {*available.tally.absent, *available.tally.blank_columns}
    guessed = [f for f in network.families if not available.rows(f)]
    blind = [f[-1] for f in guessed if f[-1] not in estimator.closed() or _is_flat(available, f, estimator, unseen)]
    restarts = options.restarts or (HIDDEN_RESTARTS if blind else 1)
    before = earlier.recoded(available.variables) if earlier else None
    kept = {family[-1]: before.dense(family) if before else 0.0 for family in network.families}
    runner = _Runner(network, held, estimator, options, available, kept)
    rng = np.random.default_rng(options.seed or 0)
    runs = (runner.run(runner.start(rng, list(network.variables) if at else blind, blind)) for at in range(restarts))
    statistics, objectives, converged = max(runs, key=lambda run: run.objectives[-1])
    if not converged:
        log.warning("EM had not converged after %d iterations. --iterations allows more.", len(objectives))
    hidden = tuple(available.tally.absent)
    return statistics, EmRecord(len(objectives), converged, restarts, tuple(objectives), hidden)


def _is_flat(statistics: Statistics, family: Family, estimator: Estimator, unseen: set[str]) -> bool:
    """Whether the table is the same for every state of some parent that is never seen, as a placeholder is."""
    values = DiscreteTable.estimate(statistics, family, estimator).values.reshape(statistics.sizes(family))
    return any(np.ptp(values, axis).max() < 1e-9 for axis, parent in enumerate(family[:-1]) if parent in unseen)


@dataclass(frozen=True)
class _Runner:
    network: Network
    held: Held
    estimator: Estimator
    options: EmOptions
    available: Statistics
    kept: dict[str, np.ndarray | float]  # each table's counts from an earlier fit

    def start(self, rng: np.random.Generator, perturbed: list[str], blind: list[str]) -> Network:
        """Smoothed tables from the rows complete for each, mixed with random ones for the perturbed variables."""
        tables = {}
        for name, table in self._tables(self.available).items():
            mass = table.dirichlet
            if name in perturbed:
                mass = mass * (rng.dirichlet(np.ones(mass.shape[1]), len(mass)) + (name not in blind) / 2)
            tables[name] = _normalised(table, mass)
        return self.network.replaced(variables=self.available.variables, cpts=tables)

    def _tables(self, statistics: Statistics) -> dict[str, DiscreteTable]:
        return {f[-1]: DiscreteTable.estimate(statistics, f, self.estimator) for f in self.network.families}

    def run(self, current: Network) -> _Run:
        expected = self.held.total(partial(_expect, current))
        if expected.log_likelihood == -math.inf:  # rows with blanks hold what an expert's prior calls impossible
            current = current.replaced(cpts={n: _normalised(t, t.values + 1e-9) for n, t in current.tables.items()})
            expected = self.held.total(partial(_expect, current))
        tolerance = (1e-10 if self.options.tolerance is None else self.options.tolerance) * self.available.tally.used
        objectives: list[float] = []
        with progress("EM", None) as advance:
            while True:
                counts = {f: (expected.counts[f[-1]] + self.kept[f[-1]]).ravel() for f in self.network.families}
                statistics = replace(self.available, families=counts)
                fitted = self._tables(statistics)
                expected = self.held.total(partial(_expect, current.replaced(cpts=fitted)))
                objectives.append(expected.log_likelihood + sum(map(self._log_prior, fitted.keys(), fitted.values())))
                converged = len(objectives) > 1 and objectives[-1] - objectives[-2] <= tolerance
                if converged or len(objectives) == (self.options.iterations or 500):
                    return _Run(statistics, objectives, converged)
                advance(1)

    def _log_prior(self, name: str, table: DiscreteTable) -> float:
        """Σ c · ln θ, where c is what the estimator, and any earlier fit, adds to each count."""
        assert table.prior is not None
        added = pseudo_counts(table.prior, table.mode) + self.kept[name]
        return float((added * np.log(np.where(table.values > 0, table.values, 1))).sum())
