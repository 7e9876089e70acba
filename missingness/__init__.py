"""Tests of whether missing values are dangerous, and why."""

import importlib
from typing import Any

from missingness.errors import MissingnessError, MissingnessWarning
from missingness.results import Finding, Result

__version__ = "0.1.0"

# Loaded on first use, so that a gate imports no more than it runs.
_HOMES = {
    "Baseline": "api.baselines",
    "SqlSource": "sources.sql",
    "backtest": "api.monitoring",
    "drift": "api.baselines",
    "figures": "api.reports",
    "impact": "api.impacts",
    "little": "api.summaries",
    "mi_mcar": "api.gates",
    "mi_us": "api.gates",
    "monitor": "api.monitoring",
    "patterns": "api.summaries",
    "suggest": "api.suggesting",
    "tolerance": "api.tolerating",
    "write_report": "api.reports",
}
__all__ = ["Finding", "MissingnessError", "MissingnessWarning", "Result"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"missingness.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
