"""Tables tuned for complete rows answer only the question that they were tuned for."""

import itertools

import numpy as np
import pandas as pd
import pytest
from support import ROOT, with_blanks

import bnlearn_lite as bn

FEATURES = list("abcdef")
ROWS = pd.DataFrame(itertools.product("012", repeat=6), columns=FEATURES)
ROWS["y"] = np.where(ROWS.astype(int) @ np.array([3, 2, 2, 1, 1, 1]) > 12, "yes", "no")


@pytest.fixture(scope="module")
def model():
    trained = bn.train(ROWS, "y", "auto")
    assert trained.fitted.method == "tuned"
    return trained


def test_few_findings_give_the_share_among_the_rows(model):
    bn.save(model, "model.json")
    for given in ({}, {"a": "2"}, {"f": "0"}, {"a": "2", "b": "2"}):
        share = (ROWS[ROWS[list(given)].eq(pd.Series(given, dtype=str)).all(axis=1)].y == "yes").mean()
        assert bn.query("model.json", "y", given)["yes"] == pytest.approx(share, abs=0.05)
    assert bn.query("model.json", "a")["0"] == pytest.approx(1 / 3, abs=0.01)


def test_complete_rows_keep_their_accuracy(model):
    assert (bn.classify(model, ROWS).prediction == ROWS.y).mean() > 0.99


def test_classify_and_query_agree_with_any_blanks(model):
    rows = with_blanks(ROWS[FEATURES][::30], 0.15)
    single = [bn.query(model, "y", row)["yes"] for _, row in rows.iterrows()]
    np.testing.assert_allclose(bn.classify(model, rows)["P(yes)"], single)


def test_an_older_tuned_model_warns_of_findings_left_out(caplog):
    old = bn.load(ROOT / "tests/promises/format-1/train-auto-tuned.json")
    whole = {name: variable.states[0] for name, variable in old.variables.items() if name != old.fitted.target}
    bn.query(old, old.fitted.target, whole)
    assert not caplog.text
    bn.query(old, old.fitted.target)
    assert "tuned for complete rows" in caplog.text
