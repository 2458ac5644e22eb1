"""From a raw table to a fitted network whose graph was found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..data.labels import Matcher
from ..data.rows import Rows
from ..data.statistics import Statistics
from ..data.variables import Variable
from ..errors import LimitError, OptionError, concerning, listing, log
from ..learning.columns import choose_variables
from ..learning.counting import Intake, count
from ..learning.cuts import bin_variables
from ..learning.estimators import Estimator
from ..learning.fitting import make_record, with_tables
from ..learning.ranking import scoring_encoder
from ..learning.scores import check_scorable, family_terms
from ..model.kinds import DiscreteTable, GaussianTable, other_kinds
from ..model.network import Network
from ..model.record import Scoring, SearchRecord
from ..options.groups import ColumnOptions, SearchOptions
from ..sources.base import Source
from .knowledge import constraints_of
from .problem import SINGULAR

MOST_VARIABLES, MOST_EXACT_VARIABLES = 5_000, 22


def search_network(
    intake: Intake,
    choice: ColumnOptions,
    scoring: Scoring,
    effort: SearchOptions,
    start: Network | None,
    estimator: Estimator,
) -> Network:
    source, reading = intake.source, intake.source.reading
    scoring_encoder((), reading)  # refuses a wrong --missing before any reading
    variables = _variables(source, choice, start, effort.exact)
    named = {variable.name: variable for variable in variables}
    if others := other_kinds(variables, DiscreteTable, GaussianTable):  # the kinds that have compiled scores
        raise OptionError(f"search takes discrete and Gaussian variables, and {others}.")
    check_scorable(scoring, variables)
    constraints, estimator = constraints_of(effort, start, named), estimator.for_variables(named)
    rows = source.rows(encoder := scoring_encoder(variables, reading))
    intake.settled(count(rows, ()), encoder)
    if scoring.score == "loglik" and effort.max_parents is None:
        log.warning("loglik has no penalty, so it takes every edge that a table has room for. Give --max-parents.")
    with concerning(source.name):
        names = list(named)
        edges = [(names[parent], names[child]) for child, parent in zip(*constraints.start.nonzero(), strict=True)]
        empty_bits = _scored(Network((), rows.variables), rows, scoring, intake)[1]
        if edges:  # to refuse now what could not be scored or fitted
            _scored(Network(edges, rows.variables), rows, scoring, intake)
        _note_linear_pairs(rows)
        from .finding import Finder  # loads numba

        every_row = estimator.method == "ml"
        finder = Finder(rows.distinct(), scoring, constraints, effort.exact, every_row, int(effort.seed), reading.jobs)
        found = finder.find(effort.seconds, int(effort.bootstrap))
        graph = Network(found.edges, rows.variables)
        if start:
            graph = graph.replaced(name=start.name, metadata=start.metadata)
        statistics, bits = _scored(graph, rows, scoring, intake)
        if found.interrupted:
            unproven = ", and is not proven to be the optimum" if effort.exact and not found.proven else ""
            log.warning("The search was stopped early. The graph is the best found so far%s.", unproven)
        search = SearchRecord(
            *(scoring.score, bits, empty_bits, found.proven, found.interrupted),
            *(tuple(found.undirected), found.resamples, found.strengths),
        )
        if reading.missing is None and rows.tally.missing:  # so that `update` leaves out such rows too
            reading = replace(reading, missing="drop")
        return with_tables(graph, statistics, estimator, make_record(estimator, reading, rows.tally, search=search))


def _scored(graph: Network, rows: Rows, scoring: Scoring, intake: Intake) -> tuple[Statistics, float]:
    intake.check(rows.variables, graph.families)
    statistics = count(rows, graph.families)
    return statistics, float(family_terms(statistics, graph.families, scoring).bits.sum())


def _note_linear_pairs(rows: Rows) -> None:
    names = list(rows.numbers)
    if len(names) > 1:
        tied = np.argwhere(np.triu(1 - np.corrcoef(list(rows.numbers.values())) ** 2 <= SINGULAR, 1))
        if len(tied):
            pairs = listing([f"{names[first]} and {names[second]}" for first, second in tied.tolist()])
            log.warning("No edge can join %s: one is a linear function of the other. --exclude one.", pairs)


def _variables(source: Source, choice: ColumnOptions, start: Network | None, exact: bool) -> Sequence[Variable]:
    """The table's columns, as the starting network declares them or else as their cells suggest."""
    given = list(start.variables.values()) if start else []
    declared = [variable.afresh() for variable in given if variable.settled]
    matcher = Matcher([variable.name for variable in declared])
    if twice := [name for name in choice.cuts or () if matcher.find(name)]:
        raise OptionError(f"--cuts would be ignored: the starting network declares {listing(twice)}.")
    # A column with cuts is taken whatever it holds; these empty ones give way to the declarations below.
    cuts = {**(choice.cuts or {}), **{variable.name: () for variable in declared}}
    columns = None if choice.columns is None else [*choice.columns, *(variable.name for variable in given)]
    variables = choose_variables(source, replace(choice, columns=columns, cuts=cuts), keep_constant=True)
    if len(variables) > (most := MOST_EXACT_VARIABLES if exact else MOST_VARIABLES):
        raise LimitError(
            f"{source.name}: there are {len(variables):,} variables, and {'--exact' if exact else 'search'} takes at "
            f"most {most:,}. Pick some with --columns or --exclude{', or leave out --exact' if exact else ''}."
        )
    found = Matcher([variable.name for variable in variables])
    places = {found.find(variable.name)[0]: variable for variable in declared}
    rest = [variable for at, variable in enumerate(variables) if at not in places]
    others = iter(bin_variables(source, rest, None) if choice.numeric == "bins" else rest)
    return [places.get(at) or next(others) for at in range(len(variables))]
