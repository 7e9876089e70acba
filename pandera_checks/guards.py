"""What a running check does about the ways in which Pandera would hide its verdict."""

import inspect
import traceback
import warnings
from collections.abc import Mapping
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

import pandas as pd
from pandera.api.base.schema import BaseSchema
from pandera.config import get_config_global
from pandera.errors import SchemaDefinitionError

from missingness import MissingnessWarning
from missingness.model.text import join_names

SAFE_CALL = "pandera_checks.validate(schema, data)"
PARSED_BY = "parsed_by"
# A schema that cannot be found is taken for the kind that would hide a failure.
UNKNOWN_SCHEMA = SimpleNamespace(drop_invalid_rows=True)
failures_are_raised = ContextVar("failures_are_raised", default=False)


def calling_schema(check: object) -> Any:
    """The schema that runs `check`, which Pandera does not pass. None if a user calls it."""
    stack = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    frames = [each for each in stack if each.f_globals.get("__name__", "").startswith("pandera.")]
    held = (x for each in frames for x in each.f_locals.values() if isinstance(x, BaseSchema))
    schemas = (each for each in held if any(x is check for x in each.checks or ()))
    return next(schemas, UNKNOWN_SCHEMA if frames else None)


def schema_of_only(checks: list[Any], schema: Any) -> Any:
    """A schema that runs only `checks`, on a frame that `schema` has parsed."""
    return type(schema)(checks=checks, name=schema.name, metadata={PARSED_BY: schema})


def refuse_one_column(name: str, data: object, column: str | None) -> None:
    """A column's checks are handed only the values that are filled in."""
    if column is not None or isinstance(data, pd.Series | pd.Index):
        raise SchemaDefinitionError(
            f"{name} needs the whole table. Move it from the column to "
            "DataFrameSchema(checks=[...]), and pass columns=[...] to test only some."
        )


def warn_of_filled_holes(schema: Any, options: Mapping[str, Any]) -> None:
    """Checks run after parsing, when a default or a cast to bool has filled the missing values."""
    tested = {str(name) for name in options.get("columns", ())}
    roles = [options[role] for role in ("target", "group") if role in options]
    ignored = {str(name) for name in (*options.get("exclude", ()), *roles)}
    schema = (getattr(schema, "metadata", None) or {}).get(PARSED_BY, schema)
    filled = [
        name
        for name, column in getattr(schema, "columns", {}).items()
        if (not tested or str(name) in tested) and str(name) not in ignored
        if _fills_holes(column, schema)
    ]
    if filled:
        warnings.warn(
            f"The schema fills any missing values in {join_names(filled)} before its checks run "
            "(through default=, or coercion to bool), so they were not tested. Put this check in a "
            "schema that runs first, or leave them out with columns=[...] or exclude=[...].",
            MissingnessWarning,
            stacklevel=2,
        )


def _fills_holes(column: Any, schema: Any) -> bool:
    default = getattr(column, "default", None)
    to_bool = (column.coerce or schema.coerce) and str(column.dtype) == "bool"
    return bool(to_bool) or pd.isna(default) is not True


def surface_failure(schema: Any, message: str) -> None:
    """Say that the check failed, where Pandera would go on without a word."""
    if getattr(schema, "drop_invalid_rows", False):
        # The one exception that Pandera lets out of a check.
        raise SchemaDefinitionError(
            f"{message}\nThis verdict is on the whole table, so drop_invalid_rows cannot mend it. "
            f"{SAFE_CALL} drops the invalid rows first, and then tests the rest."
        ) from None
    raises_itself = getattr(get_config_global(), "use_narwhals_backend", False)
    if is_spark_schema(schema) and not (raises_itself or failures_are_raised.get()):
        warnings.warn(
            f"{message}\nOn Spark, Pandera leaves this failure in df.pandera.errors unless "
            f"lazy=False. {SAFE_CALL} raises it.",
            MissingnessWarning,
            stacklevel=2,
        )


def is_spark_schema(schema: object) -> bool:
    return any(kind.__module__.startswith("pandera.api.pyspark.") for kind in type(schema).__mro__)
