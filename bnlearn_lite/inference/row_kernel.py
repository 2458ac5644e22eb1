"""The compiled kernel that plans and solves each row by itself, so that the row's own findings cut the graph to pieces.

It works in plain probabilities. Each factor is scaled to a largest entry of one, and a row that might still underflow,
or that outgrows its room, is given up.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import entry, inlined, inner

WIDEST = 32  # variables in a factor, which is more than any room holds
LEAST_ENTRY = 1e-280
NONE = -1
POSTERIOR, EVIDENCE, COUNTS, DRAW, MAXIMISE = range(5)
# A table's slice, or the message that eliminating a variable leaves. `joint` is where that step's product starts.
FACTOR = np.dtype(
    [
        *((field, np.int64) for field in ("start", "cells", "width", "variable", "consumer", "joint")),
        ("least", np.float64),
    ],
    align=True,
)
# A variable in the row in hand. `first` begins the list of its places among the factors' scopes.
VARIABLE = np.dtype(
    [
        *((field, np.int64) for field in ("state", "size", "needed", "kept", "piece", "first", "stride", "seen")),
        ("cost", np.float64),  # the cells of the message that eliminating it would leave
    ],
    align=True,
)
TOTALS = np.dtype(
    [*((field, np.int64) for field in ("factors", "filled", "room", "visit")), ("log_scale", np.float64)], align=True
)


class Graph(NamedTuple):
    """Parents come first, and a family ends with its own variable."""

    sizes: np.ndarray
    columns: np.ndarray  # among the rows' codes; NONE for a hidden helper
    with_zeros: np.ndarray
    origins: np.ndarray  # of each table's first entry
    bounds: np.ndarray  # family v is members[bounds[v] : bounds[v + 1]]
    members: np.ndarray
    strides: np.ndarray
    entries: np.ndarray


class Work(NamedTuple):
    variables: np.ndarray  # of VARIABLE
    factors: np.ndarray  # of FACTOR
    scopes: np.ndarray  # by factor. A message's is followed by the variable that was eliminated
    links: np.ndarray  # from a place among the scopes to its variable's next
    waiting: np.ndarray
    pool: np.ndarray  # the factors' entries
    places: np.ndarray
    totals: np.ndarray  # one of TOTALS

    @classmethod
    def of(cls, variables: int, room: int) -> "Work":
        factors = 2 * variables + 1
        scopes, links = np.empty((factors, WIDEST), np.int64), np.empty(factors * WIDEST, np.int64)
        records = np.zeros(variables, VARIABLE), np.zeros(factors, FACTOR), scopes, links
        return cls(
            *records, np.empty(variables, np.int64), np.empty(room), np.empty(room, np.uint32), np.zeros(1, TOTALS)
        )


class Job(NamedTuple):
    codes: np.ndarray
    results: np.ndarray  # by row: the kept variables' posterior, and then the log evidence, which is NaN if given up
    keep: np.ndarray = np.empty(0, np.int64)
    weights: np.ndarray = np.empty(0)  # of the rows, for counts
    counts: np.ndarray = np.empty(0)
    ends: np.ndarray = np.empty(0, np.int64)  # of each row's copies, among the filled
    filled: np.ndarray = np.empty((0, 0), np.int16)
    uniforms: np.ndarray = np.empty((0, 0))  # a line for each variable, and a column for each copy


@inlined
def _family(graph: Graph, own: int) -> np.ndarray:
    return graph.members[graph.bounds[own] : graph.bounds[own + 1]]


@inner
def _spread(work: Work, scope: np.ndarray, origin: int) -> int:
    """For each cell of the scope, its place by the variables' strides, which are then cleared. Gives the cells."""
    places, filled = work.places, 1
    places[0] = origin
    for axis in range(len(scope) - 1, -1, -1):
        variable = work.variables[scope[axis]]
        for state in range(1, variable.size):
            shift, later = np.uint32(state * variable.stride), places[state * filled :]
            for cell in range(filled):
                later[cell] = places[cell] + shift
        filled *= variable.size
        variable.stride = 0
    return filled


