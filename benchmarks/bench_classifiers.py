"""`train --kind auto` beside scikit-learn's random forest and gradient boosting, and TAN on a wide table, in CPU time.

As a script, it prints the table of docs/classifiers.md: for any CSV files whose last column is the class, or else for
tables that scikit-learn bundles or simulates.
"""

import logging
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from shared import random_network, standard
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from threadpoolctl import threadpool_limits

import bnlearn_lite as bn

FOLDS = 5
QUICK_FOLDS = 2  # `measure` tests on only the first of them
WIDE = 1_000  # columns, and rows
PEERS = {
    "random forest": RandomForestClassifier,
    # Its default stops early past 10,000 rows, and then refuses a class with one row.
    "gradient boosting": partial(HistGradientBoostingClassifier, early_stopping=False),
}
Method = Callable[[pd.DataFrame, np.ndarray], pd.DataFrame]  # the test rows' probabilities, a column per class
Tables = Iterable[tuple[str, pd.DataFrame]]  # by name; the class is the last column


class Figures(NamedTuple):
    accuracy: float
    log_loss: float  # with probabilities of at least 1e-15
    seconds: float  # to train and predict one fold


def auto(frame: pd.DataFrame, tested: np.ndarray) -> pd.DataFrame:
    model = bn.train(frame[~tested], frame.columns[-1], "auto")
    answers = bn.classify(model, frame[tested].iloc[:, :-1]).drop(columns="prediction")
    return answers.rename(columns=lambda name: name.removeprefix("P(").removesuffix(")"))


def peer(estimator: Any, frame: pd.DataFrame, tested: np.ndarray) -> pd.DataFrame:
    """Columns of numbers stay numbers, and the others are one-hot encoded."""
    features = frame.iloc[:, :-1].replace(["?", ""], np.nan)
    numbers = features.apply(pd.to_numeric, errors="coerce")
    numeric = numbers.count() == features.count()
    words = [pd.get_dummies(features[name], dummy_na=features[name].hasnans) for name in features.columns[~numeric]]
    matrix = pd.concat([numbers.loc[:, numeric], *words], axis=1).to_numpy(float)
    model = estimator(random_state=0).fit(matrix[~tested], frame.iloc[~tested, -1])
    return pd.DataFrame(model.predict_proba(matrix[tested]), columns=model.classes_)


def cross_validated(method: Method, frame: pd.DataFrame, folds: int) -> Figures:
    order = list(range(len(frame)))
    random.Random(0).shuffle(order)
    fold, hits, loss, start = np.argsort(order) % FOLDS, 0, 0.0, time.process_time()
    for tested in (fold == number for number in range(folds)):
        chances, truth = method(frame, tested), frame.iloc[tested, -1].to_numpy()
        hits += (chances.idxmax(axis=1).to_numpy() == truth).sum()
        of_truth = (chances.to_numpy() * (chances.columns.to_numpy() == truth[:, None])).sum(axis=1)
        loss -= np.log(np.maximum(of_truth, 1e-15)).sum()
    rows = np.count_nonzero(fold < folds)
    return Figures(hits / rows, loss / rows, (time.process_time() - start) / folds)


def compared(frame: pd.DataFrame, folds: int = FOLDS) -> dict[str, Figures]:
    methods: dict[str, Method] = {"auto": auto} | {name: partial(peer, estimator) for name, estimator in PEERS.items()}
    with threadpool_limits(1):  # boosting's idle threads spin, which would count against it
        return {name: cross_validated(method, frame, folds) for name, method in methods.items()}


