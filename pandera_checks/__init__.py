"""Pandera checks that say whether missing values are dangerous, and why.

Importing this package registers the checks for `Check.<name>`, `DataFrameModel.Config` and YAML.
"""

from missingness import __version__ as __version__
from pandera_checks.check import MissingnessCheck
from pandera_checks.checks import (
    missing_completely_at_random,
    missingness_matches_baseline,
    missingness_matches_history,
    no_unobserved_source,
)
from pandera_checks.validation import validate

__all__ = [
    "MissingnessCheck",
    "missing_completely_at_random",
    "missingness_matches_baseline",
    "missingness_matches_history",
    "no_unobserved_source",
    "validate",
]
