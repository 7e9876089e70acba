"""The two tests."""

import warnings
from typing import Any, Unpack

from missingness.engines import mi_mcar as mcar_engine
from missingness.engines import mi_us as us_engine
from missingness.errors import MissingnessWarning
from missingness.results import Result
from missingness.settings import McarOptions, Name, Settings, TestOptions, parse_settings
from missingness.sources.reading import read_table
from missingness.verdict import Engine, judge


def mi_mcar(data: Any, **options: Unpack[McarOptions]) -> Result:
    """Test whether the holes in `data` depend on anything observed.

    Options, all by keyword; None means the default:

    - columns: whose holes are tested (all). The other columns still serve as explanations.
    - exclude: columns to ignore altogether.
    - missing_values: more values that mean missing: a list, or a list per column.
    - given: accepted causes: a list, or a list per column.
    - group: the column that names the independent unit, where rows repeat one.
    - timezone: the zone in which hours and weekdays are read (the column's own, else UTC).
    - alpha: the chance of a false alarm for the whole table (0.01).
    - min_effect: a weaker dependence is reported and does not fail (0.002).
    - max_rows: larger tables are sampled (200,000), or "all".
    - on_untested: "fail" or "warn" for what is too small or too empty to test ("fail").
    - method: "auto"; "refit" for the paper's resampling with safe defaults; or "paper" for its
      literal recipe, which needs alpha=0.05.
    - random_state: the seed (0). The same rows give the same verdict, in any order.

    "refit" and "paper" take neither `given` nor `group`, and add:

    - learner, mask_learner: the models of the target and of the holes, each a built-in name or a
      scikit-learn estimator. This test has only the second, and takes it under either name.
    - imputer: "chained", "missforest" or a scikit-learn imputer ("chained").
    - n_imputations: how many completed tables the statistic is averaged over (1).
    - n_resamples: the most masks to draw and refit ("paper": 50; "refit": 199 or 2 / alpha).
    - n_jobs: workers for the refits, or -1 for all cores (1). The answer does not depend on it.
    """
    return announce(run_test(data, parse_settings("mi_mcar", options)))


def mi_us(data: Any, target: Name, **options: Unpack[TestOptions]) -> Result:
    """Test whether the holes say something about `target` that the observed data does not.

    It takes the options of `mi_mcar`, except `given`.
    """
    return announce(run_test(data, parse_settings("mi_us", {"target": target, **options})))


def run_test(data: Any, settings: Settings) -> Result:
    """Run the test that `settings` describes, and leave its warnings to the caller."""
    table, settings = read_table(data, settings)
    return judge(table, settings, _engine(settings))


def announce(result: Result) -> Result:
    """Issue the warnings of `result`, from the line that called the public function."""
    for message in result.warnings:
        warnings.warn(message, MissingnessWarning, stacklevel=3)
    return result


def _engine(settings: Settings) -> Engine:
    if settings.method == "auto":
        return us_engine.run if settings.test == "mi_us" else mcar_engine.run
    # Imported here, since it brings in scikit-learn.
    from missingness.engines.refit.engine import run

    return run
