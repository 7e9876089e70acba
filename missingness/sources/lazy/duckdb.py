"""A DuckDB relation as a source."""

from collections.abc import Sequence
from typing import Any

from missingness.columns.holes import Declared
from missingness.columns.nested import Fields, Layout, lay_out
from missingness.model.plain import Name
from missingness.sources.lazy.source import LazySource
from missingness.sources.sql.dialects.columns import Storage

# A column as SQL, and its type.
Typed = tuple[str, Any]

# Types that narwhals or Arrow lacks.
CASTS = {"UUID": "VARCHAR", "HUGEINT": "VARCHAR", "TIMESTAMPTZ_NS": "TIMESTAMPTZ"}


class DuckDbSource(LazySource):
    def _lay_out(self) -> Layout[Typed]:
        typed = enumerate(zip(self._native.columns, self._native.types, strict=True), start=1)
        return lay_out(((name, (f"#{at}", kind)) for at, (name, kind) in typed), _fields_of)

    def place_of(self, name: Name) -> Storage | None:
        """An interval is read in seconds, and so its values do not tell its type."""
        return Storage.SPAN if self.layout.by_name[name][1].id == "interval" else None

    def _select(self, columns: dict[str, Typed], declared: dict[str, Declared]) -> Any:
        def column(key: str, value: str, kind: Any) -> str:
            if kind.id != "interval":
                return f"CAST({value} AS {CASTS[str(kind)]})" if str(kind) in CASTS else value
            spans = ", ".join(str(each.total_seconds()) for each in declared[key].spans)
            return f"CASE WHEN NOT list_contains([{spans}], epoch({value})) THEN epoch({value}) END"

        return self._native.project(
            ", ".join(f"{column(key, *typed)} AS {key}" for key, typed in columns.items())
        )

    def _session_zone(self) -> str | None:
        zones = self._native.limit(0).aggregate("count(*), current_setting('TimeZone')")
        return str(zones.fetchall()[0][1])

    def _hash(self, native: Any, columns: Sequence[str], alias: str) -> Any:
        row = f"struct_pack({', '.join(columns)})"
        return native.project(f"*, CAST(hash(CAST({row} AS VARCHAR)) >> 1 AS BIGINT) AS {alias}")


def _fields_of(column: Typed) -> Fields[Typed]:
    value, kind = column
    fields = enumerate(kind.children if kind.id == "struct" else (), start=1)
    return {name: (f"struct_extract_at({value}, {at})", own) for at, (name, own) in fields}, True
