"""Run the benchmarks, all or those named, and print their table: `python benchmarks/run.py [learning files ...]`.

Each `bench_NAME.py` has `measure()`, which yields (job, peer, our seconds, the peer's seconds) and perhaps a remark.
"""

import importlib
import logging
import os
import platform
import sys
import tempfile
import warnings
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
LIBRARIES = ("numpy", "pandas", "pyarrow", "numba", "pgmpy", "pyagrum", "scikit-learn", "dask")


def duration(seconds):
    return "" if seconds is None else f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def line(job, peer, ours, theirs, remark=""):
    ratio = "" if theirs is None else f"{theirs / ours:,.0f}x" if theirs > 10 * ours else f"{theirs / ours:.2g}x"
    return f"| {job} | {duration(ours)} | {peer if theirs else ''} | {duration(theirs)} | {ratio} | {remark} |"


def main(names):
    if not set(names) <= set(NAMES):
        sys.exit(f"The benchmarks are: {' '.join(NAMES)}")
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {libraries}\n")
    print("| Job | Ours | Peer | Its time | Ratio | Remark |\n|---|--:|---|--:|--:|---|")
    for name in names or NAMES:
        module = importlib.import_module(f"bench_{name}")
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for result in module.measure():
                print(line(*result), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
