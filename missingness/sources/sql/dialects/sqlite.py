"""SQLite."""

from typing import Any

import sqlalchemy as sa

from missingness.columns.holes import WHITESPACE, Declared
from missingness.sources.sql.dialects.base import Dialect
from missingness.sources.sql.dialects.columns import (
    Described,
    Expression,
    SqlColumn,
    Storage,
    among,
    everything,
    tables_named,
)

SPACES: Expression = sa.literal_column(f"char({','.join(str(ord(x)) for x in WHITESPACE)})")
DECLARED_TYPES = ((sa.Boolean, Storage.BOOLEAN), (sa.JSON, Storage.JSON))


class Sqlite(Dialect):
    """Any column can hold any type, and NaN is stored as NULL."""

    compares_exactly = NESTS_AS_JSON = TIMES_ARE_TEXT = True
    TEXT, NUMBER = "CAST({} AS TEXT)", "CAST({} AS REAL)"
    TIME = INSTANT = "julianday({})"
    SPAN = ""
    HOUR = "CAST(strftime('%H', {}) AS INTEGER)"
    WEEKDAY = "CAST(strftime('%w', {}) AS INTEGER)"
    SHIFTED = "julianday({0}, {1} || ' seconds')"

    def literal(self, value: Any) -> str:
        return (
            str(value).replace("inf", "9e999")
            if isinstance(value, float)
            else super().literal(value)
        )

    def describe(self, connection: sa.Connection, rows: sa.FromClause) -> list[Described]:
        probe = connection.execute(everything(rows).limit(0))
        names = list(probe.keys())
        probe.close()
        # The driver hides declared types, so they come from the tables that the query names.
        inspector = sa.inspect(connection)
        storages = {
            column["name"]: storage
            for table in tables_named(connection, rows)
            for column in inspector.get_columns(table)
            for kind, storage in DECLARED_TYPES
            if isinstance(column["type"], kind)
        }
        return [(name, storages.get(name, Storage.OTHER), None) for name in names]

    def sort_key(self, column: SqlColumn) -> Expression:
        return column.value.collate("binary")

    def root(self, value: Expression, storage: Storage, kind: Any) -> Expression:
        if storage is not Storage.JSON:
            return value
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
        kind, trimmed = sa.func.typeof(value), sa.func.trim(value, SPACES)
        wholes = [each for each in declared.wholes if -(2**63) <= each < 2**63]
        choices: dict[str, list[Any]] = {
            "integer": wholes,
            "real": declared.floats(),
            "blob": declared.as_bytes,
        }
        return [
            (kind == "text") & among(trimmed, ["", *declared.spellings])[0],
            *(
                (kind == name) & test
                for name, each in choices.items()
                for test in among(value, each)
            ),
        ]
