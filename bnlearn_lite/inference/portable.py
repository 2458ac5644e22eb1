"""A model's inference plan as plain data, for the page's script to run. It holds numbers only, and no names."""

from typing import Any

from ..errors import listing
from ..model.kinds import other_kinds
from ..model.network import Network
from ..model.space import Model, networks_of
from .plan import Factor, Lookup, Product
from .prepared import prepare
from .tables import FlatTables

MOST_CELLS = 1 << 23  # in all the steps for one click
MOST_NUMBERS = 500_000  # in the tables, each of which the page must carry


def why_static(model: Model) -> str | None:
    """Why the page cannot take evidence, if it cannot."""
    if bare := [name for name in model.variables if name not in networks_of(model)[0].tables]:
        return f"there is no table for {listing(bare)}. Fit the network to data first"
    if others := other_kinds(variable for variable in model.variables.values() if variable.numeric):
        return f"{others}. The command query takes evidence on such variables"
    members, advice = prepare(model).members, "The command query works on just the part that a question needs"
    if isinstance(model, Network) and model.tuned:
        members = members + prepare(model.tuned.model).members
    if (numbers := sum(t.values.size for member in members for t in member.network.tables.values())) > MOST_NUMBERS:
        return f"the model is too large: its tables hold {numbers:,} numbers, over {MOST_NUMBERS:,}. {advice}"
    if sum(member.engine.plan_for_any_row().row_cost for member in members) > MOST_CELLS:
        return f"the model is too large: each click would take over {MOST_CELLS:,} steps of arithmetic. {advice}"
    return None


def portable_plans(model: Model) -> list[dict[str, Any]]:
    """For each network with a say: its number among the hypotheses, the log of its weight, and its plan's factors.

    Those of tuned tables also have the fewest findings for which they answer.
    """
    number, plans = {name: at for at, name in enumerate(model.variables)}, []
    for member in prepare(model).members:
        factors = [_factor(factor, member.engine.tables, number) for factor in member.engine.plan_for_any_row().factors]
        plans.append({"member": member.number, "weight": member.log_weight, "factors": factors})
    if isinstance(model, Network) and model.tuned:
        plans += [plan | {"findings": model.tuned.findings} for plan in portable_plans(model.tuned.model)]
    return plans


def _factor(factor: Factor, tables: FlatTables, number: dict[str, int]) -> dict[str, Any]:
    if isinstance(factor, Lookup):
        return {"table": tables.values[tables.spans[factor.name]][factor.offsets].tolist()}
    if isinstance(factor, Product):
        spreads = [shape[:-1] for shape in factor.input_shapes]
        return {"inputs": factor.inputs, "shape": factor.joint_shape, "spreads": spreads, "cells": factor.cells}
    return {"variable": number[factor.scope[0]], "cells": factor.cells}
