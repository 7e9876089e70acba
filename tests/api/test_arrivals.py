"""`monitor` judges what has arrived: unfinished periods, late values, closed days, small tables."""

import numpy as np
import pandas as pd
import pytest

import missingness
from benchmarks.streams import START, day, orders, outage, steady

pytestmark = pytest.mark.filterwarnings("ignore::missingness.MissingnessWarning")


def monitor(table, **options):
    return missingness.monitor(table, **{"time": "at", "period": "day", **options})


def age(table):
    return (table["at"] - START).dt.days


def lose(table, rows, column="amount", to=None):
    return table.assign(**{column: table[column].mask(rows, *[to] * (to is not None))})


def failing(result):
    return {name for each in result.alarms for name in (each.column, *each.missing_with)}


@pytest.mark.parametrize("hours", [0.2, 2, 20])
def test_a_job_in_an_unfinished_day_judges_the_day_before(hours):
    table = orders(30, steady, rows=600)
    table = table[table["at"] < day(29) + pd.Timedelta(hours=hours)]
    assert monitor(table).passed
    lost = (age(table) == 28) & (table["at"].dt.hour >= 21)
    (finding,) = monitor(broken := lose(table, lost)).alarms
    assert finding.description.startswith("New: In the period 2024-01-29, amount")
    assert set(finding.rows(broken).index) >= set(table.index[lost])


def test_the_first_hours_are_judged_by_what_those_hours_usually_lack():
    table = orders(30, lambda _, t: np.where(t["at"].dt.hour < 3, 0.5, 0.03), rows=2_000)
    table = table[table["at"] < day(29) + pd.Timedelta(hours=2)]
    assert monitor(table).passed and not monitor(lose(table, age(table) == 29)).passed


def test_a_few_rows_with_a_wrong_time_hide_nothing():
    for chance, passes in ((steady, True), (outage(19, 19), False)):
        table = orders(20, chance)
        table.loc[:2, "at"] = [day(20), day(22), day(23)]
        assert monitor(table).passed is passes


