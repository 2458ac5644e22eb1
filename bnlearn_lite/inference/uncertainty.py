"""How uncertain an answer is, given the Dirichlet posteriors of the tables behind it."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import limits
from ..errors import LimitError, QueryError, listing, log
from ..model.kinds import DiscreteTable, other_kinds
from ..model.kinds.discrete import beta_interval
from ..model.network import Network
from ..parallel import ordered_map
from ..progress import tracked
from .engine import BLOCK_CELLS, from_logs
from .evidence import Evidence
from .logspace import Leaves, forward, log_sum
from .plan import Factor, Lookup, Plan, Product, Scope
from .prepared import Member, Prepared

TOLERANCE = 0.005
CERTAINTY = 4.0  # standard errors that must fit within the tolerance
FIRST_DRAWS, MOST_DRAWS, BLOCK_DRAWS = 1 << 13, 1 << 21, 1 << 12
STORED_CELLS = 1 << 26
TRIAL_DRAWS, TRIAL_POINTS = 1 << 16, 1 << 11


def _why_no_posterior(network: Network) -> str | None:
    if others := other_kinds(network.variables.values(), DiscreteTable):
        return others
    if network.fitted and network.fitted.em:
        return "the tables were fitted by EM, whose expected counts overstate what is known"
    if bare := [name for name in network.tables if network.dirichlet(name) is None]:
        return f"the tables of {listing(bare)} have no counts behind them (fit them, perhaps with --confidence)"
    return None


@dataclass(frozen=True)
class _RandomAnswer:
    """One network's answer as a random variable."""

    plan: Plan
    leaves: Leaves

    @classmethod
    def of(cls, member: Member, evidence: Evidence, targets: Scope) -> "_RandomAnswer":
        plan = member.engine.plan(evidence.row, targets, "posterior", evidence.soft)
        return cls(plan, Leaves(member.engine.tables, evidence.row, evidence.soft))

    def _entries(self, factor: Lookup) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The Dirichlet parameters of the table rows that the factor reads, and each cell's row and column there."""
        dirichlet = self.leaves.tables.tables[factor.name].dirichlet
        places = self.leaves.cells(factor)[:, 0] - self.leaves.tables.spans[factor.name].start - 1
        rows, columns = np.divmod(places, dirichlet.shape[1] + 1)
        used, rows = np.unique(rows, return_inverse=True)
        return dirichlet[used], rows, columns

    def table_row(self) -> np.ndarray | None:
        """The answer's own Dirichlet parameters, where it is simply a row of the target's table."""
        keep = self.plan.question.keep
        leaves = [factor for factor in self.plan.factors if factor.scope and not isinstance(factor, Product)]
        if len(leaves) == 1 and isinstance(only := leaves[0], Lookup) and only.scope == keep == (only.name,):
            return self._entries(only)[0][0]
        return None

    def draws(self, count: int, seed: tuple[int, ...], jobs: int | None) -> np.ndarray:
        step = max(1, min(BLOCK_DRAWS, 4 * BLOCK_CELLS // self.plan.widest[0]))
        blocks = [(min(step, count - start), (*seed, start)) for start in range(0, count, step)]
        answers = ordered_map(lambda block: self._block(*block), blocks, jobs)
        return np.concatenate(list(tracked(answers, "Drawing tables", len(blocks))), axis=1)

    def _block(self, count: int, seed: tuple[int, ...]) -> np.ndarray:
        leaves = partial(self._drawn_leaf, np.random.default_rng(seed), count)
        return from_logs(forward(self.plan, leaves)[len(self.plan.factors) - 1]).values

    def _drawn_leaf(self, rng: np.random.Generator, count: int, factor: Factor) -> np.ndarray:
        if not isinstance(factor, Lookup):
            return self.leaves(factor)
        dirichlet, rows, columns = self._entries(factor)
        shapes = np.where(dirichlet.any(axis=1, keepdims=True), dirichlet, 1).T
        small = shapes < 1
        logs = np.log(rng.standard_gamma((shapes + small)[..., None], (*shapes.shape, count)))
        with np.errstate(divide="ignore"):  # Gamma(a) is Gamma(a + 1) · U^(1/a), whose log cannot underflow
            logs[small] -= rng.standard_exponential((small.sum(), count)) / shapes[small][:, None]
        return (logs - log_sum(logs))[columns, rows]


def credible_interval(
    prepared: Prepared, evidence: Evidence, targets: Scope, level: float, jobs: int | None
) -> np.ndarray:
    """Equal-tailed, as (2, states). Seeded draws go on until each end is pinned to within the tolerance."""
    shares = prepared.shares(evidence)
    for member, _ in shares:
        if reason := _why_no_posterior(member.network):
            raise QueryError(f"There is no credible interval, because {reason}.")
    members = [(_RandomAnswer.of(member, evidence, targets), share) for member, share in shares]
    if len(members) == 1 and (row := members[0][0].table_row()) is not None:
        return beta_interval(row, level)
    tails, cells = np.array([1 - level, 1 + level]) / 2, members[0][0].plan.factors[-1].cells
    draws, wanted = np.empty((cells, 0)), max(1, min(FIRST_DRAWS, STORED_CELLS // cells))
    while True:
        done = draws.shape[1]
        counts = np.diff(np.round(np.cumsum([0, *(share for _, share in members)]) * (wanted - done))).astype(int)
        fresh = [member.draws(counts[at], (done, at), jobs) for at, (member, _) in enumerate(members) if counts[at]]
        draws = np.concatenate([draws, *fresh], axis=1)
        margin = CERTAINTY * math.sqrt(tails[0] * tails[1] / wanted)
        below, ends, above = np.quantile(draws, np.clip([tails - margin, tails, tails + margin], 0, 1), axis=1)
        doubt = np.maximum(ends - below, above - ends).max()
        most = min(MOST_DRAWS, STORED_CELLS // cells)
        if doubt <= TOLERANCE and margin < tails[0]:
            return ends
        if wanted >= most:
            log.warning("After %s draws, the interval's ends are known to within %.3f only.", f"{wanted:,}", doubt)
            return ends
        wanted = min(most, math.ceil(wanted * np.clip(1.1 * (doubt / TOLERANCE) ** 2, 1.5, 8)))


def trial_counts(prepared: Prepared, evidence: Evidence, target: str, trials: int, jobs: int | None) -> np.ndarray:
    """The chance of each count of each state in further cases with this evidence, as (trials + 1, states)."""
    from scipy.special import betaln, gammaln, xlog1py, xlogy

    if trials > limits.TRIALS or trials * prepared.model.variables[target].size > 100 * limits.TRIALS:
        raise LimitError(f"--trials may be at most {limits.TRIALS:,}, and a million over all the states.")
    hits = np.arange(trials + 1)[:, None]
    log_ways = gammaln(trials + 1) - gammaln(hits + 1) - gammaln(trials - hits + 1)

    def binomial(chances: np.ndarray) -> np.ndarray:
        return np.exp(log_ways + xlogy(hits, chances) + xlog1py(trials - hits, -np.minimum(chances, 1)))

    def under(member: Member) -> np.ndarray:
        if reason := _why_no_posterior(member.network):
            if member.network.fitted:
                log.warning("The counts are binomial, leaving out the tables' uncertainty, because %s.", reason)
            return binomial(member.run(evidence.row, (target,), "posterior", evidence.soft).values[:, 0])
        answer = _RandomAnswer.of(member, evidence, (target,))
        if (row := answer.table_row()) is not None:
            rest = np.maximum(row.sum() - row, 0)
            with np.errstate(invalid="ignore"):
                exact = np.exp(log_ways + betaln(hits + row, trials - hits + rest) - betaln(row, rest))
            return np.where(row * rest > 0, exact, binomial((row > 0).astype(float)))
        draws = np.sort(answer.draws(TRIAL_DRAWS, (0,), jobs), axis=1)
        points = draws.reshape(len(draws), TRIAL_POINTS, -1).mean(axis=2)
        return np.stack([binomial(chances).mean(axis=1) for chances in points], axis=1)

    return prepared.average(evidence, under)
