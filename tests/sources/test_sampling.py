"""Every frame library keeps the contract of a source past `max_rows`."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import missingness
from missingness.options import McarOptions, UsOptions
from missingness.sources.opening import open_source
from missingness.sources.reading.tables import read_table
from tests.backends.spark import spark, to_spark  # noqa: F401

ROWS = 20_000


@pytest.fixture(
    params=[
        "polars",
        "arrow",
        pytest.param("ibis", marks=pytest.mark.ibis),
        pytest.param("spark", marks=pytest.mark.spark),
    ]
)
def load(request):
    """Puts an Arrow table into one library."""
    if request.param == "spark":
        session = request.getfixturevalue("spark")
        return lambda table: to_spark(session, table)
    if request.param == "ibis":
        pytest.importorskip("duckdb", reason="DuckDB is not installed")
        return pytest.importorskip("ibis", reason="ibis is not installed").memtable
    return {"polars": lambda table: pl.from_arrow(table).lazy(), "arrow": lambda table: table}[
        request.param
    ]


def sales(rows=ROWS):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "store": rng.choice([f"s{number}" for number in range(50)], rows),
            "price": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "tax": rng.normal(size=rows),
        }
    )


def sample_of(data, test="mi_mcar", **options):
    source = open_source(data)
    sample = source.sample(
        source.names(),
        {"mi_mcar": McarOptions, "mi_us": UsOptions}[test].parse({"max_rows": 2_000, **options}),
    )
    sample.frame.columns = source.names()
    return sample


def test_the_sample_is_bounded_uniform_and_ignores_row_order(load):
    frame = sales()
    sample = sample_of(load(pa.table(frame)))
    assert sample.census.rows == ROWS
    assert sample.census.holes == frame.isna().sum().to_dict()
    assert 1_800 < len(sample.frame) < 2_200
    assert sample.frame["id"].mean() == pytest.approx(ROWS / 2, rel=0.05)
    assert sample.draws.mean() == pytest.approx(sample.plan.keep / 2, rel=0.05)

    shuffled = load(pa.table(frame.sample(frac=1, random_state=1).reset_index(drop=True)))
    assert set(sample_of(shuffled).frame["id"]) == set(sample.frame["id"])
    reseeded = sample_of(shuffled, random_state=1)
    assert len(set(reseeded.frame["id"]) & set(sample.frame["id"])) < 300


def test_rare_holes_and_rare_values_are_all_kept(load):
    frame = sales()
    frame.loc[frame.index[frame["store"] == "s7"][:40], "tax"] = np.nan
    frame["refund"] = np.where(frame["id"] % 400 == 0, 1.5, np.nan)
    data = load(pa.table(frame))
    sample = sample_of(data)
    assert sample.frame["tax"].isna().sum() == 40
    assert sample.frame["refund"].notna().sum() == 50

    result = missingness.mi_mcar(data, max_rows=2_000, columns=["tax", "price"])
    assert not result.passed
    assert (result.findings[0].column, result.findings[0].related_to[0]) == ("tax", "store")


def test_groups_are_kept_whole(load):
    frame = sales()
    # Ids this large are one number as floats.
    frame["customer"] = pd.Series(2**60 + frame["id"] // 5, dtype="Int64").where(frame["id"] > 999)
    sample = sample_of(load(pa.table(frame)), group="customer")
    assert sample.census.largest_unit == 5
    uniform = sample.frame[sample.draws < sample.plan.keep]
    assert set(uniform["customer"].value_counts()) == {5}
    assert 1_500 < len(uniform) < 2_400
    assert 50 < uniform["customer"].isna().sum() < 150


@pytest.mark.parametrize("distinct", [8, 4_000])
def test_identical_rows_are_drawn_one_by_one(load, distinct):
    # The two columns swap their holes, which a careless hash would not notice.
    kind = np.arange(ROWS) % distinct
    table = pa.table(
        {"a": pa.array(kind // 2, mask=kind % 2 == 0), "b": pa.array(kind // 2, mask=kind % 2 == 1)}
    )
    sample = sample_of(load(table))
    copies = sample.frame.fillna(-1).value_counts()
    assert 1_800 < len(sample.frame) < 2_200
    assert len(set(sample.draws)) == len(sample.frame)
    if distinct == 8:
        assert len(copies) == 8
        assert copies.between(190, 310).all()
    else:
        assert copies.mean() < 1.4


def test_the_engine_counts_the_same_holes_as_pandas(load):
    day = datetime.date
    noon = datetime.datetime(2024, 5, 1, 12)
    zero = datetime.datetime(1900, 1, 1)
    table = pa.table(
        {
            "nan": [1.0, float("nan"), None, float("inf"), -999.0, 2.0],
            "small": pa.array([0.1, 0.2, None, 1, 2, 3], pa.float32()),
            "whole": [1, -999, None, 4, 5, 6],
            "text": ["a", "", " \t\u00a0", None, " N/A ", "-999.0"],
            "label": pa.array(["a", "", "N/A", None, "b", "b"]).dictionary_encode(),
            "flag": [True, False, None, True, True, True],
            "money": [Decimal("-999.00"), None, *[Decimal("1.25")] * 4],
            "day": [day(1900, 1, 1), None, *[day(2024, 5, 1)] * 4],
            "day as text": ["1900-01-01 00:00:00", None, *["2024-05-01 12:00:00"] * 4],
            "time": [zero, None, *[noon] * 4],
            "zoned": pa.array([zero, None, *[noon] * 4], pa.timestamp("us", "UTC")),
            "list": [[1], [], None, [2], [None], [3]],
            "nothing": pa.array([None] * 6, pa.string()),
        }
    )
    table = pa.concat_tables([table] * 50)
    declared = [-999, "N/A", 0.1, False, "1900-01-01"]
    options = {"missing_values": declared, "max_rows": 100}
    expected = sample_of(table.to_pandas(), **options).census.holes
    assert expected["text"] == 5 * 50
    assert sample_of(load(table), **options).census.holes == expected


def test_rows_with_no_target_are_left_out_before_the_census(load):
    frame = sales()
    frame["sold"] = np.array(["yes", "no", " ", "?"])[frame["id"] % 4]
    data = load(pa.table(frame))
    options = {"target": "sold", "missing_values": {"sold": ["?"]}}
    sample = sample_of(data, "mi_us", **options)
    assert (sample.census.rows, sample.without_target) == (ROWS // 2, ROWS // 2)
    assert sample.census.holes["price"] == frame["price"][frame["id"] % 4 < 2].isna().sum()
    assert set(sample.frame["sold"]) == {"yes", "no"}

    whole, _ = read_table(data, UsOptions.parse({**options, "max_rows": ROWS // 2}))
    assert whole.draws is None
    assert len(whole) == ROWS // 2


def test_a_wide_table_of_repeated_rows_is_planned_in_good_time(load):
    table = pa.table({f"c{at}": np.arange(600) % 3 + at for at in range(30)})
    assert 60 < len(sample_of(load(table), max_rows=100).frame) < 140


def test_no_rows_fail_and_a_misspelt_column_is_an_error(load):
    data = load(pa.table(sales(30)).slice(0, 0))
    result = missingness.mi_mcar(data)
    assert not result.passed
    assert "no rows" in str(result)
    with pytest.raises(missingness.MissingnessError, match="Did you mean 'price'"):
        missingness.mi_mcar(data, columns=["prise"])


def test_a_block_of_identical_rows_is_not_dropped_whole(store):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(40_000) < 0.3, np.nan, rng.normal(size=40_000))
    table = pd.DataFrame({"y": rng.normal(size=40_000), "x": x})
    table = pd.concat([table, pd.DataFrame({"y": [0.123] * 600, "x": np.nan})], ignore_index=True)
    data = store(pa.Table.from_pandas(table))
    assert not any(missingness.mi_mcar(data, max_rows=3_000, random_state=n) for n in range(2))
