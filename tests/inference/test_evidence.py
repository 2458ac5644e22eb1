"""A finding is read as a cell of the model's data is."""

import numpy as np
import pandas as pd
import pytest

import bnlearn_lite as bn

ROWS = pd.DataFrame({"Note": ["x", "x", "y", "-9", "Y"], "Grade": list("aabbb")})


@pytest.mark.parametrize("cell", ["x", " X ", "-9", -9, "", None, pd.NA, pd.NaT, np.float32("nan"), float("nan")])
@pytest.mark.parametrize("missing", [None, "state"])
def test_query_equals_classify(cell, missing):
    model = bn.train(ROWS, "Grade", na=["-9"], missing=missing)
    classified = bn.classify(model, pd.DataFrame({"Note": pd.Series([cell], dtype=object)}))
    np.testing.assert_allclose(bn.query(model, "Grade", {"Note": cell}), classified[["P(a)", "P(b)"]].iloc[0])


def test_the_models_own_marker_is_unobserved_and_said_to_be(caplog):
    model = bn.train(ROWS, "Grade", na=["-9"])
    assert bn.query(model, "Grade", {"Note": "-9"})["a"] == pytest.approx(3 / 7)
    assert "Took 'Note' as unobserved" in caplog.text
    with pytest.raises(bn.QueryError, match="'NA' is not a state"):
        bn.query(model, "Grade", {"Note": "NA"})


def test_exact_labels_hold_for_findings():
    model = bn.train(ROWS, "Grade", exact_labels=True)
    assert bn.query(model, "Note", {"Note": "Y"})["Y"] == 1
    with pytest.raises(bn.QueryError, match="'X' is not a state"):
        bn.query(model, "Grade", {"Note": "X"})
