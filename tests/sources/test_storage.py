"""No way of storing a column stops a test, sampled or not."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import missingness

ROWS = 150
THIRD = np.arange(ROWS) % 3
NUMBERS, TEXTS = [1, 2, None], ["a", "b", None]
OTHERS = {"v": np.where(np.arange(ROWS) % 7 == 0, np.nan, np.sin(np.arange(ROWS)))}
OTHERS["x"] = np.cos(np.arange(ROWS) ** 2)
WEST = dt.timezone(-dt.timedelta(hours=5))


def objects(*values):
    return pd.Series(np.fromiter(values, object, 3), dtype=object)


def in_pandas(values):
    return lambda: values().to_frame("c").iloc[THIRD].reset_index(drop=True).assign(**OTHERS)


def in_numpy(values, dtype):
    return lambda: pd.DataFrame({"c": np.array(values)[THIRD].astype(dtype), **OTHERS})


def in_arrow(values):
    return lambda: pa.table({"c": pa.chunked_array([values()] * (ROWS // 3)), **OTHERS})


def in_polars(dtype):
    return lambda: pl.DataFrame({"c": pl.Series(NUMBERS * (ROWS // 3)).cast(dtype), **OTHERS})


def surrogates():
    return objects("a", "\ud83d", None)


PANDAS = {
    "surrogates": surrogates,
    "surrogate labels": lambda: pd.Series(
        pd.Categorical.from_codes([0, 1, -1], pd.Index(["a", "\ud83d"], dtype=object))
    ),
    "surrogate strings": lambda: surrogates().astype("string[python]"),
    "surrogate keys": lambda: objects({"\ud83d": 1}, {"a": "\ud83d"}, None),
    "surrogate dates": lambda: objects("2020-01-01 \ud83d", "2020-02-01", None),
    "mixed": lambda: objects(1, "\ud83d", b"\xff"),
    "bytes": lambda: objects(b"\xff", b"", None),
    "longest spans": lambda: objects(dt.timedelta.max, dt.timedelta.min, dt.timedelta(0)),
    "last moments": lambda: objects(dt.datetime.max.replace(tzinfo=WEST), dt.datetime.min, None),
    "last nanoseconds": lambda: pd.Series([pd.Timestamp.max, pd.Timestamp.min, pd.NaT]),
    "last period": lambda: pd.Series(pd.PeriodIndex(["9999-12-31", "2020-01-01", None], freq="D")),
    "mixed periods": lambda: objects(pd.Period("2020"), pd.Period("2020-01"), None),
    "odd decimals": lambda: objects(Decimal("Infinity"), Decimal("1e500"), Decimal("NaN")),
    "arrays": lambda: objects(np.arange(2), bytearray(b"a"), None),
    "intervals": lambda: pd.Series(pd.cut([1, 2, 3], 3)),
    "sparse": lambda: pd.Series(pd.arrays.SparseArray([0, 1, 2])),
}
ARROW = {
    "string view": lambda: pa.array(TEXTS, pa.string_view()),
    "binary view": lambda: pa.array(TEXTS, pa.binary_view()),
    "nanosecond time": lambda: pa.array(NUMBERS, pa.time64("ns")),
    "half": lambda: pa.array(np.array([1, 2, np.nan], "f2")),
    "nulls": lambda: pa.nulls(3),
    "runs": lambda: pc.run_end_encode(pa.array(TEXTS)),
    "null label": lambda: pa.array(TEXTS).dictionary_encode(null_encoding="encode"),
    "repeated label": lambda: pa.DictionaryArray.from_arrays([0, 1, 2], ["a", "a", "b"]),
    "months": lambda: pa.array([(1, 2, 3), (0, 0, 1), None], pa.month_day_nano_interval()),
    "map": lambda: pa.array([[("a", 1)], [], None], pa.map_(pa.string(), pa.int8())),
    "uuid": lambda: pa.array([b"a" * 16, b"\xff" * 16, None], pa.uuid()),
    "tensor": lambda: pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((3, 2))),
    "wide decimal": lambda: pa.array(NUMBERS, pa.decimal256(70, 1)),
    "far date": lambda: pa.array([2**31 - 1, 0, None], pa.date32()),
    "far time": lambda: pa.array([2**63 - 1, 0, None], pa.timestamp("us", "Asia/Tokyo")),
    "long duration": lambda: pa.array([2**63 - 1, 0, None], pa.duration("ms")),
}
TABLES = {
    **{name: in_pandas(values) for name, values in PANDAS.items()},
    **{name: in_arrow(values) for name, values in ARROW.items()},
    **{
        f"{name} in pandas": in_pandas(
            lambda values=values: pd.Series(
                pd.arrays.ArrowExtensionArray(pa.chunked_array([values()]))
            )
        )
        for name, values in ARROW.items()
        if name in ("nanosecond time", "half", "null label", "map", "wide decimal")
    },
    "string view in pandas": lambda: in_arrow(ARROW["string view"])().to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    **{
        each: in_numpy([0, 1, 2], each)
        for each in (">i4", ">f8", "f2", "g", "c8", "G", "S3", ">m8[ns]")
    },
    "far seconds": in_numpy([2**60, 0, 1], "M8[s]"),
    **{
        f"polars {name}": in_polars(getattr(pl, name))
        for name in ("Time", "Float16", "UInt128")
        if hasattr(pl, name)
    },
    "surrogate names": lambda: in_numpy([0, 1, 2], int)().set_axis(
        pd.Index(["c", "v\ud83d", "x"], dtype=object), axis=1
    ),
}


@pytest.mark.filterwarnings("ignore::missingness.MissingnessWarning")
@pytest.mark.parametrize("name", TABLES)
def test_every_call_runs_and_counts_the_same_holes(name):
    data, counts = TABLES[name](), []
    for max_rows in ("all", 100):
        options = {"max_rows": max_rows, "missing_values": [-999, "1900-01-01", "9:00:00"]}
        assert missingness.mi_mcar(data, **options).rows == ROWS
        assert missingness.mi_us(data, "x", **options).rows == ROWS
        assert 0 <= missingness.little(data, **options).p_value <= 1
        assert missingness.Baseline.fit(data, **options).to_dict()
        counts.append(missingness.patterns(data, **options).n_missing)
    assert counts[0] == counts[1]
    assert counts[0]["c"] in (0, ROWS // 3) or name == "nulls"
