"""A polars frame, eager or lazy, as a source."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from missingness.settings import Name
from missingness.sources.frames import LazySource, Query

LONGEST_LIST = 1_000_000


class PolarsSource(LazySource):
    def names(self) -> Sequence[Name]:
        return list(self._native.collect_schema().names())

    def _select(self, places: dict[str, int]) -> Any:
        return self._native.lazy().select(**{key: pl.nth(place) for key, place in places.items()})

    def _hash(self, native: Any, columns: Sequence[str], alias: str) -> Any:
        return native.with_columns(pl.struct(columns).hash().reinterpret(signed=True).alias(alias))

    def _fetch(self, query: Query) -> Any:
        return query.to_native().collect(engine="streaming").to_arrow()

    def _repeated_keys(self, query: Query) -> list[int] | None:
        # A sort takes a fraction of the time and memory of counting by group.
        keys = np.sort(self._fetch(query.select("row_key"))["row_key"].to_numpy())
        repeated = np.unique(keys[1:][keys[1:] == keys[:-1]])
        return repeated.tolist() if len(repeated) <= LONGEST_LIST else None
