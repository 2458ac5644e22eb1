"""Setting variables from outside, which cuts the edges into them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import QueryError, log, quoted
from ..model.kinds import DiscreteTable, GaussianTable, other_kinds
from ..model.kinds.base import Table
from ..model.network import Network, find_variable
from ..model.space import Model
from ..notes import SERIOUS
from .evidence import Evidence, read_evidence


def intervene(model: Model, given: Mapping[str, Any], actions: Mapping[str, Any]) -> tuple[Model, Evidence]:
    """The model after the actions, and the evidence in it. A space keeps its weights."""
    names = [find_variable(model.variables, text) for text in actions]
    for name in {find_variable(model.variables, text) for text in given}.intersection(names):
        raise QueryError(f"{quoted(name)} is both seen and set. Use --given or --do.")
    evidence = read_evidence(model, {**given, **actions})
    for name in (name for name in names if evidence.row.first[name] < 0):
        raise QueryError(f"--do needs one value for {quoted(name)}.")
    if others := other_kinds((model.variables[name] for name in names if model.variables[name].numeric), GaussianTable):
        raise QueryError(f"{others}, which causes nothing, so takes no --do.")
    if (record := model.fitted) and (record.kind or record.search):
        whose = "a classifier's" if record.kind else "found by a search"
        log.warning("--do takes the arrows as causes. These are %s, and need not be.", whose, extra=SERIOUS)
    findings = {name: words for name, words in evidence.findings.items() if name not in names}
    evidence = replace(evidence, findings=findings, actions={name: evidence.findings[name] for name in names})
    if isinstance(model, Network):
        return _cut(model, evidence), evidence
    return model.rebuilt(hypotheses=[replace(h, network=_cut(h.network, evidence)) for h in model.hypotheses]), evidence


def _cut(network: Network, evidence: Evidence) -> Network:
    """Each action gets the probability, or the density, of one."""
    network.require_tables()
    variables, tables = dict(network.variables), dict[str, Table](network.tables)
    for name in evidence.actions:
        if variables[name].numeric:
            tables[name] = GaussianTable((), np.array([[evidence.row.numbers[name][0], 1 / (2 * math.pi)]]))
        else:
            variables[name] = replace(variables[name], kind=DiscreteTable.kind)
            tables[name] = DiscreteTable((), 1.0 * (np.arange(variables[name].size) == evidence.row.first[name])[None])
    edges = [(parent, child) for parent, child in network.edges if child not in evidence.actions]
    tuning = {"tuned": None, "fitted": None} if network.tuned else {}  # tuned tables know only what is seen
    return network.rebuilt(edges=edges, variables=variables, cpts=tables, **tuning)
