"""MySQL and MariaDB."""

import datetime
import math
from collections.abc import Sequence
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from missingness.columns.holes import SPACE_CODES, Declared
from missingness.sources.sql.dialects.base import Dialect
from missingness.sources.sql.dialects.columns import (
    TIMES,
    Described,
    Expression,
    SqlColumn,
    Storage,
    among,
    tables_named,
    template,
    whole,
)

TINYINT = 1
NO_TIME = datetime.timedelta()
SECONDS = datetime.timedelta.total_seconds
UNICODE = mysql.CHAR(charset="utf8mb4")
KEY_COLUMNS = (
    "'$[*]' COLUMNS (place FOR ORDINALITY, "
    "`key` TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$')"
)
CHECKS = sa.text(
    "SELECT check_clause FROM information_schema.check_constraints "
    "WHERE constraint_schema = database() AND table_name IN :tables"
).bindparams(sa.bindparam("tables", expanding=True, type_=sa.String))


class MySql(Dialect):
    """Its comparisons of text ignore case and accents."""

    compares_exactly = True
    # The codes for text also stand for bytes, so those columns are tried.
    STORAGES: ClassVar = {
        **dict.fromkeys((TINYINT, 2, 3, 8, 9, 13), Storage.INTEGER),
        **dict.fromkeys((4, 5), Storage.FLOAT),
        **dict.fromkeys((7, 12), Storage.TIMESTAMP),
        10: Storage.DATE,
        11: Storage.SPAN,
        245: Storage.JSON,
        246: Storage.DECIMAL,
        255: Storage.NESTED,
    }
    NESTS_AS_JSON = True
    ESCAPES: ClassVar = {"'": "''", "\\": "\\\\"}
    TEXT, EXACT, NUMBER = "CAST({} AS CHAR)", "CAST({} AS BINARY)", "({} + 0e0)"
    TIME = "CAST({} AS DATETIME(6))"
    # A cast alone would drop the offset.
    INSTANT = (
        "CONVERT_TZ(CAST(REGEXP_REPLACE({0}, '(Z|[+-]..:..)$', '') AS DATETIME(6)), "
        "IF({0} REGEXP '[+-]..:..$', RIGHT({0}, 6), '+00:00'), '+00:00')"
    )
    SPAN = "SEC_TO_TIME({})"
    WEEKDAY, MONDAY, SUNDAY = "WEEKDAY({})", 0, 6
    SHIFTED = "TIMESTAMPADD(SECOND, {1}, {0})"

    def moment(self, moment: datetime.datetime) -> Expression:
        return super().moment(moment.replace(tzinfo=None) - (moment.utcoffset() or NO_TIME))

    def number(self, column: SqlColumn) -> Expression:
        if column.storage not in (Storage.FLOAT, Storage.NUMBER):
            return column.value
        # A FLOAT reaches Python by way of its text: 0.1, not 0.10000000149.
        return template(self.NUMBER, self._text(column))

    def describe(self, connection: sa.Connection, rows: sa.FromClause) -> list[Described]:
        described = super().describe(connection, rows)
        if not getattr(connection.dialect, "is_mariadb", False):
            return described
        # MariaDB's JSON is text with a check.
        checks = set(connection.scalars(CHECKS, {"tables": tables_named(connection, rows)}))
        return [
            (name, Storage.JSON if f"json_valid(`{name}`)" in checks else storage, kind)
            for name, storage, kind in described
        ]

    def root(self, value: Expression, storage: Storage, kind: Any) -> Expression:
        if storage is not Storage.JSON:
            return value
        # Another table of the query may have plain text under the same name.
        quoted = sa.func.json_quote(sa.cast(value, UNICODE))
        return sa.case((sa.func.json_valid(value) == whole(1), value), else_=quoted)

    def sort_key(self, column: SqlColumn) -> Expression:
        if column.storage in (Storage.TEXT, Storage.BYTES, Storage.JSON):
            # A sort would ignore case and all but the start, and run out of memory on many texts.
            return sa.func.sha2(column.value, whole(224))
        return super().sort_key(column)

    def json_entries(self, value: Expression) -> tuple[sa.FromClause, Expression]:
        entries, held = _entries(value)
        return entries, self.json_type(held)

    def json_field(self, value: Expression, key: str) -> Expression:
        if key.isascii() and key.isidentifier():
            return sa.func.json_extract(value, f"$.{key}")
        entries, held = _entries(value)
        found = sa.select(held).where(entries.c.key == key).limit(1)
        return found.correlate_except(entries).scalar_subquery()

    def _field_storage(self, field: Sequence[Any]) -> Storage | None:
        is_boolean = (field[1], field[3]) == (TINYINT, 1)
        return Storage.BOOLEAN if is_boolean else super()._field_storage(field)

    def _other_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage is Storage.SPAN:
            return among(sa.func.time_to_sec(column.value), [*map(SECONDS, declared.spans)])
        holes = super()._other_holes(column, declared)
        if column.storage in TIMES and declared:
            # 0000-00-00 is no date, and reaches Python as text.
            holes += self._text_holes(column, declared)
        if column.storage is Storage.BOOLEAN:
            # A BOOLEAN is a TINYINT(1), which can hold other numbers too.
            holes += among(column.value, [each for each in declared.wholes if each not in (0, 1)])
        return holes

    def _nan(self, column: SqlColumn) -> list[Expression]:
        return []

    def _number_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage not in (Storage.FLOAT, Storage.NUMBER):
            return super()._number_holes(column, declared)
        return among(self.number(column), [*filter(math.isfinite, declared.floats())])

    def _text(self, column: SqlColumn) -> Expression:
        value = column.value
        if column.storage is Storage.JSON:
            value = sa.case((self.json_type(value) != "null", sa.func.json_unquote(value)))
        return sa.cast(value, UNICODE)

    def _text_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        return [self._text(column).regexp_match(f"(?-i){declared.pattern(SPACE_CODES)}")]


def _entries(value: Expression) -> tuple[sa.FromClause, Expression]:
    """A row for each key, and its value: by place, since MariaDB's paths miss an escaped key."""
    keys = sa.func.json_table(sa.func.json_keys(value), sa.literal_column(KEY_COLUMNS))
    entries = keys.table_valued("place", "key")
    path = sa.func.concat("$[", entries.c.place - whole(1), "]")
    return entries, sa.func.json_extract(sa.func.json_extract(value, "$.*"), path)
