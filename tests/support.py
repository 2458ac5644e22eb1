"""What the tests share: random networks, brute-force answers, and the command."""

import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import bnlearn_lite as bn

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "bnlearn_lite"]


def run(*arguments, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def network_of(states, tables, **more):
    """From {name: (parents, table)}."""
    edges = [(parent, name) for name, (parents, _) in tables.items() for parent in parents]
    cpts = {name: {"parents": list(parents), "table": table} for name, (parents, table) in tables.items()}
    return bn.Network(edges, states, cpts, **more)


def random_network(seed, size=6, most_states=3, most_parents=3, zeros=0.0, least_states=2):
    """Its variables and each table's parents come in no particular order."""
    rng = np.random.default_rng(seed)
    names = [f"v{at}" for at in rng.permutation(size)]
    states = {name: [f"s{k}" for k in range(rng.integers(least_states, most_states + 1))] for name in sorted(names)}
    tables = {}
    for at, name in enumerate(names):
        parents = [names[k] for k in rng.permutation(at)[: rng.integers(most_parents + 1)]]
        table = rng.dirichlet(np.ones(len(states[name])), int(np.prod([len(states[p]) for p in parents])))
        table[(rng.random(table.shape) < zeros) & (table < table.max(axis=1, keepdims=True))] = 0
        tables[name] = parents, table / table.sum(axis=1, keepdims=True)
    return network_of(states, tables)


def random_rows(network, count, seed):
    """Uniform over the states, so that some rows are impossible."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame({name: rng.choice(v.states, count) for name, v in network.variables.items()})


def enumerate_joint(network):
    """Every full assignment as a row, with its probability in the column `p`."""
    variables = network.variables
    joint = pd.DataFrame(itertools.product(*(v.states for v in variables.values())), columns=list(variables))
    p = np.ones(len(joint))
    for name, table in network.tables.items():
        family = [*table.parents, name]
        codes = [joint[member].map(variables[member].states.index) for member in family]
        p *= table.values.reshape([variables[member].size for member in family])[tuple(codes)]
    return joint.assign(p=p)


def matching(joint, given):
    mask = np.ones(len(joint), bool)
    for name, state in given.items():
        if isinstance(state, str):
            mask &= (joint[name] == state).to_numpy()
    return joint[mask]


def enumerated_posterior(joint, target, given):
    """NaN where the evidence is impossible."""
    mass = matching(joint, given).groupby(target)["p"].sum()
    return mass / mass.sum() if mass.sum() else mass * np.nan


def with_blanks(frame, share, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def assert_same_tables(first, second, tolerance=1e-12):
    assert {n: v.states for n, v in first.variables.items()} == {n: v.states for n, v in second.variables.items()}
    for name in first.variables:
        np.testing.assert_allclose(first.cpt(name), second.cpt(name), rtol=tolerance, atol=tolerance)
