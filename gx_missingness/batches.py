"""The rows of a GX batch, in a form that the tests take."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from great_expectations.core.metric_domain_types import MetricDomainTypes
from great_expectations.execution_engine.execution_engine import ExecutionEngine
from great_expectations.execution_engine.sqlalchemy_execution_engine import (
    SqlAlchemyExecutionEngine,
)


@contextmanager
def open_batch(engine: "ExecutionEngine[Any]", domain: dict[str, Any]) -> Iterator[Any]:
    """The rows that meet the row condition: a pandas or Spark frame, or a SQL source."""
    rows = engine.get_compute_domain(domain, domain_type=MetricDomainTypes.TABLE)[0]
    if not isinstance(engine, SqlAlchemyExecutionEngine):
        yield rows
        return
    from missingness.sources.sql import SqlSource, database_errors

    with database_errors(), engine.get_connection() as connection:
        yield SqlSource(connection, rows)
