"""Running the checks on a polars LazyFrame, where Pandera skips every check of the data."""

import importlib.util
import warnings
from typing import Any

from pandera.config import ValidationDepth, config_context, get_config_context, get_config_global

from missingness import MissingnessWarning
from pandera_checks.guards import SAFE_CALL, schema_of_only


def check_lazy_frames(kind: type) -> None:
    """Extend Pandera's backend for LazyFrames to run the checks of this kind, and no others."""
    if importlib.util.find_spec("polars") is None:
        return
    try:
        from pandera.polars import DataFrameSchema
        from polars import LazyFrame
    except ImportError:
        return  # Pandera cannot validate with this polars.

    backend: Any = type(DataFrameSchema.get_backend(check_type=LazyFrame))
    if backend.__module__ == __name__:
        return

    class Backend(backend):  # type: ignore[misc]
        def validate(self, check_obj: Any, schema: Any, **options: Any) -> Any:
            validated = super().validate(check_obj, schema, **options)
            checks = [check for check in schema.checks if isinstance(check, kind)]
            if not checks or get_config_context().validation_depth != ValidationDepth.SCHEMA_ONLY:
                return validated
            if get_config_global().validation_depth == ValidationDepth.SCHEMA_ONLY:
                warnings.warn(
                    "The missingness checks did not run, as Pandera's validation depth is "
                    f"SCHEMA_ONLY. {SAFE_CALL} runs them.",
                    MissingnessWarning,
                    stacklevel=3,
                )
                return validated
            with config_context(validation_depth=ValidationDepth.SCHEMA_AND_DATA):
                gate = schema_of_only(checks, schema)
                super().validate(validated, gate, lazy=options.get("lazy", False))
            return validated

    DataFrameSchema.BACKEND_REGISTRY[DataFrameSchema, LazyFrame] = Backend
