# Written by `python tests/stubs.py` from missingness/options.py. Do not edit.
import datetime
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

import missingness.api.baselines
import os
import pandera_checks.check
from pandera_checks.check import MissingnessCheck as MissingnessCheck
from pandera_checks.validation import validate as validate

__version__: str

def missing_completely_at_random(
    *,
    columns: Iterable[str | int] | None = None,
    exclude: Iterable[str | int] | None = (),
    missing_values: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    not_missing: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    personal: Iterable[str | int] | None = (),
    not_personal: Iterable[str | int] | None = (),
    group: str | int | None = None,
    timezone: str | None = None,
    given: Iterable[str | int] | Mapping[Any, Iterable[str | int]] | None = (),
    max_rows: int | Literal['all'] | None = 200000,
    random_state: int | None = 0,
    alpha: float | None = 0.01,
    min_effect: float | None = 0.002,
    on_untested: Literal['fail', 'warn'] | None = 'fail',
    accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None = (),
    method: Literal['auto', 'refit', 'paper'] | None = 'auto',
    learner: str | object | None = None,
    mask_learner: str | object | None = None,
    imputer: str | object | None = None,
    n_imputations: int | None = None,
    n_resamples: int | None = None,
    n_jobs: int | None = None,
    raise_warning: bool = False,
    n_failure_cases: int | None = None,
    name: str | None = None,
    title: str | None = None,
    description: str | None = None,
    error: str | None = None,
) -> pandera_checks.check.MissingnessCheck:
    """A dataframe-level check that fails when the missing values depend on anything observed.

    It takes the options of `missingness.mi_mcar`, and Pandera's `raise_warning` and `name`.

    >>> check = pandera_checks.missing_completely_at_random(given=["Job"])

    Options, all by keyword. None means the default.

    - columns: Test only the missing values of these columns.
    - exclude: Ignore these columns altogether.
    - missing_values: More values that mean missing, in all columns or in one.
    - not_missing: Values that stay values, though they look like placeholders.
    - personal: Never write out these columns' values.
    - not_personal: Show these columns' values, whatever they look like.
    - group: The column that names the unit, where rows repeat one.
    - timezone: Read hours and weekdays in this zone, and not in the column's own or UTC.
    - given: Accepted causes, for all columns or for one.
    - max_rows: Sample larger tables (200000).
    - random_state: The seed (0).
    - alpha: The chance of a false alarm for the whole table (0.01).
    - min_effect: A weaker dependence is reported, and does not fail (0.002).
    - on_untested: For what is too small or too empty to test (fail).
    - accept: Findings that are known, and do not fail.
    - method: refit resamples with safe defaults, and paper as published (auto).
    - learner: The model of the target: linear, logistic, stacked, boosting, mdn, made, cnn.
    - mask_learner: The model of the mask.
    - imputer: How the missing values are filled: chained or missforest.
    - n_imputations: The number of completed tables.
    - n_resamples: The most masks to draw and refit.
    - n_jobs: Workers for the refits.
    """

def missingness_matches_baseline(
    baseline: missingness.api.baselines.Baseline | str | os.PathLike[str] | Mapping[str, Any],
    *,
    columns: Iterable[str | int] | None = None,
    exclude: Iterable[str | int] | None = (),
    missing_values: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    not_missing: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    personal: Iterable[str | int] | None = (),
    not_personal: Iterable[str | int] | None = (),
    group: str | int | None = None,
    timezone: str | None = None,
    max_rows: int | Literal['all'] | None = 200000,
    random_state: int | None = 0,
    alpha: float | None = 0.01,
    min_effect: float | None = 0.002,
    on_untested: Literal['fail', 'warn'] | None = 'fail',
    accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None = (),
    raise_warning: bool = False,
    n_failure_cases: int | None = None,
    name: str | None = None,
    title: str | None = None,
    description: str | None = None,
    error: str | None = None,
) -> pandera_checks.check.MissingnessCheck:
    """A dataframe-level check that fails when the missing values differ from an accepted batch.

    A path is read at each validation. A `Baseline` is kept in the schema, and written into its
    YAML. It takes the options of `missingness.drift`, and Pandera's `raise_warning` and `name`.

    >>> check = pandera_checks.missingness_matches_baseline(missingness.Baseline.fit(credit))

    Options, all by keyword. None means the default.

    - columns: Test only the missing values of these columns.
    - exclude: Ignore these columns altogether.
    - missing_values: More values that mean missing, in all columns or in one.
    - not_missing: Values that stay values, though they look like placeholders.
    - personal: Never write out these columns' values.
    - not_personal: Show these columns' values, whatever they look like.
    - group: The column that names the unit, where rows repeat one.
    - timezone: Read hours and weekdays in this zone, and not in the column's own or UTC.
    - max_rows: Sample larger tables (200000).
    - random_state: The seed (0).
    - alpha: The chance of a false alarm for the whole table (0.01).
    - min_effect: A weaker dependence is reported, and does not fail (0.002).
    - on_untested: For what is too small or too empty to test (fail).
    - accept: Findings that are known, and do not fail.
    """

