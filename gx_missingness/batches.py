"""The rows of a GX batch, in a form that the tests take."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from great_expectations.core.metric_domain_types import MetricDomainTypes
from great_expectations.execution_engine.execution_engine import ExecutionEngine
from great_expectations.execution_engine.sqlalchemy_execution_engine import (
    SqlAlchemyExecutionEngine,
)

from gx_missingness.privacy import up_to_a_value
from missingness.errors import MissingnessError


@contextmanager
def open_batch(engine: "ExecutionEngine[Any]", domain: dict[str, Any]) -> Iterator[Any]:
    """The rows that meet the row condition: a pandas or Spark frame, or a SQL source."""
    try:
        rows = engine.get_compute_domain(domain, domain_type=MetricDomainTypes.TABLE)[0]
    except Exception as error:
        cause = up_to_a_value(str(error), request=str(domain))
        raise MissingnessError(f"GX could not select the rows to test: {cause}") from error
    if not isinstance(engine, SqlAlchemyExecutionEngine):
        yield rows
        return
    from missingness.sources.sql import SqlSource
    from missingness.sources.sql.source import database_errors

    with database_errors(), engine.get_connection() as connection:
        try:
            with database_errors():
                yield SqlSource(connection, rows)
        except MissingnessError as error:
            if not hasattr(error.__cause__, "statement"):
                raise
            query = getattr(error.__cause__, "statement", None) or ""
            raise MissingnessError(up_to_a_value(str(error), query)) from error
