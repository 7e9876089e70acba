"""MI-US where one sharp rule on several columns moves the target and the holes of five others."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import missingness
from benchmarks.hard_scenarios import hide_each
from benchmarks.scenarios import flip, hide

RULES = {
    "score": lambda table: table.a + 2 * table.b - table.c > 3,
    "ratio": lambda table: table.a / table.b > 1.8,
    "conditions": lambda table: (table.a > 0.7) & (table.b < 1.5) & (table.c > 0.8),
}


def ruled(rule, seed, rows=3000, self_masking=False):
    rng = np.random.default_rng(seed)
    values = np.exp(0.8 * rng.normal(size=(rows, 9)))
    table = pd.DataFrame(values, columns=[*(f"x{at}" for at in range(6)), "a", "b", "c"])
    applies = RULES[rule](table)
    table["y"] = 2 * applies + 0.5 * np.log(table.x0) + rng.normal(size=rows)
    if self_masking:
        hide(table, "x0", flip(rng, expit(2 * np.log(table.x0) - 1), rows))
    return hide_each(rng, table, 5, expit(2.5 * applies - 1.5))


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_on_observed_columns_is_no_unobserved_source(rule):
    p_values = [missingness.mi_us(ruled(rule, seed), "y").p_value for seed in range(5)]
    assert np.median(p_values) > 0.05


@pytest.mark.parametrize("rule", RULES)
def test_a_column_that_hides_itself_is_found_beside_the_rule(rule):
    result = missingness.mi_us(ruled(rule, 0, self_masking=True), "y")
    assert not result.passed
    assert result.findings[0].column == "x0"


def test_the_edge_does_not_depend_on_the_order_of_rows():
    table = ruled("score", 0, rows=12_000, self_masking=True).round(1)
    first, second = (missingness.mi_us(each, "y") for each in (table, table.iloc[::-1]))
    assert first.effect == pytest.approx(second.effect, rel=0.02)


@pytest.mark.parametrize("odd", [np.inf, 1e300, np.nan])
def test_an_odd_value_in_a_column_of_the_rule(odd):
    table = ruled("ratio", 0, self_masking=True)
    table.loc[:2, "a"] = odd
    assert missingness.mi_us(table, "y").findings[0].column == "x0"


def test_near_misses_of_a_screen_that_the_models_refuted_do_not_set_the_p_value():
    """The holes of twenty columns follow the rule ever more closely, so some just miss the bar."""
    p_values = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(2000, 23))).add_prefix("x")
        applies = (table.iloc[:, 20:] > 0).all(axis=1)
        table["y"] = 3 * applies + rng.normal(size=2000)
        for at in range(20):
            hide(table, f"x{at}", flip(rng, expit(at / 6 * applies - 1.5), 2000))
        p_values.append(missingness.mi_us(table, "y").p_value)
    assert np.median(p_values) > 0.5
