"""What is particular to one frame library."""

import datetime
import subprocess
import sys

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import missingness
from missingness.model.table import Kind
from missingness.options import McarOptions
from missingness.sources.reading.tables import read_table
from tests.backends.spark import spark  # noqa: F401

ROWS = 600


def columns_of(data, **options):
    table, _ = read_table(data, McarOptions.parse(options))
    return {column.name: (column.kind, column.holes) for column in table.columns}


@pytest.mark.parametrize("max_rows", ["all", 200])
def test_the_types_of_polars(max_rows):
    typed = {
        "label": (pl.Categorical, ["a", "b", None], Kind.CATEGORY),
        "enum": (pl.Enum(["a", "b"]), ["a", "b", None], Kind.CATEGORY),
        "bytes": (pl.Binary, [b"a", b"\xff", None], Kind.CATEGORY),
        "huge": (pl.Int128, [1, 2**70, None], Kind.NUMBER),
        "unsigned": (pl.UInt64, [1, 2**63 + 1, None], Kind.NUMBER),
        "span": (pl.Duration, [datetime.timedelta(1), datetime.timedelta(2), None], Kind.NUMBER),
        "clock": (pl.Time, [datetime.time(1), datetime.time(2), None], Kind.NUMBER),
        "far": (pl.Date, [datetime.date(9999, 12, 31), datetime.date(2024, 1, 1), None], Kind.TIME),
        "list": (pl.List(pl.Int64), [[1], [], None], Kind.OPAQUE),
        "struct": (pl.Struct({"a": pl.Int64}), [{"a": 1}, {"a": None}, None], Kind.OPAQUE),
    }
    frame = pl.DataFrame(
        [pl.Series(name, values * (ROWS // 3), kind) for name, (kind, values, _) in typed.items()]
    ).with_columns(nothing=None)
    read = columns_of(frame, max_rows=max_rows)
    assert read.pop("struct.a") == (Kind.NUMBER, 2 * ROWS // 3)
    assert read.pop("nothing")[1] == ROWS
    assert read == {name: (kind, ROWS // 3) for name, (_, _, kind) in typed.items()}


@pytest.mark.spark
def test_the_types_of_spark(spark):  # noqa: F811
    typed = {
        "map": ("map('a', id)", Kind.OPAQUE),
        "struct": ("struct(id)", Kind.OPAQUE),
        "span": ("make_dt_interval(0, int(id))", Kind.NUMBER),
        "code": ("char(65 + id % 3)", Kind.CATEGORY),
        "CODE": ("id", Kind.NUMBER),
    }
    frame = spark.range(ROWS).selectExpr(
        *(f"if(id % 3 > 0, {value}, null) as `{name}`" for name, (value, _) in typed.items()),
        "null as nothing",
    )
    read = columns_of(frame, max_rows=200)
    assert read.pop("struct.id") == (Kind.NUMBER, ROWS // 3)
    assert read.pop("nothing")[1] == ROWS
    assert read == {name: (kind, ROWS // 3) for name, (_, kind) in typed.items()}
    with pytest.raises(missingness.MissingnessError, match="names repeat: 'span'"):
        columns_of(frame.select("span", "span"))


def test_arrow_views_batches_and_a_stored_index():
    frame = pd.DataFrame({"text": ["a", "b", None] * 10}, index=np.arange(30) ** 2)
    table = pa.Table.from_pandas(frame)
    views = pa.table({"text": table["text"].cast(pa.string_view())})
    for data in (table, table.to_batches()[0], views, nw.from_native(table)):
        assert columns_of(data) == {"text": (Kind.CATEGORY, 10)}


def test_a_missing_file_is_an_error_that_names_it(tmp_path):
    with pytest.raises(FileNotFoundError, match="gone"):
        missingness.mi_mcar(pl.scan_parquet(tmp_path / "gone.parquet"))


@pytest.mark.parametrize("data", [None, [1, 2], pd.Series([1]), pl.Series([1])])
def test_what_is_no_frame_is_refused(data):
    with pytest.raises(missingness.MissingnessError, match="must be a data frame"):
        missingness.mi_mcar(data)


def test_a_pandas_user_imports_no_other_frame_library():
    code = (
        "import sys, pandas, missingness; missingness.mi_mcar(pandas.DataFrame({'a': [1]})); "
        "sys.exit(sorted({'polars', 'pyspark', 'ibis'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
