"""Databases that take standard SQL, and differ in a few names and codes."""

import datetime
import math
from collections.abc import Sequence
from typing import Any, ClassVar

import sqlalchemy as sa

from missingness.columns.holes import WHITESPACE, Declared
from missingness.sources.sql.dialects.base import Dialect
from missingness.sources.sql.dialects.columns import (
    NUMBERS,
    TIMES,
    Expression,
    SqlColumn,
    Storage,
    among,
    parameter,
    template,
)
from missingness.sources.sql.dialects.postgres import Postgres

BACKSLASHED = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r"}


class Warehouse(Dialect):
    # Its function that trims given characters, and the one that writes a document as text.
    TRIM = "trim"
    TO_JSON = "to_json"
    # The types in which JSON's null is not SQL's.
    DOCUMENTS: tuple[object, ...] = ("json", "JSON", "variant")

    def root(self, value: Expression, storage: Storage, kind: Any) -> Expression:
        if kind not in self.DOCUMENTS:
            return value
        return sa.func.nullif(sa.Function(self.TO_JSON, value), sa.literal_column("'null'"))

    def _trimmed(self, text: Expression) -> Expression:
        return sa.Function(self.TRIM, text, parameter(WHITESPACE))


class Trino(Warehouse):
    TO_JSON = "json_format"
    TIME, INSTANT = "CAST({} AS TIMESTAMP(6))", "CAST({} AS TIMESTAMP(6) WITH TIME ZONE)"
    WEEKDAY, SUNDAY = "day_of_week({})", 7
    IN_ZONE = "CAST(at_timezone({0}, {1}) AS TIMESTAMP(6))"
    FROM_UTC = "CAST(at_timezone(with_timezone({0}, 'UTC'), {1}) AS TIMESTAMP(6))"


class Databricks(Warehouse):
    """And Spark, which joins 'it''s' into "its", and fills in ${a} from its configuration."""

    TRIM = "btrim"
    ESCAPES: ClassVar = BACKSLASHED | {"{": "\\{"}
    TEXT, NUMBER, INSTANT = "CAST({} AS STRING)", "CAST({} AS DOUBLE)", Dialect.TIME
    WEEKDAY, MONDAY, SUNDAY = "weekday({})", 0, 6
    IN_ZONE, FROM_UTC = "convert_timezone({1}, {0})", "convert_timezone('UTC', {1}, {0})"
    STORAGES: ClassVar = {"timestamp": Storage.ZONED}

    def _other_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage is not Storage.BYTES:
            return super()._other_holes(column, declared)
        # Its driver cannot send bytes.
        return among(sa.func.hex(column.value), [each.hex().upper() for each in declared.as_bytes])


class BigQuery(Warehouse):
    TO_JSON = "to_json_string"
    ESCAPES: ClassVar = BACKSLASHED
    TEXT, NUMBER, BYTES = "CAST({} AS STRING)", "CAST({} AS FLOAT64)", "FROM_HEX('{}')"
    TIME, INSTANT = "CAST({} AS DATETIME)", "CAST({} AS TIMESTAMP)"
    SPAN = "INTERVAL {1} MICROSECOND"
    WEEKDAY, MONDAY, SUNDAY = "EXTRACT(DAYOFWEEK FROM {})", 2, 1
    IN_ZONE, FROM_UTC = "DATETIME({0}, {1})", "DATETIME(TIMESTAMP({0}), {1})"
    STORAGES: ClassVar = {"TIMESTAMP": Storage.ZONED}

    def _field_storage(self, field: Sequence[Any]) -> Storage | None:
        # An array goes by the type of its elements, and is reported as never null.
        return super()._field_storage(field) if field[6] else None


class Snowflake(Warehouse):
    DOCUMENTS, FOLDS_NAMES = (5,), True
    ESCAPES: ClassVar = BACKSLASHED
    TIME, INSTANT = "CAST({} AS TIMESTAMP_NTZ)", "CAST({} AS TIMESTAMP_TZ)"
    WEEKDAY, SUNDAY = "DAYOFWEEKISO({})", 7
    IN_ZONE = "CAST(CONVERT_TIMEZONE({1}, {0}) AS TIMESTAMP_NTZ)"
    FROM_UTC = "CONVERT_TIMEZONE('UTC', {1}, {0})"
    STORAGES: ClassVar = {
        0: Storage.DECIMAL,
        1: Storage.FLOAT,
        2: Storage.TEXT,
        3: Storage.DATE,
        **dict.fromkeys((4, 8), Storage.TIMESTAMP),
        **dict.fromkeys((6, 7), Storage.ZONED),
        11: Storage.BYTES,
        12: Storage.OTHER,
        13: Storage.BOOLEAN,
    }
    UNKNOWN = Storage.NESTED

    def _trimmed(self, text: Expression) -> Expression:
        # Text with a collation can be trimmed of spaces only.
        return super()._trimmed(sa.func.collate(text, sa.literal_column("''")))


