"""A declared value matches the same cells on every source, sampled or not."""

import datetime as dt
from contextlib import contextmanager
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy as sa

import missingness
from missingness.model.plain import to_json
from missingness.options import McarOptions
from missingness.sources.reading.tables import read_table
from missingness.sources.sql import SqlSource
from tests.backends.spark import to_spark

TOKYO = ZoneInfo("Asia/Tokyo")
MIDNIGHT = dt.datetime(2000, 1, 1, tzinfo=TOKYO)
HOUR = dt.timedelta(hours=1)
# Not a list: once Spark's pandas layer is imported, pyarrow ignores the zones in one.
TIMES = pd.DatetimeIndex([MIDNIGHT, MIDNIGHT + 9 * HOUR, MIDNIGHT - 9 * HOUR], tz="Asia/Tokyo")
BIG = 2**62


def stored_as(width, *numbers):
    return np.array(numbers, dtype=width).astype(float)


# The first of each column's three values is the declared one.
CASES = {
    "single": (pa.array([-999.9, -999.8, 1], pa.float32()), -999.9),
    "widened": (stored_as("f4", -9999.9, -9999.901, 0.1), -9999.9),
    "widened half": (stored_as("f2", -999.9, -999.5, 0.1), -999.9),
    "narrowed": ([-9999.9, -9999.9001, 1], float(np.float32(-9999.9))),
    "beside a round one": ([-999.9, -1000.0, 0.5], -999.9),
    "beside a long one": ([99999999.0, 1e8, 0.5], 99999999),
    "long": ([BIG + 1, BIG, BIG + 2], BIG + 1),
    "long text": ([str(BIG + 1), str(BIG), "a"], BIG + 1),
    "decimal": ([Decimal("-999.90"), Decimal("-999.91"), Decimal(1)], -999.9),
    "number as text": (["-999", "-99", "a"], -999.0),
    "rare spelling": (["-9.99e2", "-99", "a"], -999),
    "text as number": ([-999.0, -99.0, 1], "-999"),
    "case": (["NA", "Na", "na"], "NA"),
    "padded": (["\u00a0NA\r", "NAN", "a"], "NA"),
    "blank": (["\r\u00a0", "a", "b"], "NA"),
    "label": (pa.array(["?", "a", "b"]).dictionary_encode(), "?"),
    "flag": ([False, True, True], "false"),
    "bytes": ([b"NA", b"\xff", b"a"], "NA"),
    "declared bytes": ([b"\xff", b"NA", b"a"], b"\xff"),
    "span": ([-HOUR, HOUR, -47 * HOUR], -HOUR),
    "time of day": ([dt.time(0), dt.time(1), dt.time(2)], "00:00"),
    "no end": ([dt.date.max, dt.date(9999, 12, 30), dt.date(2024, 1, 1)], dt.date.max),
    "instant": (TIMES, MIDNIGHT.astimezone(ZoneInfo("America/Lima"))),
    "wall clock": (TIMES, "2000-01-01"),
}
LACKS = dict.fromkeys(("sqlite", "spark"), ("span", "time of day"))
# fakesnow also trims only spaces, whatever it is asked to trim.
LACKS["snowflake"] = ("span", "single", "blank", "padded")
LOSE_THE_ZONE = ("duckdb", "relation", "snowflake", "postgres", "spark")


def read(data, **options):
    return read_table(data, McarOptions.parse(options))[0]


@pytest.mark.parametrize("max_rows", ["all", 100])
def test_a_declared_value_matches_itself_and_no_neighbour(store, max_rows):
    names = [name for name in CASES if name not in LACKS.get(store.kind, ())]
    if store.kind in LOSE_THE_ZONE:
        names.remove("wall clock")
    rows = np.arange(300) % 3
    table = pa.table({name: pa.array(CASES[name][0]).take(rows) for name in names})
    declared = {name: [CASES[name][1]] for name in names}
    data = store(table)
    for values in (declared, to_json(declared)):
        found = missingness.patterns(data, missing_values=values, max_rows=max_rows)
        assert found.n_missing == dict.fromkeys(names, 100)
        assert len(found.patterns) == 2
        assert "estimated" not in str(found.notes)


