import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import network_of, random_network, with_blanks

import bnlearn_lite as bn
from bnlearn_lite.inference import uncertainty


@pytest.mark.parametrize("method", ["ml", "laplace"])
def test_a_table_row_has_its_beta_interval(method):
    model = bn.fit("coin", "coin", method)
    expected = stats.beta(9, 3).interval(0.8)
    assert bn.query(model, "Coin", interval=0.8).loc["heads", ["low", "high"]].tolist() == pytest.approx(expected)
    assert bn.show(model, interval=0.8).to_dict()["variables"]["Coin"]["interval"][0][0] == pytest.approx(expected)


@pytest.mark.parametrize("options", [{}, {"method": "bdeu", "ess": 1}])
def test_an_inferred_interval_is_right_and_repeatable(options):
    rows = pd.DataFrame({"Ill": ["yes"] * 3 + ["no"] * 9, "Test": ["positive"] * 4 + ["negative"] * 8})
    model, rng = bn.fit("illness", rows, **options), np.random.default_rng(1)
    ill, hit, alarm = (rng.beta(*row, 2_000_000) for name in ("Ill", "Test") for row in model.tables[name].dirichlet)
    expected = np.quantile(ill * hit / (ill * hit + (1 - ill) * alarm), [0.05, 0.95])
    answer = bn.query(model, "Ill", {"Test": "positive"}, interval=0.9)
    np.testing.assert_allclose(answer.loc["yes", ["low", "high"]], expected, atol=0.005)
    assert answer.equals(bn.query(model, "Ill", {"Test": "positive"}, interval=0.9, jobs=1))


def test_intervals_cover_nine_in_ten_networks_drawn_from_the_prior():
    covered = []
    for seed in range(150):
        truth, given = random_network(seed, 3, most_states=2), {"v1": "s0"}
        low, high = bn.query(bn.fit(truth, bn.sample(truth, 150, seed)), "v0", given, interval=0.9).iloc[0, 1:]
        covered.append(low <= bn.query(truth, "v0", given).iloc[0] <= high)
    assert np.mean(covered) == pytest.approx(0.9, abs=0.06)


def test_a_spaces_interval_mixes_its_members():
    bn.compare(["linked", "apart"], "sleep-30", "k2", output="space.json")
    space = bn.load("space.json")
    ends = bn.query(space, "Sleep", {"Coffee": "yes"}, rule="average", interval=0.9).iloc[0, 1:].to_numpy(float)
    parts = [
        space.posterior[h.name] * stats.beta(*h.network.tables["Sleep"].dirichlet[0]).cdf(ends)
        for h in space.hypotheses
    ]
    np.testing.assert_allclose(sum(parts), [0.05, 0.95], atol=0.008)


def test_models_without_a_posterior_refuse_an_interval():
    for model, target, reason in (
        (bn.load("asia"), "lung", "no counts"),
        (bn.load("plants"), "Height", "no counts"),
        (bn.fit("asia", bn.sample("asia", 50, 0).drop(columns="lung"), missing="em", iterations=2), "lung", "EM"),
    ):
        with pytest.raises(bn.QueryError, match=reason):
            bn.query(model, target, interval=0.9)


def test_trials():
    counts = np.arange(11)
    np.testing.assert_allclose(bn.query("illness", "Ill", trials=10)["yes"], stats.binom(10, 0.008).pmf(counts))
    np.testing.assert_allclose(
        bn.query(bn.fit("coin", "coin"), "Coin", trials=10)["heads"], stats.betabinom(10, 9, 3).pmf(counts)
    )
    mixture = sum(p * stats.binom(10, lime / 4).pmf(counts) for lime, p in enumerate([0.1, 0.2, 0.4, 0.2, 0.1]))
    np.testing.assert_allclose(bn.query("candy", "Flavour", trials=10)["lime"], mixture)


