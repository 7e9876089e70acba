"""The types that only some databases have. None stops a test, and each has its holes counted."""

import pyarrow as pa
import pytest
import sqlalchemy as sa

import missingness
from missingness.model.table import Kind
from missingness.options import McarOptions
from missingness.sources.reading.tables import read_table
from missingness.sources.sql import source as sql
from missingness.sources.sql.dialects import Dialect
from missingness.sources.sql.dialects.columns import Storage
from tests.backends.sql import NUMBERS, Database, validate

ROWS = 1_500
DECLARED = [-999.9, 1e30, 1e-60, "NA", "0000-00-00"]
# A column's type, a value that is missing there, and one that is not.
MARIADB = [
    ("FLOAT", "-999.9", "-999.8"),
    ("DOUBLE", "1e30", "1"),
    ("DECIMAL(8, 2)", "-999.9", "1"),
    ("DATE", "'0000-00-00'", "'2024-05-01'"),
    ("DATETIME", "'0000-00-00'", "'2024-05-01'"),
    ("VARCHAR(9)", "'NA'", "'Na'"),
    ("VARCHAR(9) CHARACTER SET latin1", "'\r\u00a0'", "'é'"),
    ("ENUM('NA', 'b')", "'NA'", "'b'"),
    ("SET('a', 'b')", "''", "'a,b'"),
    ("JSON", "'null'", "'[1]'"),
    ("JSON", "'\" NA\"'", "'\"null\"'"),
    ("BLOB", "'NA'", "x'ff'"),
    ("BIT(3)", "NULL", "b'101'"),
    ("BIGINT UNSIGNED", "NULL", "18446744073709551615"),
    ("YEAR", "NULL", "2024"),
    ("POINT", "NULL", "point(1, 2)"),
    ("UUID", "NULL", "uuid()"),
    ("INET6", "NULL", "'2001:db8::1'"),
]
DUCKDB = [
    ("FLOAT", "-999.9", "-999.8"),
    ("VARCHAR", "'\r\u00a0'", "'Na'"),
    ("JSON", "'null'", "'[1]'"),
    ("ENUM('NA', 'b')", "'NA'", "'b'"),
    ("UUID", "NULL", "uuid()"),
    ("HUGEINT", f"{int(1e30)}", "1"),
    ("DECIMAL(38, 18)", "-999.9", "1"),
    ("BIT", "NULL", "'101'"),
    ("TIMETZ", "NULL", "'01:00:00+02'"),
    ("TIMESTAMP_NS", "NULL", "'2024-05-01'"),
    ("DATE", "NULL", "'infinity'"),
    ("INT[2]", "NULL", "[1, 2]"),
    ("MAP(INT, INT)", "NULL", "MAP([1], [2])"),
    ("UNION(a INT, b TEXT)", "NULL", "1"),
]
POSTGRES = [
    ("daterange", "NULL", "'[2024-05-01,infinity)'"),
    ("tstzrange", "NULL", "'[2024-05-01,infinity)'"),
    ("date[]", "NULL", "'{infinity}'"),
    ("xml", "NULL", "'<a/>'"),
    ("tsvector", "NULL", "'a b'"),
    ("money", "NULL", "'1'"),
    ("inet", "NULL", "'192.0.2.1'"),
]


def table_of(database, columns):
    """The first four rows in five are missing, so that the first rows show no value."""
    numbers = database.load(pa.table({"i": range(ROWS)}))
    name = f"types_{next(NUMBERS)}"
    listed = ", ".join(f"c{at} {kind}" for at, (kind, _, _) in enumerate(columns))
    holes, values = (", ".join(each[side] for each in columns) for side in (1, 2))
    with database.engine.begin() as connection:
        for statement in (
            f"CREATE TABLE {name} (i INT, {listed})",
            f"INSERT INTO {name} SELECT i, {holes} FROM {numbers} WHERE i < 1200",
            f"INSERT INTO {name} SELECT i, {values} FROM {numbers} WHERE i >= 1200",
        ):
            connection.exec_driver_sql(statement)
    return name


@pytest.mark.parametrize("max_rows", ["all", 500])
@pytest.mark.parametrize(
    ("engine", "columns"),
    [
        pytest.param("mariadb", MARIADB, marks=pytest.mark.mariadb),
        pytest.param("duckdb", DUCKDB, marks=pytest.mark.ibis),
        pytest.param("postgres", POSTGRES, marks=pytest.mark.postgres),
    ],
)
def test_holes_are_counted_in_every_type(engine, columns, max_rows, request):
    # Of PostgreSQL's two drivers, this one refuses more values.
    database = Database(request.getfixturevalue(engine).url.replace("psycopg2", "psycopg"))
    with database.source(table_of(database, columns)) as source:
        found = missingness.patterns(
            source, missing_values=DECLARED, not_missing="all", max_rows=max_rows
        )
    assert found.n_missing == {"i": 0} | {f"c{at}": 1_200 for at in range(len(columns))}
    assert "estimated" not in str(found.notes)