def missingness_matches_history(
    time: str | int,
    *,
    columns: Iterable[str | int] | None = None,
    exclude: Iterable[str | int] | None = (),
    missing_values: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    not_missing: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    personal: Iterable[str | int] | None = (),
    not_personal: Iterable[str | int] | None = (),
    group: str | int | None = None,
    timezone: str | None = None,
    max_rows: int | Literal['all'] | None = 200000,
    random_state: int | None = 0,
    alpha: float | None = 0.01,
    min_effect: float | None = 0.002,
    on_untested: Literal['fail', 'warn'] | None = 'fail',
    accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None = (),
    period: Literal['hour', 'day', 'week', 'month'] | None = None,
    window: int | None = 28,
    at: str | float | datetime.date | None = None,
    delay: int | Mapping[Any, int] | None = 0,
    since: str | float | datetime.date | None = None,
    memory: str | os.PathLike[str] | None = None,
    raise_warning: bool = False,
    n_failure_cases: int | None = None,
    name: str | None = None,
    title: str | None = None,
    description: str | None = None,
    error: str | None = None,
) -> pandera_checks.check.MissingnessCheck:
    """A dataframe-level check that fails when the latest period's missing values are unusual.

    It takes the options of `missingness.monitor`, and Pandera's `raise_warning` and `name`.

    >>> check = pandera_checks.missingness_matches_history("time_hour", period="day")

    Options, all by keyword. None means the default.

    - columns: Test only the missing values of these columns.
    - exclude: Ignore these columns altogether.
    - missing_values: More values that mean missing, in all columns or in one.
    - not_missing: Values that stay values, though they look like placeholders.
    - personal: Never write out these columns' values.
    - not_personal: Show these columns' values, whatever they look like.
    - group: The column that names the unit, where rows repeat one.
    - timezone: Read hours and weekdays in this zone, and not in the column's own or UTC.
    - max_rows: Sample larger tables (200000).
    - random_state: The seed (0).
    - alpha: The chance of a false alarm for the whole table (0.01).
    - min_effect: A weaker dependence is reported, and does not fail (0.002).
    - on_untested: For what is too small or too empty to test (fail).
    - accept: Findings that are known, and do not fail.
    - period: The length of a batch. Without it, each value of the time is one.
    - window: How many earlier periods are the history (28).
    - at: The period to test, if not the latest.
    - delay: How many of the latest periods to leave out, for all columns or for some (0).
    - since: Where history starts.
    - memory: The file or URL that keeps the counts between runs.
    """

def no_unobserved_source(
    target: str | int,
    *,
    columns: Iterable[str | int] | None = None,
    exclude: Iterable[str | int] | None = (),
    missing_values: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    not_missing: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    personal: Iterable[str | int] | None = (),
    not_personal: Iterable[str | int] | None = (),
    group: str | int | None = None,
    timezone: str | None = None,
    max_rows: int | Literal['all'] | None = 200000,
    random_state: int | None = 0,
    alpha: float | None = 0.01,
    min_effect: float | None = 0.002,
    on_untested: Literal['fail', 'warn'] | None = 'fail',
    accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None = (),
    method: Literal['auto', 'refit', 'paper'] | None = 'auto',
    learner: str | object | None = None,
    mask_learner: str | object | None = None,
    imputer: str | object | None = None,
    n_imputations: int | None = None,
    n_resamples: int | None = None,
    n_jobs: int | None = None,
    raise_warning: bool = False,
    n_failure_cases: int | None = None,
    name: str | None = None,
    title: str | None = None,
    description: str | None = None,
    error: str | None = None,
) -> pandera_checks.check.MissingnessCheck:
    """A dataframe-level check that fails when the missing values say something new about `target`.

    It takes the options of `missingness.mi_us`, and Pandera's `raise_warning` and `name`.

    >>> check = pandera_checks.no_unobserved_source("Status", raise_warning=True)

    Options, all by keyword. None means the default.

    - columns: Test only the missing values of these columns.
    - exclude: Ignore these columns altogether.
    - missing_values: More values that mean missing, in all columns or in one.
    - not_missing: Values that stay values, though they look like placeholders.
    - personal: Never write out these columns' values.
    - not_personal: Show these columns' values, whatever they look like.
    - group: The column that names the unit, where rows repeat one.
    - timezone: Read hours and weekdays in this zone, and not in the column's own or UTC.
    - max_rows: Sample larger tables (200000).
    - random_state: The seed (0).
    - alpha: The chance of a false alarm for the whole table (0.01).
    - min_effect: A weaker dependence is reported, and does not fail (0.002).
    - on_untested: For what is too small or too empty to test (fail).
    - accept: Findings that are known, and do not fail.
    - method: refit resamples with safe defaults, and paper as published (auto).
    - learner: The model of the target: linear, logistic, stacked, boosting, mdn, made, cnn.
    - mask_learner: The model of the mask.
    - imputer: How the missing values are filled: chained or missforest.
    - n_imputations: The number of completed tables.
    - n_resamples: The most masks to draw and refit.
    - n_jobs: Workers for the refits.
    """
