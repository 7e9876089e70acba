"""Outages that a history must not excuse, and sentences that must be true."""

import numpy as np
import pandas as pd
import pytest

import missingness
from benchmarks.streams import day, orders, outage, rising, steady
from tests.api.test_arrivals import age, failing, lose, monitor


def test_a_status_column_is_no_excuse():
    table = orders(30, lambda period, _: np.where(period == 29, 0.9, 0.02))
    table["status"] = np.where(table["amount"].isna(), "error", "ok")
    assert "The mix of rows explains it: by their status" in monitor(table).alarms[0].description


def test_a_new_store_that_never_sends_a_column_keeps_failing():
    table = orders(42, steady)
    is_new = (age(table) >= 30) & (table.index % 10 == 0)
    table = lose(table, is_new, "store", "NEW")
    assert monitor(table).passed
    assert all(failing(monitor(lose(table, is_new), at=day(x))) == {"amount"} for x in (30, 35, 41))


def test_a_fourth_outage_is_still_one():
    table = orders(35, steady)
    assert not monitor(lose(table, age(table).isin([10, 17, 22, 34]))).passed


def test_an_outage_of_nine_days_by_the_hour():
    table = orders(30, steady, rows=1_500)
    assert failing(monitor(lose(table, age(table) >= 21), period="hour")) == {"amount"}


def test_a_dozen_holes_in_a_complete_column_fail_and_two_do_not():
    table = orders(30, steady, rows=4_000)
    assert monitor(lose(table, table.index >= len(table) - 2, "age")).passed
    assert failing(monitor(lose(table, table.index >= len(table) - 12, "age"))) == {"age"}


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *(("amount", x) for x in (0, -1, 9999, 33.12)),
        *(("store", x) for x in ("(not set)", "<nil>", "not_set")),
    ],
)
def test_a_value_in_place_of_a_null(column, value):
    table = orders(30, steady)
    (finding, *_) = monitor(
        lose(table, (age(table) == 29) & table[column].notna(), column, value)
    ).alarms
    assert (finding.column, finding.value) == (column, value)


def test_a_column_of_mostly_zeros_may_not_be_all_zeros_but_a_flag_may():
    table = orders(56, steady, rows=300)
    table["is_weekend"] = (table["at"].dt.weekday > 4).astype(int)
    table = lose(table, (table.index % 5 > 0) & table["amount"].notna(), to=0)
    assert all(monitor(table, at=day(each)).passed for each in range(49, 56))
    assert failing(monitor(lose(table, (age(table) == 55) & table["amount"].notna(), to=0))) == {
        "amount"
    }


def test_two_causes_give_all_their_rows_and_are_accepted_one_by_one():
    table = orders(12, steady).assign(
        amount=1.0, channel=lambda t: np.array([*"wxyz"])[t.index % 4]
    )
    broken = (age(table) == 11) & ((table.store == "B") | (table.channel == "w"))
    first, second = monitor(table := lose(table, broken)).alarms
    assert {*first.rows(table).index, *second.rows(table).index} == {*table.index[broken]}
    assert len(monitor(table, accept=[first.accept()]).alarms) == 1
    assert monitor(table, accept=[first.accept(), second.accept()]).passed


@pytest.mark.parametrize("column", ["store", "till"])
def test_an_accepted_store_hides_no_label_that_the_sample_all_but_lacks(column):
    table = orders(8, outage(7, 7), rows=20_000).assign(till="main")
    is_small = (table.index % 200 == 0) & (table.store != "B")
    table = lose(table, is_small, column, "kiosk")
    options = {"max_rows": 500}
    options["accept"] = [monitor(table, **options).alarms[0].accept()]
    assert monitor(table, **options).passed
    assert not monitor(lose(table, is_small & (age(table) == 7)), **options).passed


def test_the_usual_rate_has_its_range_and_its_periods_left_out():
    table = orders(30, lambda period, _: np.where(np.isin(period, [12, 29]), 0.6, 0.05))
    rates = table["amount"].isna().groupby(age(table)).mean().drop([0, 12, 29])
    text = monitor(table).alarms[0].description
    assert f"against 5% in the baseline ({rates.min():.0%} to {rates.max():.0%})" in text
    assert text.endswith("The baseline leaves out 1 unusual period.")


