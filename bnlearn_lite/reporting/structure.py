"""A found graph, and the differences between two, as text and as JSON."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import counted
from ..model.network import Network
from ..model.record import SearchRecord
from .columns import columns_text
from .results import MOST_ROWS
from .summary import summary, summary_json
from .text import amount, clip, cut_short, grid, paragraph

NOTABLE_SHARE = 0.25  # of resamples, for an edge outside the graph to be shown
_CHANGES = {
    "missing": "Missing from the second",
    "extra": "Extra in the second",
    "reversed": "Reversed in the second",
    "directed": "Direction fixed only in the second",
    "undirected": "Direction fixed only in the first",
}


def _record(network: Network) -> SearchRecord:
    assert network.fitted and network.fitted.search
    return network.fitted.search


def _log_score(record: SearchRecord) -> float:
    return 0.0 - record.bits * math.log(2)


def search_json(network: Network) -> dict[str, Any]:
    record, fitted = _record(network), summary_json(network)
    del fitted["search"]
    keys = ("score", "bits", "empty_bits", "exact", "interrupted", "undirected", "bootstrap")
    strengths = [dict(zip(("parent", "child", "joined", "directed"), edge, strict=True)) for edge in record.strengths]
    found = {"log_score": _log_score(record), "edges": network.edges, "strengths": strengths}
    return {key: getattr(record, key) for key in keys} | found | fitted | {"columns": network.account()}


def search_text(network: Network) -> list[str]:
    record = _record(network)
    status = " This is the proven optimum." if record.exact else " Stopped early." if record.interrupted else ""
    lines = paragraph(
        f"Score: {record.score}. {amount(record.bits)} bits (log score {amount(_log_score(record))}), against "
        f"{amount(record.empty_bits)} for the empty graph.{status}"
    )
    shares = {(parent, child): [f"{share:.2f}" for share in rest] for parent, child, *rest in record.strengths}
    undirected, header = set(record.undirected), ["parent", "", "child"] + (["joined", "this way"] if shares else [])
    rows = [[a, "--" if (a, b) in undirected else "->", b, *shares.pop((a, b), ())] for a, b in network.edges]
    lines += ["", *_table(header, rows)] if rows else ["No edges."]
    if others := [[a, "->", b, *both] for (a, b), both in shares.items() if float(both[0]) >= NOTABLE_SHARE]:
        lines += ["", "Not in the graph, but often found in resamples:", *_table(header, others)]
    notes = ["The data cannot tell the direction of an edge marked --."] if undirected else []
    notes += [f"Shares are of {counted(record.bootstrap, 'resample')}."] if record.strengths else []
    notes += ["An edge is no proof of cause."] if rows else []
    return [*columns_text(network.account()), *lines, *paragraph(" ".join(notes)), "", *summary(network)]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    shown = [[clip(cell, 26) for cell in row] for row in rows[:MOST_ROWS]]  # so that an edge keeps to one line
    return grid(header, shown, 3, "  ") + cut_short(len(shown), len(rows), "edges")


def diff_text(found: Mapping[str, Any]) -> list[str]:
    if not found["distance"]:
        return ["The graphs are equivalent: they imply the same independences."]
    lines = [f"The graphs differ in {counted(found['distance'], 'edge')}, up to equivalence."]
    for kind, title in _CHANGES.items():
        if found[kind]:
            lines += [f"{title} ({len(found[kind]):,}):", *(f"  {clip(a)} -> {clip(b)}" for a, b in found[kind])]
    return lines
