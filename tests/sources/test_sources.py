"""What a source says of itself, and what reading leaves as it was."""

import csv
import subprocess
import sys
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pytest

import bnlearn_lite as bn
from bnlearn_lite.data.reading import Reading
from bnlearn_lite.sources import open_source

FRAME = pd.DataFrame({"A": ["x", "y"], "B": ["u", "v"]})
LONE = bn.Network(variables={"A": ["x", "y"]})
LONG = "long " * (1 << 20)
# pyarrow takes neither a quote inside a bare cell nor a row longer than its block, so those are read row by row.
LONG_ROWS = {
    "bare": f"x,{LONG}\ny,\ny,\n",
    "quoted": f'x,"{LONG}\n{LONG}"\ny,\n',
    "stray quote": f'x,5" {LONG}\ny,\ny,\n',
}


def test_a_source_says_whether_it_is_a_file_or_on_a_cluster():
    FRAME.to_csv("a.csv")
    FRAME.to_parquet("a.parquet")
    FRAME.to_excel("a.xlsx")
    said = []
    for data in ("a.csv", "a.parquet", "a.xlsx", FRAME, pa.table(FRAME), dd.from_pandas(FRAME, npartitions=1)):
        with open_source(data, Reading()) as source:
            said.append((source.is_file, source.on_cluster))
    assert said == [(True, False)] * 3 + [(False, False)] * 2 + [(False, True)]


def test_a_frame_in_memory_is_not_sent_to_a_cluster():
    with pytest.raises(bn.OptionError, match="takes files or a Dask DataFrame"):
        bn.fit(LONE, FRAME, scheduler="local")


def test_a_layout_option_must_apply_to_one_of_the_files():
    FRAME.to_csv("a.csv", index=False, sep=";")
    FRAME.to_parquet("a.parquet")
    assert bn.fit(LONE, ["a.parquet", "a.csv"], separator=";").tables["A"].counts.sum() == 4
    for data, option in [("a.parquet", {"separator": ";"}), ("a.csv", {"sheet": "one"}), (FRAME, {"skip": 1})]:
        with pytest.raises(bn.OptionError, match="does not apply"):
            bn.fit(LONE, data, **option)


@pytest.mark.parametrize("form", LONG_ROWS)
def test_a_cell_of_megabytes_is_read_without_a_change_to_the_csv_module(form, monkeypatch):
    limit = csv.field_size_limit
    monkeypatch.delattr(csv, "field_size_limit")  # not even for a moment
    before = limit()
    Path("data.csv").write_text("A,B\n" + LONG_ROWS[form] + "x,\n")
    assert bn.fit(LONE, "data.csv").tables["A"].counts.ravel()[0] == 2
    Path("data.csv").write_text("A,B\n" + LONG_ROWS[form] + "z,\n")
    with pytest.raises(bn.DataError, match=r"data\.csv, line 5, column 'A'"):
        bn.fit(LONE, "data.csv")
    assert limit() == before < len(LONG)


def test_loading_the_reader_leaves_the_csv_limit_alone():
    script = (
        "import csv; csv.field_size_limit(99); import bnlearn_lite.sources.delimited; print(csv.field_size_limit())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "99"
