"""What a column holds, and the few pieces of SQL that every dialect builds on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

Expression = sa.ColumnElement[Any]
# A column's name, its storage, and its type in the driver's own terms.
Described = tuple[str, "Storage", Any]


class Storage(Enum):
    INTEGER = auto()
    FLOAT = auto()
    SINGLE = auto()
    DECIMAL = auto()
    # Of any of those types.
    NUMBER = auto()
    BOOLEAN = auto()
    DATE = auto()
    TIMESTAMP = auto()
    ZONED = auto()
    TEXT = auto()
    SPAN = auto()
    BYTES = auto()
    JSON = auto()
    # Lists and any type that cannot be read: never cast, compared or fetched.
    NESTED = auto()
    # Compared and sorted by way of its text.
    OTHER = auto()


NUMBERS = (Storage.INTEGER, Storage.FLOAT, Storage.SINGLE, Storage.DECIMAL, Storage.NUMBER)
TIMES = (Storage.DATE, Storage.TIMESTAMP, Storage.ZONED)


@dataclass(frozen=True, eq=False)
class SqlColumn:
    name: str
    value: Expression
    storage: Storage


@dataclass(frozen=True)
class Place:
    """Where a `database` has a column or a field.

    The column has a `name`, and a type that the driver calls `kind` and we `root`. The `keys` lead
    on to a field: places in a struct, or keys in JSON.
    """

    database: str
    name: str
    root: Storage
    kind: Any
    storage: Storage
    keys: tuple[int | str, ...] = ()


class template(FunctionElement[Any]):
    """SQL for which SQLAlchemy has no word, with braces for its arguments."""

    inherit_cache = False

    def __init__(self, text: str, *arguments: Expression) -> None:
        super().__init__(*arguments)
        self.text = text


@compiles(template)
def _fill(element: template, compiler: Any, **options: Any) -> str:
    arguments = (compiler.process(each.self_group(), **options) for each in element.clauses)
    return str(compiler.post_process_text(element.text).format(*arguments))


def named(name: str) -> Expression:
    """A column by the name that the driver reports. Quotes keep its letter case."""
    return sa.column(sa.quoted_name(name, quote=True))


def everything(rows: sa.FromClause) -> "sa.Select[Any]":
    return sa.select(sa.literal_column("*")).select_from(rows)


def tables_named(connection: sa.Connection, rows: sa.FromClause) -> list[str]:
    """The tables and views that a query may read, for the types that a driver hides."""
    query, inspector = str(everything(rows).compile(connection)), sa.inspect(connection)
    tables = (*inspector.get_table_names(), *inspector.get_view_names())
    return [each for each in tables if re.search(rf"(?<!\w){re.escape(each)}(?!\w)", query, re.I)]


def whole(number: int) -> Expression:
    """A constant, written into the query so that the planner sees it."""
    return sa.literal_column(f"({number:d})" if number < 0 else f"{number:d}", sa.BigInteger)


def among(value: Expression, choices: Sequence[Any]) -> list[Expression]:
    points = [each if isinstance(each, sa.ColumnElement) else parameter(each) for each in choices]
    return [value.in_(points) if points[1:] else value == points[0]] if points else []


@lru_cache(maxsize=1_024, typed=True)
def parameter(value: Any) -> Expression:
    """One parameter however many columns use the value, since databases limit their number."""
    return sa.literal(value)
