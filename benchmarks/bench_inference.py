"""Classifying rows with blanks, and single queries, beside pyAgrum's junction tree on one thread (its fastest)."""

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


def classify(label, network, rows, peer_rows):
    """The peer answers the first rows, and its time is scaled up."""
    target = busiest(network)
    frames = [frame.drop(columns=target) for frame in simulated(network, rows, 0.3)]
    ours, answers = best(lambda frame: bn.classify(network, frame, target), frames)
    first, _ = best(lambda frame: bn.classify(network.rebuilt(), frame, target), frames[:1])
    theirs, expected = agrum_posteriors(network, target, as_cases(frames[-1][:peer_rows]))
    agree(answers.iloc[:peer_rows, 1:], expected)
    remark = f"{first * 1000:.0f} ms for a newly loaded model"
    return f"`classify`, {label}, {rows:,} rows, 30% blank", "pyAgrum", ours, theirs * rows / peer_rows, remark


def single_queries(label, network, blank):
    target = busiest(network)
    cases = as_cases(next(simulated(network, 500, blank)).drop(columns=target).iloc[:, :: 4 if not blank else 1])
    ours, answers = best(
        lambda given: [bn.query(network, target, case) for case in given], [cases] * (1 if blank else 2)
    )
    theirs, expected = agrum_posteriors(network, target, cases)
    agree(answers, expected)
    return f"One `query`, ALARM, {label}", "pyAgrum", ours / len(cases), theirs / len(cases)


def measure():
    alarm = standard("alarm")
    yield classify("ALARM", alarm, 50_000, 1000)
    yield classify("ALARM", alarm, 500_000, 1000)
    yield classify("insurance", standard("insurance"), 50_000, 1000)
    yield classify("random, 1,000 variables", random_network(1000, 3, 2), 20_000, 20)
    yield classify("random, 100 states", random_network(20, 100, 1), 50_000, 200)
    yield single_queries("the same 9 variables given", alarm, 0)
    yield single_queries("other variables given each time", alarm, 0.7)
