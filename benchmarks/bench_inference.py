"""Classifying rows with blanks, and single queries, beside pyAgrum's junction tree on one thread (its fastest)."""

import numpy as np
import pyagrum
from shared import agree, best, random_network, simulated, standard, to_agrum

import bnlearn_lite as bn


def agrum_posteriors(network, target, cases):
    peer = to_agrum(network)
    engine = pyagrum.LazyPropagation(peer)
    engine.setNumberOfThreads(1)
    engine.addTarget(target)

    def answer(case):
        engine.setEvidence(case)
        return engine.posterior(target).tolist()

    return best(lambda given: [answer(case) for case in given], [cases] * 2)


def as_cases(frame):
    return [{name: cell for name, cell in row.items() if isinstance(cell, str)} for row in frame.to_dict("records")]


def busiest(network):
    """The variable with parents that has the most children."""
    graph = network.to_networkx()
    return max((name for name in graph if graph.in_degree(name)), key=graph.out_degree)


def classify(label, network, rows, peer_rows, blank=0.3):
    """The peer answers the first rows, and its time is scaled up."""
    target = busiest(network)
    frames = [frame.drop(columns=target) for frame in simulated(network, rows, blank)]
    ours, answers = best(lambda frame: bn.classify(network, frame, target), frames)
    first, _ = best(lambda frame: bn.classify(network.rebuilt(), frame, target), frames[:1])
    theirs, expected = agrum_posteriors(network, target, as_cases(frames[-1][:peer_rows]))
    agree(answers.iloc[:peer_rows, 1:], expected)
    remark = f"{first * 1000:.0f} ms for a newly loaded model"
    return f"`classify`, {label}, {rows:,} rows, {blank:.0%} blank", "pyAgrum", ours, theirs * rows / peer_rows, remark


def single_queries(label, network, alike):
    """Nine variables are given, and no case is timed twice. The first run is long enough to load the kernel."""
    target, rng = busiest(network), np.random.default_rng(0)
    rows = next(simulated(network, 8000)).drop(columns=target)
    names = rng.choice(list(rows), 9, replace=False).tolist()
    cases = []
    for row in rows.to_dict("records"):
        cases.append({name: row[name] for name in names})
        if not alike:
            names = rng.choice(list(row), 9, replace=False).tolist()
    runs = cases[:4000], cases[4000:6000], cases[6000:]
    ours, answers = best(lambda given: [bn.query(network, target, case) for case in given], runs)
    theirs, expected = agrum_posteriors(network, target, runs[-1])
    agree(answers, expected)
    which = "the same 9" if alike else "9 other"
    return f"One `query` after another, {label}, {which} variables given", "pyAgrum", ours / 2000, theirs / 2000


def measure():
    alarm = standard("alarm")
    yield classify("ALARM", alarm, 50_000, 1000)
    yield classify("ALARM", alarm, 500_000, 1000)
    yield classify("insurance", standard("insurance"), 50_000, 1000)
    yield classify("random, 1,000 variables", random_network(1000, 3, 2), 20_000, 20)
    yield classify("random, 100 states", random_network(20, 100, 1), 50_000, 200)
    yield classify("munin", standard("munin"), 1000, 30)
    yield classify("diabetes", standard("diabetes"), 300, 30, blank=0.7)
    for label, network in {"ALARM": alarm, "andes": standard("andes")}.items():
        yield single_queries(label, network, alike=True)
        yield single_queries(label, network, alike=False)
