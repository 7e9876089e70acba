"""Models that cannot see the holes, or cannot take what they are given."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import GammaRegressor, PoissonRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.scenarios import SCENARIOS
from missingness import MissingnessError, MissingnessWarning, mi_mcar, mi_us

BOTH = pytest.mark.parametrize("method", ["paper", "refit"])
QUICK = {"alpha": 0.05, "n_resamples": 19}


def few_holes(seed=0, telling=True):
    """Fifteen holes. With `telling`, they all lie in the rare class."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(400, 3))).add_prefix("x")
    table["y"] = (rng.random(400) < 0.05) | (telling & (table.index < 15))
    table.loc[:14, "x0"] = np.nan
    return table


@BOTH
def test_boosting_sees_a_few_holes(method):
    assert not mi_us(few_holes(), "y", method=method, learner="boosting", **QUICK).passed


def test_boosting_that_ignores_idle_holes_has_tested_them():
    options = {"method": "refit", "learner": "boosting", **QUICK}
    results = [mi_us(few_holes(seed, telling=False), "y", **options) for seed in range(12)]
    assert any(np.ptp(each.resampling.null_distribution) == 0 for each in results)
    assert not any(each.untested for each in results)
    assert sum(not each.passed for each in results) <= 3


@BOTH
def test_a_model_that_cannot_see_the_holes_has_not_tested_them(method):
    learner = HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=40)
    with pytest.warns(MissingnessWarning, match="Not tested: x0.*another learner"):
        result = mi_us(few_holes(), "y", method=method, learner=learner, **QUICK)
    assert result.untested == ("x0",)


@BOTH
def test_a_model_that_cannot_see_the_columns_has_not_tested_the_holes(method):
    learner = DecisionTreeClassifier(min_samples_leaf=200)
    with pytest.warns(MissingnessWarning, match="Not tested: x0.*another learner"):
        assert mi_mcar(few_holes(), method=method, learner=learner, **QUICK).untested == ("x0",)


@BOTH
@pytest.mark.parametrize("learner", [PoissonRegressor(alpha=0), GammaRegressor(alpha=0)], ids=str)
def test_a_regressor_of_positive_values_can_take_a_count(method, learner):
    table = SCENARIOS["mnar_count_target"].table(0)
    assert not mi_us(table, "y", method=method, learner=learner, **QUICK).passed


@pytest.mark.parametrize(
    "options",
    [
        {"learner": make_pipeline(make_column_transformer((StandardScaler(), ["x1"])), Ridge())},
        {"learner": PoissonRegressor()},
        {"imputer": make_column_transformer((SimpleImputer(), ["x0"]))},
    ],
)
def test_an_estimator_that_fails_is_told_what_it_was_given(options):
    table = SCENARIOS["mcar_strong_predictor"].table(0, 100)
    with pytest.raises(MissingnessError, match=r"failed: .*array without column names"):
        mi_us(table, "y", method="paper", **options, **QUICK)
