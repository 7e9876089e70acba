"""A finding's cause is a value, which selects the rows that its sentence speaks of."""

import datetime as dt
import json

import numpy as np
import pandas as pd
import pytest

import missingness
from missingness.results import Feature, Labels, Range

ROWS = 6_000


def orders(seed=0):
    rng = np.random.default_rng(seed)
    minutes = pd.to_timedelta(rng.integers(30 * 24 * 60, size=ROWS), unit="min")
    return pd.DataFrame(
        {
            "store": rng.choice(["north", "south", "east", "west"], ROWS),
            "age": rng.integers(18, 80, ROWS),
            "at": pd.Timestamp("2024-05-01", tz="Europe/Berlin") + minutes,
            "email": [f"user{each}@example.org" for each in rng.integers(30, size=ROWS)],
            "price": rng.normal(size=ROWS),
        }
    )


@pytest.mark.parametrize("against_baseline", [False, True])
@pytest.mark.parametrize(
    ("broken", "condition"),
    [
        (lambda f: f.store == "east", Labels(Feature("store"), ("east",))),
        (lambda f: f.age >= 65, Range(Feature("age"), 65, None)),
        (
            lambda f: f["at"].dt.hour.between(2, 4),
            Range(Feature("at", "hour", "Europe/Berlin"), 2, 4),
        ),
    ],
    ids=["label", "threshold", "hours"],
)
def test_the_segment_is_the_planted_one(broken, condition, against_baseline):
    frame = orders()
    frame.loc[broken(frame), "price"] = np.nan
    if against_baseline:
        result = missingness.drift(frame, missingness.Baseline.fit(orders(1)))
    else:
        result = missingness.mi_mcar(frame)
    assert result.findings[0].segment.conditions == (condition,)
    (stored,) = json.loads(json.dumps(result.to_dict()))["findings"][0]["segment"]["conditions"]
    assert stored["column"] == condition.feature.column


def test_a_range_of_times_selects_the_outage():
    frame = orders()
    outage = frame["at"].between("2024-05-10 06:00+02:00", "2024-05-11 18:00+02:00")
    frame.loc[outage, "price"] = np.nan
    (found,) = missingness.mi_mcar(frame).findings[0].segment.conditions
    assert found.low.utcoffset() == dt.timedelta(hours=2)
    assert frame["at"].between(found.low, found.high).equals(outage)


def test_a_segment_holds_no_personal_value():
    frame = orders()
    frame.loc[frame.email == "user7@example.org", "price"] = np.nan
    result = missingness.mi_mcar(frame)
    assert result.findings[0].related_to == ("email",)
    assert "@" not in repr(result.findings[0].segment) + json.dumps(result.to_dict())


def test_hours_are_not_shown_as_dates_in_a_regular_series():
    frame = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=1200, freq="h"), "v": 1.0})
    outage = frame.t.between("2024-01-20 09:00", "2024-01-20 20:00")
    frame.loc[outage, "v"] = np.nan
    (found,) = missingness.mi_mcar(frame).findings[0].segment.conditions
    assert frame.t.between(found.low, found.high).equals(outage)


def test_sentences_are_plain_strings():
    frame = orders()
    frame.loc[frame.email == "user7@example.org", "price"] = np.nan
    result = missingness.mi_mcar(frame, max_rows=3_000)
    sentences = result.summary, result.advice, result.findings[0].description, *result.notes
    assert "accept=[...]" in sentences[1] and {type(each) for each in sentences} == {str}
