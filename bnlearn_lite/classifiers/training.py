"""From a raw table to a fitted classifier."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import limits
from ..data.encoding import Encoder
from ..data.rows import Rows, concatenate
from ..data.statistics import Family
from ..data.variables import Variable
from ..errors import LimitError, OptionError, counted, quoted
from ..learning.columns import choose_variables
from ..learning.counting import Intake, SizeCheck, any_size, check_table_sizes, family_cells, gather, require_states
from ..learning.cuts import bin_variables, note_cuts
from ..learning.estimators import Estimator
from ..learning.fitting import make_record
from ..learning.updating import check_no_em, fit_networks
from ..model.network import Tuned
from ..model.space import Model, families_of, networks_of
from ..options.groups import ColumnOptions
from ..progress import progress
from ..sources.base import Source
from .graphs import Parents, augmented, averaged, grow, linkable, one_dependence
from .pairs import PairCounts, dependence, pair_families, tileable

MOST_FEATURES = {"tan": 1_000, "aode": 300}  # both count every pair
MOST_AUTO_CLASSES = 1_000
MOST_PAIR_CELLS = limits.CELLS // 4
MOST_HELD_CELLS = 1 << 22
TILED_FROM = 100  # features: fewer do not repay another pass, nor loading SciPy


@dataclass(frozen=True)
class Training:
    """How to train. No `estimator` means Laplace's rule, or for `auto` a free choice."""

    kind: str
    choice: ColumnOptions
    estimator: Estimator | None
    keep_counts: bool = False  # `auto` may choose only what updates exactly
    keep_constant: bool = False  # a column that is constant so far may vary in later rows
    written: Mapping[str, str | None] | None = None  # how columns are, as the whole of a table has shown


def train_classifier(intake: Intake, target: str, how: Training) -> Model:
    source = intake.source
    if how.kind == "auto" and source.on_cluster:
        raise OptionError("--kind auto chooses on one machine. Give it files or a pandas frame, without --scheduler.")
    if not target:
        raise OptionError("--target must name a column.")
    variables, columns = choose_variables(source, how.choice, target, how.keep_constant, how.written)
    if how.choice.bins:
        variables = bin_variables(source, variables, None, how.choice.bins)
    if how.estimator:
        named = {v.name: v.cut(()) if v.uncut else v for v in variables}
        how = replace(how, estimator=how.estimator.for_variables(named))
    model = (_automatic if how.kind == "auto" else _of_kind)(replace(intake, surveyed=True), variables, how)
    note_cuts(model.variables.values())
    for at, column in enumerate(columns):
        if not column.left_out and column.name not in model.variables:
            columns[at] = column._replace(left_out="auto did better without it", remedy="--kind")
    return model.read_from(columns)


def _of_kind(intake: Intake, variables: Sequence[Variable], how: Training) -> Model:
    source = intake.source
    if len(variables) - 1 > MOST_FEATURES.get(how.kind, len(variables)):
        raise LimitError(
            f"{source.name}: --kind {how.kind} takes {MOST_FEATURES[how.kind]:,} columns, and there are "
            f"{len(variables) - 1:,}. Pick some with --columns, or use --kind auto or naive."
        )
    variables = bin_variables(source, variables, variables[0].name)
    graphs: dict[str, Parents] = {"": {}}
    if how.kind == "aode":
        graphs = one_dependence(variables[1:])
    elif how.kind == "tan" and len(linked := linkable(variables[1:])) > 1:
        graphs = {"": grow(linked, _dependence(source, variables, linked))}
    return _counted(intake, variables, graphs, how)


def _dependence(source: Source, variables: Sequence[Variable], linked: Sequence[Variable]) -> np.ndarray:
    """Between each pair of the linked features, given the target."""
    encoder, target, names = Encoder(tuple(variables), source.reading), variables[0].name, [f.name for f in linked]
    if len(linked) < TILED_FROM:
        statistics = gather(source, encoder, pair_families(target, linked), _check_pairs)
        require_states(statistics.variables, source.name)
        return PairCounts({}, statistics).dependence(names)
    # Tiles add only over the same states, so a first pass finds them all.
    local = not source.on_cluster
    seen = source.total(encoder.request, lambda batch: _Seen.of([encoder(batch)], whole=local))
    seen.rows.tally.require_rows(source.name)
    settled = seen.rows.variables
    require_states(settled, source.name)
    tiled = [name for name in names if tileable(settled[target], settled[name])]
    others = pair_families(target, linked, tiled)
    if seen.whole:
        _check_pairs(settled, others)
        return dependence(seen.rows, names, tiled, others)
    sizes = [settled[name].size for name in tiled]
    tiled_cells = settled[target].size * (sum(sizes) ** 2 - sum(size**2 for size in sizes)) // 2
    _check_pairs(settled, others, besides=tiled_cells)
    counts = source.total(encoder.request, lambda batch: PairCounts.of(encoder(batch).recoded(settled), tiled, others))
    return counts.dependence(names)


