"""Databases that take standard SQL, and differ in a few names and codes."""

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
)
from missingness.sources.sql.dialects.postgres import Postgres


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


class Databricks(Warehouse):
    TRIM = "btrim"
    STORAGES: ClassVar = {"timestamp": Storage.ZONED}

    def _other_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage is not Storage.BYTES:
            return super()._other_holes(column, declared)
        # Its driver cannot send bytes.
        return among(sa.func.hex(column.value), [each.hex().upper() for each in declared.as_bytes])


class BigQuery(Warehouse):
    TO_JSON = "to_json_string"
    STORAGES: ClassVar = {"TIMESTAMP": Storage.ZONED}

    def _field_storage(self, field: Sequence[Any]) -> Storage | None:
        # An array goes by the type of its elements, and is reported as never null.
        return super()._field_storage(field) if field[6] else None


class Snowflake(Warehouse):
    DOCUMENTS = (5,)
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
    STORAGES: ClassVar = {
        **{code: each for code, each in Postgres.STORAGES.items() if each in (*NUMBERS, *TIMES)},
        **dict.fromkeys((25, 1043), Storage.TEXT),
        # CHAR, which takes only ASCII, and the times of day.
        **dict.fromkeys((1042, 1083, 1266), Storage.OTHER),
        16: Storage.BOOLEAN,
        700: Storage.FLOAT,
    }
    UNKNOWN = Storage.NESTED


class SqlServer(Dialect):
    def _number_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage is not Storage.FLOAT:
            return super()._number_holes(column, declared)
        # It has no infinity, and refuses one as a parameter.
        return among(column.value, [*filter(math.isfinite, declared.floats())])

    def _among_texts(self, text: Expression, choices: Sequence[str]) -> list[Expression]:
        # Its drivers count each use of a parameter, and a query may have 2,100.
        written = [sa.literal(each, sa.Unicode, literal_execute=True) for each in choices]
        return [text.in_(written)] if written else []