@pytest.mark.parametrize(
    ("values", "declared", "holes"),
    [
        (np.array([-999.9, -999.5], "f2"), -999.9, 1),
        (np.array([-np.inf, 0], "f2"), -99999, 0),
        (np.array([0, 1], "f4"), 1e-60, 0),
        (np.array([999.5, 1000]), 999.9, 0),
        (np.array([-(2**63), 1 - 2**63]), -(2.0**63), 1),
        (np.array([1, 255], "u1"), -1, 0),
        (pd.Categorical(np.array([-999.9, 1], "f4")), -999.9, 1),
        (np.array([float(np.float32(-9999.9)), 0.1, "a"], object), -9999.9, 1),
        (pd.PeriodIndex(["1900-01", "2024-01"], freq="M"), "1900-01", 1),
        (pd.to_timedelta([0, 1], unit="D"), "0:00:00", 1),
        (pd.to_timedelta([0, 1], unit="D"), np.timedelta64(1, "D"), 1),
        (["2000-01-01T00:00:00+09:00", "2000-01-01T09:00:00+09:00"], "2000-01-01", 1),
    ],
)
def test_storage_that_only_pandas_has(values, declared, holes):
    found = missingness.patterns(pd.DataFrame({"v": values}), missing_values=[declared])
    assert found.n_missing == {"v": holes}


def hours():
    return pa.table({"at": pa.array(TIMES).take(np.repeat([0, 1, 2], [50, 100, 150]))})


@pytest.mark.parametrize("max_rows", ["all", 100])
def test_hours_follow_the_zone_that_a_source_keeps(store, max_rows):
    data = store(hours())
    own = {6, 0, 15} if store.kind in LOSE_THE_ZONE else {0, 9, 15}
    for timezone, expected in ((None, own), ("Asia/Tokyo", {0, 9, 15})):
        clock = read(data, max_rows=max_rows, timezone=timezone)["at"].clock
        assert set(pd.DatetimeIndex(clock).hour) == expected


@contextmanager
def in_a_tokyo_session(engine, request):
    if engine == "spark":
        spark = request.getfixturevalue("spark")
        spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
        request.addfinalizer(lambda: spark.conf.set("spark.sql.session.timeZone", "UTC"))
        yield to_spark(spark, hours())
    elif engine == "ibis":
        duckdb = request.getfixturevalue("duckdb")
        table = duckdb.load(hours())
        backend = pytest.importorskip("ibis").duckdb.connect(duckdb.engine.url.database)
        backend.raw_sql("SET TimeZone = 'Asia/Tokyo'").fetchall()
        yield backend.table(table)
    else:
        database = request.getfixturevalue(engine)
        table = database.load(hours())
        with database.engine.connect() as connection:
            connection.exec_driver_sql("SET TimeZone = 'Asia/Tokyo'")
            yield SqlSource(connection, sa.table(table))


@pytest.mark.parametrize("max_rows", ["all", 100])
@pytest.mark.parametrize(
    "engine",
    [
        pytest.param("ibis", marks=pytest.mark.ibis),
        pytest.param("duckdb", marks=pytest.mark.ibis),
        pytest.param("postgres", marks=pytest.mark.postgres),
        pytest.param("spark", marks=pytest.mark.spark),
    ],
)
def test_a_session_zone_reads_declared_times_and_not_hours(engine, max_rows, request):
    with in_a_tokyo_session(engine, request) as data:
        table = read(data, max_rows=max_rows, missing_values=["2000-01-01"])
    assert (table["at"].holes, table["at"].zone) == (50, "UTC")
    assert set(pd.DatetimeIndex(table["at"].clock).hour) == {0, 6}
    assert "estimated" not in str(table.notes)


def test_a_declared_time_is_also_read_in_the_timezone_option():
    frame = hours().to_pandas()
    frame["at"] = frame["at"].dt.tz_convert("Europe/Paris")
    assert read(frame, missing_values=["2000-01-01"])["at"].holes == 0
    assert read(frame, missing_values=["2000-01-01"], timezone="Asia/Tokyo")["at"].holes == 50


@pytest.mark.spark
def test_a_declared_interval_of_spark(spark):
    frame = spark.range(30).selectExpr("make_dt_interval(0, int(id % 3)) as wait")
    assert read(frame, missing_values=[HOUR])["wait"].holes == 10