@dataclass(frozen=True)
class _Seen:
    """A table's states and tally, and its rows too while they are few: those take less room than their pairs do."""

    rows: Rows
    whole: bool

    @classmethod
    def of(cls, parts: Sequence[Rows], whole: bool) -> "_Seen":
        whole = whole and sum(part.codes.size for part in parts) <= MOST_HELD_CELLS
        return cls(concatenate(parts if whole else [part.take(slice(0)) for part in parts]), whole)

    def __add__(self, other: "_Seen") -> "_Seen":
        return _Seen.of([self.rows, other.rows], self.whole and other.whole)


def _check_pairs(
    variables: Mapping[str, Variable], families: Sequence[Family], then: SizeCheck = any_size, besides: int = 0
) -> None:
    if besides + sum(family_cells(variables, family) for family in families) > MOST_PAIR_CELLS:
        widest = max(variables.values(), key=lambda variable: variable.size)
        raise LimitError(
            f"The pairs of columns need over {MOST_PAIR_CELLS:,} counts, the limit; {quoted(widest.name)} has "
            f"{widest.size:,} states. Leave columns out with --exclude, or use --kind auto or naive."
        )
    then(variables, families)


def _counted(
    intake: Intake, variables: Sequence[Variable], graphs: Mapping[str, Parents], how: Training, **record: str
) -> Model:
    """Fit the graphs on every row, in one pass."""
    if len(graphs) > 1:
        intake = replace(intake, check=partial(_check_pairs, then=intake.check))
    networks = [augmented(variables, parents) for parents in graphs.values()]
    estimators, target = [how.estimator or Estimator()] * len(networks), variables[0].name
    fitted = fit_networks(networks, intake, estimators, target=target, kind=how.kind, **record)
    return averaged(dict(zip(graphs, fitted, strict=True)))


def _automatic(intake: Intake, variables: Sequence[Variable], how: Training) -> Model:
    from . import auto  # late, since it loads SciPy
    from .recipes import Builder

    source, reading, seed = intake.source, intake.source.reading, intake.em.seed or 0
    target = variables[0].name
    if reading.missing != "em":
        intake = replace(intake, em=replace(intake.em, seed=None))
        check_no_em(intake.em)
    sample = auto.sample_rows(source, Encoder(tuple(variables), reading), seed)
    require_states(sample.variables, source.name)
    if (classes := sample.variables[target].size) > MOST_AUTO_CLASSES:
        raise LimitError(
            f"{source.name}: --kind auto takes {MOST_AUTO_CLASSES:,} classes, and {quoted(target)} has {classes:,}. If "
            "it is a measurement, give it --cuts; else use --kind naive."
        )
    check_table_sizes(sample.variables, [(target, feature.name) for feature in variables[1:]])
    choosing = Builder(auto.affordable(sample, auto.CHOOSING_ROWS, auto.CHOOSING_WORK), how.estimator, seed)
    keep_counts = how.keep_counts or how.estimator is not None or reading.missing == "em"
    with progress("Choosing a classifier", None) as advance:
        recipe, plain = auto.choose(choosing, reading.missing, keep_counts, advance)
    tuning = auto.affordable(sample, auto.TUNING_ROWS, auto.TUNING_WORK)
    builder = choosing if len(tuning) == len(choosing.rows) else Builder(tuning, how.estimator, seed)
    rows, graphs = builder.graphs(recipe)
    numeric = any(sample.variables[name].uncut for name in rows.variables)
    chosen = recipe.describe(len(variables) - 1, numeric, how.estimator is None)
    if recipe.gaps and target not in sample.tally.missing:
        reading = replace(reading, missing="state")
    if plain is None:
        source = copy.copy(source)
        source.reading = reading
        kept = [rows.variables[v.name] if v.numeric else v for v in variables if v.name in rows.variables]
        how = replace(how, estimator=builder.estimator_for(recipe, kept))
        return _counted(replace(intake, source=source), kept, graphs, how, chosen=chosen)
    sample.tally.report(sample.variables)
    sample.tally.report_unused(reading)
    findings = recipe.fewest_findings
    chosen += f"; given under {counted(findings, 'finding')}, {plain.graph} from counts"
    tally = replace(sample.tally, used=float(rows.frequencies().sum()))
    record = partial(make_record, reading=reading, tally=tally, target=target, kind="auto", chosen=chosen)
    tuned = builder.model(recipe, record(Estimator("tuned")))
    model = builder.model(plain, record(Estimator("tuned", backoff=plain.smoothing)))
    intake.check(model.variables, families_of([*networks_of(model), *networks_of(tuned)]))
    # The two must keep the same states, whatever spellings later rows have.
    pinned = {name: variable.afresh() for name, variable in model.variables.items()}
    return model.rebuilt(variables=pinned, tuned=Tuned(tuned, findings))
