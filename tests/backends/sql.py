"""Real databases. Use them with `from tests.backends.sql import database, postgres, sqlite`.

    batch = postgres.batch(frame)                  # a GX batch of a new table
    validate(batch, "mi_us", target="y")           # the result's to_dict(), through GX
    with sqlite.source(frame) as source:           # the same table, for the plain functions
        missingness.mi_mcar(source)

`frame` is a pandas frame, or an Arrow table, which keeps NaN apart from NULL.
"""

import atexit
import itertools
from contextlib import ExitStack, contextmanager
from functools import cache

import great_expectations as gx
import pyarrow as pa
import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

import gx_missingness
from benchmarks.mariadb_server import find_mariadb, mariadb_server
from benchmarks.postgres_server import find_programs, postgres_server
from missingness.sources.sql import SqlSource

EXPECTATIONS = {
    "mi_mcar": gx_missingness.ExpectMissingnessToBeCompletelyAtRandom,
    "mi_us": gx_missingness.ExpectMissingnessToHaveNoUnobservedSource,
    "drift": gx_missingness.ExpectMissingnessToMatchBaseline,
}
NUMBERS = itertools.count()


class Database:
    def __init__(self, url):
        self.url = url
        self.engine = sa.create_engine(url, poolclass=sa.NullPool)
        self.kind = self.engine.dialect.name

    def execute(self, *statements):
        with self.engine.begin() as connection:
            for statement in statements:
                connection.execute(sa.text(statement))

    def load(self, frame):
        """Write a new table with native column types, and give its name."""
        if not isinstance(frame, pa.Table):
            frame = pa.Table.from_pandas(frame, preserve_index=False)
        if self.kind == "duckdb":
            name = f"table_{next(NUMBERS)}"
            with self.engine.begin() as connection:
                connection.exec_driver_sql("register", ("arrow_rows", frame))
                connection.exec_driver_sql(f"CREATE TABLE {name} AS SELECT * FROM arrow_rows")
            return name
        if self.kind == "snowflake":
            name = f"table_{next(NUMBERS)}"
            with self.engine.begin() as connection:
                inner = connection.connection.driver_connection._duck_conn
                # As if it was created without quotes, and with the types that fakesnow has.
                names = [x.upper() if x.isidentifier() else x for x in frame.column_names]
                kinds = map(_for_fakesnow, frame.schema.types)
                frame = frame.rename_columns(names).cast(pa.schema(zip(names, kinds, strict=True)))
                inner.from_arrow(frame).create(name.upper())
            return name
        columns, values = [], []
        for at, field in enumerate(frame.schema):
            kind, cells = _sql_type(field.type), frame.column(at).to_pylist()
            if self.kind == "mysql":
                kind, cells = _for_mariadb(kind, cells)
            if self.kind in ("sqlite", "mysql") and getattr(kind, "timezone", False):
                # SQLAlchemy would drop the zone.
                kind, cells = sa.Text(), [each and each.isoformat() for each in cells]
            columns.append(sa.Column(field.name, kind, key=f"c{at}", quote=True))
            values.append(cells)
        table = sa.Table(f"table_{next(NUMBERS)}", sa.MetaData(), *columns)
        rows = [dict(zip(table.c.keys(), row, strict=True)) for row in zip(*values, strict=True)]
        with self.engine.begin() as connection:
            table.create(connection)
            if rows:
                # RETURNING makes SQLAlchemy send many rows in one statement.
                connection.execute(table.insert().returning(sa.literal_column("1")), rows)
        return table.name

    def datasource(self):
        sources = gx.get_context(mode="ephemeral").data_sources
        add = {"sqlite": sources.add_sqlite, "postgresql": sources.add_postgres}.get(
            self.kind, sources.add_sql
        )
        return add("database", connection_string=self.url)

    def batch(self, frame_or_table):
        asset = self.datasource().add_table_asset("asset", table_name=self._table(frame_or_table))
        return asset.add_batch_definition_whole_table("all").get_batch()

    @contextmanager
    def source(self, frame_or_table):
        table = sa.table(self._table(frame_or_table))
        with self.engine.connect() as connection:
            yield SqlSource(connection, table)

    def _table(self, frame_or_table):
        return frame_or_table if isinstance(frame_or_table, str) else self.load(frame_or_table)


