# Written by `python tests/stubs.py` from missingness/options.py. Do not edit.
import datetime
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

import gx_missingness.expectations
import os
from gx_missingness.actions.mail import MissingnessEmailAction as MissingnessEmailAction
from gx_missingness.actions.slack import MissingnessSlackAction as MissingnessSlackAction
from gx_missingness.actions.teams import MissingnessTeamsAction as MissingnessTeamsAction
from gx_missingness.enforcement import ValidationFailed as ValidationFailed
from gx_missingness.enforcement import enforce as enforce
from gx_missingness.store import protect as protect

__version__: str

class ExpectMissingnessToBeCompletelyAtRandom(gx_missingness.expectations.ExpectMissingnessToBeCompletelyAtRandom):
    """Expect the missing values not to depend on anything observed, beyond the causes in `given`.

    Takes the options of `missingness.mi_mcar`, and GX's own. `observed_value` is the p-value,
    and `details` is the result's `to_dict()`.

    >>> batch.validate(gx_missingness.ExpectMissingnessToBeCompletelyAtRandom()).success
    False"""

    columns: Iterable[str | int] | None | dict[str, str] = None
    exclude: Iterable[str | int] | None | dict[str, str] = ()
    missing_values: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = ()
    not_missing: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = ()
    personal: Iterable[str | int] | None | dict[str, str] = ()
    not_personal: Iterable[str | int] | None | dict[str, str] = ()
    group: str | int | None | dict[str, str] = None
    timezone: str | None | dict[str, str] = None
    given: Iterable[str | int] | Mapping[Any, Iterable[str | int]] | None | dict[str, str] = ()
    max_rows: int | Literal['all'] | None | dict[str, str] = 200000
    random_state: int | None | dict[str, str] = 0
    alpha: float | None | dict[str, str] = 0.01
    min_effect: float | None | dict[str, str] = 0.002
    on_untested: Literal['fail', 'warn'] | None | dict[str, str] = 'fail'
    accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None | dict[str, str] = ()
    method: Literal['auto', 'refit', 'paper'] | None | dict[str, str] = 'auto'
    learner: str | object | None | dict[str, str] = None
    mask_learner: str | object | None | dict[str, str] = None
    imputer: str | object | None | dict[str, str] = None
    n_imputations: int | None | dict[str, str] = None
    n_resamples: int | None | dict[str, str] = None
    n_jobs: int | None | dict[str, str] = None

    def __init__(
        self,
        *,
        columns: Iterable[str | int] | None | dict[str, str] = None,
        exclude: Iterable[str | int] | None | dict[str, str] = (),
        missing_values: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = (),
        not_missing: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = (),
        personal: Iterable[str | int] | None | dict[str, str] = (),
        not_personal: Iterable[str | int] | None | dict[str, str] = (),
        group: str | int | None | dict[str, str] = None,
        timezone: str | None | dict[str, str] = None,
        given: Iterable[str | int] | Mapping[Any, Iterable[str | int]] | None | dict[str, str] = (),
        max_rows: int | Literal['all'] | None | dict[str, str] = 200000,
        random_state: int | None | dict[str, str] = 0,
        alpha: float | None | dict[str, str] = 0.01,
        min_effect: float | None | dict[str, str] = 0.002,
        on_untested: Literal['fail', 'warn'] | None | dict[str, str] = 'fail',
        accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None | dict[str, str] = (),
        method: Literal['auto', 'refit', 'paper'] | None | dict[str, str] = 'auto',
        learner: str | object | None | dict[str, str] = None,
        mask_learner: str | object | None | dict[str, str] = None,
        imputer: str | object | None | dict[str, str] = None,
        n_imputations: int | None | dict[str, str] = None,
        n_resamples: int | None | dict[str, str] = None,
        n_jobs: int | None | dict[str, str] = None,
        severity: Literal['critical', 'warning', 'info'] = 'critical',
        **gx_options: Any,
    ) -> None:
        """- columns: Test only the missing values of these columns.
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

class ExpectMissingnessToHaveNoUnobservedSource(gx_missingness.expectations.ExpectMissingnessToHaveNoUnobservedSource):
    """Expect the missing values to say nothing about `target` that the observed data does not.

    Takes the options of `missingness.mi_us`, and GX's own.

    >>> expectation = gx_missingness.ExpectMissingnessToHaveNoUnobservedSource(target="Age")
    >>> batch.validate(expectation).success
    True"""

    target: str | int | None | dict[str, str] = None
    columns: Iterable[str | int] | None | dict[str, str] = None
    exclude: Iterable[str | int] | None | dict[str, str] = ()
    missing_values: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = ()
    not_missing: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = ()
    personal: Iterable[str | int] | None | dict[str, str] = ()
    not_personal: Iterable[str | int] | None | dict[str, str] = ()
    group: str | int | None | dict[str, str] = None
    timezone: str | None | dict[str, str] = None
    max_rows: int | Literal['all'] | None | dict[str, str] = 200000
    random_state: int | None | dict[str, str] = 0
    alpha: float | None | dict[str, str] = 0.01
    min_effect: float | None | dict[str, str] = 0.002
    on_untested: Literal['fail', 'warn'] | None | dict[str, str] = 'fail'
    accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None | dict[str, str] = ()
    method: Literal['auto', 'refit', 'paper'] | None | dict[str, str] = 'auto'
    learner: str | object | None | dict[str, str] = None
    mask_learner: str | object | None | dict[str, str] = None
    imputer: str | object | None | dict[str, str] = None
    n_imputations: int | None | dict[str, str] = None
    n_resamples: int | None | dict[str, str] = None
    n_jobs: int | None | dict[str, str] = None

    def __init__(
        self,
        *,
        target: str | int | None | dict[str, str] = None,
        columns: Iterable[str | int] | None | dict[str, str] = None,
        exclude: Iterable[str | int] | None | dict[str, str] = (),
        missing_values: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = (),
        not_missing: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = (),
        personal: Iterable[str | int] | None | dict[str, str] = (),
        not_personal: Iterable[str | int] | None | dict[str, str] = (),
        group: str | int | None | dict[str, str] = None,
        timezone: str | None | dict[str, str] = None,
        max_rows: int | Literal['all'] | None | dict[str, str] = 200000,
        random_state: int | None | dict[str, str] = 0,
        alpha: float | None | dict[str, str] = 0.01,
        min_effect: float | None | dict[str, str] = 0.002,
        on_untested: Literal['fail', 'warn'] | None | dict[str, str] = 'fail',
        accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None | dict[str, str] = (),
        method: Literal['auto', 'refit', 'paper'] | None | dict[str, str] = 'auto',
        learner: str | object | None | dict[str, str] = None,
        mask_learner: str | object | None | dict[str, str] = None,
        imputer: str | object | None | dict[str, str] = None,
        n_imputations: int | None | dict[str, str] = None,
        n_resamples: int | None | dict[str, str] = None,
        n_jobs: int | None | dict[str, str] = None,
        severity: Literal['critical', 'warning', 'info'] = 'critical',
        **gx_options: Any,
    ) -> None:
        """- target: The column to be predicted.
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

