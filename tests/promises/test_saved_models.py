"""A saved file opens in every later release, and is the model that it was."""

import json
import pickle
from pathlib import Path

import pytest
from recorder import QUESTIONS, RELEASES, SAVED, answer, lay_out_files, losses, recorded

import bnlearn_lite as bn

FILES = sorted(SAVED.glob("*.json"))


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    lay_out_files()


def saved_again(model):
    bn.save(model, "again.json")
    return json.loads(Path("again.json").read_text("utf-8"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_file_opens_whole(path):
    assert saved_again(bn.load(path)) == json.loads(path.read_text("utf-8"))


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_file_answers_and_updates_as_it_did(name):
    asked = [(expression, then) for _, expression, then in recorded("answers") if f"'{name}.json'" in expression]
    assert asked
    for expression, then in asked:
        tolerance = 0.01 if "interval=" in expression else 1e-9  # an interval may be simulated
        assert list(losses(then, answer(expression), tolerance)) == [], expression


@pytest.mark.parametrize("path", sorted(RELEASES.glob("*/*.pickle")), ids=lambda p: f"{p.parent.name} {p.stem}")
def test_a_pickle_is_the_model_of_its_file(path):
    model, expected = pickle.loads(path.read_bytes()), bn.load(f"{path.stem}.json")
    assert model == expected
    assert saved_again(model) == saved_again(expected)
    target, given, rows = QUESTIONS[path.stem]
    assert bn.query(model, target, given).equals(bn.query(expected, target, given))
    assert bn.update(model, rows) == bn.update(expected, rows)
