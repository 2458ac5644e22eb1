import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from rich.cells import cell_len
from support import COMMAND, ROOT, network_of, random_network, run

import bnlearn_lite as bn
from bnlearn_lite.cli import commands

FORMULAS = ["=1+1", "@x", "-2", "+", "-a,b"]
RISKY = network_of({"=A": FORMULAS, "B": ["y", "n"]}, {"=A": ([], [[0.2] * 5]), "B": (["=A"], [[0.5, 0.5]] * 5)})


@pytest.mark.parametrize("name", sorted(commands.commands))
def test_each_commands_help_has_examples_that_work(name):
    examples = [line for line in run(name, "--help").stdout.splitlines() if line.strip().startswith("bnlearn-lite ")]
    assert examples
    for example in examples:
        done = run(*shlex.split(example)[1:])
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], {"numpy", "pandas", "pyarrow", "networkx", "scipy", "numba"}),
        (["fit", "asia", "asia", "-o", "model.json"], {"pandas", "scipy", "numba"}),
        (["query", "asia", "lung", "--given", "xray=yes"], {"pandas", "scipy", "numba", "pyarrow"}),
    ],
)
def test_small_jobs_load_few_libraries(arguments, heavy):
    done = run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & heavy


def test_json_keys():
    run("fit", "asia", "asia", "-o", "model.json")
    answer = json.loads(run("query", "model.json", "lung", "--given", "smoke=yes", "--interval", 0.9, "--json").stdout)
    assert answer["target"] == "lung"
    assert answer["interval"]["yes"][0] < answer["probabilities"]["yes"] < answer["interval"]["yes"][1]
    assert (
        json.loads(run("query", "plants", "Water", "--given", "Bed=sun", "--json").stdout).items()
        >= {"mean": 5, "sd": 1}.items()
    )
    ranking = json.loads(run("score", "asia", "asia-naive", "asia", "--json").stdout)
    assert [row["name"] for row in ranking] == ["asia", "asia-naive"]
    assert ranking[0].keys() == {"name", "bits", "log_score", "parameters", "posterior", "data_bits", "model_bits"}


def test_soft_evidence_on_the_command_line():
    soft = ["--likelihood", "xray=yes", 4, "--likelihood", "xray=no", 1, "--one-of", "smoke=yes"]
    answer = json.loads(run("query", "asia", "lung", *soft, "--json").stdout)["probabilities"]
    assert answer == bn.query("asia", "lung", {"xray": {"yes": 4, "no": 1}, "smoke": ["yes"]}).to_dict()


def test_standard_input():
    text = (ROOT / "datasets" / "parcels.csv").read_text()
    assert run("train", "-", "--target", "Late", "-o", "model.json", input=text).returncode == 0
    assert bn.load("model.json") == bn.train("parcels", "Late")
    assert len(run("classify", "model.json", "-", input=text).stdout.splitlines()) == 15


@pytest.mark.parametrize(
    "arguments",
    [
        ["fit", "asia", "nowhere.csv", "-o", "model.json"],
        ["fit", "asia", "coin", "-o", "model.json"],
        ["fit", "candy", "limes", "-o", "model.json"],
        ["fit", "asia", "asia", "-o", "no/folder.json"],
        ["fit", ".", "asia", "-o", "model.json"],
        ["update", "asia", "asia", "-o", "model.json"],
        ["query", "asia-sparse", "lung"],
        ["classify", "asia", "asia"],
        ["sample", "asia", "-n", "-1"],
    ],
)
def test_a_refusal_is_one_message_and_leaves_the_output_whole(arguments):
    Path("model.json").write_text("kept")
    done = run(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert Path("model.json").read_text() == "kept"


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet", "rows.xlsx"])
def test_a_full_disk_leaves_the_output_whole(name):
    resource = pytest.importorskip("resource")
    Path(name).write_text("kept")
    done = run(
        "sample",
        "asia",
        "-n",
        20_000,
        "-o",
        name,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
    )
    assert done.returncode == 1
    assert name in done.stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == {name: "kept"}


@pytest.mark.skipif(os.name != "posix", reason="only there can a process be sent these signals")
@pytest.mark.parametrize("interruption", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interruption_leaves_the_output_whole(interruption):
    interruption = getattr(signal, interruption)
    Path("rows.csv").write_text("kept")
    with subprocess.Popen(
        [*COMMAND, "sample", "asia", "-n", "20000000", "-o", "rows.csv"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(interruption, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(path.stat().st_size for path in Path().glob(".*.tmp")):
            time.sleep(0.01)
        process.send_signal(interruption)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + interruption
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"rows.csv": "kept"}


def test_a_closed_pipe_ends_the_command_quietly():
    with subprocess.Popen(
        [*COMMAND, "sample", "asia", "-n", "9000000"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


def test_formulas_stay_text_and_read_back():
    rows = bn.sample(RISKY, 100, 0)
    bn.sample(RISKY, 100, 0, output="rows.csv")
    assert set(pd.read_csv("rows.csv", dtype=str)["'=A"]) == {"'=1+1", "'@x", "-2", "+", "'-a,b"}
    assert bn.fit(RISKY, "rows.csv", exact_labels=True).tables == bn.fit(RISKY, rows).tables
    assert set(bn.fit(bn.Network(RISKY.edges), "rows.csv").variables["=A"].states) == set(FORMULAS)
    bn.sample(RISKY, 100, 0, output="raw.csv", raw=True)
    assert set(pd.read_csv("raw.csv", dtype=str)["=A"]) == set(FORMULAS)
    bn.classify(RISKY, rows, "B", keep="=A", output="answers.xlsx")
    sheet = openpyxl.load_workbook("answers.xlsx").active
    assert {(cell.data_type, cell.value) for cell in sheet["A"]} == {("s", text) for text in ["=A", *FORMULAS]}
    assert sheet["C2"].value == pytest.approx(0.5)


def test_show_fits_80_columns_and_says_when_it_cuts():
    long = {f"a rather long name, number {at}": [f"長い状態の名前 {k}" * 3 for k in range(3)] for at in range(5)}
    awkward = bn.Network([(name, "\x1b[31mred") for name in long], long | {"\x1b[31mred": list("abcdefghijklmnopqrst")})
    rows = pd.DataFrame({name: [variable.states[0]] for name, variable in awkward.variables.items()})
    for model in (bn.fit(awkward, rows), random_network(0, most_states=15, most_parents=2)):
        text = str(bn.show(model))
        assert max(map(cell_len, text.splitlines())) <= 80
        assert "Cut short" in text
        assert "\x1b" not in text


def test_the_simulated_data_sets_can_be_remade():
    subprocess.run([sys.executable, ROOT / "datasets" / "simulate.py", "."], check=True)
    assert len(list(Path().iterdir())) == 5
    for path in Path().iterdir():
        pd.testing.assert_frame_equal(pd.read_csv(path), pd.read_csv(ROOT / "datasets" / path.name))
