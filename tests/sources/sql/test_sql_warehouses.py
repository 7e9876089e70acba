"""Snowflake on fakesnow. For the others, each statement is compiled by the real dialect."""

import importlib
import re

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

import missingness
from missingness.sources.sql.dialects import text_of, writer_for

pytestmark = pytest.mark.warehouses
AWKWARD = ["10% off", "C:\\in\\", "it's", "a\nb", "${x} :a %(b)s {0}", "é収"]
# SQLAlchemy's name, the package that has the dialect, and sqlglot's name.
WAREHOUSES = {
    "bigquery": ("sqlalchemy_bigquery", "bigquery"),
    "redshift": ("sqlalchemy_redshift", "redshift"),
    "snowflake": ("snowflake.sqlalchemy", "snowflake"),
    "mssql": ("sqlalchemy", "tsql"),
    "oracle": ("sqlalchemy", "oracle"),
    "spark": ("sqlalchemy", "spark"),
}
# What sqlglot leaves as it is, and DuckDB lacks.
UNCARRIED = {r"BTRIM\(": "TRIM(", r"TEXT\(MAX\)": "TEXT", r"%S\.%f": "%S"}


def orders(label="B"):
    """On the last day, one store loses its amounts by night."""
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.integers(0, 8 * 86_400, 4_000))
    at = pd.Timestamp("2025-03-03") + pd.to_timedelta(seconds, unit="s")
    store, amount = rng.choice(["A", label, "C"], len(at)), rng.gamma(9, 5, len(at))
    amount[(store == label) & (at.day == 10)] = np.nan
    tip = np.where((at.hour < 6) | (at.weekday == 6), np.nan, rng.random(len(at)))
    return pd.DataFrame({"at": at, "store": store, "amount": amount, "tip": tip})


@pytest.fixture(params=WAREHOUSES)
def parsed(request):
    sqlglot = pytest.importorskip("sqlglot", reason="sqlglot is not installed")
    package, reader = WAREHOUSES[request.param]
    pytest.importorskip(package, reason=f"{package} is not installed")

    def parse(text):
        return sqlglot.parse_one(text, read=reader)

    parse.name, parse.nodes = request.param, importlib.import_module("sqlglot.expressions")
    return parse


@pytest.mark.parametrize("label", AWKWARD)
def test_a_label_reads_back(parsed, label):
    table = orders(label).drop(columns="tip")
    condition = missingness.monitor(table, "at", period="day").findings[0].sql(parsed.name)
    texts = parsed(condition).find_all(parsed.nodes.Literal, parsed.nodes.National)
    # sqlglot keeps the backslash that Spark drops before a brace.
    assert label in [each.this.replace("\\{", "{") for each in texts]


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_a_period_is_on_the_bare_column(parsed, zone):
    table = orders().drop(columns="tip")
    table["at"] = table["at"].dt.tz_localize("UTC").dt.tz_convert(zone)
    condition = missingness.monitor(table, "at", period="day", at="2025-03-10").findings[0]
    uses = parsed(condition.sql(parsed.name)).find_all(parsed.nodes.Column)
    parents = {type(each.parent).__name__ for each in uses if each.name.lower() == "at"}
    assert parents == {"GTE", "LT"}


def test_every_statement_compiles(parsed, duckdb, monkeypatch):
    """The warehouse's class builds each one, and sqlglot carries it to DuckDB for its answer."""
    dialect, writer = writer_for(parsed.name)
    table, statements = orders(), []

    def carry(connection, query, *_):
        query.compile(dialect=writer)
        statements.append(parsed(text_of(query, dialect, writer)))
        text = statements[-1].sql("duckdb")
        for theirs, ours in UNCARRIED.items():
            text = re.sub(theirs, ours, text)
        return sa.text(text.replace(":", "\\:")), [], {}

    with duckdb.source(table) as source:
        assert source.names()
        source._dialect = dialect
        sa.event.listen(source._connection, "before_execute", carry, retval=True)
        options = {"max_rows": 1_000, "missing_values": [-999, "NA", "1900-01-01"]}
        tested = missingness.mi_mcar(source, columns=["tip"], **options)
        latest = missingness.monitor(source, "at", period="day", columns=["amount"], **options)
        for result, column in ((tested, "tip"), (latest, "amount")):
            rows = pd.concat([each.rows(table) for each in result.alarms])
            assert source.count_in(result.at_fault) == rows.index.nunique() > 100, column
    assert len(statements) > 5


def test_snowflake_is_asked_for_its_own_spelling_of_a_name(snowflake):
    """fakesnow ignores the case of names, where Snowflake would refuse "amount"."""
    table, statements = orders().drop(columns="tip"), []
    with snowflake.source(table) as source:
        result = missingness.monitor(source, "at", period="day")
        sa.event.listen(
            source._connection, "before_cursor_execute", lambda *a: statements.append(a[2])
        )
        assert source.count_in(result.at_fault) == table["amount"].isna().sum()
    for text in (*statements, result.findings[0].sql("snowflake")):
        assert set(re.findall(r"(?i)\W(amount|store|at)\W", text)) == {"AMOUNT", "STORE", "AT"}
