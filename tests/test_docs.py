"""The manual's examples run and print what the page says, and its reference covers all that is public."""

import doctest
import importlib
import inspect
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import bnlearn_lite as bn
from bnlearn_lite.cli import commands

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r'^```(console|python|json)(?: title="(\S+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FUNCTIONS = [name for name in bn.__all__ if not inspect.isclass(getattr(bn, name))]
PUBLIC = {*(f"bnlearn_lite.{name}" for name in bn.__all__), "bnlearn_lite.sklearn.BayesianNetworkClassifier"}


def shell(command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(command, shell=True, capture_output=True, encoding="utf-8", env=os.environ | {"PATH": path})


def printed_by(done):
    """Our notes and refusals, then the result. What other libraries write to standard error varies by machine."""
    ours = [line for line in done.stderr.splitlines(keepends=True) if line.startswith(("Note: ", "Error: "))]
    return "".join(ours) + done.stdout


def fits(shown, printed):
    """A line `...` stands for any lines, and `...` after a digit for further digits."""
    pattern = ""
    for line in shown.splitlines():
        if line == "...":
            pattern += r"(?:.*\n)*?"
        else:
            pattern += r"\d*".join(map(re.escape, re.split(r"(?<=\d)\.\.\.", line))) + "\n"
    return re.fullmatch(pattern, printed) is not None


def options_of(command):
    return {name for option in command.params for name in option.opts if name.startswith("--")}


def sections_of(page):
    """The text under each entry of a built reference page, by its anchor."""
    _, *parts = re.split(r'<h3 id="([^"]+)"[^>]*>', Path(page).read_text("utf-8"))
    return {anchor: re.sub(r"<[^>]+>", " ", text) for anchor, text in zip(parts[::2], parts[1::2], strict=True)}


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("Note: ours\np 0.125\n", True),
        ("...\np 0.12...\n", True),
        ("p 0.125\n", False),
        ("...\np 0.13...\n", False),
        ("Note: ours\n", False),
        ("Fontconfig warning: theirs\n...\n", False),
    ],
)
def test_an_example_is_held_to_our_own_output(shown, expected):
    done = subprocess.CompletedProcess("", 0, "p 0.125\n", "Fontconfig warning: theirs\nNote: ours\n")
    assert fits(shown, printed_by(done)) == expected


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples(page):
    shutil.copytree(ROOT / "datasets", "datasets")  # the reader starts in a clone
    names = {}
    for language, file_name, body in BLOCK.findall(page.read_text("utf-8")):
        if language == "json" and file_name:
            Path(file_name).write_text(body, "utf-8")
            assert bn.load(file_name).variables
        elif language == "python" and body.startswith(">>>"):
            example = doctest.DocTestParser().get_doctest(body, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
            assert not runner.run(example, clear_globs=False).failed
            names = example.globs
        elif language == "python":
            exec(body, names)
        elif language == "console":
            assert body.startswith("$ ")
            for command, shown in COMMAND.findall(body):
                done = shell(command)
                assert done.returncode == (1 if shown.startswith("Error:") else 0), f"{command}\n{done.stderr}"
                assert fits(shown, printed_by(done)), f"{command}\n{printed_by(done)}"


def test_the_readme_leads_to_every_page():
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", (ROOT / "README.md").read_text("utf-8"))
    assert [link for link in links if not (ROOT / link).exists()] == []
    assert {ROOT / link for link in links} >= set(DOCS.glob("*.md"))


def test_the_options_that_the_manual_names_exist():
    known = {"--help"}.union(*map(options_of, commands.commands.values()))
    pages = [page for page in PAGES if page.name != "architecture.md"]  # which also speaks of other programs
    prose = "".join(re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8")) for page in pages)
    named = set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", prose))
    assert "--given" in named
    assert named - known == set()


def test_the_manual_names_everything_public():
    entries = re.findall(r"^::: (\S+)$", (DOCS / "python.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(entries) == sorted(PUBLIC)


def test_the_manual_builds_with_its_reference(tmp_path):
    """A strict build also fails on a broken link or anchor, and on a page that the navigation lacks."""
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path / "site"]
    done = subprocess.run(build, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr

    entries = sections_of("site/python.html")
    assert entries.keys() == PUBLIC
    for name in FUNCTIONS:
        parameters = inspect.signature(getattr(bn, name)).parameters
        assert parameters.keys() - set(re.findall(r"\w+", entries[f"bnlearn_lite.{name}"])) == set(), name

    entries = sections_of("site/commands.html")
    for name, command in commands.commands.items():
        assert options_of(command) - set(re.findall(r"--[a-z-]+", entries[f"bnlearn-lite-{name}"])) == set(), name


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_has_a_full_docstring(name):
    function = getattr(bn, name)
    text = inspect.getdoc(function) or ""
    sections = re.findall(r"^(\w+)\n-{3,}$", text, re.MULTILINE)
    assert "Parameters" in sections
    assert "Returns" in sections or inspect.signature(function).return_annotation in (None, "None")
    assert doctest.DocTestParser().get_examples(text)


def test_docstring_examples():
    modules = [module.name for module in pkgutil.walk_packages(bn.__path__, "bnlearn_lite.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
