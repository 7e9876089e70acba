"""What a result says."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr

from benchmarks.scenarios import SCENARIOS
from missingness import mi_mcar, mi_us


def first_mcar(name):
    return mi_mcar(SCENARIOS[name].table(0).drop(columns="y")).findings[0]


def entropy(share):
    return entr(share) + entr(1 - share)


def test_credit_names_income_with_job(shared_table):
    result = mi_mcar(shared_table("credit"))
    assert not result.passed
    assert result.findings[0].description.startswith(
        "Income is missing in 30% of rows where Job is 'freelance', and in 2% of the others."
    )


def test_titanic_names_the_boat_as_a_leak(shared_table):
    table = shared_table("titanic")
    result = mi_us(table, "survived")
    assert not result.passed and result.findings[0].column == "boat"
    assert "looks like target leakage" in result.advice
    assert mi_us(table, "survived", exclude=["boat"]).findings[0].column == "body"


def test_milk_passes_without_a_claim(shared_table):
    result = mi_mcar(shared_table("milk"))
    assert result.passed and "no sign" in str(result) and "cannot be ruled out" in str(result)


def test_a_rule_is_found_to_the_value():
    assert (
        "100% of rows where age is 34 or less, and in 0% of the others"
        in first_mcar("mar_structural").description
    )


def test_a_nightly_outage_is_given_in_hours():
    assert "the hour of at is from 01:00 to 03:59" in first_mcar("mar_nightly_outage").description


def test_an_interaction_names_both_columns():
    assert set(first_mcar("mar_interaction").related_to) == {"x4", "x5"}


def test_columns_from_one_join_make_one_finding():
    table = SCENARIOS["mnar_failed_join"].table(0, 6000)
    for result in (mi_mcar(table), mi_us(table, "y")):
        (finding,) = result.findings
        assert {finding.column, *finding.missing_with} == {"x0", "x1", "x2", "x3"}


@pytest.mark.parametrize("column", ["x0", "x1", "x2", "x3"])
def test_a_joins_holes_are_tested_through_any_of_its_columns(column):
    assert not mi_us(SCENARIOS["mnar_failed_join"].table(0, 6000), "y", columns=[column]).passed


def test_an_excluded_column_is_no_longer_found():
    table = SCENARIOS["mnar_self_masking"].table(0, 4000)
    assert mi_us(table, "y").findings[0].column == "income"
    assert mi_us(table, "y", exclude=["income"]).passed


def test_the_targets_difference_is_adjusted_for_the_other_columns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    missing = rng.random(len(x)) < np.where(x > 0, 0.5, 0.1)
    table = pd.DataFrame(
        {
            "x": x,
            "v": np.where(missing, np.nan, 1),
            "y": 10 * x + 3 * missing + 5 * rng.normal(size=len(x)),
        }
    )
    there, similar = mi_us(table, "y").findings[0].breakdown.bars
    assert there.value == pytest.approx(table.y[missing].mean())
    assert there.value - similar.value == pytest.approx(3, abs=0.3)


def test_mutual_information_converges_to_the_exact_value():
    rng = np.random.default_rng(0)
    x, y_draw, r_draw = rng.integers(2, size=150_000), *rng.random((2, 150_000))
    y_chance, r_chance = np.array([0.3, 0.6]), np.array([[0.1, 0.4], [0.3, 0.5]])
    y = (y_draw < y_chance[x]).astype(int)
    table = pd.DataFrame({"x": x, "v": np.where(r_draw < r_chance[x, y], np.nan, 1), "y": y})
    given_x = np.column_stack([1 - y_chance, y_chance])
    by_x = (given_x * r_chance).sum(axis=1)
    whole, left_by_x, left_by_both = (
        entropy(by_x.mean()),
        entropy(by_x).mean(),
        (given_x * entropy(r_chance)).sum() / 2,
    )

    on_x = mi_mcar(table[["x", "v"]])
    assert on_x.mutual_information == pytest.approx(whole - left_by_x, rel=0.05)
    assert on_x.effect == pytest.approx(1 - left_by_x / whole, rel=0.05)
    assert mi_mcar(table).mutual_information == pytest.approx(whole - left_by_both, rel=0.05)
    assert mi_us(table, "y").mutual_information == pytest.approx(left_by_x - left_by_both, rel=0.05)


def test_a_result_is_frozen_picklable_and_false_on_failure():
    result = mi_mcar(SCENARIOS["mar_dropout"].table(0))
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.passed = True
    assert pickle.loads(pickle.dumps(result)) == result
    assert not result
    effects = [finding.effect for finding in result.findings]
    assert effects == sorted(effects, reverse=True) and result.effect == effects[0]
    assert result.to_dict()["settings"]["alpha"] == 0.01
