"""Tests of whether missing values are dangerous, and why."""

import importlib
from typing import TYPE_CHECKING, Any

from missingness.errors import MissingnessError, MissingnessWarning
from missingness.results import Finding, Result

if TYPE_CHECKING:
    from missingness.api.baselines import Baseline, drift
    from missingness.api.gates import mi_mcar, mi_us
    from missingness.api.impacts import impact
    from missingness.api.monitoring import backtest, monitor
    from missingness.api.reports import figures, write_report
    from missingness.api.suggesting import suggest
    from missingness.api.summaries import little, patterns

__all__ = [
    "Baseline",
    "Finding",
    "MissingnessError",
    "MissingnessWarning",
    "Result",
    "backtest",
    "drift",
    "figures",
    "impact",
    "little",
    "mi_mcar",
    "mi_us",
    "monitor",
    "patterns",
    "suggest",
    "write_report",
]

# Loaded on first use, so that a gate imports no more than it runs.
_HOMES = {
    "Baseline": "baselines",
    "backtest": "monitoring",
    "drift": "baselines",
    "figures": "reports",
    "impact": "impacts",
    "little": "summaries",
    "mi_mcar": "gates",
    "mi_us": "gates",
    "monitor": "monitoring",
    "patterns": "summaries",
    "suggest": "suggesting",
    "write_report": "reports",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"missingness.api.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
