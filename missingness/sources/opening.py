"""The source for whatever the caller passed."""

import sys
from importlib import import_module

import pandas as pd

from missingness.errors import MissingnessError
from missingness.sources.memory.source import PandasSource
from missingness.sources.source import Source

# The library, its kinds of frame, and the module and class that read them.
OTHER_FRAMES = (
    ("polars", ("DataFrame", "LazyFrame"), "lazy.polars", "PolarsSource"),
    ("pyarrow", ("Table", "RecordBatch"), "memory.source", "ArrowSource"),
    ("pyspark.sql", ("DataFrame",), "lazy.spark", "SparkSource"),
    ("pyspark.sql.connect.dataframe", ("DataFrame",), "lazy.spark", "SparkSource"),
    ("duckdb", ("DuckDBPyRelation",), "lazy.duckdb", "DuckDbSource"),
    ("ibis", ("Table",), "lazy.ibis", "IbisSource"),
)


def open_source(data: object) -> Source:
    if isinstance(data, Source):
        return data
    if isinstance(data, pd.DataFrame):
        return PandasSource(data)
    if is_a(data, "narwhals", "DataFrame", "LazyFrame"):
        return open_source(data.to_native())  # type: ignore[attr-defined]
    for library, kinds, module, source in OTHER_FRAMES:
        if is_a(data, library, *kinds):
            opened: Source = getattr(import_module(f"missingness.sources.{module}"), source)(data)
            return opened
    if is_a(data, "dask.dataframe", "DataFrame"):
        raise MissingnessError(
            "A Dask frame must be tested whole, and not partition by partition. "
            "Pass data.compute(), or scan its files with polars if it does not fit in memory."
        )
    raise MissingnessError(
        "data must be a data frame of pandas, polars, Arrow, Spark or ibis, a DuckDB relation "
        f"or a SqlSource, not {type(data).__name__}."
    )


def is_a(data: object, library: str, *kinds: str) -> bool:
    """Whoever holds a library's frame has imported it, so nothing need be imported to tell."""
    module = sys.modules.get(library)
    return any(isinstance(data, getattr(module, kind, ())) for kind in kinds)