def test_the_newest_times_in_1970_fail_but_a_history_through_1970_does_not():
    table = orders(20, steady, rows=100)
    assert "whole period" in monitor(lose(table, age(table) == 19, "at", pd.Timestamp(0))).summary
    months = pd.date_range("1960-01-01", periods=400, freq="MS")
    assert monitor(table.assign(at=months[table.index // 5]), period="month").passed


def test_an_empty_column_fails_until_it_is_accepted_or_excluded():
    table = orders(10, steady).assign(amount=np.nan)
    (finding,) = monitor(table).alarms
    assert "no real value in any of 10 periods" in finding.description
    assert monitor(table, accept=[finding.accept()]).passed
    assert monitor(table, exclude="amount").passed


def test_a_table_of_eight_rows_a_day():
    table = orders(60, steady, rows=8)
    assert monitor(table).passed and failing(monitor(lose(table, age(table) == 59))) == {"amount"}


def panel(sites, days, rows=1):
    periods = np.repeat(np.arange(days), sites * rows)
    table = pd.DataFrame({"at": START + pd.to_timedelta(periods, "D")})
    table["site"] = "s" + pd.Series(np.arange(len(table)) % sites).astype(str)
    return table.assign(amount=np.random.default_rng(0).gamma(4, 20, len(table)))


def test_one_site_of_a_daily_panel_stops():
    table = panel(50, 90)
    table = lose(table, table.site.isin(["s1", "s2"]))
    assert monitor(table).passed
    (finding,) = monitor(lose(table, (table.site == "s7") & (age(table) >= 80))).alarms
    assert "site is 's7'" in finding.description and "since 2024-03-21" in finding.description


def test_where_some_site_always_stops_it_takes_more_of_them_to_fail():
    table = panel(100, 50, rows=10)
    stops = np.random.default_rng(1).random((50, 100)) < 0.05
    table = lose(table, stops[age(table), table.index % 100])
    assert missingness.backtest(table, "at", period="day").to_frame()["passed"][10:].all()
    assert not monitor(lose(table, (age(table) == 49) & (table.index % 100 < 25))).passed


def test_a_day_that_is_always_closed_passes_and_another_does_not():
    table = orders(40, steady, rows=100)
    table = table[table["at"].dt.weekday < 5]
    assert "as is usual" in str(saturday := monitor(table, at=day(40))) and saturday.passed
    assert not any(monitor(table, at=day(each)).passed for each in (42, 63))


def test_an_hour_that_the_clocks_skip():
    table = orders(24 * 6, steady, rows=60, unit="h")
    table["at"] = (table["at"] + pd.Timedelta(days=65)).dt.tz_localize("UTC")
    options = {"period": "hour", "timezone": "America/New_York"}
    assert monitor(table, at="2024-03-10 02:00", **options).passed
    assert not monitor(table, at="2024-03-13 02:00", **options).passed


def test_the_end_of_each_month():
    table = orders(121, lambda _, t: np.where(t["at"].dt.is_month_end, 0.4, 0.05), rows=200)
    assert monitor(table).passed
    assert not monitor(lose(table, (age(table) == 115) & (table.index % 5 < 2)), at=day(115)).passed


def test_a_season():
    def winter(month, table):
        return np.where(month % 12 < 3, 0.4, 0.05)

    table = orders(50, winter, rows=300)
    table["at"] = pd.date_range("2019-01-01", periods=50, freq="MS")[age(table)]
    assert monitor(table, period="month").passed
    summer = lose(table, (table["at"] == "2022-07-01") & (table.index % 5 < 2))
    assert not monitor(summer, period="month", at="2022-07-01").passed


def shipping():
    table = orders(60, steady, rows=400)
    shipped = table["at"] + pd.to_timedelta(np.random.default_rng(0).gamma(2, 1, len(table)), "D")
    table["shipped"] = shipped.where(shipped < day(60))
    return table.assign(carrier=np.where(shipped < day(60), "post", None))


def test_a_shipping_date_is_judged_when_it_has_usually_arrived():
    table = shipping()
    assert "shipped and carrier arrive after their rows" in str(result := monitor(table))
    assert result.passed
    assert failing(monitor(lose(table, age(table) == 59))) == {"amount"}
    assert "shipped" in failing(monitor(lose(table, age(table) >= 45, "shipped")))


def test_a_due_date_is_there_at_once():
    table = orders(30, steady).assign(due=lambda t: t["at"] + pd.Timedelta(days=30))
    assert failing(monitor(lose(table, age(table) == 29, "due"))) == {"due"}


def test_the_delay_that_the_message_gives_is_enough():
    table = orders(60, lambda period, _: 0.02 + 0.9 * 0.75 ** (59 - period))
    (note,) = (each for each in monitor(table).notes if "delay=" in each)
    delay = {"amount": int(note.split(": ")[-1].rstrip("}."))}
    assert monitor(table, delay=delay).passed
    assert failing(monitor(lose(table, age(table) == 59, "age"), delay=delay)) == {"age"}


@pytest.mark.parametrize("delay", [-1, 1.5, True, {"amount": None}, {"amout": 1}])
def test_a_wrong_delay_is_named(delay):
    with pytest.raises(missingness.MissingnessError, match="delay"):
        monitor(orders(10, steady), delay=delay)


def test_at_may_be_written_as_the_time_column_is():
    table = orders(12, outage(10, 10))
    table["at"] = table["at"].dt.strftime("%Y%m%d").astype(int)
    assert [monitor(table, at=each).passed for each in (20240110, "20240111")] == [True, False]


@pytest.mark.parametrize("lag", ["50min", "1D", "2D"])
def test_a_timestamp_that_is_lost_today_is_not_late(lag):
    table = orders(30, steady).assign(updated=lambda t: t["at"] + pd.Timedelta(lag))
    assert monitor(table).passed
    assert failing(monitor(lose(table, age(table) == 29, "updated"))) == {"updated"}


def test_a_rerun_and_a_few_mistyped_dates_agree_on_what_is_late():
    table = shipping()
    assert all(monitor(table, at=day(each)).passed for each in (55, 57, 58))
    assert monitor(lose(table, table.index % 50 == 0, "shipped", day(-400))).passed


def test_a_delay_past_the_history_leaves_its_column_untested():
    assert "before the delay of amount" in monitor(orders(10, steady), delay={"amount": 99}).summary


def test_holes_that_vanish_in_an_unfinished_day():
    table = orders(30, lambda *_: 0.24)
    table = table[table["at"] < day(29) + pd.Timedelta(hours=20)]
    assert monitor(table).passed
    assert not monitor(table[table["amount"].notna() | (age(table) < 29)]).passed
