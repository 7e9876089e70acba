"""What differs between databases: the types of columns, and which values are holes.

Each rule mirrors `encoding.find_holes`, which has the last word on the rows that are fetched.
"""

import datetime
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from typing import Any

import pandas as pd
import sqlalchemy as sa

from missingness.sources.encoding import declared_numbers
from missingness.sources.text_values import ISO_DATE

Expression = sa.ColumnElement[Any]
WHITESPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))
PROBED_ROWS = 1_000


class Storage(Enum):
    INTEGER = auto()
    FLOAT = auto()
    SINGLE = auto()
    DECIMAL = auto()
    BOOLEAN = auto()
    DATE = auto()
    TIMESTAMP = auto()
    ZONED = auto()
    TEXT = auto()
    JSON = auto()
    OTHER = auto()


NUMBERS = (Storage.INTEGER, Storage.FLOAT, Storage.SINGLE, Storage.DECIMAL)
TIMES = (Storage.DATE, Storage.TIMESTAMP, Storage.ZONED)


@dataclass(frozen=True, eq=False)
class SqlColumn:
    name: str
    value: Expression
    storage: Storage


class Dialect:
    """Standard SQL, for any database without a class of its own."""

    def describe(self, connection: sa.Connection, rows: sa.FromClause) -> list[tuple[str, Storage]]:
        """The name and storage of each column."""
        probe = connection.execute(everything(rows).limit(PROBED_ROWS))
        names, found = list(probe.keys()), probe.all()
        return [
            (name, _storage_of(next((row[at] for row in found if row[at] is not None), None)))
            for at, name in enumerate(names)
        ]

    def is_hole(self, column: SqlColumn, declared: Sequence[Any]) -> Expression:
        """True or false, and never NULL."""
        return sa.or_(column.value.is_(None), *self._other_holes(column, declared))

    def fetched(self, column: SqlColumn) -> Expression:
        """The column in a form that the driver can hand over."""
        return column.value

    def sort_key(self, column: SqlColumn) -> Expression:
        return self._text(column) if column.storage is Storage.OTHER else column.value

    def _other_holes(self, column: SqlColumn, declared: Sequence[Any]) -> list[Expression]:
        if column.storage in NUMBERS:
            return [*self._nan(column), *among(self._number(column), declared_numbers(declared))]
        if column.storage in TIMES:
            zoned = column.storage is Storage.ZONED
            times = [each if zoned else each.replace(tzinfo=None) for each in _moments(declared)]
            return among(column.value, times)
        if column.storage is Storage.BOOLEAN:
            return among(column.value, _truths(declared))
        return self._text_holes(column, _spellings(declared))

    def _nan(self, column: SqlColumn) -> list[Expression]:
        if column.storage is not Storage.FLOAT:
            return []
        return [sa.func.lower(self._text(column)) == "nan"]

    def _number(self, column: SqlColumn) -> Expression:
        return column.value

    def _text(self, column: SqlColumn) -> Expression:
        return sa.cast(column.value, sa.String)

    def _text_holes(self, column: SqlColumn, spellings: list[str]) -> list[Expression]:
        return among(sa.func.ltrim(sa.func.rtrim(self._text(column))), ["", *spellings])


class Sqlite(Dialect):
    """Any column can hold any type, and NaN is stored as NULL."""

    def describe(self, connection: sa.Connection, rows: sa.FromClause) -> list[tuple[str, Storage]]:
        probe = connection.execute(everything(rows).limit(0))
        names = list(probe.keys())
        probe.close()
        # The driver hides declared types, so they come from the tables that the query names.
        query = str(everything(rows).compile(connection))
        inspector = sa.inspect(connection)
        booleans = {
            column["name"]
            for table in (*inspector.get_table_names(), *inspector.get_view_names())
            if re.search(rf"(?<!\w){re.escape(table)}(?!\w)", query, re.IGNORECASE)
            for column in inspector.get_columns(table)
            if isinstance(column["type"], sa.Boolean)
        }
        return [(name, Storage.BOOLEAN if name in booleans else Storage.OTHER) for name in names]

    def sort_key(self, column: SqlColumn) -> Expression:
        return column.value.collate("binary")

    def _other_holes(self, column: SqlColumn, declared: Sequence[Any]) -> list[Expression]:
        if column.storage is Storage.BOOLEAN:
            return among(column.value, ["", *_truths(declared)])
        trimmed = sa.func.trim(column.value, WHITESPACE)
        return [
            (sa.func.typeof(column.value) == "text") & trimmed.in_(["", *_spellings(declared)]),
            *among(column.value, declared_numbers(declared)),
        ]


