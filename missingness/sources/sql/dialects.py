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

import sqlalchemy as sa
from sqlalchemy.dialects import mysql, postgresql

from missingness.sources.declared import WHITESPACE, Declared
from missingness.sources.nested import json_pointer

Expression = sa.ColumnElement[Any]
# A column's name, its storage, and its type in the driver's own terms where that has fields.
Described = tuple[str, "Storage", Any]
PROBED_ROWS = 1_000
JSONB = 3802
LARGEST_DECIMAL = 10**38
SECONDS = datetime.timedelta.total_seconds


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
    SPAN = auto()
    BYTES = auto()
    JSON = auto()
    NESTED = auto()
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

    # Whether it is known never to take a value for a declared one, as by ignoring case.
    compares_exactly = False

    def describe(self, connection: sa.Connection, rows: sa.FromClause) -> list[Described]:
        probe = connection.execute(everything(rows).limit(PROBED_ROWS))
        names, found = list(probe.keys()), probe.all()
        return [
            (name, _storage_of(next((row[at] for row in found if row[at] is not None), None)), None)
            for at, name in enumerate(names)
        ]

    def is_hole(self, column: SqlColumn, declared: Declared) -> Expression:
        """True or false, and never NULL."""
        if column.storage is Storage.JSON:
            return sa.or_(self._text(column).is_(None), *self._text_holes(column, declared))
        return sa.or_(column.value.is_(None), *self._other_holes(column, declared))

    def fetched(self, column: SqlColumn) -> Expression:
        """The column in a form that the driver can hand over. What is nested stays behind."""
        if column.storage is Storage.NESTED:
            return sa.case((column.value.is_not(None), "[]"))
        if column.storage is not Storage.JSON:
            return column.value
        is_nested = self.json_type(column.value).in_(["object", "array"])
        return sa.case((is_nested, "[]"), else_=sa.cast(column.value, sa.Text))

    def sort_key(self, column: SqlColumn) -> Expression:
        as_text = column.storage in (Storage.OTHER, Storage.JSON, Storage.NESTED)
        return self._text(column) if as_text else column.value

    def json_root(self, value: Expression, kind: Any) -> Expression:
        """A column of JSON in a form that the database's JSON functions never refuse."""
        return value

    def json_type(self, value: Expression) -> Expression:
        return sa.func.lower(sa.func.json_type(value))

    def json_entries(self, value: Expression) -> tuple[sa.FromClause, Expression]:
        """A row for each "key" of a document, and the JSON type of its value."""
        entries = sa.func.json_each(value).table_valued("key", "type")
        return entries, sa.func.lower(entries.c.type)

    def json_field(self, value: Expression, key: str) -> Expression:
        return sa.func.json_extract(value, json_pointer(key))

    def _other_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        value, storage = column.value, column.storage
        if storage in NUMBERS:
            return [*self._nan(column), *self._number_holes(column, declared)]
        if storage is Storage.ZONED:
            # The cast gives the time on the session's clock.
            walls = [each for each in declared.moments if not each.tzinfo]
            instants = [each for each in declared.moments if each.tzinfo]
            return [*among(sa.cast(value, sa.DateTime), walls), *among(value, instants)]
        if storage in TIMES:
            return among(value, declared.clocks_in(datetime.UTC, datetime.UTC))
        if storage is Storage.BOOLEAN:
            return among(value, declared.truths)
        if storage is Storage.SPAN:
            return among(value, declared.spans)
        if storage is Storage.BYTES:
            return among(value, declared.as_bytes)
        return [] if storage is Storage.NESTED else self._text_holes(column, declared)

    def _nan(self, column: SqlColumn) -> list[Expression]:
        if column.storage is not Storage.FLOAT:
            return []
        return [sa.func.lower(self._text(column)) == "nan"]

    def _number_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage in (Storage.FLOAT, Storage.SINGLE):
            return among(column.value, declared.floats())
        # As floats, long whole numbers would match their neighbours.
        exact = [each for each in declared.numbers if abs(each) < LARGEST_DECIMAL]
        return [column.value == sa.literal_column(f"({each:f})") for each in sorted(exact)]

    def _text(self, column: SqlColumn) -> Expression:
        return sa.cast(column.value, sa.String)

    def _text_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        return among(sa.func.ltrim(sa.func.rtrim(self._text(column))), ["", *declared.spellings])


class MySql(Dialect):
    """MySQL and MariaDB, whose comparisons of text ignore case and accents."""

    compares_exactly = True

    def _other_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage is Storage.SPAN:
            return among(sa.func.time_to_sec(column.value), [*map(SECONDS, declared.spans)])
        holes = super()._other_holes(column, declared)
        if column.storage in TIMES and declared:
            # 0000-00-00 is no date, and reaches Python as text.
            holes += self._text_holes(column, declared)
        return holes

    def _nan(self, column: SqlColumn) -> list[Expression]:
        return []

    def _number_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage is not Storage.FLOAT:
            return super()._number_holes(column, declared)
        # A FLOAT reaches Python by way of its text: 0.1, not 0.10000000149.
        return among(self._text(column).op("+")(0), [*filter(math.isfinite, declared.floats())])

    def _text(self, column: SqlColumn) -> Expression:
        return sa.cast(column.value, mysql.CHAR(charset="utf8mb4"))

    def _text_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        return [self._text(column).regexp_match(f"(?-i){declared.pattern}")]


