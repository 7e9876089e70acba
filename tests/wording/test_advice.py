"""MI-US tells a leak from a mildly informative column, and says what the indicator adds."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import missingness
from benchmarks.scenarios import flip, hide


def loans(chance, rows=4_000):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["income", "age", "fee"])
    table["bad"] = flip(rng, expit(table.income + table.age - 1), rows)
    hide(table, "fee", flip(rng, chance(table), rows))
    return table


@pytest.mark.parametrize(
    "chance",
    [lambda t: np.where(t.bad, 0.02, 0.98), lambda t: np.where(t.bad, 0.7, 1.0)],
    ids=["both ways", "filled only for one class"],
)
def test_a_leak(chance):
    advice = missingness.mi_us(loans(chance), "bad").advice
    assert "looks like target leakage" in advice and "add_indicator" not in advice


def test_a_mildly_informative_column():
    advice = missingness.mi_us(loans(lambda t: np.where(t.bad, 0.35, 0.2)), "bad").advice
    assert "add_indicator" in advice and "tolerance" in advice and "leakage" not in advice


@pytest.mark.parametrize("rows", [3_000, 40_000])
def test_the_gain_is_the_share_of_the_error_that_the_indicator_explains(rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    hide(table, "b", flip(rng, 0.5, rows))
    table["y"] = table.a + table.b.isna() + rng.normal(size=rows)
    gain = re.search(r"removes (\d+)%", missingness.mi_us(table, "y").advice)
    assert int(gain[1]) == pytest.approx(100 * 0.25 / 1.25, abs=3)


def test_an_exact_rule_on_a_tail_of_the_target_is_called_a_leak():
    x, y = np.random.default_rng(0).normal(size=(2, 20_000))
    frame = pd.DataFrame({"x": np.where(y > 2.8, np.nan, x), "y": y})
    assert "leakage" in str(missingness.mi_us(frame, "y"))
