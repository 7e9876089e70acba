"""The rows at fault in GX's result formats, accepted findings, and a table's own history."""

import json

import great_expectations as gx
import pytest
import sqlalchemy as sa

from benchmarks.streams import orders, outage
from gx_missingness import (
    ExpectMissingnessToBeCompletelyAtRandom,
    ExpectMissingnessToHaveNoUnobservedSource,
    ExpectMissingnessToMatchHistory,
)
from tests.backends.spark import spark, to_spark  # noqa: F401
from tests.backends.sql import database, sqlite  # noqa: F401
from tests.gx.support import add_checkpoint, batch_of, loans, outcomes, run

COMPLETE = {
    "result_format": "COMPLETE",
    "unexpected_index_column_names": ["id"],
    "include_unexpected_rows": True,
}


@pytest.fixture
def table():
    return loans().assign(id=lambda t: (t.index * 7919) % 1009)


def at_fault(table):
    return table[(table["Job"] == "freelance") & table["Income"].isna()]


def result_of(batch, result_format):
    expectation = ExpectMissingnessToBeCompletelyAtRandom(exclude=["id"])
    outcome = batch.validate(expectation, result_format=result_format)
    assert not outcome.exception_info["raised_exception"], outcome.exception_info
    json.dumps(outcome.to_json_dict())
    return outcome.result


def test_pandas_gives_the_rows_only_when_asked(table):
    batch, rows = batch_of(table), at_fault(table)
    assert not result_of(batch, "BOOLEAN_ONLY")
    basic = result_of(batch, "BASIC")
    assert (basic["element_count"], basic["unexpected_count"]) == (len(table), len(rows))
    assert not any("list" in key or "rows" in key or "query" in key for key in basic)
    assert result_of(batch, "SUMMARY")["partial_unexpected_index_list"] == [*rows.index[:20]]
    complete = result_of(batch, "COMPLETE")
    assert complete["unexpected_index_list"] == [*rows.index]
    assert eval(complete["unexpected_index_query"], {"df": table}).equals(rows)
    named = result_of(batch, COMPLETE)
    assert named["unexpected_index_list"] == rows[["id"]].to_dict("records")
    assert len(named["unexpected_rows"]) == 20


def test_an_index_that_may_name_people_is_not_in_a_summary(table):
    table.index = [f"user{each}@example.org" for each in table.index]
    assert "example.org" not in str(result_of(batch_of(table), "SUMMARY"))


def test_a_database_gives_a_query_that_selects_them(table, database):  # noqa: F811
    result, ids = result_of(database.batch(table), COMPLETE), set(at_fault(table)["id"])
    assert result["unexpected_count"] == len(ids)
    assert {each["id"] for each in result["unexpected_index_list"]} == ids
    with database.engine.connect() as connection:
        rows = connection.execute(sa.text(result["unexpected_index_query"])).mappings()
        assert {each["id"] for each in rows} == ids


@pytest.mark.spark
def test_spark_gives_a_filter_that_selects_them(table, spark):  # noqa: F811
    from pyspark.sql import functions

    frame, ids = to_spark(spark, table), set(at_fault(table)["id"])
    sources = gx.get_context(mode="ephemeral").data_sources
    asset = sources.add_spark("spark").add_dataframe_asset("frame")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    result = result_of(batch, COMPLETE)
    assert {each["id"] for each in result["unexpected_index_list"]} == ids
    rows = eval(result["unexpected_index_query"], {"df": frame, "F": functions})
    assert {each["id"] for each in rows.collect()} == ids


def test_an_entry_and_a_history_survive_a_stored_suite(tmp_path):
    entry = {"column": "amount", "segment": {"store": ["B"]}, "reason": "x", "until": "2999-01-01"}
    options = {"time": "at", "period": "day", "window": 10, "not_missing": {"age": [0]}}
    expectations = [
        ExpectMissingnessToMatchHistory(**options),
        ExpectMissingnessToMatchHistory(**options, accept=[entry]),
        ExpectMissingnessToMatchHistory(**options, at={"$PARAMETER": "day"}),
    ]
    add_checkpoint(gx.get_context(project_root_dir=tmp_path, mode="file"), expectations)
    checkpoint = gx.get_context(project_root_dir=tmp_path, mode="file").checkpoints.get("loans")
    result = run(
        checkpoint, orders(15, outage(14, 14)), expectation_parameters={"day": "2024-01-14"}
    )
    assert [each.success for each in outcomes(result)] == [False, True, True]


def test_a_suite_reads_a_database_once_for_each_run(table, sqlite):  # noqa: F811
    name, queries = sqlite.load(table), []
    batch = sqlite.batch(name)

    def count(connection, cursor, statement, *_):
        queries.append(statement)

    def validate(*expectations):
        queries.clear()
        return batch.validate(gx.ExpectationSuite("loans", expectations)).success, len(queries)

    first = ExpectMissingnessToBeCompletelyAtRandom(given=["Job"])
    others = (
        ExpectMissingnessToBeCompletelyAtRandom(given=["Job"], alpha=0.001),
        ExpectMissingnessToHaveNoUnobservedSource(target="Age"),
    )
    sa.event.listen(sa.Engine, "before_cursor_execute", count)
    try:
        assert validate(first) == validate(first, *others)
        assert validate(first)[0] and queries
        sqlite.execute(f'UPDATE {name} SET "Income" = NULL WHERE "Age" > 60')
        assert not validate(first)[0]
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", count)


def test_a_failure_to_count_the_rows_keeps_the_findings(table, sqlite):  # noqa: F811
    batch = sqlite.batch(table)

    def refuse(connection, cursor, statement, *_):
        if statement.startswith("SELECT count(*) AS count_1 \nFROM"):
            raise sa.exc.OperationalError(statement, {}, Exception("canceled"))

    sa.event.listen(sa.Engine, "before_cursor_execute", refuse)
    try:
        with pytest.warns(UserWarning, match="could not be counted.*canceled"):
            result = result_of(batch, "SUMMARY")
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", refuse)
    assert "freelance" in result["details"]["message"] and "unexpected_count" not in result
