"""A polars frame, eager or lazy, as a source."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from missingness.settings import Name
from missingness.sources.frames import LazySource, Query


class PolarsSource(LazySource):
    longest_list = 1_000_000

    def names(self) -> Sequence[Name]:
        return list(self._native.collect_schema().names())

    def _select(self, places: dict[str, int]) -> Any:
        return self._native.lazy().select(**{key: pl.nth(place) for key, place in places.items()})

    def _hash(self, native: Any, columns: Sequence[str], alias: str) -> Any:
        return native.with_columns(pl.struct(columns).hash().reinterpret(signed=True).alias(alias))

    def _fetch(self, query: Query) -> Any:
        return query.to_native().collect(engine="streaming").to_arrow()
