"""One call that validates any frame, and raises whenever a check fails."""

import copy
import warnings
from typing import Any, TypeVar

from pandera.config import ValidationDepth, config_context, get_config_context

from missingness import MissingnessWarning
from pandera_checks import guards
from pandera_checks.check import MissingnessCheck

Frame = TypeVar("Frame")


def validate(schema: Any, data: Frame, *, lazy: bool = False) -> Frame:
    """Validate `data` with a `DataFrameSchema` or `DataFrameModel`, and return the valid frame.

    Unlike `schema.validate`, it checks the data at any validation depth, raises on Spark, and
    under `drop_invalid_rows` drops the rows first and tests those that remain.

    It raises Pandera's `SchemaError`. With `lazy=True` it raises `SchemaErrors` with every
    failure, except on Spark, where Pandera can raise only the first.

    >>> schema = pa.DataFrameSchema(checks=[pandera_checks.no_unobserved_source("Age")])
    >>> len(pandera_checks.validate(schema, credit))
    4454
    """
    if not get_config_context().validation_enabled:
        warnings.warn(
            "No check ran, as Pandera's validation is switched off.",
            MissingnessWarning,
            stacklevel=2,
        )
        return data
    if hasattr(schema, "to_schema"):
        schema = schema.to_schema()
    lazy = lazy and not guards.is_spark_schema(schema)
    token = guards.failures_are_raised.set(True)
    try:
        with config_context(validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            if _drops_rows(schema):
                return _drop_then_test(schema, data, lazy)
            validated: Frame = schema.validate(data, lazy=lazy)
            return validated
    finally:
        guards.failures_are_raised.reset(token)


def _drops_rows(schema: Any) -> bool:
    parts = (schema, *schema.columns.values())
    drops = any(getattr(part, "drop_invalid_rows", False) for part in parts)
    # Pandera drops no rows on Spark.
    return drops and not guards.is_spark_schema(schema)


def _drop_then_test(schema: Any, data: Frame, lazy: bool) -> Frame:
    ours = [check for check in schema.checks if isinstance(check, MissingnessCheck)]
    rest = copy.deepcopy(schema)
    rest.checks = [check for check in schema.checks if not isinstance(check, MissingnessCheck)]
    kept: Frame = rest.validate(data, lazy=True)
    guards.schema_of_only(ours, schema).validate(kept, lazy=lazy)
    return kept