@pytest.fixture
def standard_sql(monkeypatch):
    monkeypatch.setattr(sql, "dialect_of", lambda name: Dialect())


@pytest.mark.postgres
@pytest.mark.parametrize("max_rows", ["all", 500])
def test_an_unknown_database_is_asked_what_each_column_allows(postgres, standard_sql, max_rows):
    """PostgreSQL cannot trim a boolean or sort a point, and psycopg cannot fetch this range."""
    kinds = [("text", "' '", "'a'"), ("boolean", "NULL", "true"), ("point", "NULL", "'1,2'")]
    table = table_of(postgres, [*kinds, ("daterange", "'[2024-05-01,infinity)'", "NULL")])
    url = postgres.url.replace("psycopg2", "psycopg")
    engine = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        source = sql.SqlSource(connection, sa.table(table))
        read, _ = read_table(source, McarOptions.parse({"max_rows": max_rows}))
    assert [each.holes for each in read.columns] == [0, 1_200, 1_200, 1_200, 300]
    assert (read["c1"].kind, read["c3"].kind) == (Kind.CATEGORY, Kind.OPAQUE)
    assert source.place_of(source.names()[0]).storage is Storage.INTEGER


@pytest.mark.postgres
def test_names_keep_their_case_where_sqlalchemy_would_change_it(postgres, standard_sql):
    """As it does on Snowflake and Oracle."""
    table = postgres.load(pa.table({"INCOME": [1, None, None], "income": [1, 2, None]}))
    database = Database(postgres.url)
    database.engine.dialect.requires_name_normalize = True
    with database.source(table) as source:
        assert missingness.patterns(source).n_missing == {"INCOME": 2, "income": 1}
    with database.source(postgres.load(pa.table({"INCOME": [1, None], "AGE": [1, 2]}))) as source:
        for name in ("INCOME", "income"):
            assert missingness.patterns(source, columns=name).n_missing == {"income": 1}


@pytest.mark.mariadb
def test_mariadb_opens_json_however_its_keys_are_spelt(mariadb):
    documents = [r'{"\u00e9": 1, "-1": 2, "a": 3}', '{"a": null, "-1": 2, "é": 1}', '{"A": 1}', "7"]
    texts = mariadb.load(pa.table({"doc": documents * 30}))
    mariadb.execute(
        f"CREATE TABLE {texts}_json (doc JSON)", f"INSERT INTO {texts}_json SELECT * FROM {texts}"
    )
    with mariadb.source(f"{texts}_json") as source:
        found = missingness.patterns(source, max_rows=100).n_missing
    assert found == {"doc": 0, "doc.é": 60, "doc.-1": 60, "doc.a": 90, "doc.A": 90}


@pytest.mark.mariadb
def test_mariadb_samples_many_texts_in_any_order_and_keeps_case_apart(mariadb):
    texts = {f"t{at}": [("a", "A", "b")[row % 3] for row in range(300)] for at in range(180)}
    table = pa.table({**texts, "i": [row // 3 for row in range(300)]})
    samples = []
    for rows in (table, table.take(list(range(299, -1, -1)))):
        with mariadb.source(rows) as source:
            frame = source.sample(source.names(), McarOptions.parse({"max_rows": 100})).frame
        samples.append(sorted(zip(frame[0], frame[180], strict=True)))
    assert samples[0] == samples[1]
    assert 60 < len(samples[0]) < 140


@pytest.mark.parametrize("max_rows", ["all", 500])
@pytest.mark.parametrize(
    "engine",
    [
        pytest.param("mariadb", marks=pytest.mark.mariadb),
        pytest.param("duckdb", marks=pytest.mark.ibis),
    ],
)
def test_an_outage_is_found_through_gx(engine, max_rows, request):
    database = request.getfixturevalue(engine)
    table = pa.table(
        {
            "store": [f"s{row % 5}" for row in range(ROWS)],
            "grade": ["\r" if row % 10 == 3 else "xyz"[row % 3] for row in range(ROWS)],
            "customer": [f"c{row % 499}" for row in range(ROWS)],
        }
    )
    details = validate(database.batch(table), max_rows=max_rows, group="customer")
    assert (details["findings"][0]["column"], details["passed"]) == ("grade", False)