class DuckDb(Dialect):
    compares_exactly = True
    STORAGES = (
        (r".*\]|(STRUCT|MAP)\(.*", Storage.NESTED),
        (r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER", Storage.INTEGER),
        (r"FLOAT|DOUBLE", Storage.FLOAT),
        (r"DECIMAL.*", Storage.DECIMAL),
        (r"TIMESTAMP WITH TIME ZONE", Storage.ZONED),
        (r"TIMESTAMP.*|DATE", Storage.TIMESTAMP),
        (r"BOOLEAN", Storage.BOOLEAN),
        (r"INTERVAL", Storage.SPAN),
        (r"BLOB", Storage.BYTES),
        (r"JSON", Storage.JSON),
    )

    def describe(self, connection: sa.Connection, rows: sa.FromClause) -> list[Described]:
        with connection.execute(everything(rows).limit(0)) as probe:
            fields: Any = probe.cursor.description
            probe.all()
            return [(name, self.storage_of(kind), kind) for name, kind, *_ in fields]

    def storage_of(self, kind: object) -> Storage:
        found = (each for form, each in self.STORAGES if re.fullmatch(form, str(kind), re.DOTALL))
        return next(found, Storage.OTHER)

    def _nan(self, column: SqlColumn) -> list[Expression]:
        return [sa.func.isnan(column.value)] if column.storage is Storage.FLOAT else []

    def _number_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage is Storage.FLOAT:
            return among(sa.cast(column.value, sa.Double), declared.floats())
        return super()._number_holes(column, declared)

    def _text(self, column: SqlColumn) -> Expression:
        if column.storage is Storage.JSON:
            return sa.func.json_extract_string(column.value, "$")
        return super()._text(column)

    def _text_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        return [sa.func.regexp_matches(self._text(column), declared.pattern)]


class Sqlite(Dialect):
    """Any column can hold any type, and NaN is stored as NULL."""

    compares_exactly = True
    STORAGES = ((sa.Boolean, Storage.BOOLEAN), (sa.JSON, Storage.JSON))

    def describe(self, connection: sa.Connection, rows: sa.FromClause) -> list[Described]:
        probe = connection.execute(everything(rows).limit(0))
        names = list(probe.keys())
        probe.close()
        # The driver hides declared types, so they come from the tables that the query names.
        query = str(everything(rows).compile(connection))
        inspector = sa.inspect(connection)
        storages = {
            column["name"]: storage
            for table in (*inspector.get_table_names(), *inspector.get_view_names())
            if re.search(rf"(?<!\w){re.escape(table)}(?!\w)", query, re.IGNORECASE)
            for column in inspector.get_columns(table)
            for kind, storage in self.STORAGES
            if isinstance(column["type"], kind)
        }
        return [(name, storages.get(name, Storage.OTHER), None) for name in names]

    def sort_key(self, column: SqlColumn) -> Expression:
        return column.value.collate("binary")

    def json_root(self, value: Expression, kind: Any) -> Expression:
        text = sa.cast(value, sa.Text)
        return sa.case((sa.func.json_valid(text) == 1, text), else_=sa.func.json_quote(text))

    def json_field(self, value: Expression, key: str) -> Expression:
        # A path cannot name every key.
        entries = sa.func.json_each(value).table_valued("key", "type", "value")
        is_word = entries.c.type.in_(["true", "false"])
        as_json = sa.case((is_word, entries.c.type), else_=sa.func.json_quote(entries.c.value))
        return (
            sa.select(as_json)
            .where(entries.c.key == key)
            .correlate_except(entries)
            .scalar_subquery()
        )

    def _other_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage is Storage.BOOLEAN:
            return among(column.value, ["", *declared.truths])
        return self._text_holes(column, declared)

    def _text(self, column: SqlColumn) -> Expression:
        is_json = column.storage is Storage.JSON
        return sa.func.json_extract(column.value, "$") if is_json else column.value

    def _text_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        value = self._text(column)
        kind, trimmed = sa.func.typeof(value), sa.func.trim(value, WHITESPACE)
        wholes = [each for each in declared.wholes if -(2**63) <= each < 2**63]
        choices: dict[str, list[Any]] = {
            "integer": wholes,
            "real": declared.floats(),
            "blob": declared.as_bytes,
        }
        return [
            (kind == "text") & trimmed.in_(["", *declared.spellings]),
            *(
                (kind == name) & test
                for name, each in choices.items()
                for test in among(value, each)
            ),
        ]


class Postgres(Dialect):
    compares_exactly = True
    STORAGE_BY_OID = {  # noqa: RUF012
        **dict.fromkeys((20, 21, 23), Storage.INTEGER),
        **dict.fromkeys((25, 1042, 1043), Storage.TEXT),
        **dict.fromkeys((114, JSONB), Storage.JSON),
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
    # Escapes, so that the pattern is valid in a database of any encoding.
    BLANK = "^[" + "".join(f"\\u{ord(each):04x}" for each in WHITESPACE) + "]*$"
    # The type json stores a NUL or half a surrogate pair, and then cannot read it.
    UNREADABLE = r"\\u0000|\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f].."

    def describe(self, connection: sa.Connection, rows: sa.FromClause) -> list[Described]:
        with connection.execute(everything(rows).limit(0)) as probe:
            fields: Any = probe.cursor.description
            storages = self.STORAGE_BY_OID
            return [(each[0], storages.get(each[1], Storage.OTHER), each[1]) for each in fields]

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

    def json_root(self, value: Expression, kind: Any) -> Expression:
        if kind == JSONB:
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
        trimmed = sa.func.btrim(text, " \t\r\n")
        return [blank & text.regexp_match(self.BLANK), *among(trimmed, declared.spellings)]


def dialect_of(connection: sa.Connection) -> Dialect:
    known = {
        "postgresql": Postgres,
        "sqlite": Sqlite,
        "duckdb": DuckDb,
        "mysql": MySql,
        "mariadb": MySql,
    }
    return known.get(connection.dialect.name, Dialect)()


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
        datetime.timedelta: Storage.SPAN,
        bytes: Storage.BYTES,
    }.get(type(value), Storage.OTHER)