def test_a_step_is_not_called_a_rise():
    step = orders(70, lambda period, _: np.where(period >= 40, 0.1, 0.05))
    assert "Ongoing since 2024-02-10:" in monitor(step).alarms[0].description
    assert (
        "It has been rising since" in monitor(orders(100, rising(40, 0.05))).alarms[0].description
    )


def test_a_backtest_shows_each_column_once_and_counts_new_alarms(tmp_path):
    table = orders(14, steady, rows=300)
    table = lose(lose(table, age(table) >= 10), (age(table) == 13) & (table.store < "D"), "items")
    nights = missingness.backtest(table.assign(tax=table["amount"] / 5), "at", period="day")
    assert "New alarms: 2. Periods in which one only went on: 2." in nights.summary
    assert "items is missing" in str(nights) and "It failed in 4 periods in a row." in str(nights)
    nights.write_report(tmp_path / "nights.html")
    assert (tmp_path / "nights.html").read_text().count('data-test="timeline"') == 2


def test_p_values_keep_their_level_and_a_small_rise_is_found():
    def p_values(chance):
        tables = (orders(130, chance, rows=300, seed=seed) for seed in range(4))
        frames = (missingness.backtest(each, "at", period="day").to_frame() for each in tables)
        return pd.concat(frames).set_index("period")["p_value"]

    steady_ones = p_values(steady)
    assert (steady_ones <= 0.01).mean() <= 0.01 and (steady_ones <= 0.1).mean() <= 0.1
    assert (p_values(lambda period, _: 0.05 + 0.1 * (period == 100))[day(100)] <= 0.01).all()


def test_two_outages_on_one_weekday_are_no_rhythm_and_three_are():
    table = orders(47, steady, rows=300)
    table = lose(table, age(table).isin([25, 32, 39, 46]), "age")
    assert [monitor(table, at=day(each)).passed for each in (39, 46)] == [False, True]


def test_one_period_of_history_excuses_a_wobble_and_no_outage():
    table = orders(10, lambda period, _: 0.05 + 0.06 * (period == 9))
    assert monitor(table, since=day(8)).passed
    assert not monitor(lose(table, age(table) == 9, "age"), since=day(8)).passed


@pytest.mark.parametrize(("column", "value"), [("age", 35), ("store", "A")])
def test_a_column_that_becomes_one_value(column, value):
    table = orders(10, steady).assign(month="January")
    is_last = age(table) == 9
    baseline, table = (
        missingness.Baseline.fit(table[~is_last]),
        lose(table, is_last, "month", "February"),
    )
    assert monitor(table).passed and missingness.drift(table[is_last], baseline).passed
    stuck = lose(table, is_last, column, value)
    assert (
        failing(monitor(stuck)) == failing(missingness.drift(stuck[is_last], baseline)) == {column}
    )


def test_a_range_is_found_behind_many_flags_and_a_store_among_thousands():
    table, rng = orders(10, lambda *_: 0.2, rows=20_000), np.random.default_rng(0)
    table = table.assign(**{f"flag{at}": rng.random(len(table)) < 0.5 for at in range(30)})
    table["store"] = (
        pd.Series(rng.integers(2_500, size=len(table)))
        .mask(table.index % 200 == 0, 0)
        .map("s{}".format)
    )
    assert monitor(table).passed
    for rows in (table["age"] > 77, table["store"] == "s0"):
        assert failing(monitor(lose(table, rows & (age(table) == 9)))) == {"amount"}


def test_a_rare_word_among_numbers_is_not_stored():
    table = orders(2, steady)
    table["account"] = table["age"].astype(str).mask(table.index < 7, "Jane Roe")
    assert "Jane" not in str(missingness.Baseline.fit(table).to_dict())


def test_one_store_is_stuck_at_a_value_and_one_large_order_is_not():
    table = orders(10, steady)
    is_last = age(table) == 9
    stuck = lose(table, is_last & (table.store == "B") & table["amount"].notna(), to=33.12)
    baseline = missingness.Baseline.fit(table[~is_last])
    for result in (monitor(stuck), missingness.drift(stuck[is_last], baseline)):
        assert [(each.value, each.related_to) for each in result.alarms] == [(33.12, ("store",))]
    assert monitor(lose(table, table.store == "B", to=age(table) + 30.12)).passed
