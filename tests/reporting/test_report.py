"""The report, read as a file and used in a real browser."""

import itertools
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import bnlearn_lite as bn
from bnlearn_lite.inference import portable
from bnlearn_lite.reporting.text import chance

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
AWKWARD = ["</script>", 'a"b', "<b>", "<!--<script>", "__proto__", "病気", "&amp;", "$title", "<img src=x>", "L" * 400]
BARS = """() => [...document.querySelectorAll(".card")].map((card) =>
    [Number(card.dataset.variable),
     [...card.querySelectorAll("button")].map((b) => [+b.dataset.p, b.lastChild.innerText])])"""


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no Chromium on PATH to test the report in")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for all the tests, with whatever it complains of or asks for."""
    page, troubles = browser.new_page(reduced_motion="reduce"), []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(str(error)))
    page.on("request", lambda request: request.is_navigation_request() or troubles.append(request.url))
    return page, troubles


@pytest.fixture
def visit(tab, tmp_path):
    page, troubles = tab

    def opened(model, data=None, width=1200):
        bn.report(model, data, output=tmp_path / "page.html")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((tmp_path / "page.html").as_uri())
        return page

    troubles.clear()
    yield opened
    assert not troubles


def state(page, model, name, value):
    number, at = list(model.variables).index(name), model.variables[name].states.index(value)
    return page.locator(f'[data-variable="{number}"] button').nth(at)


def assert_as_query(page, model, given, names=None):
    shown = {list(model.variables)[number]: bars for number, bars in page.evaluate(BARS)}
    for name in names or model.variables:
        assert [p for p, _ in shown[name]] == pytest.approx(list(bn.query(model, name, given)), rel=1e-9, abs=1e-300)
        assert [text for _, text in shown[name]] == [chance(p) for p, _ in shown[name]]


def random_network(seed, names):
    random = np.random.default_rng(seed)
    sizes, cpts = {name: 1 + at % 4 for at, name in enumerate(names)}, {}
    for at, name in enumerate(names):
        parents = [names[k] for k in random.permutation(at)[: random.integers(4)]]
        rows = np.prod([sizes[parent] for parent in parents], dtype=int)
        cpts[name] = {"parents": parents, "table": random.dirichlet([0.5] * sizes[name], rows).tolist()}
    edges = [(parent, name) for name in names for parent in cpts[name]["parents"]]
    return bn.Network(edges, {name: names[: sizes[name]] for name in names}, cpts, name=names[0])


def test_clicks_give_the_numbers_of_query(visit):
    model, given = bn.load("asia"), {}
    page = visit(model)
    assert_as_query(page, model, given)
    for name, value in [("xray", "yes"), ("smoke", "no"), ("xray", "no"), ("dysp", "yes")]:
        state(page, model, name, value).click()
        assert_as_query(page, model, given := given | {name: value})
    assert chance(bn.query(model, given=given)["probability"]) in page.inner_text("#status")
    page.get_by_label("Remove smoke = no").click()
    state(page, model, "xray", "no").click()
    assert_as_query(page, model, {"dysp": "yes"})
    page.click("#clear")
    assert_as_query(page, model, {})


@pytest.mark.parametrize("members", [1, 3])
def test_random_networks_and_spaces_give_the_numbers_of_query(visit, members):
    networks = [random_network(seed + members, [f"v{at}" for at in range(18)]) for seed in range(members)]
    hypotheses = [{"network": network, "prior": at} for at, network in enumerate(networks)]  # the first has no say
    model = networks[0] if members == 1 else bn.HypothesisSpace(hypotheses)
    page, given = visit(model), {"v17": "v1", "v4": "v0", "v11": "v3", "v2": "v2"}
    for name, value in given.items():
        state(page, model, name, value).click()
    assert_as_query(page, model, given)


def test_many_unlikely_findings_do_not_underflow(visit):
    features = [f"f{at}" for at in range(12)]
    cpts = {name: {"parents": ["C"], "table": [[1e-40, 1], [2e-40, 1]]} for name in features}
    cpts["C"] = {"parents": [], "table": [[0.5, 0.5]]}
    model = bn.Network([("C", name) for name in features], {name: ["y", "n"] for name in cpts}, cpts)
    page = visit(model)
    page.evaluate("""document.querySelectorAll('.card:not([data-variable="12"]) button:first-child')
        .forEach((button) => button.click())""")
    assert float(state(page, model, "C", "y").get_attribute("data-p")) == pytest.approx(1 / (1 + 2**12))
    assert "1e-477" in page.inner_text("#status")


def test_impossible_evidence_is_explained_and_undone_by_keyboard(visit):
    model = bn.load("asia")
    page = visit(model)
    for _ in range(12):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('.card button')"):
            break
    else:
        pytest.fail("Tab does not reach the states")
    for (name, value), key in {("smoke", "no"): "Enter", ("lung", "yes"): "Space", ("either", "no"): "Enter"}.items():
        state(page, model, name, value).press(key)
        assert state(page, model, name, value).get_attribute("aria-pressed") == "true"
    assert "model, lung = yes and either = no never hold together" in page.get_by_role("status").inner_text()
    assert set(page.locator(".card .value").all_inner_texts()) == {"–"}
    page.locator("#undo").press("Enter")
    assert_as_query(page, model, {"smoke": "no", "lung": "yes"})


