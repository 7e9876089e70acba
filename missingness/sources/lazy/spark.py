"""A Spark DataFrame as a source. Counting and sampling run on the executors."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
from pyspark.sql import functions
from pyspark.sql.types import DayTimeIntervalType, StructField, StructType

from missingness.columns.holes import Declared
from missingness.columns.nested import Fields, Layout, lay_out
from missingness.sources.lazy.source import LazySource, Query

Typed = tuple[Any, Any]


class SparkSource(LazySource):
    def _lay_out(self) -> Layout[Typed]:
        fields = enumerate(self._native.schema)
        return lay_out(
            ((each.name, (functions.col(f"at{at}"), each.dataType)) for at, each in fields),
            _fields_of,
        )

    def _select(self, columns: dict[str, Typed], declared: dict[str, Declared]) -> Any:
        # Renaming by position is the one way to reach names that differ only in case.
        frame = self._native.toDF(*(f"at{at}" for at in range(len(self._native.columns))))

        def column(key: str, values: Any, kind: Any) -> Any:
            if not isinstance(kind, DayTimeIntervalType):
                return values
            seconds = values.cast("decimal(26, 6)")
            spans = [each.total_seconds() for each in declared[key].spans]
            return functions.when(~seconds.isin(spans), seconds)

        return frame.select([column(key, *typed).alias(key) for key, typed in columns.items()])

    def _session_zone(self) -> str:
        return str(self._native.sparkSession.conf.get("spark.sql.session.timeZone"))

    def _hash(self, native: Any, columns: Sequence[str], alias: str) -> Any:
        # xxhash64 passes over a null, so (1, null) and (null, 1) would be one row to it.
        nulls = [functions.isnull(name) for name in columns]
        # Always true, but it stops Spark from moving a filter on the hash below the renaming of
        # the columns, where each column doubles the time to plan.
        pinned = functions.spark_partition_id() >= 0
        return native.withColumn(
            alias, functions.when(pinned, functions.xxhash64(*columns, *nulls))
        )

    def _count(self, query: Query, alias: str) -> Query:
        if alias == "row_key":
            # Most rows are unique, so counting them before the shuffle would be wasted.
            query = nw.from_native(query.to_native().repartition(alias))
        return super()._count(query, alias)


def _fields_of(column: Typed) -> Fields[Typed]:
    values, kind = column
    if not isinstance(kind, StructType):
        return {}, True
    by_place = [StructField(f"at{at}", each.dataType) for at, each in enumerate(kind)]
    renamed = values.cast(StructType(by_place))
    fields = {each.name: (renamed[f"at{at}"], each.dataType) for at, each in enumerate(kind)}
    return fields, len(fields) == len(kind)
