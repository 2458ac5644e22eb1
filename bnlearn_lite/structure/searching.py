"""From a raw table to a fitted network whose graph was found."""

from dataclasses import replace

import numpy as np

from ..data.labels import Matcher
from ..data.rows import Rows
from ..data.statistics import Statistics
from ..errors import LimitError, OptionError, concerning, listing, log, quoted
from ..learning.columns import Chosen, choose_variables
from ..learning.counting import Intake, count
from ..learning.cuts import bin_variables
from ..learning.estimators import Estimator
from ..learning.fitting import make_record, with_tables
from ..learning.ranking import scoring_encoder
from ..learning.scores import check_scorable, family_terms
from ..model.kinds import DiscreteTable, GaussianTable, other_kinds
from ..model.network import Network
from ..model.record import Scoring, SearchRecord
from ..notes import SERIOUS
from ..options.groups import ColumnOptions, SearchOptions
from ..sources.base import Source
from .knowledge import constraints_of

MOST_VARIABLES, MOST_EXACT_VARIABLES = 5_000, 22
MOST_REGRESSED = 2_000  # Gaussian variables, in the look for linear functions
NEARLY_LINEAR = 1e-6  # a share of variance so small is left by rounding a sum to a few decimals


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
    variables, columns = _variables(source, choice, start, effort.exact)
    named = {variable.name: variable for variable in variables}
    if others := other_kinds(variables, DiscreteTable, GaussianTable):  # the kinds that have compiled scores
        raise OptionError(f"search takes discrete and Gaussian variables, and {others}.")
    check_scorable(scoring, variables)
    constraints, estimator = constraints_of(effort, start, named), estimator.for_variables(named)
    rows = source.rows(encoder := scoring_encoder(variables, reading))
    replace(intake, surveyed=True).settled(count(rows, ()), encoder)
    if scoring.score == "loglik" and effort.max_parents is None:
        log.warning("loglik has no penalty, so it takes every edge that a table has room for. Give --max-parents.")
    with concerning(source.name):
        names = list(named)
        edges = [(names[parent], names[child]) for child, parent in zip(*constraints.start.nonzero(), strict=True)]
        empty_bits = _scored(Network((), rows.variables), rows, scoring, intake)[1]
        if edges:  # to refuse now what could not be scored or fitted
            _scored(Network(edges, rows.variables), rows, scoring, intake)
        _note_linear_functions(rows)
        from .finding import Finder  # loads numba

        every_row = estimator.method == "ml"
        finder = Finder(rows, scoring, constraints, effort.exact, every_row, int(effort.seed), reading)
        found = finder.find(effort.seconds, int(effort.bootstrap))
        graph = Network(found.edges, rows.variables)
        if start:
            graph = graph.rebuilt(name=start.name, metadata=start.metadata)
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
        record = make_record(estimator, reading, rows.tally, search=search)
        return with_tables(graph, statistics, estimator, record).read_from(columns)


def _scored(graph: Network, rows: Rows, scoring: Scoring, intake: Intake) -> tuple[Statistics, float]:
    intake.check(rows.variables, graph.families)
    statistics = count(rows, graph.families)
    return statistics, float(family_terms(statistics, graph.families, scoring).bits.sum())


def _note_linear_functions(rows: Rows) -> None:
    """Each Gaussian variable in turn is regressed out of those after it."""
    names = list(rows.numbers)
    if not 1 < len(names) < min(len(rows) - 1, MOST_REGRESSED):
        return
    correlation = np.corrcoef(list(rows.numbers.values()))
    left, free, functions = correlation.copy(), list[int](), []
    for at, name in enumerate(names):
        if left[at, at] > NEARLY_LINEAR:
            left[at + 1 :, at + 1 :] -= np.outer(left[at + 1 :, at], left[at, at + 1 :] / left[at, at])
            free.append(at)
        else:
            slopes = np.linalg.solve(correlation[np.ix_(free, free)], correlation[free, at])
            terms = [names[other] for other, slope in zip(free, slopes, strict=True) if abs(slope) > 1e-3]
            functions.append(f"{quoted(name)} of {listing(terms)}")
    if functions:
        note = (
            "One column is a linear function of others: %s. No graph can hold that, so the edges among them mislead. "
            "Name one of them under --exclude."
        )
        log.warning(note, "; ".join(functions[:6]), extra=SERIOUS)


def _variables(source: Source, choice: ColumnOptions, start: Network | None, exact: bool) -> Chosen:
    """The table's columns, as the starting network declares them or else as their cells suggest."""
    given = list(start.variables.values()) if start else []
    declared = [variable.afresh() for variable in given if variable.settled]
    matcher = Matcher([variable.name for variable in declared])
    if twice := [name for name in (*(choice.cuts or ()), *(choice.gaussian or ())) if matcher.find(name)]:
        raise OptionError(f"--cuts or --gaussian would be ignored: the starting network declares {listing(twice)}.")
    # A column with cuts is taken whatever it holds; these empty ones give way to the declarations below.
    cuts = {**(choice.cuts or {}), **{variable.name: () for variable in declared}}
    columns = None if choice.columns is None else [*choice.columns, *(variable.name for variable in given)]
    variables, read = choose_variables(source, replace(choice, columns=columns, cuts=cuts), keep_constant=True)
    if len(variables) > (most := MOST_EXACT_VARIABLES if exact else MOST_VARIABLES):
        raise LimitError(
            f"{source.name}: there are {len(variables):,} variables, and {'--exact' if exact else 'search'} takes at "
            f"most {most:,}. Pick some with --columns or --exclude{', or leave out --exact' if exact else ''}."
        )
    found = Matcher([variable.name for variable in variables])
    places = {found.find(variable.name)[0]: variable for variable in declared}
    rest = [variable for at, variable in enumerate(variables) if at not in places]
    if (uncut := [variable.name for variable in rest if variable.uncut]) and not choice.bins:
        note = "Cut %s at the quintiles, which can hide a weak relation. Try --bins N, or --numeric gaussian."
        log.warning(note, listing(uncut))
    others, renamed = (
        iter(bin_variables(source, rest, None, choice.bins)),
        {variables[at].name: v.name for at, v in places.items()},
    )
    read = [column._replace(name=renamed.get(column.name, column.name)) for column in read]
    return Chosen([places.get(at) or next(others) for at in range(len(variables))], read)
