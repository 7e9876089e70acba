"""Lazy frames, from which Pandera returns before it has checked their data."""

import functools
import importlib.util
import warnings
from typing import Any

from pandera.api.pandas.container import DataFrameSchema
from pandera.config import ValidationDepth, config_context, get_config_context, get_config_global

from missingness import MissingnessError, MissingnessWarning
from missingness.adapting import around
from pandera_checks.guards import SAFE_CALL, schema_of_only


@functools.cache
def guard_lazy_frames(kind: type) -> None:
    """Extend Pandera's `validate`, once, for the schemas that hold a check of this kind."""
    _refuse_dask(kind)
    if importlib.util.find_spec("polars") is not None:
        _check_polars(kind)


def _refuse_dask(kind: type) -> None:
    """Pandera would check each partition alone, and only if the frame is computed."""

    @around(DataFrameSchema, "validate")
    def guarded(validate: Any, schema: Any, check_obj: Any, *args: Any, **options: Any) -> Any:
        if hasattr(type(check_obj), "__dask_graph__") and get_config_context().validation_enabled:
            parts = (schema, *schema.columns.values())
            if any(isinstance(check, kind) for part in parts for check in part.checks):
                raise MissingnessError(
                    "The missingness checks need the whole table, and Pandera checks a Dask frame "
                    "one partition at a time. Validate frame.compute(), or if that is too large, "
                    "frame.sample(frac=...).compute()."
                )
        return validate(schema, check_obj, *args, **options)


def _check_polars(kind: type) -> None:
    """Run the checks of this kind on a LazyFrame, where Pandera skips every check of the data."""
    try:
        from pandera.api.polars.container import DataFrameSchema as PolarsSchema
        from pandera.api.polars.utils import get_validation_depth
        from polars import LazyFrame
    except ImportError:
        return  # Pandera cannot validate with this polars.

    @around(PolarsSchema, "validate")
    def guarded(validate: Any, schema: Any, check_obj: Any, *args: Any, **options: Any) -> Any:
        validated = validate(schema, check_obj, *args, **options)
        checks = [check for check in schema.checks if isinstance(check, kind)]
        if not (checks and isinstance(check_obj, LazyFrame)):
            return validated
        if get_validation_depth(check_obj) != ValidationDepth.SCHEMA_ONLY:
            return validated
        if get_config_global().validation_depth == ValidationDepth.SCHEMA_ONLY:
            warnings.warn(
                "The missingness checks did not run, as Pandera's validation depth is "
                f"SCHEMA_ONLY. {SAFE_CALL} runs them.",
                MissingnessWarning,
                stacklevel=2,
            )
            return validated
        with config_context(validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            validate(schema_of_only(checks, schema), validated, *args, **options)
        return validated
