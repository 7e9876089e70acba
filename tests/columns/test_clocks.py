"""Hours and weekdays follow a timestamp's own clock."""

import numpy as np
import pandas as pd
import pytest

from missingness import Baseline, MissingnessError, drift, mi_mcar

BERLIN = "Europe/Berlin"
FORMS = {
    "zoned": lambda at: at,
    "objects": lambda at: at.astype(object),
    "ISO text": lambda at: at.map(pd.Timestamp.isoformat),
    "other text": lambda at: at.dt.strftime("%d %b %Y %H:%M:%S %z"),
}


def month(start, zone=BERLIN, lost=lambda at: at.dt.hour == 2):
    rng = np.random.default_rng(pd.Timestamp(start).month)
    at = pd.Series(pd.Timestamp(start, tz=zone) + pd.to_timedelta(np.arange(4000) * 10, unit="min"))
    amount = np.where(lost(at) | (rng.random(len(at)) < 0.02), np.nan, 1.0)
    return pd.DataFrame({"at": at, "store": rng.choice(list("ABC"), len(at)), "amount": amount})


def without_zone(table):
    return table.assign(at=table["at"].dt.tz_convert(None))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("zone", [BERLIN, "Europe/London"])
def test_a_change_of_the_clocks_is_no_alarm_and_another_hour_is(form, zone):
    def written(table):
        return table.assign(at=FORMS[form](table["at"]))

    baseline = Baseline.fit(written(month("2024-02-01", zone)))
    assert drift(written(month("2024-04-02", zone)), baseline).passed
    moved = month("2024-04-02", zone, lambda at: at.dt.hour == 3)
    assert not drift(written(moved), baseline).passed
    assert mi_mcar(written(month("2024-03-17", zone)), given=["at:hour"]).passed


def test_sentences_give_the_hour_on_the_columns_clock():
    assert f"the hour of at ({BERLIN}) is from 02:00 to 02:59" in str(mi_mcar(month("2024-03-17")))
    outage = month("2024-07-01", lost=lambda at: at.dt.day == 5)
    assert f"from 2024-07-05 00:00 {BERLIN} to 2024-07-05 23:50" in str(mi_mcar(outage))


def test_timezone_gives_back_a_lost_zone():
    winter, summer = without_zone(month("2024-02-01")), without_zone(month("2024-04-02"))
    assert not drift(summer, Baseline.fit(winter)).passed
    stored = Baseline.fit(winter, timezone=BERLIN).to_dict()
    assert drift(summer, Baseline.from_dict(stored)).passed
    assert "from 02:00 to 02:59" in str(mi_mcar(summer, timezone=BERLIN))


def test_a_batch_in_another_zone_is_read_on_the_baselines_clock():
    april = month("2024-04-02")
    in_utc = april.assign(at=april["at"].dt.tz_convert("UTC"))
    assert drift(in_utc, Baseline.fit(month("2024-02-01"))).passed


def test_a_job_that_runs_by_utc_is_accepted_unless_the_zone_is_named():
    table = month(
        "2024-03-01", "America/New_York", lambda at: at.dt.tz_convert("UTC").dt.day_of_week > 5
    )
    assert mi_mcar(table, given=["at:weekday"]).passed
    assert not mi_mcar(table, given=["at:weekday"], timezone="America/New_York").passed


def test_the_refitting_method_reads_the_clock_too():
    options = {"method": "refit", "learner": "logistic", "alpha": 0.1, "n_resamples": 9}
    assert not mi_mcar(month("2024-03-25")[:1500], **options).passed


def test_dates_stay_dates():
    table = month("2024-01-01", "UTC", lambda at: at.dt.day_of_week == 6)
    table["at"] = table["at"].dt.date
    assert "is Sunday" in str(mi_mcar(table, timezone="America/New_York"))


def test_an_unknown_zone_gets_its_near_matches():
    with pytest.raises(MissingnessError, match="Did you mean 'Europe/Berlin'"):
        mi_mcar(month("2024-01-01"), timezone="Europe/Berln")
