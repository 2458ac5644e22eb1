"""One case, as the command and Python give it: what is seen, and what is done."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import QueryError, quoted
from ..inference.actions import intervene
from ..inference.evidence import Evidence, read_evidence
from ..model.checks import repeated
from ..model.network import split_finding
from ..model.space import Model
from .inputs import as_list

Given = Mapping[str, Any] | Iterable[str] | None


def case_of(model: Model, options: Mapping[str, Any]) -> tuple[Model, Evidence]:
    """The model after any actions, and the evidence."""
    findings = _values(model, options["given"])
    if options.get("one_of") is not None or options.get("likelihood"):
        findings |= _uncertain(model, options, findings)
    if options.get("do") is not None and (actions := _values(model, options["do"])):
        return intervene(model, findings, actions)
    return model, read_evidence(model, findings)


def _uncertain(model: Model, options: Mapping[str, Any], hard: dict[str, Any]) -> dict[str, Any]:
    lists, weights = dict[str, Any](), dict[str, Any]()
    for text in as_list(options.get("one_of")):
        name, value = split_finding(model.variables, text)
        lists.setdefault(name, []).append(value)
    for text, weight in options.get("likelihood") or ():
        name, value = split_finding(model.variables, text)
        weights.setdefault(name, {})[value] = weight
    if twice := repeated([*hard, *lists, *weights]):
        raise QueryError(f"{quoted(twice[0])} has two kinds of finding. Use one of --given, --one-of and --likelihood.")
    return lists | weights


def _values(model: Model, given: Any) -> dict[str, Any]:
    """From a dict or a row of a DataFrame, or from `VAR=VALUE` texts."""
    if hasattr(given, "items"):
        return dict(given.items())
    values: dict[str, Any] = {}
    for text in as_list(given):
        name, value = split_finding(model.variables, text)
        if values.setdefault(name, value) != value:
            raise QueryError(f"{quoted(name)} is given twice. For 'one of these states', use --one-of.")
    return values


def case_json(evidence: Evidence) -> dict[str, Any]:
    return {"given": evidence.findings} | ({"do": evidence.actions} if evidence.actions else {})
