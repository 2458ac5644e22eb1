"""Simulated networks whose tables are built as experts build them. The learnt prior's constants were set on these."""

import numpy as np
from scipy.special import ndtr, softmax

import bnlearn_lite as bn


def _grid(sizes):
    """Each parent's state in each row."""
    return np.indices(sizes).reshape(len(sizes), -1)


def _some_row(rng, states, rows=None):
    return rng.dirichlet(np.full(states, rng.choice([0.2, 0.5, 1, 3])), rows)


def unrelated(rng, sizes, states):
    return _some_row(rng, states, int(np.prod(sizes)))


def alike(rng, sizes, states):
    """Rows scattered about one."""
    return rng.dirichlet(rng.choice([3, 10, 40]) * _some_row(rng, states) + 0.1, int(np.prod(sizes)))


def logistic(rng, sizes, states):
    effects = [rng.normal(0, rng.choice([0.3, 1, 2.5]), (size, states)) for size in sizes]
    logits = sum(effect[codes] for effect, codes in zip(effects, _grid(sizes), strict=True))
    return softmax(logits + rng.normal(0, 1.5, states) + rng.normal(0, 0.3, logits.shape), axis=1)


def graded(rng, sizes, states):
    """A weighted sum of ordered parents, with noise, cut into ordered states."""
    level = (rng.dirichlet(np.ones(len(sizes))) * rng.choice([-1, 1], len(sizes))) @ (
        _grid(sizes) / (np.array(sizes)[:, None] - 1)
    )
    level = (level - level.min()) / np.ptp(level) * rng.uniform(0.5, 1)
    below = ndtr((np.arange(1, states) / states - level[:, None]) / rng.choice([0.05, 0.12, 0.3]))
    return np.diff(below, prepend=0, append=1)


def noisy_max(rng, sizes, states):
    quiet = np.eye(states)[0]
    below = np.cumsum(quiet + rng.choice([0, 0.01, 0.1]) * (_some_row(rng, states) - quiet))
    for size, codes in zip(sizes, _grid(sizes), strict=True):
        below = below * np.vstack([quiet, _some_row(rng, states, size - 1)]).cumsum(axis=1)[codes]
    return np.diff(below, prepend=0)[:, :: rng.choice([-1, 1])]


def rules(rng, sizes, states):
    """A decision list, in which most rows share a few distributions. They are often all but certain."""
    noise, grid = rng.choice([0, 0.01, 0.05, 1]), _grid(sizes)

    def outcome():
        return (1 - noise) * np.eye(states)[rng.integers(states)] + noise * _some_row(rng, states)

    table = np.tile(outcome(), (grid.shape[1], 1))
    for _ in range(rng.integers(1, 2 + sum(sizes))):
        asked = rng.permutation(len(sizes))[: rng.integers(1, 3)]
        table[np.all([grid[at] == rng.integers(sizes[at]) for at in asked], axis=0)] = outcome()
    return table


MECHANISMS = (unrelated, alike, logistic, graded, noisy_max, rules)


def generated(seed, variables=40):
    """Each network favours some mechanisms, and some use the same table in several places."""
    rng, states, cpts, used = np.random.default_rng(seed), {}, {}, {}
    taste, most_states, reuse = rng.dirichlet(np.full(len(MECHANISMS), 0.7)), rng.choice([2, 3, 5, 8]), seed % 4 == 0
    for name in (f"v{at}" for at in range(variables)):
        parents = [str(parent) for parent in rng.permutation(list(states)[-12:])[: rng.choice([0, 1, 1, 2, 2, 3, 4])]]
        while np.prod([states[parent] for parent in parents]) > 300:
            parents.pop()
        sizes, states[name] = [states[parent] for parent in parents], int(rng.integers(2, most_states + 1))
        table = (rng.choice(MECHANISMS, p=taste) if parents else unrelated)(rng, sizes, states[name]).clip(0)
        if reuse and rng.random() < 0.7:
            table = used.setdefault((*sizes, states[name]), table)
        cpts[name] = {"parents": parents, "table": table / table.sum(axis=1, keepdims=True)}
    edges = [(parent, name) for name in cpts for parent in cpts[name]["parents"]]
    return bn.Network(edges, {name: [f"s{k}" for k in range(size)] for name, size in states.items()}, cpts)
