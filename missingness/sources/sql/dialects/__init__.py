"""What differs between databases, in one class for each: types, holes, casts and literals.

Each rule mirrors `encoding.find_holes`, which has the last word on the rows that are fetched.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect

from missingness.errors import MissingnessError
from missingness.sources.sql.dialects import warehouses
from missingness.sources.sql.dialects.base import Dialect
from missingness.sources.sql.dialects.duckdb import DuckDb
from missingness.sources.sql.dialects.mysql import MySql
from missingness.sources.sql.dialects.postgres import Postgres
from missingness.sources.sql.dialects.sqlite import Sqlite

__all__ = ["Dialect", "dialect_of", "text_of", "writer_for"]

DIALECTS: dict[str, type[Dialect]] = {
    "bigquery": warehouses.BigQuery,
    "databricks": warehouses.Databricks,
    "duckdb": DuckDb,
    "mariadb": MySql,
    "mssql": warehouses.SqlServer,
    "mysql": MySql,
    "oracle": warehouses.Oracle,
    "postgresql": Postgres,
    "redshift": warehouses.Redshift,
    "snowflake": warehouses.Snowflake,
    "spark": warehouses.Databricks,
    "sqlite": Sqlite,
    "trino": warehouses.Trino,
}


def dialect_of(name: str) -> Dialect:
    """`name` is SQLAlchemy's, as in `connection.dialect.name`."""
    return DIALECTS.get(name, Dialect)()


def writer_for(database: Any) -> tuple[Dialect, sa.Dialect]:
    """Ours and SQLAlchemy's, from a name, a dialect, an engine or a connection."""
    given = getattr(database, "dialect", database)
    name = str(given if isinstance(given, str) else getattr(given, "name", "")).lower()
    name = {"postgres": "postgresql"}.get(name, name)
    dialect = dialect_of(name.partition("+")[0])
    if isinstance(dialect, warehouses.Databricks):
        # SQLAlchemy has no dialect for Spark.
        writer = DefaultDialect(paramstyle="named", supports_native_boolean=True)
        writer.identifier_preparer = sa.sql.compiler.IdentifierPreparer(writer, "`", None, "`")
        return dialect, writer
    try:
        kind: Any = given if isinstance(given, type) else type(given)
        if isinstance(given, str):
            kind = sa.URL.create("postgresql" if name == "duckdb" else name).get_dialect()
        # A driver's own style of parameters would double each per cent sign.
        return dialect, kind(paramstyle="named")
    except (sa.exc.NoSuchModuleError, TypeError) as error:
        raise MissingnessError(
            f"Unknown SQL dialect: {database!r}. Pass a SQLAlchemy dialect, or a name such as "
            "'postgresql', 'sqlite', 'duckdb', 'mysql' or 'spark'. Others need their package."
        ) from error


def text_of(sql: Any, dialect: Dialect, writer: sa.Dialect) -> str:
    """With its parameters written out, which several of SQLAlchemy's dialects get wrong."""

    def written(part: Any, **_: Any) -> Any:
        if not isinstance(part, sa.BindParameter) or part.expanding:
            return None
        if isinstance(part.value, bool):
            return sa.true() if part.value else sa.false()
        return sa.literal_column(dialect.literal(part.value))

    traverse: Any = sa.sql.visitors.replacement_traverse
    sql = traverse(sql, {}, written)
    return str(sql.compile(dialect=writer, compile_kwargs={"literal_binds": True}))
