"""The SQL for the databases that cannot run here, held to the rules in their manuals."""

import datetime

import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import mssql, oracle

from missingness.columns.holes import Declared
from missingness.sources.sql.dialects import dialect_of
from missingness.sources.sql.dialects.columns import SqlColumn, Storage

DECLARED = Declared([-999, float("inf"), "NA", False, "1900-01-01"])


def holes(name, storage, count=1):
    columns = (SqlColumn("", sa.column(f"c{at}"), storage) for at in range(count))
    return sa.select(*(sa.case((dialect_of(name).is_hole(each, DECLARED), 1)) for each in columns))


@pytest.mark.parametrize(
    ("name", "kind", "storage"),
    [
        ("bigquery", "RECORD", Storage.NESTED),
        ("bigquery", "GEOGRAPHY", Storage.NESTED),
        ("bigquery", "TIMESTAMP", Storage.ZONED),
        ("bigquery", "BIGNUMERIC", Storage.DECIMAL),
        ("snowflake", 10, Storage.NESTED),
        ("redshift", 16, Storage.BOOLEAN),
        ("redshift", 4000, Storage.NESTED),
        ("mssql", datetime.datetime, Storage.TIMESTAMP),
        ("mssql", bytearray, Storage.NESTED),
        ("mssql", str, None),
        ("oracle", "<DbType DB_TYPE_BOOLEAN>", Storage.BOOLEAN),
        ("oracle", "<DbType DB_TYPE_CLOB>", Storage.NESTED),
        ("trino", "array(timestamp(3) with time zone)", Storage.NESTED),
    ],
)
def test_a_drivers_name_for_a_type_is_known(name, kind, storage):
    assert dialect_of(name).storage_of(kind) is storage


@pytest.mark.parametrize("name", ["bigquery", "snowflake", "redshift", "mssql", "oracle"])
def test_what_cannot_be_read_is_only_asked_whether_it_is_null(name):
    dialect, column = dialect_of(name), SqlColumn("", sa.column("tags"), Storage.NESTED)
    uses = (dialect.is_hole(column, DECLARED), dialect.sort_key(column), dialect.fetched(column))
    text = str(sa.select(*uses))
    assert text.count("tags") == text.count("tags IS ") == 3


def test_oracle_casts_with_a_length_and_compares_nothing_with_empty_text():
    compiled = holes("oracle", Storage.OTHER).compile(dialect=oracle.dialect())
    assert "AS VARCHAR2(4000 CHAR)" in str(compiled)
    assert "" not in compiled.params.values()


def test_sql_server_gets_few_parameters_and_no_infinity():
    def sent(storage):
        query = holes("mssql", storage, count=300)
        dialect, options = mssql.dialect(paramstyle="qmark"), {"render_postcompile": True}
        return query.compile(dialect=dialect, compile_kwargs=options)

    assert str(sent(Storage.TEXT)).count("?") < 2_100
    assert float("inf") not in sent(Storage.FLOAT).params.values()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bigquery", "INTERVAL 8580500000 MICROSECOND"),
        ("oracle", "NUMTODSINTERVAL(8580.5, 'SECOND')"),
    ],
)
def test_a_duration_is_written_in_the_databases_own_way(name, text):
    assert dialect_of(name).literal(datetime.timedelta(seconds=8580.5)) == text