def test_a_space_is_ranked_and_reweighed_by_the_evidence(visit):
    model = bn.load("candy")
    page = visit(model)
    state(page, model, "Flavour", "lime").click()
    rows = [text.split() for text in page.locator("[data-member]").all_inner_texts()]
    assert [(row[0], row[-2], row[-1]) for row in rows] == [
        ("lime-50", "0.4000", "0.4000"),
        ("lime-25", "0.2000", "0.1000"),
        ("lime-75", "0.2000", "0.3000"),
        ("lime-0", "0.1000", "0"),
        ("lime-100", "0.1000", "0.2000"),
    ]


def test_names_stay_text_and_fit_a_phone(visit):
    model = random_network(0, AWKWARD)
    page = visit(model, width=360)
    assert page.title() == "</script>"
    assert sorted(page.locator(".card h3").all_text_contents()) == sorted(AWKWARD)
    state(page, model, "<!--<script>", "<b>").click()
    assert page.inner_text("#findings") == "<!--<script> = <b> ×"
    assert page.locator("img, b").count() == 0
    assert_as_query(page, model, {"<!--<script>": "<b>"})
    assert not page.is_visible("#board svg")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.click("#view")
    assert page.is_visible("#board svg")


def test_cards_in_the_graph_do_not_overlap_and_all_tables_print(visit):
    page = visit(random_network(1, [f"v{at}" for at in range(45)]))
    boxes = page.evaluate(
        "[...document.querySelectorAll('.card')].map((card) => card.getBoundingClientRect().toJSON())"
    )
    for a, b in itertools.combinations(boxes, 2):
        assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]
    assert page.locator("details[open]").count() == 0
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details[open]").count() == 45


def test_tables_show_counts_intervals_and_thin_rows(visit):
    model = bn.fit("asia", bn.sample("asia", 100, seed=0))
    page, described = visit(model), bn.show(model).to_dict()["variables"]
    assert "Fitted by laplace on 100 rows" in page.inner_text("header")
    thin = sum(cases < 5 for entry in described.values() for cases in entry["cases"])
    assert page.locator("tr.thin", has_text="▲").count() == thin > 0
    smoke = described["smoke"]
    expected = f"{smoke['table'][0][0]:.4f} {{:.3f}}–{{:.3f}} n = {smoke['dirichlet'][0][0] - 1:g}"
    cell = page.get_by_label("P(smoke)").locator("td").first
    assert " ".join(cell.inner_text().split()) == expected.format(*smoke["interval"][0][0])


def test_data_add_the_score_and_a_classifiers_figures(visit):
    model = bn.train("asia", target="lung")
    page, rows = visit(model, "asia"), bn.compare([model], "asia", by_variable=True).iloc[0]
    scores = [text.split() for text in page.get_by_label("Score by variable").locator("tbody tr").all_inner_texts()]
    assert {line[0]: line[3] for line in scores} == {"all": f"{rows.bits:,.1f}"} | {
        name: f"{rows[f'bits({name})']:,.1f}" for name in model.variables
    }
    state(page, model, "either", "yes").click()
    assert f"Prediction: lung = yes ({bn.query(model, 'lung', {'either': 'yes'})['yes']:.4f})" in page.inner_text(
        "#status"
    )
    answers = bn.classify(model, "asia", keep=["lung"])
    assert chance((answers.prediction == answers.lung).mean()) in page.get_by_label("Overall").inner_text()


def test_a_gaussian_page_is_static_and_says_why(visit):
    page = visit("plants", "plants")
    assert "static, because 'Water', 'Height' are Gaussian" in page.inner_text(".notice")
    assert page.locator(".card button").count() == 0
    assert f"{bn.query('plants', 'Height')['mean']:.5g}" in page.locator(".value").all_inner_texts()


def test_without_graphviz_the_page_is_live_as_cards(visit, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    model = bn.load("asia")
    page = visit(model)
    state(page, model, "dysp", "yes").click()
    assert_as_query(page, model, {"dysp": "yes"})
    assert "depends on bronc, either" in page.inner_text("#board") and "[plot]" in caplog.text


def written(tmp_path, *arguments):
    bn.report(*arguments, output=tmp_path / "page.html")
    return (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize("limit", ["MOST_CELLS", "MOST_NUMBERS"])
def test_a_model_too_large_is_static_and_keeps_its_bars(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(portable, limit, 10)
    text = written(tmp_path, "asia")
    assert "static, because the model is too large" in text and ">0.0550<" in text and 'id="program"' not in text


def test_a_graph_without_tables_is_scored(tmp_path):
    text = written(tmp_path, bn.Network([("smoke", "lung")]), "asia")
    assert "there is no table for" in text and "saved by parents" in text


def test_a_classifier_is_judged_on_rows_that_cannot_be_scored(tmp_path):
    text = written(tmp_path, bn.train("asia", target="lung"), bn.sample("asia", 50, seed=0).drop(columns="tub"))
    assert "Predicting lung in 50 rows" in text and "There is no score" in text


def test_a_refusal_leaves_the_earlier_page(tmp_path):
    before = written(tmp_path, "asia")
    with pytest.raises(bn.DataError, match="column"):
        written(tmp_path, "asia", "plants")
    with pytest.raises(bn.OptionError, match="no data"):
        bn.report("asia", output=tmp_path / "page.html", separator=";")
    with pytest.raises(bn.OptionError, match=r"must end in \.html"):
        bn.report("asia", output=tmp_path / "page.json")
    assert (tmp_path / "page.html").read_text("utf-8") == before


def test_the_command_writes_the_same_page(tmp_path):
    command = [sys.executable, "-m", "bnlearn_lite", "report", "asia", "-o", "cli.html"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "cli.html").read_text("utf-8") == written(tmp_path, "asia")
