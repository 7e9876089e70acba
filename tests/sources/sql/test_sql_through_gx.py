"""SQL assets, validated as a user would."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from great_expectations.expectations.row_conditions import Column

import missingness
from gx_missingness import ExpectMissingnessToBeCompletelyAtRandom, ValidationFailed, enforce
from missingness.model.table import Kind
from missingness.options import McarOptions
from missingness.sources.reading.tables import read_table
from tests.backends.sql import Database, validate

ROWS = 600


def sales():
    """Price goes missing at one store, in February alone."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Store": rng.choice(["north", "south", "west"], ROWS),
            "day": [datetime.date(2024, 1 + at % 2, 1 + at % 27) for at in range(ROWS)],
            "price": rng.normal(20, 3, ROWS),
            "units": rng.uniform(1, 9, ROWS),
        }
    )
    outage = (frame.Store == "west") & (frame.index % 2 == 1)
    return frame.assign(price=frame.price.mask(outage | (rng.random(ROWS) < 0.1)))


def assert_same(details, expected):
    assert details["message"] == str(expected)
    assert details["p_value"] == pytest.approx(expected.p_value, rel=1e-6)


def test_the_three_expectations_agree_with_pandas(database):
    frame = sales()
    batch = database.batch(frame)
    assert_same(validate(batch), missingness.mi_mcar(frame))
    assert_same(validate(batch, max_rows="all"), missingness.mi_mcar(frame, max_rows="all"))
    assert_same(validate(batch, "mi_us", target="units"), missingness.mi_us(frame, "units"))
    baseline = missingness.Baseline.fit(frame[frame.index % 2 == 0].drop(columns="day"))
    changed = validate(batch, "drift", baseline=baseline, exclude=["day"])
    assert_same(changed, missingness.drift(frame, baseline, exclude=["day"]))
    assert not changed["passed"]


@pytest.mark.parametrize("max_rows", [None, 250])
def test_query_assets_partitions_and_row_conditions_choose_the_rows(database, max_rows):
    table, source = database.load(sales()), database.datasource()
    query = f"SELECT * FROM {table} WHERE \"Store\" NOT LIKE 'w%'"
    asset = source.add_query_asset("query", query=query)
    batch = asset.add_batch_definition_whole_table("all").get_batch()
    details = validate(batch, max_rows=max_rows)
    assert (details["passed"], details["rows"]) == (True, (sales().Store != "west").sum())

    asset = source.add_table_asset("table", table_name=table)
    monthly = asset.add_batch_definition_monthly("monthly", column="day")
    for month, passed in ((1, True), (2, False)):
        details = validate(monthly.get_batch({"year": 2024, "month": month}), max_rows=max_rows)
        assert (details["passed"], details["rows"]) == (passed, ROWS / 2)

    february = monthly.get_batch({"year": 2024, "month": 2})
    details = validate(february, row_condition=Column("Store") != "west", max_rows=max_rows)
    assert (details["passed"], details["rows"]) == (True, (sales().Store[1::2] != "west").sum())


@pytest.mark.parametrize("max_rows", [None, 300])
def test_names_stay_names(database, max_rows):
    names = ['a "b".c', "50% off; --", "select", "it's :x ?"]
    frame = sales().set_axis(names, axis=1)
    details = validate(database.batch(frame), max_rows=max_rows, missing_values=["') OR 1=1 --"])
    assert details["findings"][0]["column"] == "select"
    assert 'a "b".c' in details["findings"][0]["related_to"]


@pytest.mark.parametrize(
    "option", [{"columns": ["My Price"]}, {"row_condition": Column("My Price") != "x"}]
)
def test_a_misspelt_column_is_an_error(database, option):
    outcome = database.batch(sales()).validate(ExpectMissingnessToBeCompletelyAtRandom(**option))
    with pytest.raises(ValidationFailed, match=r"could not run.*My Price"):
        enforce(outcome)


def test_kinds_follow_the_types_of_the_database(database):
    noon = datetime.datetime(2024, 1, 1, 12, tzinfo=datetime.UTC)
    table = pa.table(
        {
            "amount": [Decimal("1.50"), None, Decimal("10.25")],
            "day": [datetime.date(2024, 1, 2), None, datetime.date(2023, 5, 6)],
            "at": [noon, None, noon],
            "paid": [True, None, False],
            "id": [2**60, None, 2**60 + 1],
            "ratio": [float("nan"), None, 0.5],
            "nothing": pa.nulls(3),
        }
    )
    with database.source(table) as source:
        read, _ = read_table(source, McarOptions.parse({}))
    kinds = [Kind.NUMBER, Kind.TIME, Kind.TIME, Kind.CATEGORY, Kind.NUMBER, Kind.NUMBER]
    assert [column.kind for column in read.columns[:-1]] == kinds
    assert [column.holes for column in read.columns] == [1, 1, 1, 1, 1, 2, 3]
    assert list(read["paid"].levels) == ["False", "True"]
    assert read["at"].offsets is not None
    assert len(read["id"].levels) == 2


