"""A finding selects the same rows wherever the table lives."""

import datetime
from decimal import Decimal
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa

import missingness
from missingness.sources.sql import SqlSource

ROWS = 900
ZONE = "America/New_York"
ODD_LABEL = "it's 100% \\ ${x} :a"


@cache
def causes():
    rng = np.random.default_rng(0)
    start = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)
    minutes = rng.integers(0, 365 * 24 * 60, ROWS)
    return pa.table(
        {
            "row": rng.permutation(ROWS),
            'the "store".name': rng.choice(["north", "North", ODD_LABEL, "south"], ROWS),
            "price": pa.array(
                [Decimal(int(each)) / 100 for each in rng.integers(0, 10**5, ROWS)],
                pa.decimal128(10, 2),
            ),
            "ratio": pa.array(rng.random(ROWS), mask=rng.random(ROWS) < 0.2),
            "flag": rng.random(ROWS) < 0.3,
            "born": [
                start.date() - datetime.timedelta(int(each)) for each in rng.integers(0, 900, ROWS)
            ],
            "at": pa.array(
                [start + datetime.timedelta(minutes=int(each)) for each in minutes],
                pa.timestamp("us", ZONE),
            ),
        }
    )


SEGMENTS = {
    "label": lambda t: t['the "store".name'].isin([ODD_LABEL, "North"]),
    "decimal": lambda t: t["price"].astype(float).between(200, 450),
    "two conditions": lambda t: t["flag"] & (t["ratio"] > 0.5),
    "date": lambda t: t["born"] < datetime.date(2022, 3, 1),
    "time": lambda t: t["at"].dt.month.isin([3, 4]),
    "hour": lambda t: t["at"].dt.hour.between(2, 6),
    "weekday": lambda t: t["at"].dt.weekday >= 5,
}


@cache
def planted(name):
    """The table, and the rows at fault. A third of the holes are a placeholder, and a third NaN."""
    rng, frame = np.random.default_rng(1), causes().to_pandas()
    inside = SEGMENTS[name](frame).to_numpy()
    lost, form = inside | (rng.random(ROWS) < 0.03), rng.integers(0, 3, ROWS)
    values = np.where(lost, np.where(form == 0, -999.0, np.nan), rng.gamma(9, 5, ROWS))
    table = causes().append_column("x", pa.array(values, mask=lost & (form == 1)))
    return table, set(frame["row"][inside])


def selected(finding, data):
    if isinstance(data, SqlSource):
        condition = finding.sql(data._connection.dialect)
        row = data._connection.dialect.identifier_preparer.quote_identifier("row")
        query = sa.select(sa.literal_column(row)).select_from(data._given)
        return set(data._connection.scalars(query.where(sa.literal_column(condition))))
    rows = finding.rows(data)
    assert type(rows) is type(data)
    if hasattr(type(rows), "sparkSession"):
        return {each["row"] for each in rows.select("row").collect()}
    for method in ("df", "collect", "to_pandas"):
        rows = getattr(rows, method)() if hasattr(rows, method) else rows
    return set(rows["row"])


@pytest.fixture(params=[pytest.param("duckdb", marks=pytest.mark.ibis)])
def relation(request):
    library = pytest.importorskip(request.param, reason="DuckDB is not installed")
    return lambda table, columns: library.connect().from_arrow(table).project(columns)


def finding_in(data):
    result = missingness.mi_mcar(data, columns=["x"], timezone=ZONE)
    return result.findings[0]


@pytest.mark.parametrize("name", SEGMENTS)
def test_a_finding_selects_the_planted_rows_where_it_was_found(store, name):
    table, rows = planted(name)
    data = store(table)
    assert selected(finding_in(data), data) == rows


@pytest.mark.parametrize("name", ["label", "two conditions", "hour"])
def test_a_finding_from_pandas_selects_them_elsewhere(store, name):
    if name == "hour" and store.kind == "mariadb":
        # It has no type for a time with a zone, so it would not hold the same table.
        name = "date"
    table, rows = planted(name)
    assert selected(finding_in(table.to_pandas()), store(table)) == rows


@pytest.mark.ibis
@pytest.mark.parametrize("name", SEGMENTS)
def test_an_ibis_backend_selects_them_itself(name, tmp_path):
    pytest.importorskip("duckdb", reason="DuckDB is not installed")
    backend = pytest.importorskip("ibis", reason="ibis is not installed").duckdb.connect()
    table, rows = planted(name)
    pq.write_table(table, tmp_path / "t.parquet")
    data = backend.read_parquet(tmp_path / "t.parquet")
    assert selected(finding_in(data), data) == rows


