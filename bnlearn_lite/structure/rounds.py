"""The order search's rounds: several walks on threads, whose best parts are then joined into one graph.

Effort is measured in work, which the kernels count in rough nanoseconds. Unlike time, it is the same on every run.
"""

from collections.abc import Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ..compiled import specialised
from ..parallel import ordered_map
from .orders import Solution, Task, Walk, iterated_local_search
from .parents import MOST_LISTED, Cache, as_matrix, as_sets
from .problem import Problem

WALKS, FIRST_WALKS = 4, 2
LEAST_BUDGET = 7e8
FAMILIES_EACH = 130  # a larger problem's budget is the work of scoring so many families for each variable
LEAST_PATIENCE, MOST_PATIENCE = 4, 40  # rounds without a gain
SMALL_WORK = 1.5e8  # always worth spending on a further chance


class Graph(NamedTuple):
    parents: np.ndarray  # a set of bits for each variable
    scores: np.ndarray


def _joined(first: Graph, second: Solution) -> Graph:
    """At least as good as both. A cycle could only lie within a strongly connected component of their union, so each
    component takes the side that scores better.
    """
    _, components = connected_components(csr_array(as_matrix(first.parents | second.parents)), connection="strong")
    swap = (np.bincount(components, second.scores) >= np.bincount(components, first.scores))[components]
    return Graph(np.where(swap[:, None], second.parents, first.parents), np.where(swap, second.scores, first.scores))


def _family_work(problem: Problem) -> float:
    """Of scoring a small family's neighbours."""
    count, rows = problem.codes.shape
    gaussian, discrete = np.count_nonzero(problem.column), np.count_nonzero(problem.sizes > 1)
    unpacked = discrete - np.count_nonzero(np.diff(problem.lanes))
    by_row = (count - gaussian) * (3 + len(problem.packed) + 20 * unpacked) + gaussian * discrete * 10
    return 100 * count + rows * by_row / count


class OrderSearch:
    def __init__(
        self, problem: Problem, start: np.ndarray, random: np.random.Generator, stop: np.ndarray, jobs: int | None
    ) -> None:
        self.problem, self.random, self.jobs, self.count = problem, random, jobs, len(start)
        sweep = self.count * _family_work(problem)
        self.budget, self.work = max(LEAST_BUDGET, FAMILIES_EACH * sweep), 0.0
        near_misses = int(np.clip(SMALL_WORK / sweep, 2, MOST_LISTED))
        self.best = self.start = Graph(as_sets(start), np.full(self.count, -np.inf))
        self.walks = [Walk.of(problem, as_sets(problem.required), int(random.integers(1 << 62))) for _ in range(WALKS)]
        self.cache = Cache.of(problem, self.walks[0].choice.scratch, stop, near_misses)
        self.search = specialised(iterated_local_search, problem, self.cache, self.walks[0], Task(0))
        self.freedom = (problem.allowed | problem.required).sum(axis=1)

    def run(self) -> tuple[np.ndarray, np.ndarray]:
        """The best graph found, indexed [child, parent], and its variables' scores."""
        self._descend()
        if np.isfinite(self.best.scores).all():
            self._perturb()
        return as_matrix(self.best.parents), self.best.scores

    def _descend(self) -> None:
        """From random orders, until no variable has a better place. Rounds start short, in case a move is costly."""
        walks, moves = self.walks[:FIRST_WALKS], 4
        for walk in walks:
            self._load(walk, self.start, active=True)
        while True:
            spent = self._round([Task(moves)] * len(walks))
            settled = not any(walk.active.any() for walk in walks)
            if settled or self._over(2 * self.budget) or not np.isfinite(self.best.scores).all():
                return
            moves = self._paced(moves, spent, 100 * self.count)

    def _perturb(self) -> None:
        perturbations, stalled, gained_at, moves = 2, 0, self.work, 20 * self.count
        patience = np.clip(2 * self.count, LEAST_PATIENCE, MOST_PATIENCE)
        while not self._over(self.budget):
            if stalled >= patience or (stalled >= LEAST_PATIENCE and self.work > 1.5 * gained_at + SMALL_WORK):
                return
            before, (first, *others) = self.best.scores.sum(), self.walks
            restart = stalled >= 2  # perturbations do not reach every local optimum
            self._load(first, self.start if restart else self.best, active=restart)
            for walk in others:
                self._load(walk, self.best, active=False)
            tasks = [Task(moves, perturbations, deep=walk is others[-1]) for walk in others]
            spent = self._round([Task(moves, 0 if restart else perturbations), *tasks])
            perturbations, stalled = self._paced(perturbations, spent, max(8, self.count // 4)), stalled + 1
            if self.best.scores.sum() > before + self.count * self.problem.tolerance:
                stalled, gained_at = 0, self.work

    def _over(self, budget: float) -> bool:
        return bool(self.cache.stop[0]) or self.work >= budget

    def _paced(self, steps: int, spent: float, most: int) -> int:
        """So that a round takes about a quarter of the budget at most."""
        return int(np.clip(steps * min(4, self.budget / 4 / max(spent, 1)), 1, most))

    def _load(self, walk: Walk, graph: Graph, active: bool) -> None:
        """In a random order that suits the graph. What may have few parents, as in an early tier, comes early."""
        edges = nx.empty_graph(self.count, nx.DiGraph)
        edges.add_edges_from(np.argwhere(as_matrix(graph.parents))[:, ::-1].tolist())
        ranks = (self.freedom + 2 * self.random.random(self.count)).tolist()
        walk.best.order[:] = list(nx.lexicographical_topological_sort(edges, ranks.__getitem__))
        walk.best.scores[:], walk.active[:] = graph.scores, active
        walk.best.parents[:] = walk.choice.hints[:] = graph.parents

    def _round(self, tasks: Sequence[Task]) -> float:
        """Give each walk its task, and take in what they find. Gives the work done."""

        def run(number: int) -> Solution:
            self.search(self.problem, self.cache, self.walks[number], tasks[number])
            return self.walks[number].best

        for found in ordered_map(run, range(len(tasks)), self.jobs):
            self.best = _joined(self.best, found)
        scoring = self.cache.take_work()
        spent = self.budget / 2 if scoring is None else scoring + float(sum(walk.choice.work[0] for walk in self.walks))
        for walk in self.walks:
            walk.choice.work[0] = 0
        self.work += spent
        return spent
