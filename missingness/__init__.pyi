# Written by `python tests/stubs.py` from missingness/options.py. Do not edit.
import datetime
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

import matplotlib.figure
import missingness.api.baselines
import missingness.api.monitoring
import missingness.model.summaries
import missingness.results.gate
import missingness.results.impact
import missingness.results.suggestion
import os
from missingness.results.gate import Finding as Finding
from missingness.errors import MissingnessError as MissingnessError
from missingness.errors import MissingnessWarning as MissingnessWarning
from missingness.results.gate import Result as Result
from missingness.sources.sql.source import SqlSource as SqlSource
from missingness.api.tolerating import tolerance as tolerance

__version__: str

class Baseline(missingness.api.baselines.Baseline):
    """How values go missing in accepted data. Make one with `fit` or `load`, for `drift`.

    >>> missingness.Baseline.fit(credit).save("credit.json")
    >>> missingness.Baseline.load("credit.json")
    <Baseline of 4,454 rows and 14 columns>"""

    @classmethod
    def fit(  # type: ignore[override]
        cls,
        data: Any,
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
        time: str | int | None = None,
        period: Literal['hour', 'day', 'week', 'month'] | None = None,
    ) -> Self:
        """Learn from one accepted table, or from a list of them and how much they differ.

        With `time`, one table is cut into such batches. The options for columns, missing values
        and zones are stored for `drift` to use. A list of batches shares `max_rows`. A batch that
        is far from the others in some column is left out of that column's history, with a warning.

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
        - time: The column that orders the rows.
        - period: The length of a batch. Without it, each value of the time is one.
        """

def backtest(
    data: Any,
    time: str | int | None = None,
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
) -> missingness.api.monitoring.Backtest:
    """Judge each past period as `monitor` would have, and say which planted outages it finds.

    `at` is the last period to judge. The result has `to_frame()` and `write_report(path)`.

    >>> nights = missingness.backtest(flights, "time_hour", period="day", at="2013-01-15")
    >>> bool(nights.to_frame()["passed"].iloc[-1])
    True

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

def drift(
    data: Any,
    baseline: missingness.api.baselines.Baseline | str | os.PathLike[str],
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
) -> missingness.results.gate.Result:
    """Test whether values go missing in `data` as in `baseline`, or in the one at that path.

    The options that the baseline stores apply, unless others are passed.

    >>> missingness.drift(credit[1::2], missingness.Baseline.fit(credit[::2])).passed
    True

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

def figures(
    data: Any,
    target: str | int | None = None,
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
) -> dict[str, matplotlib.figure.Figure]:
    """The report's plots as matplotlib figures.

    The keys are "shares", "patterns" and "map", and "mi_mcar_1", "mi_us_1" and so on for the
    findings by rank. A plot with nothing to show is absent.

    >>> missingness.figures(credit)["mi_mcar_1"].savefig("income.png")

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

def impact(
    data: Any,
    target: str | int,
    predictors: Any,
    interval: float | None = 0.9,
    *,
    missing_values: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    not_missing: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    personal: Iterable[str | int] | None = (),
    not_personal: Iterable[str | int] | None = (),
    max_rows: int | Literal['all'] | None = 5000,
    random_state: int | None = 0,
    assume: Literal['mar', 'mcar'] | None = 'mar',
    sweep: Iterable[str | int] | None = None,
    odds: Iterable[float] | None = (0.25, 0.5, 2.0, 4.0),
    coefficient_prior: float | None = 1.0,
    sigma_prior: float | None = 1.0,
    draws: int | None = 1000,
    progress: bool | None = True,
) -> missingness.results.impact.ImpactResult:
    """Say whether the regression of `target` on `predictors` depends on their missing values.

    It is fitted to the complete cases, jointly with the missing values, and as if values went
    missing because of their own size. It needs the bayes extra.

    >>> missingness.impact(credit[:300], "Amount", ["Income", "Age"], sweep=[]).rows_lost
    11

    Options, all by keyword. None means the default.

    - missing_values: More values that mean missing, in all columns or in one.
    - not_missing: Values that stay values, though they look like placeholders.
    - personal: Never write out these columns' values.
    - not_personal: Show these columns' values, whatever they look like.
    - max_rows: Sample larger tables (5000).
    - random_state: The seed (0).
    - assume: Model an incomplete predictor on the others, or alone (mar).
    - sweep: Where values may hide themselves: columns at least 1% missing.
    - odds: The odds ratios of being missing to try, per standard deviation: 1/4, 1/2, 2 and 4.
    - coefficient_prior: The prior spread of a standardised coefficient (1.0).
    - sigma_prior: The prior scale of a residual standard deviation (1.0).
    - draws: The draws in each of two chains (1000).
    - progress: Write a line to stderr before each fit (True).
    """

def little(
    data: Any,
    *,
    exclude: Iterable[str | int] | None = (),
    missing_values: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    not_missing: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    personal: Iterable[str | int] | None = (),
    not_personal: Iterable[str | int] | None = (),
    max_rows: int | Literal['all'] | None = 200000,
    random_state: int | None = 0,
) -> missingness.model.summaries.LittleResult:
    """Little's test of MCAR: whether the columns' means differ between patterns of missing values.

    `mi_mcar` finds more, and names the cause.

    >>> missingness.little(credit).p_value < 0.01
    True

    Options, all by keyword. None means the default.

    - exclude: Ignore these columns altogether.
    - missing_values: More values that mean missing, in all columns or in one.
    - not_missing: Values that stay values, though they look like placeholders.
    - personal: Never write out these columns' values.
    - not_personal: Show these columns' values, whatever they look like.
    - max_rows: Sample larger tables (200000).
    - random_state: The seed (0).
    """

def mi_mcar(
    data: Any,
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
) -> missingness.results.gate.Result:
    """Test whether the missing values in `data` depend on anything observed.

    The methods "refit" and "paper" take neither `given` nor `group`, and they alone take the
    options after `method`. A model is a built-in name or a scikit-learn estimator.

    >>> missingness.mi_mcar(credit).findings[0].related_to
    ('Job', 'Status')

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

