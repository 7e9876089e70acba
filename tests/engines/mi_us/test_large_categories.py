"""Categories with more levels than a sample of rows can fit."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import missingness

ROWS, STORES = 20_000, 1_000


def table(rng, holes, y, **codes):
    labels = {name: pd.Series(each).map("s{}".format) for name, each in codes.items()}
    return pd.DataFrame({**labels, "x": pd.Series(rng.normal(size=ROWS)).mask(holes), "y": y})


def test_a_few_stores_with_most_holes_and_most_cases_raise_few_alarms():
    alarms = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        store = rng.integers(STORES, size=ROWS)
        holes, y = rng.random((2, ROWS)) < np.where(store < 50, 0.4, 0.004)
        alarms += not missingness.mi_us(table(rng, holes, y, store=store), "y").passed
    assert alarms <= 1


@pytest.mark.parametrize(("source", "passes"), [(0.0, True), (1.0, False)])
def test_two_large_categories_add_up_on_the_log_odds(source, passes):
    rng = np.random.default_rng(0)
    store, item = rng.integers(STORES, size=(2, ROWS))
    risk = rng.normal(size=STORES)[store] + rng.normal(size=STORES)[item]
    holes, y = rng.random((2, ROWS)) < expit(1.5 * risk - 3 + source * rng.normal(size=ROWS))
    assert missingness.mi_us(table(rng, holes, y, store=store, item=item), "y").passed is passes


def test_stores_that_always_or_never_lack_a_value_do_not_hide_a_fault_in_the_rest():
    rng = np.random.default_rng(0)
    store, source = rng.integers(STORES, size=ROWS), rng.normal(size=ROWS)
    holes = np.where(store < 50, rng.random(ROWS) < expit(1.5 * source), store < 500)
    y = source + rng.normal(size=STORES)[store]
    assert not missingness.mi_us(table(rng, holes, y, store=store), "y").passed


def test_what_the_store_explains_is_not_called_a_leak():
    rng = np.random.default_rng(0)
    store, source = rng.integers(STORES, size=ROWS), rng.normal(size=ROWS)
    risk = rng.normal(size=STORES)[store]
    holes = rng.random(ROWS) < expit(5 * risk + 0.7 * source)
    result = missingness.mi_us(table(rng, holes, 3 * risk + source, store=store), "y")
    assert not result.passed
    assert "leakage" not in str(result)