@inner
def _spread_factor(work: Work, scope: np.ndarray, at: int) -> int:
    factor, stride = work.factors[at], 1
    for axis in range(factor.width - 1, -1, -1):
        variable = work.variables[work.scopes[at, axis]]
        variable.stride = stride
        stride *= variable.size
    return _spread(work, scope, factor.start)


@inner
def _spread_table(graph: Graph, work: Work, at: int) -> int:
    factor = work.factors[at]
    origin = graph.origins[factor.variable]
    for place in range(graph.bounds[factor.variable], graph.bounds[factor.variable + 1]):
        member = work.variables[graph.members[place]]
        if member.state == NONE:
            member.stride = graph.strides[place]
        else:
            origin += member.state * graph.strides[place]
    return _spread(work, work.scopes[at, : factor.width], origin)


@inner
def _rescale(work: Work, values: np.ndarray) -> float:
    """To a largest entry of one. Gives the least entry above zero."""
    top, least = 0.0, np.inf
    for value in values:
        top, least = max(top, value), min(least, value if value else np.inf)
    if not top:
        work.totals[0].log_scale = -np.inf
        return 1.0
    work.totals[0].log_scale += math.log(top)
    for cell in range(len(values)):
        values[cell] /= top
    return least / top


@inner
def _file(work: Work, at: int) -> None:
    """Take in a factor whose scope and entries are written."""
    factor, totals = work.factors[at], work.totals[0]
    factor.consumer, factor.least = NONE, _rescale(work, work.pool[factor.start : factor.start + factor.cells])
    totals.factors, totals.filled = at + 1, factor.start + factor.cells
    for axis in range(factor.width):
        variable = work.variables[work.scopes[at, axis]]
        work.links[at * WIDEST + axis] = variable.first
        variable.first = at * WIDEST + axis


@inner
def _take_row(graph: Graph, work: Work, job: Job, row: int, purpose: int) -> None:
    """Note the row's states, and mark as needed the findings, the targets and their ancestors; or else everything."""
    variables = work.variables
    for own in range(len(graph.sizes)):
        variable, column = variables[own], graph.columns[own]
        variable.state, variable.size = NONE if column == NONE else job.codes[column, row], graph.sizes[own]
        variable.needed = variable.state != NONE or purpose in (COUNTS, MAXIMISE)
        variable.piece, variable.first, variable.stride, variable.seen, variable.kept = own, NONE, 0, 0, False
        if variable.size == 1:
            variable.state = 0
    for own in job.keep:
        variables[own].needed, variables[own].kept = True, True
    for own in range(len(graph.sizes) - 1, -1, -1):
        if variables[own].needed:
            for member in _family(graph, own):
                variables[member].needed = True


@inner
def _piece(variables: np.ndarray, own: int) -> int:
    """The variable that stands for all those joined to this one."""
    while variables[own].piece != own:
        variables[own].piece = variables[variables[own].piece].piece
        own = variables[own].piece
    return own


@inner
def _join(variables: np.ndarray, family: np.ndarray, piece: int) -> int:
    """Join the unobserved members to each other, and to any piece given. Gives their piece, if there is one."""
    for member in family:
        if variables[member].state == NONE:
            if piece == NONE:
                piece = _piece(variables, member)
            variables[_piece(variables, member)].piece = piece
    return piece


@inner
def _drop_unlinked(graph: Graph, work: Work, target: int) -> None:
    """A posterior needs only the tables linked to a target, or to a table that could make the evidence impossible."""
    variables = work.variables
    for own in range(len(graph.sizes)):
        if variables[own].needed:
            matters = graph.with_zeros[own] or variables[own].kept
            _join(variables, _family(graph, own), _piece(variables, target) if matters else NONE)
    for own in range(len(graph.sizes)):
        if variables[own].needed and not graph.with_zeros[own]:
            variables[own].needed = _join(variables, _family(graph, own), NONE) == _piece(variables, target)


