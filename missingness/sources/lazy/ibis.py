"""An ibis table as a source."""

from collections.abc import Sequence
from typing import Any

import ibis

from missingness.columns.holes import Declared
from missingness.columns.nested import (
    MOST_KEYS_READ,
    Fields,
    Layout,
    field_keys,
    json_pointer,
    lay_out,
)
from missingness.model.plain import Name
from missingness.sources.lazy.source import LazySource
from missingness.sources.sql.dialects.columns import Storage

# How each backend is asked for its session's zone.
ZONE_CALLS = {
    "duckdb": ("current_setting", "TimeZone"),
    "postgres": ("current_setting", "TimeZone"),
    "pyspark": ("current_timezone",),
}


class IbisSource(LazySource):
    def _lay_out(self) -> Layout[Any]:
        table = self._native
        return lay_out(((name, table[name]) for name in table.columns), self._fields_of)

    def _fields_of(self, column: Any) -> Fields[Any]:
        if column.type().is_struct():
            return {name: column[name] for name in column.type().names}, True
        if not self._is_readable_json(column):
            return {}, True
        kinds = _counts(_call("json_type", "string", column))
        if "OBJECT" not in kinds:
            return {}, True
        counts = _counts(_call("json_keys", "array<string>", column).unnest())
        fields = {
            key: _call("json_extract", "json", column, ibis.literal(json_pointer(key)))
            for key in field_keys(counts, kinds["OBJECT"])
        }
        return fields, len(fields) == len(counts) and "ARRAY" not in kinds

    def _is_readable_json(self, column: Any) -> bool:
        return bool(column.type().is_json()) and self._is_duckdb()

    def _is_duckdb(self) -> bool:
        return bool(ibis.get_backend(self._native).name == "duckdb")

    def place_of(self, name: Name) -> Storage | None:
        """An interval is read in seconds, and so its values do not tell its type."""
        return Storage.SPAN if self.layout.by_name[name].type().is_interval() else None

    def _select(self, columns: dict[str, Any], declared: dict[str, Declared]) -> Any:
        def plain(key: str, column: Any) -> Any:
            if column.type().is_interval() and self._is_duckdb():
                # In seconds, since ibis cannot fetch DuckDB's intervals.
                seconds = _call("epoch", "float64", column)
                spans = [each.total_seconds() for each in declared[key].spans]
                return seconds.isin(spans).ifelse(ibis.null(), seconds) if spans else seconds
            if not self._is_readable_json(column):
                return column.cast("string") if column.type().is_uuid() else column
            text = _call("json_extract_string", "string", column, ibis.literal("$"))
            if {"OBJECT", "ARRAY"}.isdisjoint(_counts(_call("json_type", "string", column))):
                return text
            # Of documents only the holes are fetched, as of any list.
            return text.notnull().ifelse(ibis.array([0]), ibis.null())

        return self._native.select(plain(key, column).name(key) for key, column in columns.items())

    def _session_zone(self) -> str | None:
        backend = ibis.get_backend(self._native)
        if backend.name not in ZONE_CALLS:
            return None
        function, *arguments = ZONE_CALLS[backend.name]
        return str(backend.execute(_call(function, "string", *map(ibis.literal, arguments))))

    def _hash(self, native: Any, columns: Sequence[str], alias: str) -> Any:
        texts = [native[name].cast("string").fill_null("\x1e") for name in columns]
        row = ibis.literal("\x1f").join(texts)
        # What ibis calls a hash has 32 bits on Spark.
        is_spark = ibis.get_backend(self._native).name == "pyspark"
        return native.mutate(**{alias: _call("xxhash64", "int64", row) if is_spark else row.hash()})


def _call(function: str, returns: str, *arguments: Any) -> Any:
    """One of the backend's own functions, for which ibis has no word."""
    signature = ([each.type() for each in arguments], returns)
    stub = (lambda: None, lambda value: None, lambda value, path: None)[len(arguments)]
    return ibis.udf.scalar.builtin(stub, name=function, signature=signature)(*arguments)


def _counts(values: Any) -> dict[str, int]:
    counts = values.name("value").as_table().value_counts(name="rows")
    commonest = counts.order_by(ibis.desc("rows"), "value").limit(MOST_KEYS_READ).to_pyarrow()
    return {each["value"]: each["rows"] for each in commonest.to_pylist()}