class Postgres(Dialect):
    STORAGE_BY_OID = {  # noqa: RUF012
        **dict.fromkeys((20, 21, 23), Storage.INTEGER),
        **dict.fromkeys((25, 1042, 1043), Storage.TEXT),
        **dict.fromkeys((114, 3802), Storage.JSON),
        16: Storage.BOOLEAN,
        700: Storage.SINGLE,
        701: Storage.FLOAT,
        1082: Storage.DATE,
        1114: Storage.TIMESTAMP,
        1184: Storage.ZONED,
        1700: Storage.DECIMAL,
    }
    # Escapes, so that the pattern is valid in a database of any encoding.
    BLANK = "^[" + "".join(f"\\u{ord(each):04x}" for each in WHITESPACE) + "]*$"

    def describe(self, connection: sa.Connection, rows: sa.FromClause) -> list[tuple[str, Storage]]:
        with connection.execute(everything(rows).limit(0)) as probe:
            fields: Any = probe.cursor.description
            return [(each[0], self.STORAGE_BY_OID.get(each[1], Storage.OTHER)) for each in fields]

    def fetched(self, column: SqlColumn) -> Expression:
        if column.storage not in TIMES:
            return column.value
        # Python has no date for 'infinity', the usual end of an open period.
        first: Expression = sa.literal_column("'0001-01-02'")
        last: Expression = sa.literal_column("'9999-12-30'")
        value = column.value
        return sa.case((value < first, first), (value > last, last), else_=value)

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
        if column.storage is Storage.INTEGER:
            return []
        return [column.value == sa.literal_column("'NaN'")]

    def _number(self, column: SqlColumn) -> Expression:
        # A REAL reaches Python by way of its text: 0.1, not 0.10000000149.
        single = column.storage is Storage.SINGLE
        return sa.cast(self._text(column), sa.Double) if single else column.value

    def _text(self, column: SqlColumn) -> Expression:
        return sa.cast(column.value, sa.Text).collate("C")

    def _text_holes(self, column: SqlColumn, spellings: list[str]) -> list[Expression]:
        text = self._text(column)
        if column.storage is Storage.JSON:
            return among(text, ["null", '""', *spellings, *(f'"{each}"' for each in spellings)])
        # Most values start with a visible character, and so skip the slow pattern.
        blank = (text < "!") | (text > "~")
        trimmed = sa.func.btrim(text, " \t\r\n")
        return [blank & text.regexp_match(self.BLANK), *among(trimmed, spellings)]


def dialect_of(connection: sa.Connection) -> Dialect:
    return {"postgresql": Postgres, "sqlite": Sqlite}.get(connection.dialect.name, Dialect)()


def everything(rows: sa.FromClause) -> "sa.Select[Any]":
    return sa.select(sa.literal_column("*")).select_from(rows)


def whole(number: int) -> Expression:
    """A constant, written into the query so that the planner sees it."""
    return sa.literal_column(f"({number:d})", sa.BigInteger)


def among(value: Expression, choices: Sequence[Any]) -> list[Expression]:
    return [value.in_([sa.literal(each) for each in choices])] if choices else []


def _storage_of(value: object) -> Storage:
    if isinstance(value, datetime.datetime):
        return Storage.TIMESTAMP if value.tzinfo is None else Storage.ZONED
    return {
        bool: Storage.BOOLEAN,
        int: Storage.INTEGER,
        float: Storage.FLOAT,
        Decimal: Storage.DECIMAL,
        datetime.date: Storage.DATE,
        str: Storage.TEXT,
    }.get(type(value), Storage.OTHER)


def _truths(declared: Sequence[Any]) -> list[bool]:
    texts = {str(value).strip() for value in declared}
    return [truth for truth in (False, True) if str(truth) in texts]


def _moments(declared: Sequence[Any]) -> list[datetime.datetime]:
    texts = [str(value) for value in declared if ISO_DATE.fullmatch(str(value))]
    moments = [pd.to_datetime(text, utc=True, errors="coerce") for text in texts]
    return [moment.to_pydatetime() for moment in moments if not pd.isna(moment)]


def _spellings(declared: Sequence[Any]) -> list[str]:
    """The usual ways in which a text column writes the declared values."""
    texts = {str(value).strip() for value in declared}
    for number in filter(math.isfinite, declared_numbers(declared)):
        written = [repr(number), *(f"{number:.{places}f}" for places in range(11))]
        texts.update(each for each in written if float(each) == number)
    for moment in _moments(declared):
        naive = moment.replace(tzinfo=None)
        if naive.time() == datetime.time():
            texts.add(naive.date().isoformat())
        texts.update(
            naive.isoformat(separator, precision) + zone
            for separator in "T "
            for precision in ("auto", "milliseconds", "microseconds")
            for zone in ("", "Z", "+00:00")
        )
    return sorted(texts)
