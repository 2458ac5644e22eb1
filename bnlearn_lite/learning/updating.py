"""Taking rows into networks whose tables learn. A fit is an update that starts from no counts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..data.encoding import Encoder
from ..data.statistics import Statistics
from ..errors import DataError, LimitError, NetworkError, OptionError, concerning, listing, log
from ..model.network import Network
from ..model.record import Fitted
from ..model.space import HypothesisSpace, networks_of
from ..options.groups import EmOptions
from ..sources.base import Source
from .counting import SizeCheck, check_table_sizes, gather, settled
from .em import expected_statistics
from .estimators import Estimator
from .fitting import make_record, saved_statistics, with_tables, without_statistics
from .ranking import Ranking

DEFAULT_EM = EmOptions()


def fit_networks(
    networks: Sequence[Network],
    source: Source,
    estimators: Sequence[Estimator],
    em_options: EmOptions = DEFAULT_EM,
    check: SizeCheck = check_table_sizes,
    earlier: Statistics | None = None,
    **record: Any,
) -> list[Network]:
    """Fit networks over the same variables in one pass. `record` goes into each one's `fitted`."""
    reading, first = source.reading, networks[0]
    closed = frozenset(name for estimator in estimators for name in estimator.closed())
    encoder = Encoder(tuple(v if earlier else v.afresh() for v in first.variables.values()), reading, closed=closed)
    if reading.missing == "em":
        if len(networks) > 1:
            raise OptionError("--missing em fits a single network. Choose another rule, or another --kind.")
        bare = first.replaced(variables={variable.name: variable for variable in encoder.variables})
        statistics, record["em"] = expected_statistics(bare, source, encoder, estimators[0], em_options, check, earlier)
    else:
        if em_options != DEFAULT_EM:
            raise OptionError("--restarts, --iterations, --tolerance and --seed are for --missing em.")
        families = list(dict.fromkeys(family for network in networks for family in network.families))
        statistics = settled(gather(source, encoder, families, check), source.name, earlier)
        check(statistics.variables, families)
    with concerning(source.name, (DataError, LimitError)):
        return [
            with_tables(network, statistics, estimator, make_record(estimator, reading, statistics.tally, **record))
            for network, estimator in zip(networks, estimators, strict=True)
        ]


def update_networks(
    networks: Sequence[Network], source: Source, confidence: float | None, em: EmOptions, check: SizeCheck
) -> list[Network]:
    estimators, unbacked = [], set[str]()
    for network in networks:
        network.require_tables()
        bare = without_statistics(network)
        estimators.append(Estimator.resumed(network))
        if bare and confidence:
            estimators[-1] = estimators[-1].trusting(network, bare, float(confidence))
        elif bare:
            raise NetworkError(
                f"The tables of {listing(bare)} have no counts behind them, being an expert's, edited or tuned. Give "
                "--confidence C, to take them as a prior worth C cases a row."
            )
        unbacked.update(bare)
    if confidence is not None and not unbacked:
        raise OptionError("--confidence would be ignored: every table has its counts. To discount them, use fit.")
    record = networks[0].fitted or Fitted()
    if record.em:
        log.warning("The model was fitted by EM: its earlier expected counts are kept as they are.")
    kept = {name: getattr(record, name) for name in ("target", "kind", "chosen", "em", "search")}
    return fit_networks(networks, source, estimators, em, check, saved_statistics(networks), **kept)


def update_members(
    space: HypothesisSpace, source: Source, confidence: float | None, em: EmOptions, check: SizeCheck
) -> HypothesisSpace:
    """An averaged classifier keeps its members' weights."""
    networks = update_networks(networks_of(space), source, confidence, em, check)
    members = [replace(member, network=network) for member, network in zip(space.hypotheses, networks, strict=True)]
    return space.replaced(hypotheses=members, fitted=networks[0].fitted)


def rescore(space: HypothesisSpace, source: Source, check: SizeCheck) -> HypothesisSpace:
    """A space of scored candidates, as one `score` on all the rows would give it."""
    assert space.scoring is not None
    if bare := [name for network in networks_of(space) for name in without_statistics(network)]:
        raise NetworkError(
            f"The tables of {listing(bare)} no longer follow from their counts. Score the candidates anew."
        )
    candidates = {member.name: member.network for member in space.hypotheses}
    priors = {member.name: member.prior for member in space.hypotheses}
    ranking = Ranking.of(candidates, priors, source, space.scoring, check, saved_statistics(candidates.values()))
    return ranking.space().replaced(name=space.name, metadata=space.metadata)