def validate(batch, test="mi_mcar", **options):
    """Run "mi_mcar", "mi_us" or "drift" on any GX batch, and give the result's `to_dict()`."""
    outcome = batch.validate(EXPECTATIONS[test](**options))
    assert not outcome.exception_info["raised_exception"], outcome.exception_info
    assert outcome.success == outcome.result["details"]["passed"]
    return outcome.result["details"]


@pytest.fixture
def sqlite(tmp_path):
    return Database(f"sqlite:///{tmp_path / 'test.db'}")


@pytest.fixture
def duckdb(tmp_path):
    pytest.importorskip("duckdb_engine", reason="duckdb-engine is not installed")
    return Database(f"duckdb:///{tmp_path / 'test.duckdb'}")


@pytest.fixture
def snowflake():
    """Snowflake's own dialect and driver interface, on DuckDB in this process."""
    fakesnow = pytest.importorskip("fakesnow", reason="fakesnow is not installed")
    pytest.importorskip("snowflake.sqlalchemy", reason="snowflake-sqlalchemy is not installed")
    with fakesnow.patch():
        database = Database("snowflake://user:password@account/db/public")

        @sa.event.listens_for(database.engine, "before_cursor_execute", retval=True)
        def fill_in(connection, cursor, statement, parameters, *_):
            # The real driver undoes SQLAlchemy's %% without parameters too.
            return statement if parameters else statement.replace("%%", "%"), parameters

        yield database


@pytest.fixture
def postgres():
    return _postgres()


@pytest.fixture
def mariadb():
    return _mariadb()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def database(request, tmp_path):
    if request.param == "postgres":
        return _postgres()
    return Database(f"sqlite:///{tmp_path / 'test.db'}")


@cache
def _postgres():
    """One server for the process, however many modules import the fixtures."""
    pytest.importorskip("psycopg2", reason="the PostgreSQL driver psycopg2 is not installed")
    if (programs := find_programs()) is None:
        pytest.skip("PostgreSQL's server programs (initdb, pg_ctl) are not installed")
    return _until_exit(postgres_server(programs))


@cache
def _mariadb():
    pytest.importorskip("pymysql", reason="the MariaDB driver PyMySQL is not installed")
    if (program := find_mariadb()) is None:
        pytest.skip("MariaDB's server (mariadbd) is not installed")
    return _until_exit(mariadb_server(program))


def _until_exit(server):
    stack = ExitStack()
    url = stack.enter_context(server)
    atexit.register(stack.close)
    return Database(url)


def _for_fakesnow(kind):
    if pa.types.is_nested(kind) or pa.types.is_duration(kind):
        pytest.xfail(f"fakesnow has no {kind}")
    return pa.timestamp("us", kind.tz) if pa.types.is_timestamp(kind) else kind


def _for_mariadb(kind, cells):
    """It has no NaN and no time of day: its TIME is a duration, and its REAL a double."""
    if isinstance(kind, sa.Float):
        kind = sa.FLOAT() if isinstance(kind, sa.REAL) else kind
        return kind, [each if each == each else None for each in cells]
    if isinstance(kind, sa.Time):
        return sa.Text(), [each and each.isoformat().removesuffix(":00") for each in cells]
    if isinstance(kind, sa.Interval):
        return mysql.TIME(), cells
    return kind, cells


def _sql_type(kind):
    if pa.types.is_dictionary(kind):
        return _sql_type(kind.value_type)
    if pa.types.is_timestamp(kind):
        return sa.DateTime(timezone=kind.tz is not None)
    if pa.types.is_decimal(kind):
        return sa.Numeric(kind.precision, kind.scale)
    for matches, sql_type in (
        (pa.types.is_boolean, sa.Boolean),
        (pa.types.is_integer, sa.BigInteger),
        (pa.types.is_float32, sa.REAL),
        (pa.types.is_floating, sa.Double),
        (pa.types.is_date, sa.Date),
        (pa.types.is_time, sa.Time),
        (pa.types.is_duration, sa.Interval),
        (pa.types.is_binary, sa.LargeBinary),
    ):
        if matches(kind):
            return sql_type()
    return sa.JSON(none_as_null=True) if pa.types.is_nested(kind) else sa.Text()