@pytest.mark.postgres
@pytest.mark.parametrize("max_rows", ["all", 100])
@pytest.mark.parametrize("driver", ["psycopg2", "psycopg"])
def test_the_types_that_only_postgres_has(postgres, driver, max_rows):
    pytest.importorskip(driver)
    postgres.execute(
        """CREATE TABLE IF NOT EXISTS exotic AS SELECT
            md5(i::text)::uuid AS id,
            CASE i % 4 WHEN 0 THEN 'null' WHEN 1 THEN NULL ELSE '{"a": 1}' END::json AS document,
            CASE WHEN i % 5 > 0 THEN ARRAY[i] END AS list,
            CASE i % 8 WHEN 0 THEN 'NaN' WHEN 1 THEN NULL ELSE '1.5' END::numeric AS amount,
            CASE i % 10 WHEN 0 THEN 'NaN' WHEN 1 THEN '0.1' ELSE '2' END::real AS ratio,
            CASE WHEN i % 2 = 0 THEN 'infinity' ELSE '2024-01-01' END::timestamptz AS valid_to,
            CASE WHEN i % 2 = 0 THEN '-infinity' ELSE '2024-01-01' END::date AS valid_from,
            CASE WHEN i % 2 = 0 THEN '' ELSE 'a' END::char(3) AS code,
            i * interval '1 hour' AS wait, point(i, 1) AS place, 'ab'::bytea AS raw
        FROM generate_series(1, 400) AS i"""
    )
    settings = McarOptions.parse({"max_rows": max_rows, "missing_values": [0.1]})
    with Database(postgres.url.replace("psycopg2", driver)).source("exotic") as source:
        read, _ = read_table(source, settings)
    holes = [0, 200, 200, 80, 100, 80, 0, 0, 200, 0, 0, 0]
    assert [column.holes for column in read.columns] == holes
    assert len(read["valid_to"].levels) == len(read["valid_from"].levels) == 2
    assert len(read["raw"].levels) == 1


def test_an_empty_table_fails(database):
    details = validate(database.batch(sales().head(0).astype({"day": "datetime64[us]"})))
    assert not details["passed"]
    assert "no rows" in details["message"]


def test_it_only_reads(database):
    table = database.load(sales())
    if database.kind == "sqlite":
        url = database.url.replace("///", "///file:") + "?mode=ro&uri=true"
    else:
        url = database.url + "?options=-cdefault_transaction_read_only%3Don"
    reader = Database(url)
    with pytest.raises(Exception, match=r"read-?only"):
        reader.execute(f"DELETE FROM {table}")
    for group in (None, "price"):
        with reader.source(table) as source:
            assert missingness.mi_mcar(source, max_rows=200, group=group).rows_tested < 300


def test_a_missing_table_fails_with_its_cause_at_any_severity(database):
    table = database.load(sales())
    batch = database.batch(table)
    database.execute(f"DROP TABLE {table}")
    outcome = batch.validate(ExpectMissingnessToBeCompletelyAtRandom(severity="info"))
    assert outcome.success is False
    with pytest.raises(ValidationFailed, match=f'no such table: {table}|"{table}" does not exist'):
        enforce(outcome)


@pytest.mark.postgres
def test_a_lost_connection_fails_with_its_cause_at_any_severity(postgres):
    table = postgres.load(sales())
    # Reading this view ends the reader's own session.
    postgres.execute(
        f"CREATE VIEW cut AS SELECT * FROM {table} "
        "WHERE units < 8 OR pg_terminate_backend(pg_backend_pid())"
    )
    asset = postgres.datasource().add_query_asset("cut", query="SELECT * FROM cut")
    batch = asset.add_batch_definition_whole_table("all").get_batch()
    outcome = batch.validate(ExpectMissingnessToBeCompletelyAtRandom(severity="warning"))
    with pytest.raises(ValidationFailed, match=r"database could not be read.*connection"):
        enforce(outcome)
