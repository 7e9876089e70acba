"""The latest period against the table's own history."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import missingness
from benchmarks.streams import START, day, orders, outage, rising, steady, weekly
from missingness import MissingnessError, MissingnessWarning


def monitor(table, number=None, **options):
    at = None if number is None else day(number)
    return missingness.monitor(table, time="at", period="day", at=at, **options)


def failures(table, days, **options):
    return [each for each in days if not monitor(table, each, **options).passed]


@pytest.mark.parametrize(("usual", "clump"), [(steady, 1), (weekly, 1), (steady, 5)])
def test_what_always_happens_is_no_alarm_and_an_outage_is(usual, clump):
    table = orders(42, outage(33, 33, usual), clump=clump)
    assert failures(table, range(21, 42)) == [33]


def test_a_window_shorter_than_a_week_still_knows_the_weekdays():
    table = orders(100, outage(97, 97, weekly), rows=500)
    assert failures(table, range(34, 100, 7), window=4) == [97]


def test_an_hour_that_always_differs_is_no_alarm():
    def nightly(hour, table):
        return np.where((hour % 24 == 2) | (hour == 24 * 8 + 4), 0.6, 0.05)

    table = orders(24 * 9, nightly, rows=200, unit="h")
    hours = [START + pd.Timedelta(days=8, hours=each) for each in range(5)]
    verdicts = [missingness.monitor(table, "at", period="hour", at=each).passed for each in hours]
    assert verdicts == [True, True, True, True, False]


def weekend_hours(first_lost):
    def chance(hour, table):
        return 0.04 + 0.12 * (hour // 24 % 7 > 4) + 0.3 * (hour >= first_lost)

    return orders(24 * 29, chance, rows=500, seed=1, unit="h")


def failing_hours(table, hours):
    times = {each: START + pd.Timedelta(hours=each) for each in hours}
    return [
        each
        for each, at in times.items()
        if not missingness.monitor(table, "at", period="hour", at=at).passed
    ]


def test_by_the_hour_a_weekend_is_no_alarm_and_hides_no_lasting_outage():
    hours = [24 * 26 + each for each in (0, 1, 2, 4, 12, 30, 48, 49, 52)]
    assert failing_hours(weekend_hours(np.inf), hours) == []
    assert failing_hours(weekend_hours(24 * 24), hours) == hours


def test_by_the_hour_a_mended_column_is_soon_the_usual_one():
    table = weekend_hours(np.inf)
    table["items"] = table["items"].mask((table["at"] < day(22)) & (table.index % 3 == 0))
    assert failing_hours(table, [24 * 23 + each for each in (6, 26, 40)]) == []


def test_a_finding_has_only_the_rows_of_its_period():
    table = orders(20, outage(19, 19))
    (finding,) = monitor(table).findings
    at_fault = (table["at"] >= day(19)) & (table["store"] == "B") & table["amount"].isna()
    pd.testing.assert_frame_equal(finding.rows(table), table[at_fault])


def test_a_past_incident_does_not_hide_the_next():
    def twice(period, table):
        return np.where(np.isin(period, [20, 21, 29]) & (table["store"] == "B"), 0.9, 0.05)

    assert failures(orders(31, twice), range(19, 31)) == [20, 21, 29]


def test_a_lasting_outage_keeps_failing_until_it_ends_or_is_accepted():
    table = orders(76, outage(30, 70))
    assert failures(table, [29, 30, 35, 50, 70, 71, 75]) == [30, 35, 50, 70]
    (finding,) = monitor(table, 45).findings
    assert "Ongoing since 2024-01-31:" in finding.description
    assert monitor(table, 46, accept=[finding.accept()]).passed
    assert monitor(table, 46, since="2024-01-31").passed


@pytest.mark.parametrize("base", [0.004, 0.05])
def test_a_slow_rise_is_found_and_stays_found(base):
    table, days = orders(110, rising(40, base)), range(54, 110, 5)
    assert failures(table, [38, *days]) == [*days]
    assert "since" in str(monitor(table, 60))


def test_values_that_arrive_late_point_to_delay():
    table = orders(20, lambda period, _: np.where(period >= 18, 0.7, 0.05))
    assert "pass delay={'amount': 2}" in str(monitor(table))
    assert monitor(table, delay={"amount": 2}).passed and monitor(table, delay=2).passed
    assert not monitor(table, delay={"amount": 1}).passed


@pytest.mark.parametrize(
    ("number", "message"), [(2, "too little history"), (12, "2024-01-13 has no rows")]
)
def test_without_history_or_rows_it_is_untested(number, message):
    table = orders(10, steady)
    result = monitor(table, number)
    assert not result.passed and result.untested and message in result.summary
    with pytest.warns(MissingnessWarning, match=message):
        assert monitor(table, number, on_untested="warn").passed


def test_without_a_period_each_value_is_a_batch_in_its_natural_order():
    table = orders(12, outage(11, 11))
    table = table.assign(at="load_" + (table["at"] - START).dt.days.astype(str))
    assert not missingness.monitor(table, "at").passed
    assert missingness.monitor(table, "at", at="load_10").passed


def test_timestamps_without_a_period_point_to_it():
    assert 'period="day"' in missingness.monitor(orders(10, steady), "at").summary


def test_periods_follow_the_time_zone():
    table = orders(15, outage(13, 13))
    table["at"] = table["at"].dt.tz_localize("Asia/Tokyo").dt.tz_convert("UTC")
    assert failures(table, [12, 13, 14], timezone="Asia/Tokyo") == [13]
    assert failures(table, [11, 12, 13]) == [12, 13]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "when"}, "when"),
        ({"time": "store", "period": "day"}, "holds no dates"),
        ({"time": "at", "period": "fortnight"}, "period"),
        ({"time": "at", "period": "day", "at": "soon"}, "must be a date"),
        ({}, "time"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(MissingnessError, match=message):
        missingness.monitor(orders(10, steady), **options)


def test_a_baseline_cuts_its_own_batches():
    table = orders(30, outage(29, 29, lambda period, _: 0.03 + 0.02 * (period % 3)))
    baseline = missingness.Baseline.fit(table[table["at"] < day(27)], time="at", period="day")
    assert baseline.to_dict()["batches"] == 27
    batches = [table[table["at"].dt.floor("D") == day(each)] for each in (27, 28, 29)]
    assert [missingness.drift(each, baseline).passed for each in batches] == [True, True, False]


def test_a_backtest_judges_each_period_as_monitor_does(tmp_path):
    table = orders(24, outage(15, 16)).rename(columns={"amount": "<b>amount"})
    nights = missingness.backtest(table, time="at", period="day")
    frame = nights.to_frame()
    assert frame["period"].tolist() == [*map(day, range(4, 24))]
    assert frame.loc[~frame["passed"], "period"].tolist() == [day(15), day(16)]
    assert frame["p_value"].iloc[-1] == monitor(table).p_value
    assert "2 of 20 periods would have failed" in str(nights)
    large = [each.found for each in nights.planted if each.loss >= 0.25]
    assert large and all(large)
    assert len(json.loads(json.dumps(nights.to_dict()))["periods"]) == 20
    nights.write_report(tmp_path / "nights.html")
    page = (tmp_path / "nights.html").read_text()
    assert "&lt;b&gt;amount is missing in" in page and "<b>amount" not in page


def test_a_day_that_lost_its_times_does_not_leave_yesterday_to_pass():
    table = orders(10, steady)
    assert "could be a whole period" in monitor(table.mask(table["at"] >= day(9))).summary
    with pytest.warns(MissingnessWarning, match="far ahead: 3"):
        assert monitor(table.assign(at=table["at"].mask(table.index < 3))).passed


@pytest.mark.parametrize("layout", ["01/%m/%Y", "%b %Y"])
def test_dates_that_sort_wrongly_as_text_are_refused(layout):
    table = orders(8, steady, rows=50)
    months = pd.date_range("2024-06-01", periods=8, freq="MS").strftime(layout)
    with pytest.raises(MissingnessError, match="order cannot be told"):
        missingness.monitor(table.assign(at=months[table.index // 50]), "at")


def test_a_backtest_counts_the_days_without_rows():
    table = orders(10, steady, rows=100)
    nights = missingness.backtest(table[table.index // 100 != 7], "at", period="day")
    assert "which would have failed too: 1." in nights.summary


def test_a_table_that_runs_on_into_the_future_keeps_its_latest_period():
    table = orders(20, outage(19, 19))
    table["at"] += pd.Timestamp.now().normalize() - day(10)
    table.loc[0, "at"] = pd.Timestamp("2199-12-31")
    with pytest.warns(MissingnessWarning) as caught:
        assert monitor(table).findings[0].related_to == ("store",)
    assert "far ahead: 1" in str(caught[0].message) and "in the future" in str(caught[1].message)


@pytest.mark.parametrize(
    ("written", "stray"),
    [("%Y-%m-%d", "unknown"), ("%Y-%m-%d", "2199-01-01"), ("%Y%m%d", "99991231")],
)
def test_a_stray_value_is_no_batch(written, stray):
    table = orders(12, outage(11, 11))
    table["at"] = table["at"].dt.strftime(written).mask(table.index < 30, stray)
    with pytest.warns(MissingnessWarning, match="far ahead: 30"):
        assert missingness.monitor(table, "at").findings[0].related_to == ("store",)


def test_a_load_that_is_all_dated_far_ahead_does_not_pass():
    table = orders(20, steady).astype({"at": "datetime64[us]"})
    table.loc[table["at"] >= day(19), "at"] = np.datetime64("9999-12-31", "us")
    with pytest.warns(MissingnessWarning, match="far ahead"):
        result = monitor(table)
    assert not result.passed and "whole period" in result.summary


def test_a_label_that_swings_widely_still_has_its_outage_found():
    swings = np.random.default_rng(0).normal(0, 0.8, (2, 40, 5))

    def stormy(period, table):
        store = table["store"].map("ABCDE".index)
        usual = expit(-5.3 + swings[0, period, 0] + swings[1, period, store])
        return np.where((period == 39) & (store == 1), 0.55, usual)

    assert failures(orders(40, stormy), range(28, 40), alpha=1e-4) == [39]


@pytest.mark.filterwarnings("ignore::missingness.MissingnessWarning")
def test_a_column_fails_while_it_is_empty_and_is_watched_once_it_starts():
    def added(period, table):
        return np.where(period < 30, 1.0, outage(33, 33)(period, table))

    table = orders(36, added)
    assert failures(table, range(29, 36)) == [29, 33]
    first = monitor(table, 30)
    assert first.untested == ("amount",) and "no values in the periods before" in first.message


@pytest.mark.parametrize("weekdays", [0.05, 1.0])
def test_a_default_is_not_the_start_of_a_column(weekdays):
    table = orders(41, lambda period, _: np.where(period % 7 > 4, 1.0, weekdays), rows=300)
    table.loc[table["at"] >= day(40), "amount"] = 0
    assert [each.column for each in monitor(table).alarms] == ["amount"]


def test_a_flag_may_go_back_to_its_usual_zero_and_a_number_may_not_turn_zero():
    table = orders(40, steady, rows=300)
    table["on_sale"] = (table["at"].between(day(30), day(33)) & (table["age"] > 45)).astype(int)
    table.loc[table["at"] >= day(38), "age"] = 0
    assert failures(table, range(29, 40)) == [38, 39]


@pytest.mark.parametrize("end", [32, 35, 40])
def test_a_young_column_that_stops_keeps_failing(end):
    def young(period, table):
        return np.where((period < 30) | (period >= end), 1.0, 0.05)

    table, days = orders(end + 16, young, rows=300), range(end, end + 16, 3)
    assert failures(table, [end - 1, *days]) == [*days]
    assert f"Ongoing since {day(end).date()}:" in monitor(table, end + 9).alarms[0].description


@pytest.mark.parametrize("number", [32, 33, 34, 35, 42, 43])
def test_a_mended_column_is_not_taken_for_a_weekly_rhythm(number):
    is_open = np.random.default_rng(1).random(number + 1) < 0.65

    def passes(today):
        chances = np.append(np.where(np.arange(number) < 30, 1.0, 0.02), today)
        table = orders(number + 1, lambda period, _: chances[period], rows=400)
        # A store that is open only on some days must not stand for a weekday either.
        closed = (table["store"] == "E") & ~is_open[(table["at"] - START).dt.days]
        return monitor(table.assign(store=table["store"].mask(closed, "D"))).passed

    assert passes(0.02) and not passes(0.27)
