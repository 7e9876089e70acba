"""The other ways to Spark: Databricks' SQL, Spark Connect and ibis, all with ANSI on."""

import numpy as np
import pytest
import sqlalchemy as sa

import missingness
from missingness.options import McarOptions
from missingness.sources.reading.tables import read_table
from missingness.sources.sql import SqlSource
from tests.backends.databricks import databricks  # noqa: F401
from tests.backends.spark import spark_connect  # noqa: F401

pytestmark = pytest.mark.spark
ROWS, LIMIT = 6_000, 1_000
DECLARED = [-999.9, 1e30, "NA", "1900-01-01"]
# Each column's expression, and its number of holes. One store loses half of its prices.
COLUMNS = {
    "id": ("id", 0),
    "store": ("concat('s', id % 5)", 0),
    "price": ("if(id % 10 = 3, double('nan'), sin(id))", 600),
    "single": ("float(if(id % 30 = 0, -999.9, -999.8))", 200),
    "money": ("cast(if(id % 40 = 0, -999.9, 1) as decimal(8, 2))", 150),
    "it's 50% `off`": (r"array('\r\u00a0', ' NA\t', 'Na', 'a')[id % 4]", 3_000),
    "late flag": ("if(id < 2000, null, id % 7 = 0)", 2_000),
    "day": ("if(id % 6 = 0, date'1900-01-01', date'2024-05-01')", 1_000),
    "at": ("if(id % 8 = 0, timestamp'1900-01-01', timestamp'2024-05-01')", 750),
    "raw": ("if(id % 3 = 0, binary('NA'), x'ff')", 2_000),
    "list": ("if(id % 12 = 0, null, array(id))", 500),
    "pairs": ("if(id % 15 = 0, null, map('a', id))", 400),
}


@pytest.fixture(
    params=["databricks", "spark_connect", pytest.param("ibis", marks=pytest.mark.ibis)]
)
def select(request):
    """Makes a table of these expressions, in the form that this route takes."""
    if request.param == "databricks":
        connection = request.getfixturevalue("databricks")
        session = connection.info["spark"]
    elif request.param == "ibis":
        session = request.getfixturevalue("spark").newSession()
        session.conf.set("spark.sql.ansi.enabled", "true")
        backend = pytest.importorskip("ibis", reason="ibis is not installed").pyspark.connect(
            session
        )
    else:
        session = request.getfixturevalue("spark_connect")

    def table(expressions):
        frame = session.range(ROWS).selectExpr(*expressions.values()).toDF(*expressions)
        frame.createOrReplaceTempView("sales")
        if request.param == "databricks":
            return SqlSource(connection, sa.table("sales"))
        return backend.table("sales") if request.param == "ibis" else frame

    return table


@pytest.mark.parametrize("max_rows", ["all", LIMIT])
def test_every_type_is_counted(select, max_rows):
    data = select({name: expression for name, (expression, _) in COLUMNS.items()})
    settings = McarOptions.parse({"missing_values": DECLARED, "max_rows": max_rows})
    table, _ = read_table(data, settings)
    assert {each.name: each.holes for each in table.columns} == {
        name: holes for name, (_, holes) in COLUMNS.items()
    }
    assert "estimated" not in str(table.notes)
    if max_rows == LIMIT:
        assert len(table) == pytest.approx(LIMIT, rel=0.15)
        assert np.mean(table.draws[table.draws < table.keep]) == pytest.approx(
            table.keep / 2, rel=0.1
        )
        assert np.mean(table["id"].levels) == pytest.approx(ROWS / 2, rel=0.1)


def test_an_outage_is_found_in_a_sample_of_groups(select):
    plain = {name: COLUMNS[name][0] for name in ("store", "price")}
    result = missingness.mi_mcar(
        select({**plain, "customer": "id % 2000"}), max_rows=LIMIT, group="customer"
    )
    assert (result.findings[0].column, result.findings[0].related_to) == ("price", ("store",))
    assert result.rows_tested == pytest.approx(LIMIT, rel=0.25)


@pytest.mark.parametrize("select", ["databricks", "spark_connect"], indirect=True)
def test_a_type_that_cannot_be_read_has_its_nulls_counted(select):
    kinds = {
        "document": "parse_json('{\"a\": 1}')",
        "months": "make_ym_interval(1, 2)",
        "calendar": "make_interval(1, 2, 3)",
        "wait": "make_dt_interval(1)",
        "record": "named_struct('a', map(1, 2))",
    }
    data = select({name: f"if(id % 4 = 0, null, {each})" for name, each in kinds.items()})
    found = missingness.patterns(data, max_rows=LIMIT).n_missing
    assert [found[name] for name in kinds] == [ROWS // 4] * len(kinds)
