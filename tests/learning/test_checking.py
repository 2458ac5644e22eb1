import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import enumerate_joint, matching, random_network, run, with_blanks

import bnlearn_lite as bn

NOISY = bn.Network(
    [(name, "E") for name in "ABC"],
    dict.fromkeys("ABC", ("no", "yes")) | {"E": {"type": "noisy-or", "states": ["no", "yes"]}},
    {name: {"table": [[0.7, 0.3]]} for name in "ABC"} | {"E": {"leak": 0.05, "links": {"A": 0.7, "B": 0.4, "C": 0.1}}},
)


def flagged(verdict):
    return list(verdict.variables.query("flagged").index)


@pytest.mark.parametrize("fitted_on", [0, 25])
@pytest.mark.parametrize("truth", [random_network(1, 7, most_states=4, zeros=0.2), bn.load("plants"), NOISY])
def test_false_alarms_are_as_rare_as_stated(truth, fitted_on):
    alarms = []
    for seed in range(60):
        model = bn.fit(truth, bn.sample(truth, fitted_on, seed), "bdeu") if fitted_on else truth
        rows = bn.sample(model if seed % 3 == 0 else truth, 200, 100 + seed)
        alarms.append(bn.check(model, with_blanks(rows, 0.1 * (seed % 2)), level=0.1).flagged)
    assert np.mean(alarms) <= 0.1


@pytest.mark.parametrize("fitted", [False, True])
@pytest.mark.parametrize(
    ("truth", "name", "row", "values"),
    [
        (bn.load("asia"), "bronc", "no", [0.4, 0.6]),
        (NOISY, "E", "B=yes", [0.4, 0.6]),
        (bn.load("plants"), "Height", "shade", bn.load("plants").cpt("Height").loc["shade"] + [0.7, 0, 0]),
        (bn.load("plants"), "Height", "shade", bn.load("plants").cpt("Height").loc["shade"] * [1, 1, 1.6]),
    ],
)
def test_a_changed_row_is_found(truth, name, row, values, fitted):
    table = truth.cpt(name)
    table.loc[row] = values
    model = bn.fit(truth, bn.sample(truth, 4000, 0)) if fitted else truth
    verdict = bn.check(model, bn.sample(truth.replace(cpts={name: table}), 3000, 1))
    assert flagged(verdict) == [name] and list(verdict.variables.parents[name].values()) == [row]
    assert row in str(verdict)


def test_a_model_agrees_with_the_rows_that_it_was_fitted_on():
    for name in ("asia", "plants"):
        assert not bn.check(bn.fit(name, name), name).flagged


def test_one_coin_has_about_the_binomial_test():
    coin = bn.Network(variables={"Coin": ["h", "t"]}, cpts={"Coin": {"table": [[0.5, 0.5]]}})
    found = bn.check(coin, pd.DataFrame({"Coin": ["h", "t"], "n": [70, 30]}), weights="n").variables.p_value.item()
    assert 1 <= found / stats.binomtest(70, 100).pvalue <= 2.01


@pytest.mark.parametrize("seed", range(3))
def test_bits_are_those_of_the_observed_cells(seed):
    network = random_network(seed, zeros=0.2)
    rows, joint = with_blanks(bn.sample(network, 20, seed), 0.3)[::-1], enumerate_joint(network)
    expected = {at: -np.log2(matching(joint, row).p.sum()) for at, row in rows.iterrows()}
    assert bn.check(network, rows).rows.bits.to_dict() == pytest.approx(expected)


def test_surprising_rows_are_flagged():
    rows = bn.sample("asia", 300, 0)
    rows.loc[7, ["lung", "either"]] = ["yes", "no"]
    assert bn.check("asia", rows).rows.query("flagged").bits.to_dict() == {7: np.inf}
    plants = bn.sample("plants", 300, 0)
    plants.loc[9, "Height"] *= 10
    assert list(bn.check(bn.fit("plants", "plants"), plants).rows.query("flagged").index) == [9]


def test_a_new_state_is_a_disagreement_where_it_is_common():
    rows = bn.sample("asia", 300, 0).astype(str)
    model = bn.fit(bn.Network(bn.load("asia").edges), rows)
    for count, expected in ((1, []), (40, ["xray"])):
        assert flagged(bn.check(model, rows.assign(xray=["blurred"] * count + list(rows.xray[count:])))) == expected


def test_what_was_not_tested_is_said(caplog):
    verdict = bn.check("asia", bn.sample("asia", 50, 0).drop(columns="bronc"))
    assert set(verdict.variables.query("p_value.isna()").index) == {"bronc", "dysp"} and "Did not test" in caplog.text
    with pytest.raises(bn.QueryError, match="check needs a single network"):
        bn.check("candy", "limes")


def test_it_fails_a_job_only_when_asked():
    bn.sample("asia", 500, 0, do={"xray": "yes"}, output="rows.csv")
    done = run("check", "asia", "rows.csv", "--json", "--fail")
    assert done.returncode == 3 and json.loads(done.stdout)["variables"][0]["variable"] == "xray"
    assert run("check", "asia", "rows.csv").returncode == run("check", "asia", "asia", "--fail").returncode == 0
    with pytest.raises(bn.DataError, match="table of 'xray'"):
        bn.check("asia", "rows.csv", fail=True)


def test_unequal_sampling_weights_raise_no_false_alarms():
    def flagged(seed):
        rows = bn.sample("asia", 20_000, seed)
        chances = np.where(rows.lung == "yes", 0.01, 0.1)
        kept = np.random.default_rng([seed, 1]).random(len(rows)) < chances
        return bn.check("asia", rows[kept].assign(w=1 / chances[kept]), sampling_weights="w").variables.flagged.any()

    assert sum(map(flagged, range(20))) <= 1


def test_a_model_of_the_complete_rows_is_checked_on_those():
    rows = bn.sample("asia", 3000, 1)
    rows.loc[(rows.smoke == "yes") & (rows.index % 2 == 0), "dysp"] = None
    assert not bn.check(bn.fit("asia", rows, missing="drop"), rows).variables.flagged.any()
