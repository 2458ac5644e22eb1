"""The report's sections of figures: tables, a space's ranking, and how the model does on data."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..data.tally import Tally
from ..errors import counted, listing
from ..model.kinds.base import FEW_CASES
from ..model.network import Network
from ..model.space import HypothesisSpace, Model
from .excerpt import Excerpt, table_title
from .markup import Html, joined, meter, row, table, tag
from .summary import thin_rows, why_left_out
from .text import amount, cases, chance, interval, span

LEVEL = 0.9
MOST_CELLS = 100_000  # shared among the tables
MOST_ROWS, MOST_COLUMNS = 500, 30
MOST_OPEN = 40  # tables, beyond which each starts folded


def tables(model: Model) -> Html:
    """For a space, those of as many of its most probable networks as stay easy to survey."""
    intro = []
    if isinstance(model, Network):
        shown = {"": model}
    else:
        weights = model.posterior
        best = sorted(model.hypotheses, key=lambda h: -weights[h.name])[: max(1, MOST_OPEN // len(model.variables))]
        shown = {f"Under {member.name}": member.network for member in best}
        if len(best) < len(weights):
            intro.append(f"Shown for {len(best):,} of the {len(weights):,} networks, by weight.")
    if any(found.cases is not None for network in shown.values() for found in network.tables.values()):
        intro.append(f"Rows with fewer than {FEW_CASES} cases are marked ▲.")
    if any(network.has_posterior(name) for network in shown.values() for name in network.tables):
        intro.append(f"Under each probability are its {LEVEL:.0%} credible interval and its count, n.")
    if model.fitted and model.fitted.em:
        intro.append("The counts are EM's expected counts. An interval rests on the complete rows alone.")
    count, parts = len(shown) * len(model.variables), []
    for heading, network in shown.items():
        thin = thin_rows(network)
        each = [_table(network, name, thin.get(name), count) for name in network.variables]
        parts.append(tag("div", heading and tag("h3", heading), tag("div", each, class_="tables")))
    return joined(intro and tag("p", " ".join(intro)), tag("div", parts, class_="tables"))


def _table(network: Network, name: str, thin: Mapping[str, Any] | None, among: int) -> Html:
    variable, found, title = network.variables[name], network.tables.get(name), table_title(network, name)
    if found is None:
        return tag("p", f"{title}: no table yet.")
    length = min(MOST_ROWS, max(1, MOST_CELLS // among // min(found.values.shape[1], MOST_COLUMNS)))
    part, counts, rows = Excerpt(network, name, LEVEL, length, MOST_COLUMNS), found.arrays().get("counts"), []
    for at, line in enumerate(part.lines()):
        cells: list[Any] = [
            (
                f"{value:.{12 if abs(value) > 1e5 else 6}g}" if variable.numeric else chance(value),
                line.intervals is not None and tag("small", _ends(variable.numeric, *line.intervals[column])),
                counts is not None and tag("small", f"n = {cases(counts[at, column])}"),
            )
            for column, value in enumerate(line.values)
        ]
        if line.cases is not None:
            flag = tag("small", "▲ little data" if line.cases else "▲ no data", class_="flag")
            cells.append((cases(line.cases), line.thin and flag))
        if line.own_share is not None:
            cells.append(f"{line.own_share:.0%}")
        rows.append(row(line.states, cells, class_="thin" if line.thin else None))
    notes = [f"Cut at {listing(variable.cuts, MOST_COLUMNS, variable.spelt)}."] if variable.cuts else []
    notes += part.notes("The command show --rows 0 gives all.")
    if thin and thin["left_out"]:
        notes.append(f"Left out for {why_left_out(network)}: {counted(thin['left_out'], 'row')}.")
    weak = thin["no_data"] + thin["little_data"] if thin else 0
    warning = f" ▲ {weak:,} of {counted(len(found.values), 'row')} with little or no data"
    return tag(
        "details",
        tag("summary", title, weak and tag("span", warning, class_="flag")),
        table(title, part.labels, part.header, rows),
        (tag("p", tag("small", note)) for note in notes),
        open="" if among <= MOST_OPEN else None,
    )


def _ends(numeric: bool, low: float, high: float) -> str:
    return span(low, high) if numeric else interval(low, high).replace("-", "–")


def ranking(space: HypothesisSpace, live: bool) -> Html:
    """On a live page, the script keeps the last column up to date."""
    prior, posterior, rows = space.prior, space.posterior, []
    logs = space.log_posterior  # which keep their order where the posteriors underflow
    for at in sorted(range(len(logs)), key=lambda at: -logs[at])[:MOST_ROWS]:
        member = space.hypotheses[at]
        weight = meter(posterior[member.name], chance(posterior[member.name]))
        cells = [f"{len(member.network.edges):,}"]
        if not space.is_classifier:
            bits = 0.0 - member.log_likelihood / math.log(2)
            cells += [chance(prior[member.name]), amount(bits) if bits < math.inf else "ruled out"]
        cells += [weight, weight] if live else [weight]
        rows.append(row([member.name], cells, data_member=at if live else None))
    if space.is_classifier:
        kind, columns, intro = "member", ["weight"], "The classifier averages these networks."
    else:
        kind, columns = "hypothesis", ["prior", "bits", "posterior"]
        measure = f"its {space.scoring.score} score" if space.scoring else "−log₂ of its likelihood"
        intro = f"Most probable first. A hypothesis's bits are {measure} on the data so far; fewer are better."
    if len(logs) > MOST_ROWS:
        intro += f" Cut short: {MOST_ROWS} of {len(logs):,}."
    if live:
        columns.append("given the evidence")
    return joined(tag("p", intro), table("Ranking", [kind], ["edges", *columns], rows))


def score_by_variable(
    names: Sequence[str], data: np.ndarray, model: np.ndarray, saved: np.ndarray, tally: Tally, source: str, whose: str
) -> Html:
    """By variable: its data bits and model bits, and how many its parents save."""
    bits, top = data + model, max(saved.max(), 1e-9)
    rows = [
        row(
            [names[at]],
            [*map(amount, (data[at], model[at], bits[at])), meter(max(saved[at], 0) / top, amount(saved[at]))],
        )
        for at in (-saved).argsort(kind="stable")
    ]
    rows.append(row([tag("b", "all")], (tag("b", amount(part.sum())) for part in (data, model, bits, saved))))
    used = counted(tally.used, "row")
    if tally.used < tally.weight:
        used += f" (the complete ones of {cases(tally.weight)})"
    intro = (
        f"The description length (mdl) of {used} of {source} under {whose}. Fewer bits are better. The last column "
        "is how many bits a variable's parents save; below zero, they cost more than they explain."
    )
    columns = ["data bits", "model bits", "bits", "saved by parents"]
    return joined(tag("p", intro), table("Score by variable", ["variable"], columns, rows))


def performance(measures: Mapping[str, Any], source: str, target: str) -> Html:
    keys = {"accuracy": "accuracy", "baseline": "baseline accuracy", "log_loss": "log loss", "auc": "area under ROC"}
    overall = [row([text], [chance(measures[key])]) for key, text in keys.items() if measures[key] is not None]
    classes, confusion = measures["classes"], measures["confusion"]
    commonest = sorted(classes, key=lambda state: -classes[state]["support"])[:MOST_COLUMNS]
    states = [state for state in classes if state in commonest]
    by_class = [
        row([state], [chance(own["precision"]), chance(own["recall"]), cases(own["support"])])
        for state, own in classes.items()
        if state in states
    ]
    mistakes = [
        row([true], (tag("b" if said == true else "span", cases(confusion[true].get(said, 0))) for said in states))
        for true in states
    ]
    calibration = [
        row([], [*(meter(group[key], chance(group[key])) for key in ("predicted", "observed")), cases(group["rows"])])
        for group in measures["calibration"]
    ]
    parts = {
        "Overall": (["measure"], ["value"], overall),
        "By class": (["class"], ["precision", "recall", "rows"], by_class),
        "Confusion": (["true ↓ predicted →"], states, mistakes),
        "Calibration": ([], ["probability of the prediction", "share right", "rows"], calibration),
    }
    intro = (
        f"Predicting {target} in {counted(measures['rows'], 'row')} of {source}. The baseline always names the "
        "commonest class. If the model was fitted on these rows, the figures flatter it; the command evaluate "
        "cross-validates."
    )
    if measures["accuracy"] <= measures["baseline"]:
        intro += " The model does no better than that baseline."
    if len(states) < len(classes):
        intro += f" Shown are the {len(states)} commonest of {len(classes):,} classes."
    blocks = (tag("div", tag("h3", title), table(title, *part)) for title, part in parts.items())
    return joined(tag("p", intro), tag("div", blocks, class_="tables"))
