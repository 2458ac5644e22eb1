"""How a model was fitted: what `update` needs in order to carry on, and `show` in order to say so."""

from dataclasses import replace

from msgspec import Struct

from ..data.reading import Reading


class Record(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A part of the saved file, under these very names."""


class EmRecord(Record, frozen=True):
    iterations: int
    converged: bool
    restarts: int
    objectives: tuple[float, ...]  # after each iteration of the best run
    hidden: tuple[str, ...] = ()


class SearchRecord(Record, frozen=True):
    score: str
    bits: float
    empty_bits: float
    exact: bool = False
    interrupted: bool = False
    undirected: tuple[tuple[str, str], ...] = ()  # the edges whose direction the data cannot tell
    bootstrap: int = 0  # the resamples that were searched to the end
    strengths: tuple[tuple[str, str, float, float], ...] = ()  # parent, child, share joined, share so directed


class Fitted(Record, frozen=True):
    method: str | None = None
    alpha: float | None = None
    ess: float | None = None
    confidence: float | None = None
    backoff: float | None = None
    stated_priors: tuple[str, ...] = ()  # the variables that --beta or --prior named
    unbiased: bool = False
    rows: float = 0.0  # read, by weight
    rows_used: float = 0.0
    missing: str | None = None
    weights: str | None = None
    na: tuple[str, ...] | None = None
    exact_labels: bool = False
    target: str | None = None
    kind: str | None = None  # of classifier
    chosen: str | None = None  # what `auto` chose, in words
    em: EmRecord | None = None
    search: SearchRecord | None = None

    def reading(self, given: Reading) -> Reading:
        """Read further rows as the first were read, unless told otherwise. A file's own layout never carries over."""
        names = ("missing", "weights", "na", "exact_labels")
        return replace(given, **{name: getattr(self, name) for name in names if getattr(given, name) is None})


class Scoring(Record, frozen=True):
    """How the candidates of a space were scored."""

    score: str
    ess: float | None = None
    structure_bits: bool = False

    @property
    def marginal(self) -> bool:
        """Whether the score is a marginal likelihood, and not a penalised maximum."""
        return self.score in ("k2", "bdeu")

    @property
    def gives_posterior(self) -> bool:
        return self.marginal or self.score == "mdl"