def test_trials_of_an_inferred_answer():
    """Under BDeu, the two directions of an edge have the same posterior, and one of them has a closed form."""
    rows, states = bn.sample("linked", 12, 0), dict(bn.load("linked").variables)
    forth, back = (
        bn.fit(bn.Network([edge], states), rows, "bdeu", ess=4) for edge in (("Coffee", "Sleep"), ("Sleep", "Coffee"))
    )
    answers = [bn.query(model, "Coffee", {"Sleep": "good"}, trials=8) for model in (forth, back)]
    np.testing.assert_allclose(*answers, atol=0.003)


def test_an_experts_zero_has_no_doubt():
    sure = network_of({"A": ["y", "n"], "B": ["y", "n"]}, {"A": ([], [[0.5, 0.5]]), "B": (["A"], [[0.5, 0.5], [0, 1]])})
    model = bn.fit(sure, pd.DataFrame({"A": ["y"], "B": ["y"]}), confidence=5)
    assert bn.query(model, "A", {"B": "y"}, interval=0.9).to_numpy().tolist() == [[1, 1, 1], [0, 0, 0]]


def test_blanks_widen_the_intervals_of_em_and_they_still_cover():
    covered, widening = [], []
    for seed in range(60):
        truth, given = random_network(seed, 3, most_states=2), {"v1": "s0"}
        rows = bn.sample(truth, 200, seed)
        models = bn.fit(truth, with_blanks(rows, 0.3, seed), missing="em", tolerance=1e-5), bn.fit(truth, rows)
        (low, high), whole = (bn.query(model, "v0", given, interval=0.9).iloc[0, 1:] for model in models)
        covered.append(low <= bn.query(truth, "v0", given).iloc[0] <= high)
        widening.append((high - low) / np.ptp(whole))
    assert np.mean(covered) >= 0.85
    assert 1.1 < np.median(widening) < 1.6


LINE = bn.Network(
    [("X", "Y")],
    {"X": {"type": "gaussian"}, "Y": {"type": "gaussian"}},
    {"X": {"table": [[5, 4]]}, "Y": {"table": [[1, 2, 9]]}},
)


def test_gaussian_coefficients_have_the_intervals_of_least_squares():
    rows = bn.sample(LINE, 20, 0)
    line, t = stats.linregress(rows.X, rows.Y), stats.t(18).ppf([0.05, 0.95])
    rss = ((rows.Y - line.intercept - line.slope * rows.X) ** 2).sum()
    expected = [line.intercept + t * line.intercept_stderr, line.slope + t * line.stderr]
    expected.append(rss / stats.chi2(18).ppf([0.95, 0.05]))
    np.testing.assert_allclose(bn.show(bn.fit(LINE, rows)).to_dict()["variables"]["Y"]["interval"][0], expected)


@pytest.mark.parametrize(("blank", "options"), [(0, {}), (0.2, {"missing": "em", "tolerance": 1e-5})])
def test_gaussian_answers_are_covered(blank, options):
    truth, covered = bn.query(LINE, "X", {"Y": 20}), []
    for seed in range(60):
        model = bn.fit(LINE, with_blanks(bn.sample(LINE, 50, seed), blank, seed), **options)
        ends = bn.query(model, "X", {"Y": 20}, interval=0.8)
        covered += list((ends.low <= truth) & (truth <= ends.high))
    assert 0.72 <= np.mean(covered) <= 0.92


def test_a_rare_states_ends_are_right_in_proportion(monkeypatch):
    monkeypatch.setattr(uncertainty, "QUICK_CELLS", 0)
    rows = pd.DataFrame({"Ill": ["yes", "no", "no"], "Test": ["negative", "positive", "negative"], "n": [2, 9e3, 9e3]})
    model, rng = bn.fit("illness", rows, weights="n"), np.random.default_rng(1)
    ill, hit, alarm = (rng.beta(*row, 1_000_000) for name in ("Ill", "Test") for row in model.tables[name].dirichlet)
    expected = np.quantile(ill * hit / (ill * hit + (1 - ill) * alarm), [0.05, 0.95])
    answer = bn.query(model, "Ill", {"Test": "positive"}, interval=0.9)
    np.testing.assert_allclose(answer.loc["yes", ["low", "high"]], expected, rtol=0.15)
