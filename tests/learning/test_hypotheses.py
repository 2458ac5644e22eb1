import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import enumerate_joint, enumerated_posterior, matching, random_network, with_blanks

import bnlearn_lite as bn


def rivals(seed, count=4):
    """Random binary networks over the same variables, some of them with zeros."""
    networks = [random_network(seed + at, 4, most_states=2, zeros=0.2 * (at % 2)) for at in range(count)]
    return networks, bn.HypothesisSpace({"prior": at + 1, "network": net} for at, net in enumerate(networks))


@pytest.mark.parametrize("seed", range(3))
def test_updates_multiply_in_the_probability_of_the_observed_cells(seed):
    networks, space = rivals(seed)
    rows = with_blanks(bn.sample(networks[0], 12, seed), 0.15, seed)
    chances = np.array(
        [[matching(enumerate_joint(net), row)["p"].sum() for _, row in rows.iterrows()] for net in networks]
    )
    steps = (np.arange(1, 5)[:, None] * chances.cumprod(axis=1)).T
    updated, trace = bn.update(space, rows, trace=True)
    np.testing.assert_allclose(trace[1:], steps / steps.sum(axis=1, keepdims=True), atol=1e-12)
    np.testing.assert_allclose(np.exp([member.log_likelihood for member in updated.hypotheses]), chances.prod(axis=1))
    bn.update(space, rows[:5], output="half.json")
    assert bn.update("half.json", rows[5:]).posterior == pytest.approx(updated.posterior)


@pytest.mark.parametrize("seed", range(3))
def test_rules(seed):
    networks, space = rivals(seed)
    joints = [enumerate_joint(network) for network in networks]
    rows = with_blanks(joints[0].drop(columns=["p", "v0"]), 0.2, seed)
    answers = {rule: bn.classify(space, rows, "v0", rule=rule)["P(s0)"] for rule in ("bayes", "average", "map")}
    for at, row in rows.iterrows():
        own = np.array([enumerated_posterior(joint, "v0", row)["s0"] for joint in joints])
        evidence = np.array([matching(joint, row)["p"].sum() for joint in joints])
        for rule, say in (("bayes", evidence), ("average", evidence > 0)):
            assert answers[rule][at] == pytest.approx(np.average(np.nan_to_num(own), weights=say * np.arange(1, 5)))
        assert answers["map"][at] == pytest.approx(own[-1], nan_ok=True)


def test_map_and_ml_can_disagree():
    shown = bn.show(bn.update("urns", "red-ball")).to_dict()
    assert shown["posterior"] == pytest.approx({"mostly-red": 0.4375, "mostly-blue": 0.5625})
    assert (shown["map"], shown["ml"]) == ("mostly-blue", "mostly-red")


def test_a_hypothesis_far_behind_can_recover():
    limes, cherries = (pd.DataFrame({"Flavour": [flavour], "n": [50_000]}) for flavour in ("lime", "cherry"))
    bn.update("candy", limes, weights="n", output="space.json")
    space = bn.update("space.json", cherries)
    assert space.posterior["lime-50"] == 1
    assert space.hypotheses[2].log_likelihood == pytest.approx(100_000 * math.log(0.5))
    assert bn.show(space).to_dict()["consistent"] == ["lime-25", "lime-50", "lime-75"]


def test_data_that_rule_out_everything_are_refused_by_line():
    candy = bn.load("candy")
    Path("data.csv").write_text("Flavour\n" + "lime\n" * 5 + "\ncherry\nlime\n")
    with pytest.raises(bn.DataError, match=r"data\.csv, line 8"):
        bn.update(candy.rebuilt(hypotheses=candy.hypotheses[::4]), "data.csv")


def test_samples_follow_the_predictive_distribution():
    space = bn.update("candy", pd.DataFrame({"Flavour": ["lime"] * 2}))
    assert (bn.sample(space, 40_000, 0)["Flavour"] == "lime").mean() == pytest.approx(19 / 26, abs=0.01)


def test_numpy_priors_are_taken_and_a_nan_likelihood_is_not():
    network = bn.load("asia")
    space = bn.HypothesisSpace([{"network": network, "prior": np.int64(prior)} for prior in (1, 3)])
    assert list(space.prior.values()) == pytest.approx([0.25, 0.75])
    bn.save(space, "space.json")
    with pytest.raises(bn.NetworkError, match="log-likelihood of 'h2'"):
        bn.HypothesisSpace([{"network": network}, {"network": network, "log_likelihood": float("nan")}])