class Redshift(Warehouse):
    """It has PostgreSQL's codes, and few of its functions."""

    TRIM = "btrim"
    ESCAPES: ClassVar = {"'": "''", "\\": "\\\\"}
    # With no length it would stop at 256 bytes.
    TEXT = "CAST({} AS VARCHAR(4000))"
    STORAGES: ClassVar = {
        **{code: each for code, each in Postgres.STORAGES.items() if each in (*NUMBERS, *TIMES)},
        **dict.fromkeys((25, 1043), Storage.TEXT),
        # CHAR, which takes only ASCII, and the times of day.
        **dict.fromkeys((1042, 1083, 1266), Storage.OTHER),
        16: Storage.BOOLEAN,
        700: Storage.FLOAT,
    }
    UNKNOWN = Storage.NESTED


class Oracle(Dialect):
    FOLDS_NAMES, BYTES = True, "HEXTORAW('{}')"
    TEXT = "CAST({} AS VARCHAR2(4000 CHAR))"
    TIME = "TO_TIMESTAMP(REPLACE({}, 'T', ' '), 'YYYY-MM-DD HH24:MI:SS.FF')"
    INSTANT = "TO_TIMESTAMP_TZ(REPLACE({}, 'T', ' '), 'YYYY-MM-DD HH24:MI:SS.FFTZH:TZM')"
    SPAN = "NUMTODSINTERVAL({}, 'SECOND')"
    SESSION_CLOCK = Dialect.TIME
    # A DATE has an hour, which EXTRACT refuses. Its own weekday follows the session's country.
    HOUR = "TO_NUMBER(TO_CHAR({}, 'HH24'))"
    WEEKDAY, MONDAY, SUNDAY = "(TRUNC({0}) - TRUNC({0}, 'IW'))", 0, 6
    IN_ZONE = "CAST({0} AT TIME ZONE {1} AS TIMESTAMP)"
    FROM_UTC = "CAST(FROM_TZ(CAST({0} AS TIMESTAMP), 'UTC') AT TIME ZONE {1} AS TIMESTAMP)"

    def moment(self, moment: datetime.datetime) -> Expression:
        return sa.literal_column(f"TIMESTAMP '{str(moment).replace('+', ' +')}'")

    def point(self, column: SqlColumn, point: Any) -> Expression:
        return self.moment(point) if isinstance(point, datetime.datetime) else parameter(point)

    def hour_of(self, column: SqlColumn) -> list[Expression]:
        form = "TO_CHAR({}, 'YYYYMMDDHH24')" if column.storage in TIMES else "SUBSTR({}, 1, 13)"
        return [template(form, column.value)]


class SqlServer(Dialect):
    STRING, BYTES, TEXT = "N'{}'", "0x{}", "CAST({} AS NVARCHAR(MAX))"
    TIME, INSTANT = "CAST({} AS DATETIME2)", "CAST({} AS DATETIMEOFFSET)"
    SPAN = ""
    WITHOUT_OFFSET, HOUR = "LEFT({}, 19)", "DATEPART(hour, {})"
    WEEKDAY, MONDAY, SUNDAY = "(DATEDIFF(day, 0, {}) % 7)", 0, 6
    SHIFTED = "DATEADD(second, {1}, CAST(SWITCHOFFSET({0}, 0) AS DATETIME2))"

    def _number_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage not in (Storage.FLOAT, Storage.NUMBER):
            return super()._number_holes(column, declared)
        # It has no infinity, and refuses one as a parameter.
        return among(column.value, [*filter(math.isfinite, declared.floats())])

    def _among_texts(self, text: Expression, choices: Sequence[str]) -> list[Expression]:
        # Its drivers count each use of a parameter, and a query may have 2,100.
        written = [sa.literal(each, sa.Unicode, literal_execute=True) for each in choices]
        return [text.in_(written)] if written else []