class ExpectMissingnessToMatchBaseline(gx_missingness.expectations.ExpectMissingnessToMatchBaseline):
    """Expect the missing values to arise as they did in an accepted batch.

    `baseline` is a `missingness.Baseline`, which is stored inside the suite, or the path of a
    saved one, which is read at each run. Takes the options of `missingness.drift`, and GX's own.

    >>> baseline = missingness.Baseline.fit(credit)
    >>> batch.validate(gx_missingness.ExpectMissingnessToMatchBaseline(baseline=baseline)).success
    True"""

    columns: Iterable[str | int] | None | dict[str, str] = None
    exclude: Iterable[str | int] | None | dict[str, str] = ()
    missing_values: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = ()
    not_missing: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = ()
    personal: Iterable[str | int] | None | dict[str, str] = ()
    not_personal: Iterable[str | int] | None | dict[str, str] = ()
    group: str | int | None | dict[str, str] = None
    timezone: str | None | dict[str, str] = None
    max_rows: int | Literal['all'] | None | dict[str, str] = 200000
    random_state: int | None | dict[str, str] = 0
    alpha: float | None | dict[str, str] = 0.01
    min_effect: float | None | dict[str, str] = 0.002
    on_untested: Literal['fail', 'warn'] | None | dict[str, str] = 'fail'
    accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None | dict[str, str] = ()

    def __init__(
        self,
        *,
        baseline: Any,
        columns: Iterable[str | int] | None | dict[str, str] = None,
        exclude: Iterable[str | int] | None | dict[str, str] = (),
        missing_values: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = (),
        not_missing: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = (),
        personal: Iterable[str | int] | None | dict[str, str] = (),
        not_personal: Iterable[str | int] | None | dict[str, str] = (),
        group: str | int | None | dict[str, str] = None,
        timezone: str | None | dict[str, str] = None,
        max_rows: int | Literal['all'] | None | dict[str, str] = 200000,
        random_state: int | None | dict[str, str] = 0,
        alpha: float | None | dict[str, str] = 0.01,
        min_effect: float | None | dict[str, str] = 0.002,
        on_untested: Literal['fail', 'warn'] | None | dict[str, str] = 'fail',
        accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None | dict[str, str] = (),
        severity: Literal['critical', 'warning', 'info'] = 'critical',
        **gx_options: Any,
    ) -> None:
        """- columns: Test only the missing values of these columns.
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

class ExpectMissingnessToMatchHistory(gx_missingness.expectations.ExpectMissingnessToMatchHistory):
    """Expect values to go missing in the latest period of `time` as they did before it.

    Takes the options of `missingness.monitor`, and GX's own. Without a `memory`, the batch must
    hold the history too.

    >>> expectation = gx_missingness.ExpectMissingnessToMatchHistory(time="at", period="day")"""

    columns: Iterable[str | int] | None | dict[str, str] = None
    exclude: Iterable[str | int] | None | dict[str, str] = ()
    missing_values: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = ()
    not_missing: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = ()
    personal: Iterable[str | int] | None | dict[str, str] = ()
    not_personal: Iterable[str | int] | None | dict[str, str] = ()
    group: str | int | None | dict[str, str] = None
    timezone: str | None | dict[str, str] = None
    max_rows: int | Literal['all'] | None | dict[str, str] = 200000
    random_state: int | None | dict[str, str] = 0
    alpha: float | None | dict[str, str] = 0.01
    min_effect: float | None | dict[str, str] = 0.002
    on_untested: Literal['fail', 'warn'] | None | dict[str, str] = 'fail'
    accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None | dict[str, str] = ()
    time: str | int | None | dict[str, str] = None
    period: Literal['hour', 'day', 'week', 'month'] | None | dict[str, str] = None
    window: int | None | dict[str, str] = 28
    at: str | float | datetime.date | None | dict[str, str] = None
    delay: int | Mapping[Any, int] | None | dict[str, str] = 0
    since: str | float | datetime.date | None | dict[str, str] = None
    memory: str | os.PathLike[str] | None | dict[str, str] = None

    def __init__(
        self,
        *,
        columns: Iterable[str | int] | None | dict[str, str] = None,
        exclude: Iterable[str | int] | None | dict[str, str] = (),
        missing_values: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = (),
        not_missing: Iterable[Any] | Mapping[Any, Any] | float | None | dict[str, str] = (),
        personal: Iterable[str | int] | None | dict[str, str] = (),
        not_personal: Iterable[str | int] | None | dict[str, str] = (),
        group: str | int | None | dict[str, str] = None,
        timezone: str | None | dict[str, str] = None,
        max_rows: int | Literal['all'] | None | dict[str, str] = 200000,
        random_state: int | None | dict[str, str] = 0,
        alpha: float | None | dict[str, str] = 0.01,
        min_effect: float | None | dict[str, str] = 0.002,
        on_untested: Literal['fail', 'warn'] | None | dict[str, str] = 'fail',
        accept: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | None | dict[str, str] = (),
        time: str | int | None | dict[str, str] = None,
        period: Literal['hour', 'day', 'week', 'month'] | None | dict[str, str] = None,
        window: int | None | dict[str, str] = 28,
        at: str | float | datetime.date | None | dict[str, str] = None,
        delay: int | Mapping[Any, int] | None | dict[str, str] = 0,
        since: str | float | datetime.date | None | dict[str, str] = None,
        memory: str | os.PathLike[str] | None | dict[str, str] = None,
        severity: Literal['critical', 'warning', 'info'] = 'critical',
        **gx_options: Any,
    ) -> None:
        """- columns: Test only the missing values of these columns.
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
        - time: The column that orders the rows.
        - period: The length of a batch. Without it, each value of the time is one.
        - window: How many earlier periods are the history (28).
        - at: The period to test, if not the latest.
        - delay: How many of the latest periods to leave out, for all columns or for some (0).
        - since: Where history starts.
        - memory: The file or URL that keeps the counts between runs.
        """
