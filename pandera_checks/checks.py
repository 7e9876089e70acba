"""The checks, and their registration with Pandera."""

import copy
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pandera.api.checks import Check

from missingness.adapting import stored_baseline
from missingness.api.calls import taking
from missingness.model.plain import Name
from missingness.options import DriftOptions, McarOptions, MonitorOptions, UsOptions
from pandera_checks.check import LABELS, MissingnessCheck

if TYPE_CHECKING:
    from missingness import Baseline

PANDERA_OPTIONS = {
    "raise_warning": ("bool", False),
    "n_failure_cases": ("int | None", None),
    **dict.fromkeys(LABELS, ("str | None", None)),
}


@taking(McarOptions, more=PANDERA_OPTIONS)
def missing_completely_at_random(**options: Any) -> MissingnessCheck:
    """A dataframe-level check that fails when the missing values depend on anything observed.

    It takes the options of `missingness.mi_mcar`, and Pandera's `raise_warning` and `name`.

    >>> check = pandera_checks.missing_completely_at_random(given=["Job"])
    """
    return MissingnessCheck(missing_completely_at_random, McarOptions, options)


@taking(UsOptions, more=PANDERA_OPTIONS)
def no_unobserved_source(target: Name, **options: Any) -> MissingnessCheck:
    """A dataframe-level check that fails when the missing values say something new about `target`.

    It takes the options of `missingness.mi_us`, and Pandera's `raise_warning` and `name`.

    >>> check = pandera_checks.no_unobserved_source("Status", raise_warning=True)
    """
    return MissingnessCheck(no_unobserved_source, UsOptions, {"target": target, **options})


@taking(DriftOptions, more=PANDERA_OPTIONS)
def missingness_matches_baseline(
    baseline: "Baseline | str | os.PathLike[str] | Mapping[str, Any]",
    **options: Any,
) -> MissingnessCheck:
    """A dataframe-level check that fails when the missing values differ from an accepted batch.

    A path is read at each validation. A `Baseline` is kept in the schema, and written into its
    YAML. It takes the options of `missingness.drift`, and Pandera's `raise_warning` and `name`.

    >>> check = pandera_checks.missingness_matches_baseline(missingness.Baseline.fit(credit))
    """
    stored = copy.deepcopy(stored_baseline(baseline))
    return MissingnessCheck(missingness_matches_baseline, DriftOptions, options, stored)


@taking(MonitorOptions, more=PANDERA_OPTIONS)
def missingness_matches_history(time: Name, **options: Any) -> MissingnessCheck:
    """A dataframe-level check that fails when the latest period's missing values are unusual.

    It takes the options of `missingness.monitor`, and Pandera's `raise_warning` and `name`.

    >>> check = pandera_checks.missingness_matches_history("time_hour", period="day")
    """
    return MissingnessCheck(missingness_matches_history, MonitorOptions, {"time": time, **options})


Check.REGISTERED_CUSTOM_CHECKS.update(
    missing_completely_at_random=missing_completely_at_random,
    no_unobserved_source=no_unobserved_source,
    missingness_matches_baseline=missingness_matches_baseline,
    missingness_matches_history=missingness_matches_history,
)
