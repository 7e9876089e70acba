"""Large tables: trifles pass, outages fail, and sampling hides neither."""

import numpy as np
import pandas as pd
import pytest

from missingness import mi_mcar, mi_us

ROWS = 1_000_000


@pytest.fixture
def rng():
    return np.random.default_rng(11)


@pytest.fixture
def table(rng):
    x, v = rng.normal(size=(2, ROWS))
    return pd.DataFrame({"store": rng.integers(1000, size=ROWS), "x": x, "v": v})


def hide(table, rng, chance):
    return table.assign(v=table.v.mask(rng.random(len(table)) < chance))


@pytest.mark.parametrize("max_rows", [None, "all"])
def test_a_trivial_dependence_is_reported_and_passes(max_rows, table, rng):
    table = hide(table, rng, 0.3 + 0.02 * (table.x > 0))
    result = mi_mcar(table, max_rows=max_rows)
    assert result.passed and result.p_value < 1e-6
    assert result.findings[0].excused and result.findings[0].related_to == ("x",)
    assert not mi_mcar(table, max_rows=max_rows, min_effect=0).passed


@pytest.mark.parametrize("stores", [1000, 5000])
def test_one_store_losing_the_column_fails(stores, table, rng):
    table["store"] = pd.Categorical.from_codes(
        rng.integers(stores, size=ROWS), [f"s{n}" for n in range(stores)]
    )
    result = mi_mcar(hide(table, rng, np.where(table.store == "s77", 1, 0.3)))
    assert not result.passed and result.effect < 0.003
    assert "100% of rows where store is 's77', and in 30% of the others" in str(result)


def test_an_outage_is_not_excused_by_a_trifle_beside_it(table, rng):
    table["at"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(ROWS), unit="s")
    down = (table.index >= 500_000) & (table.index < 500_400)
    result = mi_mcar(hide(table, rng, np.where(down, 1, 0.3 + 0.03 * (table.x > 0))))
    assert not result.passed and result.findings[0].related_to[0] == "at"


def test_a_rare_class_that_loses_the_column_is_not_excused(table, rng):
    table = table.iloc[:150_000].assign(y=lambda t: t.index < 60)
    result = mi_us(hide(table, rng, np.where(table.y, 1, 0.3)), "y")
    assert not result.passed and result.effect < 0.002


def test_sampling_keeps_rare_holes_and_reports_the_whole_tables_rates(table, rng):
    table = hide(table, rng, np.where(table.store == 7, 0.1, 0))
    table["x"] = table.x.mask(table.v.isna() | (rng.random(ROWS) < 0.1))
    whole, sampled = (mi_mcar(table, max_rows=each) for each in ("all", 100_000))
    assert sampled.rows_tested < 101_000 and "sample of" in str(sampled)
    assert (sampled.findings[0].column, sampled.findings[0].related_to) == ("v", ("store",))
    assert sampled.effect == pytest.approx(whole.effect, rel=0.1)
    rates = {bar.label: bar.value for bar in sampled.findings[0].breakdown.bars}
    assert rates["7"] == pytest.approx(0.1, abs=0.03)


def test_keeping_rare_holes_does_not_make_other_holes_look_dependent(table, rng):
    rare = (table.store < 4) & (rng.random(ROWS) < 0.1)
    table = hide(table, rng, rare)
    table["x"] = table.x.mask(rng.random(ROWS) < np.where(rare, 1, 0.1))
    assert mi_mcar(table, columns=["x"], max_rows=20_000).passed


def test_identical_rows_are_sampled_one_by_one(rng):
    plan = rng.choice(["free", "pro"], 200_000)
    table = hide(pd.DataFrame({"plan": plan, "v": 1.0}), rng, np.where(plan == "pro", 0.4, 0.1))
    result = mi_mcar(table, max_rows=20_000)
    assert result.rows_tested == pytest.approx(20_000, rel=0.05)
    assert [bar.value for bar in result.findings[0].breakdown.bars] == pytest.approx(
        [0.4, 0.1], abs=0.02
    )