def labelled(features: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(features).add_prefix("x").assign(label=classes.astype(str))


def development_tables() -> Tables:
    """Some of those on which `auto`'s settings were chosen."""
    for name in ("wine", "breast_cancer", "digits"):
        yield name, labelled(*getattr(datasets, f"load_{name}")(return_X_y=True))
    clusters = datasets.make_classification(5000, n_informative=6, n_classes=4, random_state=0)
    yield "simulated clusters", labelled(*clusters)
    yield "simulated shells", labelled(*datasets.make_gaussian_quantiles(n_samples=3000, n_features=6, random_state=0))


def fresh_tables() -> Tables:
    """No setting was chosen on these. Keep it so, or move the table to the others."""
    features, progression = datasets.load_diabetes(return_X_y=True)
    yield "diabetes, above the median", labelled(features, progression > np.median(progression))
    features, angle = datasets.make_friedman3(3000, noise=0.1, random_state=0)
    yield "simulated Friedman 3, above the median", labelled(features, angle > np.median(angle))
    blobs = datasets.make_blobs(2000, 10, centers=30, cluster_std=4, random_state=0)
    yield "simulated blobs, 30 classes", labelled(*blobs)
    features, level = datasets.make_regression(1000, 200, noise=30, random_state=0)
    yield "simulated plane, 200 columns", labelled(features, level > 0)
    patients = bn.sample(standard("hepar2"), 5000, seed=0).astype(str)
    yield "simulated from hepar2", patients.assign(label=patients.pop("Steatosis"))


def wide_seconds(kind: str) -> float:
    """The CPU time of the whole command."""
    before = os.times()
    command = [sys.executable, "-m", "bnlearn_lite", "train", "wide.csv", "--target", "v0", "-o", "wide.json"]
    subprocess.run([*command, "--kind", kind], check=True, capture_output=True)
    after = os.times()
    return after.children_user - before.children_user + after.children_system - before.children_system


def warm_up() -> None:
    """So that no table pays for loading SciPy or numba."""
    bn.classify(bn.train("asia", "lung", "auto"), bn.sample("asia", 500_000, seed=0))


def measure() -> Iterator[tuple[str, str, float, float | None, str]]:
    warm_up()
    for name, frame in [*development_tables(), *fresh_tables()]:
        peers = compared(frame, QUICK_FOLDS)
        ours = peers.pop("auto")
        for rival, theirs in peers.items():
            accuracy = f"accuracy {ours.accuracy:.3f} against {theirs.accuracy:.3f}"
            remark = f"{accuracy}, log loss {ours.log_loss:.3f} against {theirs.log_loss:.3f}"
            yield f"`train --kind auto`, {name}, CPU time", rival, ours.seconds, theirs.seconds, remark
    bn.sample(random_network(WIDE, 3, 2), WIDE, seed=0).to_csv("wide.csv", index=False)
    job = f"`train --kind tan`, {WIDE:,} columns by {WIDE:,} rows, the whole command's CPU time"
    yield job, "", wide_seconds("tan"), None, f"`--kind naive` takes {wide_seconds('naive'):.1f} s"


def print_table(tables: Tables) -> None:
    def line(name: str, rows: str, methods: list[Figures]) -> None:
        accuracy = " / ".join(f"{figures.accuracy:.3f}" for figures in methods)
        log_loss = " / ".join(f"{figures.log_loss:.3f}" for figures in methods)
        seconds = " / ".join(f"{figures.seconds:.2f}" for figures in methods)
        print(f"| {name} | {rows} | {accuracy} | {log_loss} | {seconds} |", flush=True)

    print("| Data | Rows | Accuracy | Log loss | Seconds |\n|---|--:|--:|--:|--:|")
    results = []
    for name, frame in tables:
        results.append(list(compared(frame).values()))
        line(name, f"{len(frame):,}", results[-1])
    line("Mean", "", [Figures(*means) for means in np.mean(results, axis=0)])
    print()


if __name__ == "__main__":
    logging.getLogger("bnlearn_lite").setLevel(logging.ERROR)
    warm_up()
    print(f"Each cell gives: {' / '.join(['auto', *PEERS])}\n")
    if paths := sys.argv[1:]:
        print_table((Path(path).stem, pd.read_csv(path, dtype=str, keep_default_na=False)) for path in paths)
    else:
        print_table(development_tables())
        print_table(fresh_tables())
