"""The report: one page that holds its own style, script and numbers. Here are its frame and its graph."""

import base64
import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from ..data.variables import Variable
from ..errors import LimitError, OptionError, log
from ..model.network import Network
from ..model.space import Model, is_only_tuned
from .drawing import MOST_STATES, Layout, card_lines, drawn_network, layout, undrawn
from .markup import Html, bar, joined, tag
from .page_tables import ranking, tables
from .summary import how_fitted, size_of
from .text import printable, width

HEAD_PIXELS, STATE_PIXELS = 28, 24  # as page.css draws a card in the graph
MOST_STATIC_STATES = 100


Bars = Mapping[str, np.ndarray]


def page(model: Model, title: str, bars: Bars, plans: list[Any] | str, on_data: Mapping[str, Html]) -> str:
    """`plans` are for the script to run, or say why there are none. `on_data` holds further sections, by heading."""
    sections = {"Network": _network(model, bars, plans)}
    if not isinstance(model, Network):
        sections["Members" if model.is_classifier else "Ranking"] = ranking(model, live=not isinstance(plans, str))
    sections |= {**on_data, "Tables": tables(model)}
    fitted = how_fitted(model.fitted) or ["The model holds no record of being fitted to data."]
    if is_only_tuned(model):
        fitted.append("Its tables suit complete rows: with findings left out, its answers can be far off.")
    script = '"use strict";\n' + _asset("page_inference.js") + _asset("page.js")
    return Template(_asset("page.html")).substitute(
        title=joined(title),
        summary=tag("p", " ".join([f"{size_of(model)}.", *fitted])),
        links=joined(tag("a", heading, href=f"#part-{at}") for at, heading in enumerate(sections)),
        sections="\n".join(
            tag("section", tag("h2", heading), body, id=f"part-{at}")
            for at, (heading, body) in enumerate(sections.items())
        ),
        style=_asset("page.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _network(model: Model, bars: Bars, plans: list[Any] | str) -> Html:
    (network, remark), reason = drawn_network(model), plans if isinstance(plans, str) else None
    sizes = {name: _card_size(variable, name in bars) for name, variable in model.variables.items()}
    try:
        places = layout(network, sizes)
    except (OptionError, LimitError) as error:
        log.warning("The page shows the variables as cards, without the graph's drawing. %s", error)
        places = None
    number, cards = {name: at for at, name in enumerate(model.variables)}, []
    # The keyboard goes through the cards as the eye does.
    for name in sorted(sizes, key=lambda name: places.centres[name][::-1]) if places else network.order:
        (wide, high), (x, y) = sizes[name], places.centres[name] if places else (0, 0)
        parents = network.parents[name]
        cards.append(
            tag(
                "div",
                tag("h3", tag("span", name, class_="name", title=name), id=f"name-{number[name]}"),
                parents and tag("p", f"depends on {', '.join(parents)}", class_="aside"),
                name in bars and tag("div", _states(model.variables[name], bars[name], not reason), class_="states"),
                class_="card",
                role="group",
                aria_labelledby=f"name-{number[name]}",
                data_variable=number[name],
                data_target="" if model.fitted and model.fitted.target == name else None,
                style=f"--x:{x - wide / 2:.1f}px;--y:{y - high / 2:.1f}px;--width:{wide}px;--height:{high}px",
            )
        )
    if reason:
        log.warning("The page is static, because %s.", reason)
    wanted = [name for name, variable in model.variables.items() if not variable.textual]
    lacking = len(bars) < len(wanted) and len(model.variables) == len(network.tables)
    return joined(
        tag("p", f"This page is static, because {reason}.", class_="notice") if reason else _controls(plans),
        remark and tag("p", remark),
        places and (omission := undrawn(network)[1]) and tag("p", omission),
        lacking and tag("p", "Variables without bars would take too long to work out exactly."),
        places and tag("button", "Show as cards", id="view"),
        tag(
            "div", tag("div", places and _arrows(places), cards, id="board", class_=places and "drawn"), class_="scroll"
        ),
    )


def _controls(plans: object) -> Html:
    status = tag("p", tag("noscript", "Setting evidence needs JavaScript, which is off."), id="status", role="status")
    buttons = tag("button", "Undo", id="undo"), tag("button", "Clear", id="clear")
    numbers = Html(json.dumps(plans, separators=(",", ":")))
    return joined(
        tag("div", status, buttons, tag("div", id="findings"), id="evidence"),
        tag("script", numbers, id="program", type="application/json"),
    )


def _card_size(variable: Variable, with_bars: bool) -> tuple[int, int]:
    """Wide enough for most names beside the marks of evidence; a longer one is cut, and whole in its tooltip."""
    longest = max((width(printable(state)) for state in variable.states), default=8)
    wide = max(9 * width(printable(variable.name)) + 52, 9 * longest + 84)
    lines = min(variable.size or 2, MOST_STATES + 0.5) if with_bars else 0  # half a line shows that the rest scroll
    return min(max(wide, 124), 260), HEAD_PIXELS + int(STATE_PIXELS * lines)


def _states(variable: Variable, values: np.ndarray, clickable: bool) -> list[Html]:
    return [
        tag(
            "button" if clickable else "div",
            bar(share),
            tag("span", name, class_="name", title=name),
            tag("span", text, class_="value"),
            class_="meter",
        )
        for name, text, share in card_lines(variable, values, variable.size if clickable else MOST_STATIC_STATES)
    ]


def _arrows(places: Layout) -> Html:
    head = Html(
        '<marker id="tip" viewBox="0 -4 9 8" markerWidth="9" markerHeight="8" markerUnits="userSpaceOnUse" '
        'orient="auto"><path d="M0,-4L9,0L0,4z"/></marker>'
    )
    splines = ([f"{x:g},{y:g}" for x, y in points] for points in places.edges)
    paths = (tag("path", d=f"M{start}C{' '.join(rest)}", marker_end="url(#tip)") for start, *rest in splines)
    box = f"0 0 {places.width:g} {places.height:g}"
    return tag("svg", head, paths, width=places.width, height=places.height, viewBox=box, aria_hidden="true")