@inner
def _slice_tables(graph: Graph, work: Work) -> bool:
    totals = work.totals[0]
    for own in range(len(graph.sizes)):
        if work.variables[own].needed:
            at = totals.factors
            factor = work.factors[at]
            factor.start, factor.cells, factor.width, factor.variable = totals.filled, 1, 0, own
            for member in _family(graph, own):
                if work.variables[member].state == NONE:
                    work.scopes[at, factor.width] = member
                    factor.width += 1
                    factor.cells *= graph.sizes[member]
            if factor.start + factor.cells > totals.room:
                return False
            values = work.pool[factor.start :]
            for cell in range(_spread_table(graph, work, at)):
                values[cell] = graph.entries[work.places[cell]]
            _file(work, at)
    return True


@inner
def _neighbours(work: Work, own: int) -> float:
    """The cells of the message that its elimination would leave. The next factor gets that scope, if it can hold it."""
    totals = work.totals[0]
    totals.visit += 1
    at, width, cells, place = totals.factors, 0, 1.0, work.variables[own].first
    while place != NONE:
        if work.factors[place // WIDEST].consumer == NONE:
            for other in work.scopes[place // WIDEST, : work.factors[place // WIDEST].width]:
                variable = work.variables[other]
                if other != own and variable.seen != totals.visit and width < WIDEST - 1:
                    variable.seen, work.scopes[at, width] = totals.visit, other
                    width, cells = width + 1, cells * variable.size
        place = work.links[place]
    work.factors[at].width = width
    return cells


@inner
def _multiply(work: Work, scope: np.ndarray, joint: np.ndarray, at: int, least: float) -> float:
    """Gives a floor under the joint's entries above zero, or 0 if some may have underflowed."""
    if least * work.factors[at].least < LEAST_ENTRY:
        least = _rescale(work, joint)
    for cell in range(_spread_factor(work, scope, at)):
        joint[cell] *= work.pool[work.places[cell]]
    return least * work.factors[at].least if least * work.factors[at].least >= LEAST_ENTRY else 0.0


@inner
def _eliminate(work: Work, own: int, maximise: bool) -> bool:
    totals, size, cells = work.totals[0], work.variables[own].size, _neighbours(work, own)
    if totals.filled + cells * (size + 1) > totals.room:
        return False
    at = totals.factors
    message = work.factors[at]
    message.cells, message.variable, message.joint = int(cells), own, totals.filled
    message.start, work.scopes[at, message.width] = message.joint + message.cells * size, own
    joint, least, place = work.pool[message.joint : message.start], 1.0, work.variables[own].first
    for cell in range(len(joint)):
        joint[cell] = 1.0
    while place != NONE:
        if work.factors[place // WIDEST].consumer == NONE:
            work.factors[place // WIDEST].consumer = at
            least = _multiply(work, work.scopes[at, : message.width + 1], joint, place // WIDEST, least)
            if not least:
                return False
        place = work.links[place]
    for cell in range(message.cells):
        total = 0.0
        for value in joint[cell * size : cell * size + size]:
            total = max(total, value) if maximise else total + value
        work.pool[message.start + cell] = total
    _file(work, at)
    for other in work.scopes[at, : message.width]:
        if not work.variables[other].kept:
            work.variables[other].cost = _neighbours(work, other)
    return True


@inner
def _eliminate_all(work: Work, count: int, maximise: bool) -> bool:
    """Greedily, by cost. Each sweep takes whatever is as cheap as the cheapest that the last one left."""
    left, bar = 0, 0.0
    for own in range(count):
        if work.variables[own].first != NONE and not work.variables[own].kept:
            work.variables[own].cost, work.waiting[left] = _neighbours(work, own), own
            left += 1
    while left:
        kept = 0
        for own in work.waiting[:left]:
            if work.variables[own].cost > bar:
                work.waiting[kept] = own
                kept += 1
            elif not _eliminate(work, own, maximise):
                return False
        left, bar = kept, np.inf
        for own in work.waiting[:left]:
            bar = min(bar, work.variables[own].cost)
    return True


@inner
def _answer(work: Work, keep: np.ndarray, result: np.ndarray) -> float:
    """Writes the kept variables' posterior, and gives the log evidence."""
    joint, least, stride, total = result[:-1], 1.0, 1, 0.0
    if len(joint) > work.totals[0].room:
        return np.nan
    for cell in range(len(joint)):
        joint[cell] = 1.0
    for own in keep[::-1]:
        variable = work.variables[own]
        if variable.state != NONE:
            for cell in range(len(joint)):
                if cell // stride % variable.size != variable.state:
                    joint[cell] = 0.0
        stride *= variable.size
    for at in range(work.totals[0].factors):
        if work.factors[at].consumer == NONE and work.factors[at].width:
            least = _multiply(work, keep, joint, at, least)
            if not least:
                return np.nan
    for value in joint:
        total += value
    evidence = work.totals[0].log_scale + (math.log(total) if total else -np.inf)
    for cell in range(len(joint)):
        joint[cell] = joint[cell] / total if evidence > -np.inf else np.nan
    return evidence


@inner
def _add_counts(graph: Graph, work: Work, tables: int, weight: float, counts: np.ndarray) -> None:
    """From the last step back, each factor's entries give way to its share of the row's posterior."""
    for at in range(work.totals[0].factors - 1, -1, -1):
        factor = work.factors[at]
        shares = work.pool[factor.start : factor.start + factor.cells]
        if factor.consumer == NONE:
            shares[0] = weight
        else:
            step = work.factors[factor.consumer]
            for cell in range(len(shares)):
                shares[cell] = 0.0
            for cell in range(_spread_factor(work, work.scopes[factor.consumer, : step.width + 1], at)):
                work.pool[work.places[cell]] += work.pool[step.joint + cell]
        if at < tables:
            for cell in range(_spread_table(graph, work, at)):
                counts[work.places[cell]] += shares[cell]
            continue
        size = graph.sizes[factor.variable]
        for cell in range(len(shares)):
            line, total = work.pool[factor.joint + cell * size : factor.joint + cell * size + size], 0.0
            for value in line:
                total += value
            if total:
                for state in range(size):
                    line[state] = line[state] / total * shares[cell]


@inner
def _best(line: np.ndarray) -> int:
    best = 0
    for state in range(len(line)):
        if line[state] > line[best]:
            best = state
    return best


@inner
def _drawn(line: np.ndarray, uniform: float) -> int:
    """Never a state of probability zero, however the sums round."""
    left, drawn = 0.0, 0
    for value in line:
        left += value * uniform
    for state in range(len(line)):
        if left >= 0 and line[state]:
            drawn = state
        left -= line[state]
    return drawn


@inner
def _choose_states(graph: Graph, work: Work, tables: int, job: Job, copy: int, maximise: bool) -> None:
    """From the last step back, each variable gets a state, given those of the variables that outlasted it."""
    for at in range(work.totals[0].factors - 1, tables - 1, -1):
        step, cell = work.factors[at], 0
        for other in work.scopes[at, : step.width]:
            cell = cell * graph.sizes[other] + work.variables[other].state
        size = graph.sizes[step.variable]
        line = work.pool[step.joint + cell * size : step.joint + cell * size + size]
        state = _best(line) if maximise else _drawn(line, job.uniforms[step.variable, copy])
        work.variables[step.variable].state = state
        if graph.columns[step.variable] != NONE:
            job.filled[graph.columns[step.variable], copy] = state


@entry
def solve(graph: Graph, work: Work, job: Job, purpose: int, room: int, start: int, end: int) -> None:
    totals = work.totals[0]
    for row in range(start, end):
        totals.factors, totals.filled, totals.visit, totals.room, totals.log_scale = 0, 0, 0, room, 0.0
        result = job.results[row]
        result[-1] = np.nan
        _take_row(graph, work, job, row, purpose)
        if purpose == POSTERIOR:
            _drop_unlinked(graph, work, job.keep[0])
        if not _slice_tables(graph, work):
            continue
        tables = totals.factors
        if not _eliminate_all(work, len(graph.sizes), purpose == MAXIMISE):
            continue
        result[-1] = _answer(work, job.keep, result)
        if purpose == COUNTS and result[-1] > -np.inf:
            _add_counts(graph, work, tables, job.weights[row], job.counts)
        if purpose in (DRAW, MAXIMISE):
            for copy in range(job.ends[row], job.ends[row + 1]):
                _choose_states(graph, work, tables, job, copy, purpose == MAXIMISE)
