"""Jobs whose result is rows: classifying and sampling."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..classifiers.shares import class_ratios, class_shares
from ..data.rows import Rows
from ..data.variables import Variable
from ..errors import OptionError, import_extra
from ..files import PathLike
from ..inference.completion import drawn_rows
from ..inference.prediction import Costs, Predictor
from ..inference.prepared import prepare
from ..inference.questions import log_probability
from ..inference.sampling import draw_rows
from ..model.kinds import other_kinds
from ..model.space import Model
from ..parallel import ordered_map
from ..progress import tracked
from ..sources import is_dask_frame, open_source
from .cases import case_of
from .classification import Classification
from .inputs import Data, as_list, as_pairs, as_settings, note_unheeded_experiments, opened, reading_of, target_of
from .keywords import with_options

if TYPE_CHECKING:
    import pandas as pd

SAMPLE_CELLS = 1 << 21


@with_options
def classify(model: Model | PathLike, data: Data, target: str | None = None, **options: Any) -> Any:
    """For each row, the target's most probable state and its posterior, given whichever cells the row has.

    Parameters
    ----------
    model : Network, HypothesisSpace or path
    data : path, list of paths or frame
        A CSV, Parquet or Excel file, a folder, a glob, the name of a bundled example, or a DataFrame.

    Returns
    -------
    DataFrame or None
        The kept columns, `prediction` and `P(state)` for each state; a Dask frame for a Dask frame. None with `output`.
        `reasons` adds `reason_1` and `bits_1`, and so on.

    Examples
    --------
    >>> import bnlearn_lite as bn
    >>> list(bn.classify(bn.train("parcels", "Late"), "parcels", keep="Route"))
    ['Route', 'prediction', 'P(no)', 'P(yes)']
    """
    from ..sources.writers import check_table_destination

    output, raw = options["output"], options["raw"]
    if options["weights"] or options["sampling_weights"] or options["missing"]:
        raise OptionError("classify answers every row and sums blanks out, so takes no weights and no missing rule.")
    with opened(model, output) as loaded:
        variable, prepared = target_of(loaded, target), prepare(loaded, options["rule"])
    costs = None if options["costs"] is None else Costs.of(variable, as_settings(options["costs"], "costs"))
    shares = as_pairs(options["class_prior"])
    ratios = class_ratios(variable, class_shares(prepared, variable.name), shares) if shares else None
    if options["reasons"] and variable.numeric:
        raise OptionError(f"{other_kinds([variable])}, and --reasons needs a target with states.")
    reasons = min(options["reasons"] or 0, len(loaded.variables) - 1)
    predictor = Predictor(
        prepared, variable, replace(reading_of(options, loaded), intervened=None), costs, ratios, reasons
    )
    job = Classification.of(predictor, as_list(options["keep"]), options["typed"])
    on_workers = is_dask_frame(data) or job.predictor.reading.scheduler is not None
    if is_dask_frame(data) and output is None:
        if options["scheduler"]:
            raise OptionError("A Dask result is lazy: compute it with a client of your own, or give an output folder.")
        empty = import_extra("dask.dataframe.utils", "dask").make_meta(data)
        return data.map_partitions(job.partition, meta=job.partition(empty))
    if on_workers and output in (None, "-"):
        raise OptionError("On a cluster the workers write the answers: name a folder with -o.")
    if output is not None and not on_workers:
        check_table_destination(output, raw)
    with open_source(data, job.predictor.reading, output=output) as source:
        note_unheeded_experiments([loaded], source, "query --do answers for an experiment.")
        if output is None:
            return job.frame(source, data)
        tally = job.write_parts(source, output, raw) if on_workers else job.write(source, output, raw)
    predictor.report(tally, source.name)
    return None


@with_options
def sample(model: Model | PathLike, n: int, seed: int | None = None, **options: Any) -> "pd.DataFrame | None":
    """Simulate rows from a model or, with findings, exactly from its posterior.

    Parameters
    ----------
    model : Network, HypothesisSpace or path

    Returns
    -------
    DataFrame or None
        A categorical column for each discrete variable. None with `output`.

    Examples
    --------
    >>> import bnlearn_lite as bn
    >>> bn.sample("asia", 100, seed=0).shape
    (100, 8)
    """
    import pyarrow as pa

    from ..sources.columns import label_array, to_pandas
    from ..sources.writers import check_table_destination, write_table

    output, raw = options["output"], options["raw"]
    if output is not None:
        check_table_destination(output, raw)
    with opened(model, output) as loaded:
        loaded, evidence = case_of(loaded, options)
        prepared, conditioned = prepare(loaded, options["rule"]), evidence.findings or evidence.actions
        if conditioned:
            log_probability(prepared, evidence)  # refuses impossible evidence
    entropy, step = np.random.SeedSequence(seed).entropy, max(4096, min(1 << 16, SAMPLE_CELLS // len(loaded.variables)))

    def block(start: int) -> pa.RecordBatch:
        rng = np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(start,)))
        count = min(step, n - start)
        rows = (
            drawn_rows(prepared, evidence.row, evidence.soft, count, rng)[0]
            if conditioned
            else draw_rows(prepared, count, rng)
        )
        columns = [
            _numbers(variable, rows) if variable.numeric else label_array(variable.states, rows[name], options["typed"])
            for name, variable in rows.variables.items()
        ]
        return pa.record_batch(columns, list(rows.variables))

    blocks = tracked(ordered_map(block, range(0, n or 1, step), options["jobs"]), "Sampling", n, len)
    if output is None:
        return to_pandas(pa.Table.from_batches(blocks)).copy()  # Arrow's own memory is read-only
    write_table(blocks, output, raw)
    return None


def _numbers(variable: Variable, rows: Rows) -> Any:
    """A Gaussian date is given as a date, so that the rows can be read back."""
    values = rows.numbers[variable.name]
    return list(map(variable.spelt, values.tolist())) if variable.dated else values
