"""A polars frame, eager or lazy, as a source."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from missingness.columns.holes import MICROSECOND, Declared
from missingness.columns.nested import Fields, Layout, lay_out
from missingness.sources.lazy.source import LazySource, Query

LONGEST_LIST = 1_000_000
Typed = tuple[pl.Expr, Any]


class PolarsSource(LazySource):
    def _lay_out(self) -> Layout[Typed]:
        # By position, since polars reads some names as patterns.
        schema = enumerate(self._native.collect_schema().items())
        return lay_out(((name, (pl.nth(at), dtype)) for at, (name, dtype) in schema), _fields_of)

    def _select(self, columns: dict[str, Typed], declared: dict[str, Declared]) -> Any:
        def column(key: str, values: pl.Expr, dtype: Any) -> pl.Expr:
            if dtype != pl.Duration or not declared[key].spans:
                return values
            lengths = [each / MICROSECOND for each in declared[key].spans]
            return pl.when(~values.dt.total_microseconds().cast(pl.Float64).is_in(lengths)).then(
                values
            )

        return self._native.lazy().select(
            **{key: column(key, *each) for key, each in columns.items()}
        )

    def _hash(self, native: Any, columns: Sequence[str], alias: str) -> Any:
        return native.with_columns(pl.struct(columns).hash().reinterpret(signed=True).alias(alias))

    def _fetch(self, query: Query) -> Any:
        return query.to_native().collect(engine="streaming").to_arrow()

    def _repeated_keys(self, query: Query) -> list[int] | None:
        # A sort takes a fraction of the time and memory of counting by group.
        keys = np.sort(self._fetch(query.select("row_key"))["row_key"].to_numpy())
        repeated = np.unique(keys[1:][keys[1:] == keys[:-1]])
        return repeated.tolist() if len(repeated) <= LONGEST_LIST else None


def _fields_of(column: Typed) -> Fields[Typed]:
    values, dtype = column
    fields = dtype.fields if isinstance(dtype, pl.Struct) else []
    return {each.name: (values.struct[at], each.dtype) for at, each in enumerate(fields)}, True
