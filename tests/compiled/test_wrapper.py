import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import bnlearn_lite as bn

PACKAGE = Path(bn.__file__).parent
KERNELS = ["data.counting_kernel", "inference.kernel", "sources.text_kernel", "structure.finding"]
SMALL_KERNEL = """
from bnlearn_lite.compiled import by_address, entry

def double(number):
    return 2 * number

@entry
def call(function, number):
    return function(number)

print(call(by_address(double, 0), 21))
"""


def python(*arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    done = subprocess.run([sys.executable, *arguments], env=environment | variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_kernels_run_where_no_cache_folder_can_be_made(tmp_path):
    """Permissions do not bind root, so a file stands where each folder would go."""
    copy = shutil.copytree(PACKAGE, tmp_path / PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    for module in copy.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()
    Path("home").touch()
    bn.sample("asia", 500, 0).to_csv("rows.csv", index=False)
    script = f"""
import bnlearn_lite as bn, {", ".join(f"bnlearn_lite.{name}" for name in KERNELS)}
print(bn.__file__, bn.search("rows.csv", exact=True).edges, sep="\\n")
"""
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(tmp_path / "home"))
    file, edges = python("-c", script, PYTHONPATH=str(tmp_path), **homes).splitlines()
    assert Path(file).parent.samefile(copy)
    assert edges == str(bn.search("rows.csv", exact=True).edges)
    assert not list(tmp_path.rglob("*.nbi"))


def test_kernels_are_cached_where_they_can_be():
    Path("small.py").write_text(SMALL_KERNEL)
    assert python("small.py", PYTHONPATH=str(PACKAGE.parent)) == "42\n"
    assert {path.name.split("-")[0] for path in Path("__pycache__").glob("*.nbi")} == {"small.call", "small.double"}


def test_only_the_wrapper_imports_numba():
    def imported(path):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module

    users = [
        path for path in PACKAGE.rglob("*.py") for name in imported(path) if name.startswith(("numba", "llvmlite"))
    ]
    assert {path.parent for path in users} == {PACKAGE / "compiled"}
