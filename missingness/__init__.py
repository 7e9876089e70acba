"""Tests of whether missing values are dangerous, and why."""

from missingness.api.gates import mi_mcar, mi_us
from missingness.errors import MissingnessError, MissingnessWarning
from missingness.results import Finding, Result

__all__ = [
    "Finding",
    "MissingnessError",
    "MissingnessWarning",
    "Result",
    "mi_mcar",
    "mi_us",
]
