"""How each database spells the few things that a finding's condition needs."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect

from missingness.errors import MissingnessError


@dataclass(frozen=True)
class Vendor:
    """Templates for a value `v`. The defaults are PostgreSQL's.

    `in_zone` gives an instant's clock in a `zone`, and `from_utc` that of a time in UTC. Without
    them, a time is `shifted` by `seconds`. `weekday` gives `monday` and `sunday` for those days.
    """

    text: str = "CAST({v} AS VARCHAR)"
    exact: str = "{v}"
    number: str = "CAST({v} AS DOUBLE PRECISION)"
    time: str = "CAST({v} AS TIMESTAMP)"
    instant: str = "CAST({v} AS TIMESTAMP WITH TIME ZONE)"
    moment: str = "TIMESTAMP {v}"
    hour: str = "EXTRACT(HOUR FROM {v})"
    weekday: str = "EXTRACT(DOW FROM {v})"
    monday: int = 1
    sunday: int = 0
    in_zone: str = "({v} AT TIME ZONE {zone})"
    from_utc: str = "({v} AT TIME ZONE 'UTC' AT TIME ZONE {zone})"
    shifted: str = ""
    field: str = "{v}.{name}"
    field_text: str = ""
    has_nan: bool = True


POSTGRES = Vendor(field="({v} -> {key})", field_text="({v} #>> '{{}}')")
MYSQL = Vendor(
    monday=0,
    sunday=6,
    text="CAST({v} AS CHAR)",
    exact="CAST({v} AS BINARY)",
    number="({v} + 0e0)",
    time="CAST({v} AS DATETIME(6))",
    # A cast alone would drop the offset.
    instant="CONVERT_TZ(CAST(REGEXP_REPLACE({v}, '(Z|[+-]..:..)$', '') AS DATETIME(6)), "
    "IF({v} REGEXP '[+-]..:..$', RIGHT({v}, 6), '+00:00'), '+00:00')",
    weekday="WEEKDAY({v})",
    shifted="TIMESTAMPADD(SECOND, {seconds}, {v})",
    field="JSON_EXTRACT({v}, {path})",
    field_text="NULLIF(JSON_UNQUOTE({v}), 'null')",
    has_nan=False,
)
SPARK = Vendor(
    monday=0,
    sunday=6,
    text="CAST({v} AS STRING)",
    number="CAST({v} AS DOUBLE)",
    instant="CAST({v} AS TIMESTAMP)",
    weekday="weekday({v})",
    in_zone="convert_timezone({zone}, {v})",
    from_utc="convert_timezone('UTC', {zone}, {v})",
)
VENDORS = {
    "postgresql": POSTGRES,
    "mysql": MYSQL,
    "mariadb": MYSQL,
    "spark": SPARK,
    "databricks": SPARK,
    "sqlite": Vendor(
        text="CAST({v} AS TEXT)",
        number="CAST({v} AS REAL)",
        time="{v}",
        instant="{v}",
        moment="julianday({v})",
        hour="CAST(strftime('%H', {v}) AS INTEGER)",
        weekday="CAST(strftime('%w', {v}) AS INTEGER)",
        shifted="julianday({v}, {seconds} || ' seconds')",
        field="json_extract({v}, {path})",
        has_nan=False,
    ),
    "trino": Vendor(
        sunday=7,
        weekday="day_of_week({v})",
        in_zone="CAST(at_timezone({v}, {zone}) AS TIMESTAMP(6))",
        from_utc="CAST(at_timezone(with_timezone({v}, 'UTC'), {zone}) AS TIMESTAMP(6))",
    ),
    "snowflake": Vendor(
        sunday=7,
        weekday="DAYOFWEEKISO({v})",
        in_zone="CAST(CONVERT_TIMEZONE({zone}, {v}) AS TIMESTAMP_NTZ)",
        from_utc="CONVERT_TIMEZONE('UTC', {zone}, {v})",
    ),
    "bigquery": Vendor(
        monday=2,
        sunday=1,
        text="CAST({v} AS STRING)",
        number="CAST({v} AS FLOAT64)",
        time="CAST({v} AS DATETIME)",
        instant="CAST({v} AS TIMESTAMP)",
        moment="DATETIME {v}",
        weekday="EXTRACT(DAYOFWEEK FROM {v})",
        in_zone="DATETIME({v}, {zone})",
        from_utc="DATETIME(TIMESTAMP({v}), {zone})",
    ),
    "mssql": Vendor(
        monday=0,
        sunday=6,
        text="CAST({v} AS NVARCHAR(MAX))",
        time="CAST({v} AS DATETIME2)",
        instant="CAST({v} AS DATETIMEOFFSET)",
        moment="CAST({v} AS DATETIME2)",
        hour="DATEPART(hour, {v})",
        weekday="(DATEDIFF(day, 0, {v}) % 7)",
        shifted="DATEADD(second, {seconds}, CAST(SWITCHOFFSET({v}, 0) AS DATETIME2))",
        has_nan=False,
    ),
}


class _SparkCompiler(sa.sql.compiler.SQLCompiler):
    def render_literal_value(self, value: Any, type_: Any) -> str:
        if not isinstance(value, str):
            return super().render_literal_value(value, type_)
        # Spark joins 'it''s' into "its", and fills in ${a} from its configuration.
        escaped = value.replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\{")
        return f"'{escaped}'"


class _Spark(DefaultDialect):
    """SQLAlchemy has no dialect for Spark."""

    name = "spark"
    statement_compiler = _SparkCompiler
    supports_native_boolean = True

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.identifier_preparer = sa.sql.compiler.IdentifierPreparer(self, "`", escape_quote="`")
        self.identifier_preparer.escape_to_quote = "``"


def sql_dialect(dialect: Any) -> tuple[sa.Dialect, Vendor]:
    """From a name, a dialect, an engine or a connection."""
    given = getattr(dialect, "dialect", dialect)
    name = given.lower() if isinstance(given, str) else getattr(given, "name", None)
    name = {"postgres": "postgresql"}.get(name or "", name)
    try:
        if VENDORS.get(name or "") is SPARK:
            kind: Any = _Spark
        elif isinstance(given, str):
            kind = sa.URL.create("postgresql" if name == "duckdb" else str(name)).get_dialect()
        else:
            kind = given if isinstance(given, type) else type(given)
        # A driver's own style of parameters would double each per cent sign.
        made = kind(paramstyle="named")
    except (sa.exc.NoSuchModuleError, TypeError) as error:
        raise MissingnessError(
            f"Unknown SQL dialect: {dialect!r}. Pass a SQLAlchemy dialect, or a name such as "
            "'postgresql', 'sqlite', 'duckdb', 'mysql' or 'spark'. Others need their package."
        ) from error
    if name in ("postgresql", "duckdb"):
        made._backslash_escapes = False
    return made, VENDORS.get(str(name).partition("+")[0], Vendor())
