"""PostgreSQL."""

from collections.abc import Sequence
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql
from sqlalchemy.dialects.postgresql import array

from missingness.columns.holes import WHITESPACE, Declared
from missingness.sources.sql.dialects.base import Dialect
from missingness.sources.sql.dialects.columns import (
    TIMES,
    Expression,
    SqlColumn,
    Storage,
    among,
    whole,
)

JSONB = 3802
# These can hold 'infinity', for which Python has no date.
ARRAYS_OF_TIMES = (1115, 1182, 1185)
RANGES_OF_TIMES = (3908, 3910, 3912, 4533, 4534, 4535)


class Postgres(Dialect):
    compares_exactly = True
    STORAGES: ClassVar = {
        **dict.fromkeys((20, 21, 23), Storage.INTEGER),
        **dict.fromkeys((25, 1042, 1043), Storage.TEXT),
        **dict.fromkeys((114, JSONB), Storage.JSON),
        **dict.fromkeys(ARRAYS_OF_TIMES, Storage.NESTED),
        16: Storage.BOOLEAN,
        17: Storage.BYTES,
        700: Storage.SINGLE,
        701: Storage.FLOAT,
        1082: Storage.DATE,
        1114: Storage.TIMESTAMP,
        1184: Storage.ZONED,
        1186: Storage.SPAN,
        1700: Storage.DECIMAL,
    }
    UNKNOWN = Storage.OTHER
    NESTS_AS_JSON, BYTES = True, "decode('{}', 'hex')"
    SECONDS = "EXTRACT(EPOCH FROM {})"
    # Escapes, so that the pattern is valid in a database of any encoding.
    BLANK = "^[" + "".join(f"\\u{ord(each):04x}" for each in WHITESPACE) + "]*$"
    # The type json stores a NUL or half a surrogate pair, and then cannot read it.
    UNREADABLE = r"\\u0000|\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f].."

    def place_among(self, column: SqlColumn, edges: Sequence[Any]) -> Expression:
        if column.storage not in TIMES:
            return super().place_among(column, edges)
        # A long CASE would take longer to compile than to run.
        points = array([self.point(column, each) for each in edges])
        return sa.func.width_bucket(column.value, points)

    def fetched(self, column: SqlColumn) -> Expression:
        if column.storage not in TIMES:
            return super().fetched(column)
        # Python has no date for 'infinity', the usual end of an open period.
        value, constant = column.value, sa.literal_column
        return sa.case(
            (value < constant("'0001-01-01'"), constant("'0001-01-02'")),
            (value > constant("'9999-12-31 23:59:59.999999'"), constant("'9999-12-30'")),
            else_=value,
        )

    def root(self, value: Expression, storage: Storage, kind: Any) -> Expression:
        if kind in RANGES_OF_TIMES:
            return sa.cast(value, sa.Text)
        if storage is not Storage.JSON or kind == JSONB:
            return value
        text = sa.func.regexp_replace(sa.cast(value, sa.Text), self.UNREADABLE, r"\\ufffd", "gi")
        return sa.cast(text, postgresql.JSONB)

    def json_type(self, value: Expression) -> Expression:
        return sa.func.jsonb_typeof(value)

    def json_entries(self, value: Expression) -> tuple[sa.FromClause, Expression]:
        document = sa.case((self.json_type(value) == "object", value))
        entries = sa.func.jsonb_each(document).table_valued("key", "value")
        return entries, self.json_type(entries.c.value)

    def json_field(self, value: Expression, key: str) -> Expression:
        return sa.func.jsonb_object_field(value, key)

    def hour_of(self, column: SqlColumn) -> list[Expression]:
        is_time = column.storage in TIMES
        return [sa.func.date_trunc("hour", column.value)] if is_time else super().hour_of(column)

    def to_group(self, rows: "sa.Select[Any]") -> sa.Subquery:
        # The planner expects as many groups as the columns have values, and would sort them all
        # on one core. An empty second branch hides the columns' statistics from it.
        return rows.union_all(rows.where(sa.false())).subquery()

    def sort_key(self, column: SqlColumn) -> Expression:
        return self.hash(column, 1)

    def hash(self, column: SqlColumn, seed: int) -> Expression:
        """64 bits that follow the value, and are never NULL."""
        value = column.value
        if column.storage is Storage.INTEGER:
            function = sa.func.hashint8extended
        elif column.storage in (Storage.FLOAT, Storage.SINGLE):
            function = sa.func.hashfloat8extended
        elif column.storage is Storage.DECIMAL:
            function = sa.func.hash_numeric_extended
        elif column.storage is Storage.BOOLEAN:
            function, value = sa.func.hashint8extended, sa.cast(value, sa.Integer)
        elif column.storage in TIMES:
            function = sa.func.timestamp_hash_extended
            if column.storage is Storage.ZONED:
                function, value = sa.func.hashfloat8extended, sa.func.date_part("epoch", value)
            elif column.storage is Storage.DATE:
                value = sa.cast(value, sa.DateTime)
        else:
            function, value = sa.func.hashtextextended, self._text(column)
        return sa.func.coalesce(function(value, whole(seed)), whole(-seed), type_=sa.BigInteger)

    def _nan(self, column: SqlColumn) -> list[Expression]:
        if column.storage in (Storage.INTEGER, Storage.NUMBER):
            return super()._nan(column)
        return [column.value == sa.literal_column("'NaN'")]

    def _number_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage is not Storage.SINGLE:
            return super()._number_holes(column, declared)
        # A REAL reaches Python by way of its text: 0.1, not 0.10000000149.
        return among(sa.cast(self._text(column), sa.Double), declared.floats())

    def _text(self, column: SqlColumn) -> Expression:
        value = column.value
        if column.storage is Storage.JSON:
            value = value.op("#>>")(sa.literal_column("'{}'"))
        return sa.cast(value, sa.Text).collate("C")

    def _text_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        text = self._text(column)
        # Most values start with a visible character, and so skip the slow pattern.
        blank = (text < "!") | (text > "~")
        trimmed = sa.func.btrim(text, sa.literal_column(r"E' \t\r\n'"))
        return [blank & text.regexp_match(self.BLANK), *among(trimmed, declared.spellings)]
