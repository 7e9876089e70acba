"""What is refused before any model is compiled."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import missingness


@pytest.fixture(scope="module")
def table(mixed):
    data = mixed(400)[1]
    rng = np.random.default_rng(0)
    wide = {name: pd.Series(rng.integers(20, size=400)).map("c{}".format) for name in "ab"}
    return data.assign(
        day=pd.date_range("2020-01-01", periods=400),
        span=pd.to_timedelta(np.arange(400), unit="D"),
        tags=[[1]] * 400,
        same=1,
        empty=np.nan,
        id=[f"u{each}" for each in range(400)],
        ratio=np.append(np.inf, np.arange(399)),
        months=data["age"] * 12,
        **{name: values.mask(data.index < 60) for name, values in wide.items()},
    )


@pytest.mark.parametrize(
    ("target", "predictors", "message"),
    [
        ("y", ["pya"], "Did you mean 'pay'"),
        ("why", ["pay"], "Unknown column in target"),
        (None, ["pay"], "needs one target"),
        ("y", [], "needs predictors"),
        ("y", ["y"], "cannot be a predictor"),
        ("job", ["pay"], "'job' has 3 categories"),
        ("y", ["day"], "'day': it holds dates"),
        ("y", ["span"], "'span': it holds dates"),
        ("y", ["tags"], "'tags': it holds lists"),
        ("y", ["same"], "'same': it has the same value"),
        ("empty", ["pay"], "'empty': it is filled in 0 rows"),
        ("y", ["id"], "'id': it has 400 categories"),
        ("y", ["ratio"], "'ratio': it holds infinite"),
        ("y", ["age", "months"], "'months': it follows exactly"),
        ("y", ["a", "b"], "missing values in 'a' and 'b'.*max_rows=100"),
    ],
)
def test_a_column_that_cannot_be_modelled_is_named(table, target, predictors, message):
    with pytest.raises(missingness.MissingnessError, match=message):
        missingness.impact(table, target, predictors)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interval": 90}, "interval must be"),
        ({"odds": [0, 2]}, "odds must be"),
        ({"odds": 1}, "odds must be"),
        ({"odds": "high"}, "odds must be"),
        ({"draws": 1.5}, "draws must be"),
        ({"assume": "mnar"}, "value of assume"),
        ({"sigma_prior": 0}, "sigma_prior must be"),
        ({"max_rows": 3}, "max_rows must be"),
        ({"drawz": 500}, "Did you mean 'draws'"),
        ({"sweep": "age"}, "'age' has no missing values"),
        ({"sweep": "job"}, "Unknown column in sweep"),
        ({"missing_values": {"pya": [0]}}, "Did you mean 'pay'"),
    ],
)
def test_a_bad_option_is_named(table, options, message):
    with pytest.raises(missingness.MissingnessError, match=message):
        missingness.impact(table, "y", ["age", "pay"], **options)


def test_a_table_without_rows_is_refused(table):
    with pytest.raises(missingness.MissingnessError, match="filled in 0 rows"):
        missingness.impact(table.head(0), "y", ["pay"])


def test_the_extra_is_loaded_only_to_fit_and_is_named_when_absent():
    script = """
import sys, missingness, pandas
missingness.impact
assert not {"pymc", "pytensor", "arviz", "nutpie"} & set(sys.modules)
sys.modules["pymc"] = None
missingness.impact(pandas.DataFrame({"y": [1, 3, 2, 5, 4, 7], "x": range(6)}), "y", "x")
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install ".[bayes]"' in run.stderr
