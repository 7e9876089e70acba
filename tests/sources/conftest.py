from contextlib import ExitStack

import pandas as pd
import polars as pl
import pytest

from tests.backends.spark import spark, to_spark  # noqa: F401
from tests.backends.sql import database, duckdb, mariadb, postgres, snowflake, sqlite  # noqa: F401

IN_MEMORY = {
    "pandas": lambda table: table.to_pandas(integer_object_nulls=True),
    "pandas with Arrow types": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_arrow,
    "lazy polars": lambda table: pl.from_arrow(table).lazy(),
    "arrow": lambda table: table,
}


@pytest.fixture(
    params=[
        *IN_MEMORY,
        "sqlite",
        pytest.param("ibis", marks=pytest.mark.ibis),
        pytest.param("relation", marks=pytest.mark.ibis),
        pytest.param("snowflake", marks=pytest.mark.warehouses),
        pytest.param("duckdb", marks=pytest.mark.ibis),
        pytest.param("mariadb", marks=pytest.mark.mariadb),
        pytest.param("postgres", marks=pytest.mark.postgres),
        pytest.param("spark", marks=pytest.mark.spark),
    ]
)
def store(request):
    """Puts an Arrow table into one source, whose name is `store.kind`."""
    kind = request.param

    def put(table):
        if kind in IN_MEMORY:
            return IN_MEMORY[kind](table)
        if kind == "spark":
            return to_spark(request.getfixturevalue("spark"), table)
        if kind == "relation":
            library = pytest.importorskip("duckdb", reason="DuckDB is not installed")
            return library.connect().from_arrow(table)
        if kind == "ibis":
            pytest.importorskip("duckdb", reason="DuckDB is not installed")
            return pytest.importorskip("ibis", reason="ibis is not installed").memtable(table)
        return stack.enter_context(request.getfixturevalue(kind).source(table))

    put.kind = kind
    if kind == "snowflake":
        # First, so that it outlives its connections.
        request.getfixturevalue(kind)
    with ExitStack() as stack:
        yield put
