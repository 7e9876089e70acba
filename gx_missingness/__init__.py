"""Great Expectations plugin. Importing it registers the expectations."""

from gx_missingness.actions import (
    MissingnessEmailAction,
    MissingnessSlackAction,
    MissingnessTeamsAction,
)
from gx_missingness.enforcement import ValidationFailed, enforce
from gx_missingness.expectations import (
    ExpectMissingnessToBeCompletelyAtRandom,
    ExpectMissingnessToHaveNoUnobservedSource,
    ExpectMissingnessToMatchBaseline,
    ExpectMissingnessToMatchHistory,
)
from gx_missingness.store import protect
from missingness import __version__ as __version__

__all__ = [
    "ExpectMissingnessToBeCompletelyAtRandom",
    "ExpectMissingnessToHaveNoUnobservedSource",
    "ExpectMissingnessToMatchBaseline",
    "ExpectMissingnessToMatchHistory",
    "MissingnessEmailAction",
    "MissingnessSlackAction",
    "MissingnessTeamsAction",
    "ValidationFailed",
    "enforce",
    "protect",
]
