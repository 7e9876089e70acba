"""What must not change a result."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.scenarios import SCENARIOS
from missingness import mi_mcar, mi_us

names = st.sampled_from(
    [
        "mcar_mixed",
        "mcar_failed_join",
        "mar_u_shape",
        "mar_dropout",
        "mar_structural",
        "mnar_self_masking",
        "mnar_multiclass",
    ]
)
seeds = st.integers(0, 10_000)


def outcome(table, target="y", **options):
    """A lenient alpha brings out p-values that would otherwise stop at 1."""
    results = mi_mcar(table, alpha=0.3, **options), mi_us(table, target, alpha=0.3, **options)
    return [
        number
        for result in results
        for number in (result.passed, np.log(result.p_value), result.effect)
    ]


def same(numbers):
    return pytest.approx(numbers, rel=0.01, abs=0.01)


@given(names, seeds, st.sampled_from(["all", 300]))
def test_row_order(name, seed, max_rows):
    table = SCENARIOS[name].table(seed, 600)
    shuffled = table.sample(frac=1, random_state=seed)
    assert outcome(shuffled, max_rows=max_rows) == same(outcome(table, max_rows=max_rows))


@given(names, seeds)
def test_column_order_names_and_units(name, seed):
    table = SCENARIOS[name].table(seed, 600)
    changed = table.sample(frac=1, axis=1, random_state=seed)
    numbers = changed.select_dtypes("number").columns
    changed = changed.assign(**{column: changed[column] * 1.8 + 32 for column in numbers})
    changed = changed.rename(columns=lambda column: column[::-1] + "_")
    assert outcome(changed, "y_") == same(outcome(table))


@pytest.mark.parametrize("max_rows", ["all", 300])
def test_the_callers_frame_is_unchanged(max_rows):
    table = (
        SCENARIOS["mnar_self_masking"]
        .table(0, 600)
        .assign(plan=lambda t: t.plan.replace("pro", " "))
    )
    before = table.copy(deep=True)
    outcome(table, max_rows=max_rows, missing_values=[0, "free"])
    pd.testing.assert_frame_equal(table, before)
