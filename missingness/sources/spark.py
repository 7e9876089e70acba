"""A Spark DataFrame as a source. Counting and sampling run on the executors."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
from pyspark.sql import functions
from pyspark.sql.types import DayTimeIntervalType

from missingness.settings import Name
from missingness.sources.frames import LazySource, Query


class SparkSource(LazySource):
    def names(self) -> Sequence[Name]:
        return list(self._native.columns)

    def _select(self, places: dict[str, int]) -> Any:
        fields = self._native.schema.fields
        # Renaming by position is the one way to reach names that differ only in case.
        frame = self._native.toDF(*(f"at{place}" for place in range(len(fields))))

        def column(place: int) -> Any:
            values = functions.col(f"at{place}")
            is_span = isinstance(fields[place].dataType, DayTimeIntervalType)
            return values.cast("decimal(26, 6)") if is_span else values

        return frame.select([column(place).alias(key) for key, place in places.items()])

    def _hash(self, native: Any, columns: Sequence[str], alias: str) -> Any:
        # xxhash64 passes over a null, so (1, null) and (null, 1) would be one row to it.
        nulls = [functions.isnull(name) for name in columns]
        return native.withColumn(alias, functions.xxhash64(*columns, *nulls))

    def _count(self, query: Query, alias: str) -> Query:
        if alias == "row_key":
            # Most rows are unique, so counting them before the shuffle would be wasted.
            query = nw.from_native(query.to_native().repartition(alias))
        return super()._count(query, alias)
