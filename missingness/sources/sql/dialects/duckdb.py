"""DuckDB."""

from typing import ClassVar

import sqlalchemy as sa

from missingness.columns.holes import SPACE_CODES, Declared
from missingness.sources.sql.dialects.base import Dialect
from missingness.sources.sql.dialects.columns import Expression, SqlColumn, Storage, among


class DuckDb(Dialect):
    compares_exactly = True
    STORAGES: ClassVar = {"INTERVAL": Storage.SPAN, "BLOB": Storage.BYTES, "JSON": Storage.JSON}
    UNKNOWN = Storage.OTHER
    BYTES, SECONDS = "unhex('{}')", "epoch({})"

    def _nan(self, column: SqlColumn) -> list[Expression]:
        return (
            [sa.func.isnan(column.value)]
            if column.storage in (Storage.FLOAT, Storage.NUMBER)
            else []
        )

    def _number_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        if column.storage is Storage.FLOAT:
            return among(sa.cast(column.value, sa.Double), declared.floats())
        return super()._number_holes(column, declared)

    def _text(self, column: SqlColumn) -> Expression:
        if column.storage is Storage.JSON:
            return sa.func.json_extract_string(column.value, "$")
        return super()._text(column)

    def _text_holes(self, column: SqlColumn, declared: Declared) -> list[Expression]:
        return [sa.func.regexp_matches(self._text(column), declared.pattern(SPACE_CODES))]
