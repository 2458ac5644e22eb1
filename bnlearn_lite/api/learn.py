"""Fitting tables, and taking in more rows."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import NetworkError, OptionError, QueryError, concerning
from ..files import PathLike
from ..inference.marginals import predictions
from ..learning import hypotheses
from ..learning.updating import DEFAULT_EM, fit_networks, rescore, update_members, update_networks
from ..model.network import Network
from ..model.space import HypothesisSpace, Model
from ..options.groups import EmOptions
from ..reporting.belief_charts import MOST_POINTS, MOST_PREDICTED, trace_lines
from ..reporting.charts import check_picture, first
from ..sources import open_source
from .inputs import Data, as_model, as_network, estimator_of, file_of, reading_of, saved, size_check
from .keywords import with_options

if TYPE_CHECKING:
    import pandas as pd


@with_options
def fit(
    network: Model | PathLike, data: Data, method: str | None = None, *, output: PathLike | None = None, **options: Any
) -> Network:
    """A new network with the same graph, and tables from the data.

    With n a cell's count, N its row's total and K the number of states, `ml` is n / N, `laplace` is (n + 1) / (N + K),
    and `map`, `bayes` and `bdeu` are the mode or mean of a Dirichlet posterior.

    Parameters
    ----------
    network : Network or path
    data : path, list of paths or frame
        A CSV, Parquet or Excel file, a folder, a glob, the name of a bundled example, or a DataFrame.

    Returns
    -------
    Network

    Examples
    --------
    >>> import bnlearn_lite as bn
    >>> round(float(bn.fit("asia", "asia").cpt("smoke").loc[0, "yes"]), 1)
    0.5
    """
    graph, check = as_network(network), size_check(output)
    estimator = estimator_of(options | {"method": method}, options.get("confidence"))
    with concerning(file_of(network), (NetworkError, QueryError)):
        estimator = estimator.for_variables(graph.variables)
        if estimator.confidence:
            if not graph.tables:
                raise NetworkError("--confidence needs tables to take as the prior, and the network has none.")
            trusted = [name for name in graph.tables if name not in estimator.priors]
            if options.get("alpha") and len(trusted) + len(estimator.priors) == len(graph.variables):
                raise OptionError("--alpha would be ignored: with --confidence, every table is its own prior.")
            estimator = estimator.trusting(graph, trusted, estimator.confidence)
    estimator.check_unbiased(graph.variables)
    em, target = EmOptions.of(options), graph.fitted and graph.fitted.target
    with open_source(data, reading_of(options)) as source:
        return saved(fit_networks([graph], source, [estimator], em, check, target=target)[0], output)


@with_options
def update(
    model: Model | PathLike,
    data: Data,
    *,
    confidence: float | None = None,
    trace: bool = False,
    plot: PathLike | None = None,
    output: PathLike | None = None,
    **options: Any,
) -> "Model | tuple[Model, pd.DataFrame]":
    """The model after more rows, which are read as the earlier ones were unless the options say otherwise.

    Parameters
    ----------
    model : Network, HypothesisSpace or path
    data : path, list of paths or frame
        A CSV, Parquet or Excel file, a folder, a glob, the name of a bundled example, or a DataFrame.

    Returns
    -------
    Network or HypothesisSpace
        With `trace`, a pair: that, and a DataFrame of the posterior before any row and after each.

    Examples
    --------
    >>> import bnlearn_lite as bn
    >>> bn.update(bn.fit("asia", "asia"), "asia").fitted.rows
    10000.0
    """
    old, check, em = as_model(model), size_check(output), EmOptions.of(options)
    fixed = not isinstance(old, Network) and old.scoring is None and not old.is_classifier
    if trace and not fixed:
        raise OptionError("--trace is for a space of fixed hypotheses.")
    if plot is not None and not trace:
        raise OptionError("--plot draws what --trace gives. Add --trace.")
    check_picture(plot)
    if not isinstance(old, Network) and not old.is_classifier and (confidence is not None or em != DEFAULT_EM):
        raise OptionError("--confidence, --iterations and --tolerance do not apply to a hypothesis space.")
    with (
        open_source(data, reading_of(options, old), repeatable=fixed) as source,
        concerning(file_of(model), NetworkError),
    ):
        if isinstance(old, Network):
            return saved(update_networks([old], source, confidence, em, check)[0], output)
        if not fixed:
            new = rescore(old, source, check) if old.scoring else update_members(old, source, confidence, em, check)
            return saved(new, output)
        if not trace:
            return saved(hypotheses.update_hypotheses(old, source), output)
        steps, new = hypotheses.trace(old, source), hypotheses.update_hypotheses(old, source)
    if plot is not None:
        _draw_trace(old, steps, plot)
    import pandas as pd

    return saved(new, output), pd.DataFrame(steps, pd.RangeIndex(len(steps), name="rows"), list(old.posterior))


def _draw_trace(space: HypothesisSpace, steps: np.ndarray, path: PathLike) -> None:
    rows = np.unique(np.linspace(0, len(steps) - 1, MOST_POINTS).astype(int))
    names = first(list(space.variables), MOST_PREDICTED, "variables' predictions")
    trace_lines(space, rows, steps[rows], predictions(space, steps[rows], names), path)
