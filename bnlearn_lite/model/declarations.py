"""Checking variables and tables as people write them, in a file or in Python."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..data.variables import MISSING_STATE, Variable, binned_variable, check_state_count, open_variable
from ..errors import NetworkError, listing, quoted
from .checks import check_keys, check_name, finite_numbers, repeated
from .kinds import KINDS, DiscreteTable, kind_of
from .kinds.base import Node, Table


def declare_variable(name: str, declared: Any) -> Variable:
    check_name(name)
    if isinstance(declared, Variable):
        return declared if declared.name == name else replace(declared, name=name)
    if declared is None:
        return open_variable(name)
    if not isinstance(declared, Mapping):
        return Variable(name, _states(name, declared))
    check_keys(declared, ("type", "cuts", "states"), f"The variable {quoted(name)}")
    others = [name for name, kind in KINDS.items() if kind is not DiscreteTable]
    if declared.get("type") in others:
        kind = KINDS[declared["type"]]
        if declared.keys() == ({"type", "states"} if kind.has_states else {"type"}):
            return Variable(name, _states(name, declared["states"]) if kind.has_states else (), kind=kind.kind)
    if "type" in declared or "cuts" not in declared:
        types = [json.dumps({"type": key} | ({"states": ["..."]} if KINDS[key].has_states else {})) for key in others]
        raise NetworkError(f'{quoted(name)} must be a list of states, null, {", ".join(types)} or {{"cuts": [...]}}.')
    cuts = finite_numbers(declared["cuts"], f"The cuts of {quoted(name)}")
    if cuts.ndim != 1 or any(low >= high for low, high in pairwise(cuts)):
        raise NetworkError(f"The cuts of {quoted(name)} must be a list of rising numbers.")
    variable = binned_variable(name, cuts.tolist())
    if declared.get("states") is None:
        return variable
    states = _states(name, declared["states"])
    if len(states) - (states[-1] == MISSING_STATE) != variable.size:
        raise NetworkError(f"{quoted(name)} has {len(cuts)} cuts, so needs {variable.size} states, not {len(states)}.")
    return replace(variable, states=states)


def declaration(variable: Variable) -> dict[str, Any]:
    """The keys that say what the variable is."""
    kind = None if kind_of(variable) is DiscreteTable else variable.kind
    keys = {"type": kind, "cuts": variable.cuts, "states": None if variable.numeric else variable.states}
    return {key: list(value) if isinstance(value, tuple) else value for key, value in keys.items() if value is not None}


def _states(name: str, declared: Any) -> tuple[str, ...]:
    if isinstance(declared, str | set | frozenset) or not isinstance(declared, Iterable):
        raise NetworkError(f"The states of {quoted(name)} must be a list, not {quoted(declared)}.")
    plain = [state.item() if isinstance(state, np.generic) else state for state in declared]
    check_state_count(name, len(plain))
    states = tuple(json.dumps(state) if isinstance(state, int | float) else state for state in plain)
    if not states:
        raise NetworkError(f"{quoted(name)} has no states. List them, or write null to take them from the data.")
    for state in states:
        check_name(state, f"A state of {quoted(name)}")
    if twice := repeated(states):
        raise NetworkError(f"{quoted(name)} has the duplicate state {listing(twice)}.")
    if MISSING_STATE in states[:-1]:
        raise NetworkError(f"The state {MISSING_STATE!r} of {quoted(name)} stands for missing cells; list it last.")
    return states


def declare_table(name: str, declared: Any, graph_parents: Sequence[str], variables: Mapping[str, Variable]) -> Table:
    kind, subject = kind_of(variables[name]), f"The table of {quoted(name)}"
    if isinstance(declared, kind):
        parents: Any = declared.parents
    elif not isinstance(declared, Mapping):
        raise NetworkError(f'{subject} must be written as {{"parents": [...], "table": [[...], ...]}}.')
    elif "table" in declared and "parents" not in declared and len(graph_parents) > 1:
        raise NetworkError(f'{subject} needs "parents", to give the order of {listing(graph_parents)}.')
    else:
        parents = declared.get("parents", graph_parents)
    if not isinstance(parents, list | tuple) or sorted(parents, key=str) != sorted(graph_parents):
        raise NetworkError(
            f"{subject} has the parents {parents!r}, but the edges give it {list(graph_parents)!r}. Make them agree."
        )
    if unsettled := [member for member in (*parents, name) if not variables[member].settled]:
        raise NetworkError(f'{subject} needs the states of {listing(unsettled)}. List them under "variables".')
    node = Node.of(variables, (*parents, name))
    if not isinstance(declared, Table):
        return kind.read(node, declared)
    declared.check_shape(node)
    return declared
