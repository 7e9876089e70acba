import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import missingness
from benchmarks.scenarios import SCENARIOS
from missingness import MissingnessError, mi_mcar, mi_us


@pytest.fixture(scope="module")
def table():
    return SCENARIOS["mar_structural"].table(0, 500).drop(columns="y")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["incme"]}, "'incme'. Did you mean 'income'"),
        ({"exclude": ["AGE"]}, "Did you mean 'age'"),
        ({"group": "shop"}, "column in group: 'shop'"),
        ({"missing_values": {"dept": [0]}}, "Did you mean 'debt'"),
        ({"given": {"debt": ["agee"]}}, "Did you mean 'age'"),
        ({"alpah": 0.1}, "Did you mean 'alpha'"),
        ({"alpha": 0}, "alpha must be"),
        ({"alpha": "0.05"}, "alpha must be"),
        ({"alpha": float("nan")}, "alpha must be"),
        ({"min_effect": 2}, "min_effect must be"),
        ({"max_rows": 5}, "max_rows must be"),
        ({"random_state": 1.5}, "random_state must be"),
        ({"on_untested": "warning"}, "Did you mean 'warn'"),
        ({"columns": []}, "nothing would be tested"),
        ({"columns": ["debt"], "exclude": ["debt"]}, "both columns and exclude"),
        ({"target": "age"}, "does not apply"),
    ],
)
def test_a_bad_option_is_named(options, message, table):
    with pytest.raises(MissingnessError, match=message):
        mi_mcar(table, **options)


def test_mi_us_refuses_given_and_an_unknown_target(table):
    with pytest.raises(MissingnessError, match="given does not apply"):
        mi_us(table, "age", given=["plan"])
    with pytest.raises(ValueError, match="Did you mean 'age'"):
        mi_us(table, "aeg")


def test_none_means_the_default(table):
    default = mi_mcar(table)
    assert mi_mcar(table, **dict.fromkeys(default.to_dict()["settings"])) == default


def test_columns_chooses_the_holes_and_exclude_the_causes_too(table):
    assert mi_mcar(table, columns=["debt"]).findings[0].related_to == ("age",)
    assert mi_mcar(table, columns="income").passed
    assert all("age" not in each.related_to for each in mi_mcar(table, exclude=["age"]).findings)


@pytest.mark.parametrize(
    ("package", "absent"),
    [
        ("missingness", ["great_expectations", "pandera", "sklearn", "matplotlib", "scipy.stats"]),
        ("pandera_checks", ["great_expectations"]),
    ],
)
def test_imports_stay_light(package, absent):
    code = f"import sys, {package}; print([name for name in {absent} if name in sys.modules])"
    output = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert output.stdout.strip() == "[]"


@pytest.mark.parametrize("option", ["group", "columns", "exclude", "given", "alpha"])
def test_values_passed_in_place_of_a_name_stay_out_of_the_error(option):
    with pytest.raises(missingness.MissingnessError, match=f"{option} must be .* not 'list'"):
        missingness.mi_mcar(pd.DataFrame({"a": [1]}), **{option: [["ann@example.org"]]})


@pytest.mark.parametrize("value", [np.True_, True, 10**400])
def test_an_odd_number_is_refused(value):
    with pytest.raises(missingness.MissingnessError, match="min_effect must be"):
        missingness.mi_mcar(pd.DataFrame({"a": [1]}), min_effect=value)