@pytest.mark.parametrize("name", ["hour", "weekday", "date"])
def test_a_finding_on_times_as_text_selects_them_in_a_typed_table(sqlite, relation, name):
    table, rows = planted(name)
    with sqlite.source(table) as source:
        assert selected(finding_in(source), relation(table, "*")) == rows


def test_holes_that_were_read_as_text_are_found_among_dates(store):
    table = causes().select(["row", "flag", "born"])
    frame = table.to_pandas()
    finding = finding_in(frame.assign(x=frame.pop("born").astype(str).mask(frame["flag"])))
    dates = pa.array(table["born"].to_pylist(), mask=frame["flag"].to_numpy())
    typed = store(table.append_column("x", dates))
    assert selected(finding, typed) == set(frame["row"][frame["flag"]])


@pytest.mark.parametrize(
    "value", ["md5(row::TEXT)::UUID", "row::HUGEINT", "row::UHUGEINT", "to_seconds(row)"]
)
def test_a_relation_selects_the_holes_of_any_type(relation, value):
    data = relation(causes(), f"row, flag, CASE WHEN NOT flag THEN {value} END AS x")
    found = finding_in(data).rows(data)
    assert found.select("row").fetchall() == data.filter("flag").select("row").fetchall()


@pytest.mark.parametrize("span", ["to_seconds(row / 2)", "to_months(row)", "{'k': to_days(row)}"])
def test_a_relation_selects_by_an_interval(relation, span):
    data = relation(causes(), f"{span} AS c, CASE WHEN row NOT BETWEEN 300 AND 599 THEN 1 END AS x")
    assert len(finding_in(data).rows(data)) == 300


def planted_by(cause, lost):
    return pa.table({"row": causes()["row"], "c": cause, "x": pa.array(np.ones(ROWS), mask=lost)})


LEVELS = np.random.default_rng(2).integers(0, 60, ROWS)
TYPED = {
    "bytes": ([[b"a", b"it's \\\xff", b"b", b"c"][x % 4] for x in LEVELS], LEVELS % 4 == 1),
    "one float32": ((LEVELS % 4 / 10).astype("f4"), LEVELS % 4 == 1),
    "float32 range": ((LEVELS / 10).astype("f4"), (LEVELS >= 13) & (LEVELS <= 37)),
    "duration": (pa.array(LEVELS * 61_000_000, pa.duration("us")), LEVELS > 40),
}


@pytest.mark.parametrize("name", TYPED)
def test_a_cause_of_any_type_selects_its_rows(store, name):
    if name == "duration" and store.kind in ("sqlite", "ibis"):
        pytest.xfail("SQLite has no type for durations, and ibis cannot fetch DuckDB's")
    if "float32" in name and store.kind == "snowflake":
        pytest.xfail("fakesnow has no float32")
    table = planted_by(*TYPED[name])
    data = store(table)
    assert selected(finding_in(data), data) == set(table["row"].to_numpy()[TYPED[name][1]])


@pytest.mark.ibis
def test_an_ibis_backend_selects_by_an_interval():
    pytest.importorskip("duckdb", reason="DuckDB is not installed")
    backend = pytest.importorskip("ibis", reason="ibis is not installed").duckdb.connect()
    backend.con.from_arrow(planted_by(*TYPED["duration"])).create("t")
    data = backend.table("t")
    assert finding_in(data).rows(data).count().execute() == TYPED["duration"][1].sum()


def test_a_mask_has_the_whole_segment_and_the_rows_only_its_holes():
    frame = causes().to_pandas().set_index("row")
    lost = frame["flag"] & (frame["ratio"].index % 3 > 0)
    frame["x"] = frame["price"].mask(lost)
    finding = finding_in(frame)
    assert finding.segment.mask(frame).tolist() == frame["flag"].tolist()
    assert finding.segment.mask(pl.from_pandas(frame)).tolist() == frame["flag"].tolist()
    pd.testing.assert_frame_equal(finding.rows(frame), frame[lost])


def test_a_mask_refuses_a_lazy_frame_and_a_frame_without_the_column():
    table = planted("label")[0]
    segment = finding_in(table).segment
    with pytest.raises(missingness.MissingnessError, match=r"finding\.rows"):
        segment.mask(pl.from_arrow(table).lazy())
    with pytest.raises(missingness.MissingnessError, match="store"):
        segment.mask(table.select(["row", "x"]))


def test_an_unknown_dialect_is_refused():
    with pytest.raises(missingness.MissingnessError, match="Unknown SQL dialect"):
        finding_in(planted("label")[0]).sql("excel")


@pytest.mark.parametrize("dialect", ["sqlite", "mssql"])
def test_a_duration_is_refused_where_there_is_no_such_type(dialect):
    with pytest.raises(missingness.MissingnessError, match="no type for durations"):
        finding_in(planted_by(*TYPED["duration"])).sql(dialect)
