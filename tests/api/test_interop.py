"""pgmpy models and networkx graphs, in memory."""

import sys

import networkx as nx
import pytest
from pgmpy.base import DAG
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DiscreteMarkovNetwork, DynamicBayesianNetwork

import bnlearn_lite as bn
from bnlearn_lite.api.interop import from_networkx, from_pgmpy, to_pgmpy

GAUSSIAN = {"type": "gaussian"}
LAWN = bn.Network(
    [("Rain", "Wet"), ("Tap", "Wet")],
    {"Rain": ["yes", "no"], "Tap": ["full", "half", "off"], "Wet": ["wet", "dry"]},
    {
        "Rain": {"table": [[0.3, 0.7]]},
        "Tap": {"table": [[0.2, 0.3, 0.5]]},
        "Wet": {"parents": ["Tap", "Rain"], "table": [[p / 8, 1 - p / 8] for p in range(6)]},
    },
    name="lawn",
)
LINE = bn.Network(
    [("X", "Z"), ("Y", "Z")],
    dict.fromkeys("XYZ", GAUSSIAN),
    {"X": {"table": [[1, 4]]}, "Y": {"table": [[0, 1]]}, "Z": {"parents": ["Y", "X"], "table": [[1, 2, 3, 9]]}},
)


def same(copy, network):
    return set(copy.edges) == set(network.edges) and copy.rebuilt(edges=network.edges) == network


def test_to_pgmpy_keeps_each_probability():
    model = to_pgmpy(LAWN)
    assert model.check_model()
    assert model.get_cpds("Wet").get_value(Wet="wet", Tap="half", Rain="no") == 3 / 8


def test_gaussian_to_pgmpy():
    cpd = to_pgmpy(LINE).get_cpds("Z")
    assert (list(cpd.beta), cpd.std, cpd.evidence) == ([1, 2, 3], 3, ["Y", "X"])


@pytest.mark.parametrize("network", [LAWN, LINE, bn.Network([("A", "B")], ["C"])])
def test_round_trips(network):
    assert same(from_pgmpy(to_pgmpy(network)), network)
    assert same(from_networkx(network.to_networkx().copy()), network)


def test_from_pgmpy_aligns_the_states_of_parents():
    model = DiscreteBayesianNetwork([(1, 2)])
    child = TabularCPD(2, 2, [[0.9, 0.2], [0.1, 0.8]], [1], [2], {2: [0, 1], 1: ["b", "a"]})
    model.add_cpds(TabularCPD(1, 2, [[0.5], [0.5]], state_names={1: ["a", "b"]}), child)
    assert from_pgmpy(model).cpt("2").loc["b"].to_dict() == {"0": 0.9, "1": 0.1}
    model.add_cpds(TabularCPD(1, 2, [[0.5], [0.5]], state_names={1: ["a", "c"]}))
    with pytest.raises(bn.NetworkError, match="state_names agree"):
        from_pgmpy(model)


def test_plain_graphs():
    assert from_pgmpy(DAG([("A", "B")])) == from_networkx(nx.DiGraph([("A", "B")])) == bn.Network([("A", "B")])


def test_node_attributes():
    graph = nx.DiGraph()
    graph.add_nodes_from([("Age", {"cuts": [18], "states": ["child", "adult"]}), ("Height", {"gaussian": True})])
    variables = from_networkx(graph).variables
    assert variables["Age"].cuts == (18,) and variables["Height"].gaussian


def test_to_pgmpy_says_what_is_lost(caplog):
    tables = {"Age": {"table": [[0.5, 0.5]], "counts": [[1, 1]]}}
    to_pgmpy(bn.Network(variables={"Age": {"cuts": [18]}, "B": ["a"]}, cpts=tables, metadata={"a": 1}))
    assert all(note in caplog.text for note in ("counts", "cuts of 'Age'", "states of 'B'", "metadata"))


@pytest.mark.parametrize(
    ("convert", "source", "message"),
    [
        (from_networkx, nx.Graph([(1, 2)]), "directed"),
        (from_networkx, nx.DiGraph([(1, 2), (2, 1)]), "cycle"),
        (from_networkx, nx.DiGraph([(1, "1")]), "Two nodes"),
        (from_pgmpy, DiscreteMarkovNetwork(), "cannot be represented"),
        (from_pgmpy, DynamicBayesianNetwork(), "cannot be represented"),
        (to_pgmpy, bn.Network(variables={"A": ["a"], "X": GAUSSIAN}), "cannot mix"),
    ],
)
def test_refusals(convert, source, message):
    with pytest.raises(bn.NetworkError, match=message):
        convert(source)


def test_without_pgmpy(monkeypatch):
    monkeypatch.setitem(sys.modules, "pgmpy.models", None)
    with pytest.raises(bn.OptionError, match="pip install"):
        to_pgmpy(LAWN)


def test_networkx_keeps_the_counts_of_unchanged_tables_and_names_the_rest(caplog):
    model = bn.fit("asia", "asia")
    assert bn.update(bn.from_networkx(model.to_networkx()), "asia") == bn.update(model, "asia")
    graph = model.to_networkx()
    graph.nodes["smoke"]["table"] = [[0.1, 0.9]]
    edited = bn.from_networkx(graph)
    assert edited.tables["lung"] == model.tables["lung"] and edited.tables["smoke"].counts is None
    assert "The counts of 'smoke' are gone" in caplog.text
