"""The p-value is the data's. `alpha` and `min_effect` only decide what is made of it."""

import numpy as np
import pandas as pd
import pytest

import missingness
from benchmarks.hard_scenarios import HARD_SCENARIOS
from benchmarks.scenarios import SCENARIOS

EVERY = SCENARIOS | HARD_SCENARIOS
OPTIONS = [{}, {"alpha": 0.3, "min_effect": 0}, {"alpha": 1e-6}, {"alpha": 0.05, "min_effect": 0.5}]


def assert_one_p_value(test):
    results = [test(**options) for options in OPTIONS]
    assert len({result.p_value for result in results}) == 1
    for result in results:
        assert bool(result.findings) == (result.p_value <= result.settings.alpha)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "name",
    [
        "mcar_mixed",
        "mar_missed_visits",
        "mar_skipped_section",
        "mnar_dropout",
        "mnar_related_readings",
    ],
)
def test_mi_us(name, seed):
    table = EVERY[name].table(seed)
    assert_one_p_value(lambda **options: missingness.mi_us(table, "y", **options))


@pytest.mark.parametrize(
    ("name", "given"),
    [("mar_linear_weak", None), ("mar_ratio", ["debt", "income"]), ("mar_within_customers", None)],
)
def test_mi_mcar(name, given):
    table, group = EVERY[name].table(0).drop(columns="y"), EVERY[name].group
    assert_one_p_value(
        lambda **options: missingness.mi_mcar(table, given=given, group=group, **options)
    )


def lookups(seed, first, second):
    """The holes of b follow those of a."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(4_000, 3)), columns=["a", "b", "c"])
    table["a"] = table.a.mask(rng.random(4_000) < first)
    table["b"] = table.b.mask(rng.random(4_000) < np.where(table.a.isna(), second, 0.15))
    return table


@pytest.mark.parametrize("columns", [None, ["b"]])
@pytest.mark.parametrize(("first", "second"), [(0.1, 0.8), (0.12, 0.8), (0.2, 0.45), (0.6, 0.95)])
def test_drift(first, second, columns):
    baseline, batch = missingness.Baseline.fit(lookups(0, 0.1, 0.8)), lookups(1, first, second)
    assert_one_p_value(
        lambda **options: missingness.drift(batch, baseline, columns=columns, **options)
    )
