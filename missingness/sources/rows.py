"""The rows of a user's own frame that lie in any of some segments."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from missingness.columns.clocks import in_zone
from missingness.columns.encoding import encode
from missingness.columns.matching import rows_in
from missingness.columns.storage import to_series
from missingness.errors import MissingnessError, unknown_name
from missingness.model.segment import Feature, Segment
from missingness.model.table import Array, Column, Table
from missingness.sources.memory.source import PandasSource
from missingness.sources.opening import is_a, open_source
from missingness.sources.sql.conditions import where


def mask_of(segments: Sequence[Segment], data: Any, collect: bool = False) -> Array:
    """With `collect`, a lazy polars frame gives up the columns that the segments name."""
    if is_a(data, "narwhals", "DataFrame"):
        data = data.to_native()
    if is_a(data, "polars", "LazyFrame") and collect:
        data = data.select(_needed(segments, data)).collect()
    source = open_source(data.to_arrow() if is_a(data, "polars", "DataFrame") else data)
    if not isinstance(source, PandasSource):
        raise MissingnessError(
            "A mask needs a frame in memory. For a lazy frame use finding.rows(data), and for a "
            "database finding.sql(dialect)."
        )
    stored = {str(name): values for name, values in source.layout.columns}

    def read(feature: Feature) -> Column:
        if (name := str(feature.column)) not in stored:
            raise unknown_name("column in a segment", feature.column, stored)
        column = encode(name, to_series(stored[name]), feature.stored.holes)
        return in_zone(column, None if feature.zone == "local" else feature.zone)

    features = {each.column: each for segment in segments for each in segment.features}
    columns = tuple(map(read, features.values()))
    table = Table(columns, len(columns[0].codes))
    return np.asarray(np.any([rows_in(each, table) for each in segments], axis=0))


def columns_at_fault(segments: Iterable[Segment], data: Any) -> "pd.Series[Any]":
    """By place, the rows at fault, and the column of each one's first. It ends their conditions."""
    blamed = [
        pd.Series(str(x.conditions[-1].feature.column), np.flatnonzero(mask_of([x], data, True)))
        for x in segments
    ]
    every = pd.concat(blamed) if blamed else pd.Series(index=np.arange(0))
    return every[~every.index.duplicated()].sort_index().astype(object)


def rows_of(segments: Sequence[Segment], data: Any) -> Any:
    """As the same kind of frame."""
    if is_a(data, "narwhals", "DataFrame", "LazyFrame"):
        import narwhals

        return narwhals.from_native(rows_of(segments, data.to_native()))
    if is_a(data, "polars", "LazyFrame"):
        return _lazily(segments, data)
    if is_a(data, "ibis", "Table"):
        return _in_ibis(segments, data)
    if is_a(data, "duckdb", "DuckDBPyRelation"):
        return data.filter(where(segments, "duckdb"))
    if hasattr(type(data), "sparkSession") or hasattr(type(data), "createOrReplaceTempView"):
        return data.filter(where(segments, "spark"))
    mask = mask_of(segments, data)
    return data[mask] if is_a(data, "pandas", "DataFrame") else data.filter(mask)


def _in_ibis(segments: Sequence[Segment], table: Any) -> Any:
    import ibis

    if not table.op().find(ibis.expr.operations.DatabaseTable):
        # SQL needs a backend, which a table in memory lacks.
        return ibis.memtable(rows_of(segments, table.to_pyarrow()))
    rows, condition = ibis.to_sql(table, dialect="duckdb"), where(segments, "duckdb")
    query = f"SELECT * FROM ({rows}) AS at_fault WHERE {condition}"
    return ibis.get_backend(table).sql(query, schema=table.schema(), dialect="duckdb")


def _lazily(segments: Sequence[Segment], frame: Any) -> Any:
    import polars as pl

    def mask(columns: Any) -> Any:
        return pl.Series(mask_of(segments, columns.struct.unnest()))

    return frame.filter(pl.struct(_needed(segments, frame)).map_batches(mask, pl.Boolean))


def _needed(segments: Sequence[Segment], frame: Any) -> list[Any]:
    import polars as pl

    names = frame.collect_schema().names()
    paths = (each.stored.path or (each.column,) for one in segments for each in one.features)
    wanted = {str(path[0]) for path in paths}
    if absent := sorted(wanted.difference(names)):
        raise unknown_name("column in a segment", absent[0], names)
    # By position, since polars reads some names as patterns.
    return [pl.nth(at) for at, name in enumerate(names) if name in wanted]