def mi_us(
    data: Any,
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
) -> missingness.results.gate.Result:
    """Test whether missing values say something about `target` that the observed data does not.

    >>> missingness.mi_us(credit, "Status").findings[0].column
    'Income'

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

def monitor(
    data: Any,
    time: str | int | None = None,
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
) -> missingness.results.gate.Result:
    """Test whether values go missing in the latest period of `data` as in those before it.

    Past incidents stay out of the history, and one that lasts keeps failing. It keeps no state,
    unless it has a `memory`.

    >>> missingness.monitor(flights, "time_hour", period="day", at="2013-02-08").passed
    False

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

def patterns(
    data: Any,
    *,
    columns: Iterable[str | int] | None = None,
    exclude: Iterable[str | int] | None = (),
    missing_values: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    not_missing: Iterable[Any] | Mapping[Any, Any] | float | None = (),
    personal: Iterable[str | int] | None = (),
    not_personal: Iterable[str | int] | None = (),
    max_rows: int | Literal['all'] | None = 200000,
    random_state: int | None = 0,
) -> missingness.model.summaries.Patterns:
    """Count missing values by column and by pattern, and say whether they are monotone.

    A frame in memory is counted whole. A database table or a lazy frame is sampled past `max_rows`.

    >>> missingness.patterns(credit).n_missing["Income"]
    381

    Options, all by keyword. None means the default.

    - columns: Test only the missing values of these columns.
    - exclude: Ignore these columns altogether.
    - missing_values: More values that mean missing, in all columns or in one.
    - not_missing: Values that stay values, though they look like placeholders.
    - personal: Never write out these columns' values.
    - not_personal: Show these columns' values, whatever they look like.
    - max_rows: Sample larger tables (200000).
    - random_state: The seed (0).
    """

def suggest(
    data: Any,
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
) -> missingness.results.suggestion.Suggestion:
    """Find a few causes under which `data` passes `mi_mcar`, ready to print.

    An id or a raw timestamp is never proposed, since it would accept every future outage: alarms
    that follow one are reported as incidents. A likely `group`, or a row id to `exclude`, is
    pointed out, and `.options` has all of these together. Causes in `given` are kept. Where
    causes are not enough, it says that a baseline is the better tool.

    >>> missingness.mi_mcar(credit, **missingness.suggest(credit).options).passed
    True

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
    """

def write_report(
    data: Any,
    path: str | os.PathLike[str],
    target: str | int | None = None,
    *,
    impact: missingness.results.impact.ImpactResult | None = None,
    title: str | None = None,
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
) -> None:
    """Write one self-contained HTML page: the verdicts, a plot per finding, and the patterns.

    A `target` adds MI-US, and the result of `missingness.impact` adds a section. A failed
    write leaves an existing file whole.

    >>> _ = missingness.write_report(credit, "credit.html", target="Status")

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
