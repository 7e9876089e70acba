import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks.accepting import MAR_SCENARIOS, check, names_the_feed, scenario_rates
from benchmarks.accepting_cases import GIVEN_CASES, START, given_table, near, with_fault
from benchmarks.scenarios import CULPRITS, SCENARIOS, correlated, flip, hide
from missingness import MissingnessError, MissingnessWarning, mi_mcar


@pytest.mark.filterwarnings("ignore:.*wave:missingness.MissingnessWarning")
def test_the_culprits_of_each_scenario_pass_and_a_new_fault_is_named():
    rates = pd.DataFrame({name: scenario_rates(name, seeds=4) for name in MAR_SCENARIOS}).T
    assert rates["alarms"].mean() <= 0.15, rates
    assert rates["alarms"].max() <= 0.5, rates
    assert (rates["fault named"] == 1).all(), rates


@pytest.mark.parametrize("name", GIVEN_CASES)
def test_a_cause_of_any_shape_is_accepted_with_its_near_copies(name):
    tables = [given_table(name, seed) for seed in range(2)]
    assert all(check(table, given=given).p_value > 0.002 for table, given in tables)
    table, given = tables[0]
    assert names_the_feed(check(with_fault(table, "x", 0), given=given))


def test_a_second_cause_is_found_though_it_follows_the_first():
    rng = np.random.default_rng(0)
    table = correlated(rng, 4000, 3, rho=0.8)
    hide(table, "x0", flip(rng, expit(-1.5 + table.x1 + 0.5 * table.x2), 4000))
    assert mi_mcar(table, given=["x1"]).findings[0].related_to == ("x2",)


def test_a_new_cause_that_acts_only_with_an_accepted_one_is_found():
    table = SCENARIOS["mar_interaction"].table(0).drop(columns="y")
    assert "x5" in mi_mcar(table, given=["x4"]).findings[0].related_to


def test_a_fault_in_an_accepted_cause_is_found_beside_the_column_that_it_explains():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(size=3000), "job": rng.choice(list("abcd"), 3000)})
    table["noise"] = rng.normal(size=3000)
    hide(table, "job", flip(rng, expit(-3 + table.age), 3000))
    hide(table, "age", flip(rng, np.where(table.job == "c", 0.35, 0.05), 3000))
    (finding,) = mi_mcar(table, given={"job": ["age"]}).findings
    assert (finding.column, finding.related_to) == ("age", ("job",))


def test_a_sampled_table_passes_and_still_shows_a_fault():
    table, given = given_table("rare_tail", 0, rows=40_000)
    assert mi_mcar(table, given=given, max_rows=4000)
    assert names_the_feed(mi_mcar(with_fault(table, "x", 0, 0.1), given=given, max_rows=4000))


def test_the_order_of_rows_and_columns_does_not_matter():
    table, given = given_table("five_shapes", 0)
    table = with_fault(table, "x", 0, 0.2)
    shuffled = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    first, second = (np.log(mi_mcar(each, given=given).p_value) for each in (table, shuffled))
    assert first == pytest.approx(second, rel=0.02)


def events(days: int, rows: int = 3000) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    at = START + pd.to_timedelta(np.sort(rng.integers(days * 86400, size=rows)), unit="s")
    table = pd.DataFrame({"at": at, "x": rng.normal(size=rows), "month": at.month})
    hide(table, "x", flip(rng, np.where(at.hour < 3, 0.7, 0.05), rows))
    return table


@pytest.mark.parametrize("days", [1, 60])
def test_the_hour_alone_is_accepted_however_short_the_batch(days):
    assert not mi_mcar(events(days))
    assert mi_mcar(events(days), given=["at:hour"])


@pytest.mark.parametrize("given", [["at:hour"], ["at:hour", "at:weekday", "month"]])
def test_accepting_parts_of_the_clock_does_not_accept_an_outage(given):
    table = events(180, 6000)
    hide(table, "x", (table["at"].dt.day_of_year == 40).to_numpy())
    assert "at" in mi_mcar(table, given=given).findings[0].related_to


def test_a_clock_part_of_something_else_is_refused():
    with pytest.raises(MissingnessError, match="'month' is not a timestamp"):
        mi_mcar(events(60), given=["month:hour"])


def test_an_id_explains_nothing_and_says_so():
    table = SCENARIOS["mar_structural"].table(0)
    with pytest.warns(MissingnessWarning, match="'id', whose values can explain nothing"):
        assert not mi_mcar(table, given=["id"])


def test_accepting_every_column_is_not_silent():
    with pytest.warns(MissingnessWarning) as caught:
        mi_mcar(events(60), given=["at", "month"])
    assert any("cannot fail this check" in str(each.message) for each in caught)


def test_a_cause_that_sets_most_rows_apart_is_not_silent():
    rng = np.random.default_rng(0)
    table = correlated(rng, 1000, 2).assign(order=[f"o{k}" for k in rng.integers(1200, size=1000)])
    hide(table, "x0", flip(rng, 0.2, 1000))
    with pytest.warns(MissingnessWarning, match="set most rows apart"):
        mi_mcar(table, given=["order"])


def test_a_near_copy_is_not_taken_for_a_function_of_the_causes():
    rng = np.random.default_rng(0)
    table = correlated(rng, 20_000, 3, rho=0)
    table["copy"] = near(rng, table.x1, 0.15)
    hide(table, "x0", flip(rng, np.where(table["copy"].between(0.5, 0.55), 0.9, 0.05), 20_000))
    assert "copy" in mi_mcar(table, given=["x1", "x2"]).findings[0].related_to


def test_a_description_gives_the_rates_that_a_reader_would_count():
    table = with_fault(SCENARIOS["mar_structural"].table(0).drop(columns="y"), "debt", 0)
    (finding,) = mi_mcar(table, given=CULPRITS["mar_structural"]).findings
    others, inside = table.debt.isna().groupby(table.feed == "c").mean()
    assert f"{inside:.0%} of rows where feed is 'c'" in finding.description
    assert f"{others:.0%} of the others" in finding.description
    assert "accepted causes" in finding.description
