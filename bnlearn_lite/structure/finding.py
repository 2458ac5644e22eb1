"""From encoded rows to a graph: the search itself, its bootstrap, and the clock on both."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from ..data.reading import Reading
from ..data.rows import Rows
from ..errors import DataError, counted, log
from ..model.record import Scoring
from ..parallel import Result, ordered_map
from ..progress import progress, tracked
from .equivalence import undirected_edges
from .exact import optimum
from .knowledge import Constraints, Edge
from .problem import make_problem
from .rounds import OrderSearch

Strength = tuple[str, str, float, float]
POLL_SECONDS = 0.05
MANY_ROWS, SAMPLED_ROWS = 100_000, 20_000


@dataclass(frozen=True)
class Found:
    edges: list[Edge]
    undirected: list[Edge]
    proven: bool
    interrupted: bool
    resamples: int = 0
    strengths: tuple[Strength, ...] = ()


@dataclass
class Finder:
    given: Rows
    scoring: Scoring
    constraints: Constraints
    exact: bool
    every_row: bool  # whether each row of a Gaussian table needs data
    seed: int
    reading: Reading
    stop: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    cancelled: bool = False

    @cached_property
    def rows(self) -> Rows:
        """Distinct, so that neither their order nor their being weighted changes the result."""
        return self.given.distinct()

    def find(self, seconds: float | None, resamples: int) -> Found:
        """With resamples, the search proper may take half the time, and they take what is left."""
        self._compile()
        start, allowed = time.monotonic(), seconds or np.inf
        deadline = start + allowed / (2 if resamples else 1)
        found = self._watched(lambda: self._search(self.rows, 0, self.reading.jobs), deadline, "Searching")
        if not resamples:
            return found
        graphs = [] if self.cancelled else self._watched(lambda: self._bootstrap(resamples), start + allowed, None)
        if len(graphs) < resamples:
            why = "the search was stopped" if self.stop[0] else "the others left a Gaussian variable no variance"
            asked = counted(resamples, "resample")
            log.warning("The bootstrap rests on %s of the %s asked for: %s.", f"{len(graphs):,}", asked, why)
        stopped = found.interrupted or bool(self.stop[0])
        return replace(found, interrupted=stopped, resamples=len(graphs), strengths=_strengths(found, graphs))

    def _compile(self) -> None:
        """Load the kernels before the clock starts, by a search of two rows that is stopped from the outset."""
        rows = self.rows.take(slice(2))
        self.stop[0] = 1
        self._search(replace(rows, weights=np.full(len(rows), 2.0)), 0, 1)

    def _watched(self, work: Callable[[], Result], deadline: float, label: str | None) -> Result:
        """The work runs on another thread, so that this one is free to tell the kernels of Ctrl-C or the deadline."""
        self.stop[0] = 0
        with ThreadPoolExecutor(1) as pool, progress(label, None) if label else nullcontext(lambda _: None) as advance:
            future = pool.submit(work)
            try:
                while not future.done() and (left := deadline - time.monotonic()) > 0:
                    wait([future], min(left, POLL_SECONDS))
                    advance(0)
            except KeyboardInterrupt:
                self.cancelled = True
            finally:
                self.stop[0] = self.cancelled or not future.done()
        return future.result()

    def _search(self, rows: Rows, number: int, jobs: int | None) -> Found:
        problem, names = make_problem(rows, self.scoring, self.constraints, self.every_row), list(rows.variables)
        random = np.random.default_rng([self.seed, number])
        start = self.constraints.start
        # A sample gets near the answer cheaply. But a Gaussian family that suits it may have no score on all the rows.
        if len(problem.weights) > MANY_ROWS and not rows.numbers and (start == problem.required).all():
            sample = make_problem(_resampled(rows, random, SAMPLED_ROWS), self.scoring, self.constraints)
            start = OrderSearch(sample, start, random, self.stop, jobs).run()[0]
        graph, scores = OrderSearch(problem, start, random, self.stop, jobs).run()
        if not (self.stop[0] or np.isfinite(scores).all()):
            raise DataError(
                "A Gaussian variable is all but a function of its required parents, so its likelihood is unbounded; or "
                "--method ml lacks data for a row of its table. Require fewer edges, or use --numeric bins."
            )
        best = optimum(problem, self.stop, jobs) if self.exact else None
        pairs = np.argwhere(graph if best is None else best).tolist()
        edges = [(names[parent], names[child]) for child, parent in pairs]
        known = [
            (names[parent], names[child])
            for child, parent in pairs
            if problem.required[child, parent] or not self.constraints.allowed[parent, child]
        ]
        return Found(edges, undirected_edges(edges, known), best is not None, best is None and bool(self.stop[0]))

    def _resample(self, random: np.random.Generator) -> Rows:
        """Frequencies are so many separate cases. A row of a survey is one, and is drawn whole, with its weight."""
        total = float(self.rows.frequencies().sum())
        if self.reading.sampling_weights:
            drawn = self.given.take(random.integers(len(self.given), size=len(self.given))).distinct()
        else:
            drawn = _resampled(self.rows, random, int(np.clip(round(total), 1, 1 << 62)))
        return replace(drawn, weights=drawn.frequencies() * (total / drawn.frequencies().sum()))

    def _bootstrap(self, resamples: int) -> list[Found]:
        def search_again(number: int) -> Found | None:
            try:
                return self._search(self._resample(np.random.default_rng([self.seed, number, 1])), number, 1)
            except DataError:
                return None

        numbers = takewhile(lambda _: not self.stop[0], range(1, resamples + 1))
        graphs = tracked(ordered_map(search_again, numbers, self.reading.jobs), "Resampling", resamples)
        return [found for found in graphs if found and not found.interrupted]


def _resampled(rows: Rows, random: np.random.Generator, draws: int) -> Rows:
    counts = random.multinomial(draws, rows.frequencies() / rows.frequencies().sum())
    return replace(rows, weights=counts.astype(float)).take(np.flatnonzero(counts))


def _strengths(found: Found, graphs: list[Found]) -> tuple[Strength, ...]:
    """An edge that a resample leaves undirected counts half for each direction. The found edges keep theirs."""
    halves: Counter[Edge] = Counter()
    for graph in graphs:
        halves.update(graph.edges * 2)
        halves.subtract(graph.undirected)
        halves.update((child, parent) for parent, child in graph.undirected)
    pairs = {frozenset(edge): edge for edge in sorted(halves, key=lambda edge: (halves[edge], edge))}
    pairs |= {frozenset(edge): edge for edge in found.edges}
    whole = 2 * len(graphs)
    shares = [(a, b, (halves[a, b] + halves[b, a]) / whole, halves[a, b] / whole) for a, b in pairs.values() if whole]
    return tuple(sorted(shares, key=lambda share: (-share[2], share[:2])))
