"""An option is declared once, and the command and Python both follow the declaration."""

import inspect
import json

import pandas as pd
import pytest
from click.testing import CliRunner
from support import run

import bnlearn_lite as bn
from bnlearn_lite.cli import commands
from bnlearn_lite.options.jobs import OPTIONS

CALLS = {
    "fit": "a b -o c",
    "update": "a b -o c",
    "score": "a b",
    "train": "a --target t -o c",
    "evaluate": "a",
    "search": "a -o c",
    "diff": "a b",
    "query": "a",
    "classify": "a b",
    "sample": "a -n 1",
    "influence": "a b",
    "sensitivity": "a b c",
    "impute": "a b",
    "check": "a b",
    "show": "a",
    "convert": "a b",
    "plot": "a -o c",
    "report": "a -o c",
}


class Called(Exception):
    pass


@pytest.mark.parametrize("name", commands.commands)
def test_a_command_calls_its_public_function(name, monkeypatch):
    function = "compare" if name == "score" else name
    signature = inspect.signature(getattr(bn, function))

    def called(*arguments, **keywords):
        raise Called(signature.bind(*arguments, **keywords))

    monkeypatch.setattr(bn, function, called)
    assert isinstance(CliRunner().invoke(commands, [name, *CALLS[name].split()]).exception, Called)


@pytest.mark.parametrize("name", sorted(OPTIONS.keys() & set(bn.__all__)))
def test_every_flag_is_a_keyword(name):
    flags = {option.name for option in commands.commands["score" if name == "compare" else name].params}
    assert flags - {"json"} <= inspect.signature(getattr(bn, name)).parameters.keys()


def test_a_message_is_in_the_callers_terms():
    with pytest.raises(bn.OptionError, match=r"^alpha= is for method='map' or method='bayes'; ml would ignore it"):
        bn.fit("asia", "asia", method="ml", alpha=2)
    done = run("fit", "asia", "asia", "--method", "ml", "--alpha", 2, "-o", "out.json")
    assert "--alpha is for --method map or --method bayes" in done.stderr


def test_a_users_text_that_looks_like_a_flag_stays():
    with pytest.raises(bn.DataError, match=r"'see --alpha' is not a state.*give na="):
        bn.fit(bn.Network(variables={"A": ["x"]}), pd.DataFrame({"A": ["see --alpha"]}))
    pd.DataFrame({"A": ["y"]}).to_csv("run -n 3.csv")
    with pytest.raises(bn.DataError, match=r"^run -n 3\.csv, line 2.*na="):
        bn.fit(bn.Network(variables={"A": ["x"]}), "run -n 3.csv")


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="alhpa"):
        bn.fit("asia", "asia", alhpa=2)


def test_python_gives_all_that_the_command_prints():
    model = bn.fit("asia", "asia", output="model.json")
    words = ["lung", "--given", "xray=yes", "--interval", 0.9, "--explain", "--json"]
    printed = json.loads(run("query", "model.json", *words).stdout)
    assert bn.query(model, "lung", {"xray": "yes"}, interval=0.9, explain=True, json=True) == printed
    frames = bn.query(model, "lung", {"xray": "yes"}, interval=0.9, explain=True)
    assert frames["interval"].loc["yes", ["low", "high"]].tolist() == printed["interval"]["yes"]
    assert frames["explain"]["bits"].to_dict() == printed["explain"]["bits"]
