"""An accepted finding passes, and hides nothing else."""

import json

import numpy as np
import pandas as pd
import pytest

import missingness
from missingness import MissingnessError

pytestmark = pytest.mark.filterwarnings("error::missingness.MissingnessWarning")


def shipments(seed, **losses):
    """`losses` has the share of weights that some carriers lose. The others lose 3%."""
    rng, rows = np.random.default_rng(seed), 3_000
    carrier = rng.choice(list("ABCDEF"), rows)
    chance = pd.Series(carrier).map(losses).astype(float).fillna(0.03)
    return pd.DataFrame(
        {
            "carrier": carrier,
            "distance": rng.gamma(3, 100, rows).round(),
            "weight": pd.Series(rng.gamma(4, 2, rows)).mask(rng.random(rows) < chance),
            "price": pd.Series(rng.gamma(9, 3, rows)).mask(rng.random(rows) < 0.02),
        }
    )


@pytest.fixture(scope="module", params=["mi_mcar", "drift"])
def check(request):
    if request.param == "mi_mcar":
        return missingness.mi_mcar
    baseline = missingness.Baseline.fit(shipments(1_000))
    return lambda table, **options: missingness.drift(table, baseline, **options)


@pytest.fixture(scope="module")
def entry(check):
    return check(shipments(0, B=0.4)).findings[0].accept(reason="B has no scales")


def test_an_entry_is_a_little_plain_json_and_the_message_ends_with_it(check, entry):
    assert json.loads(json.dumps(entry)) == entry
    assert {key: value for key, value in entry.items() if key != "until"} == {
        "column": "weight",
        "segment": {"carrier": ["B"]},
        "max_rate": pytest.approx(0.5, abs=0.05),
        "reason": "B has no scales",
    }
    table = shipments(0, B=0.4)
    assert check(table, accept=[json.loads(str(check(table)).splitlines()[-1])]).passed


def test_new_batches_of_the_same_kind_pass_and_the_finding_is_still_told(check, entry):
    results = [check(shipments(seed, B=0.4), accept=[entry]) for seed in range(1, 31)]
    # The other column has its own share of alpha.
    assert all(x.excused for each in results for x in each.findings if x.column == "weight")
    assert sum(map(bool, results)) >= 29
    finding = results[0].findings[0]
    assert finding.excused and finding.reason == "B has no scales"
    assert "B has no scales" in str(results[0])


def test_it_fails_when_it_gets_much_worse(check, entry):
    result = check(shipments(1, B=0.8), accept=[entry])
    assert not result.passed
    assert "has passed the ceiling" in str(result)


def test_another_segment_of_the_column_still_fails_and_gives_only_its_own_rows(check, entry):
    table = shipments(1, B=0.4, E=0.25)
    result = check(table, accept=[entry])
    (alarm,) = (each for each in result.findings if not each.excused)
    assert set(alarm.rows(table)["carrier"]) == {"E"}
    assert check(table, accept=[entry, alarm.accept()]).passed


def test_another_column_in_the_segment_still_fails(check, entry):
    table = shipments(1, B=0.4)
    table.loc[(table["carrier"] == "B") & (table.index % 2 == 0), "price"] = np.nan
    result = check(table, accept=[entry])
    assert [each.column for each in result.findings if not each.excused] == ["price"]


def test_it_holds_until_its_last_day(check, entry):
    table, today = shipments(1, B=0.4), pd.Timestamp.now().date()
    assert check(table, accept=[entry | {"until": str(today)}]).passed
    result = check(table, accept=[entry | {"until": str(today - pd.Timedelta(days=1))}])
    assert not result.passed
    assert "held until" in str(result)


def test_a_rate_alone_is_a_floor_under_all_alarms():
    table = shipments(1).assign(weight=1.0)
    few, many = (
        table.assign(weight=table["weight"].mask(table["distance"].rank(method="first") <= count))
        for count in (20, 60)
    )
    assert not missingness.mi_mcar(few).passed
    assert missingness.mi_mcar(few, accept=[{"max_rate": 0.01}]).passed
    assert not missingness.mi_mcar(many, accept=[{"max_rate": 0.01}]).passed


def test_mi_us_accepts_a_column_up_to_an_effect_and_tests_the_others():
    def late(seed, by_weight, by_price=0.0):
        table = shipments(seed, **dict.fromkeys("ABCDEF", 0.2))
        holes = table[["weight", "price"]].isna() @ np.array([by_weight, by_price])
        return table.assign(delay=np.random.default_rng([seed, 1]).normal(holes))

    entry = missingness.mi_us(late(0, 0.6), "delay").findings[0].accept()
    assert entry.keys() == {"column", "max_effect"}
    assert all(missingness.mi_us(late(seed, 0.6), "delay", accept=[entry]) for seed in range(1, 6))
    assert not missingness.mi_us(late(1, 2.0), "delay", accept=[entry])
    result = missingness.mi_us(late(1, 0.6, 2.0), "delay", accept=[entry])
    assert [each.column for each in result.findings if not each.excused] == ["price"]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"colum": "weight", "max_rate": 0.5}, "colum"),
        ({"column": "wieght", "max_rate": 0.5}, "wieght"),
        ({"column": "weight", "segment": {"carier": ["B"]}}, "carier"),
        ({"column": "weight"}, "needs a max_rate"),
        ({"max_rate": 40}, "from 0 to 1"),
        ({"max_rate": 0.4, "until": "soon"}, "a date such as"),
        ("weight", "list of entries"),
    ],
)
def test_a_mistake_in_an_entry_is_named(written, message):
    with pytest.raises(MissingnessError, match=message):
        missingness.mi_mcar(shipments(0), accept=[written])


def test_all_the_other_rows_do_not_hide_behind_it(check, entry):
    assert not check(shipments(1, B=0.4, **dict.fromkeys("ACDEF", 0.9)), accept=[entry]).passed


def test_an_entry_whose_segment_shows_nothing_makes_no_finding(entry):
    for seed in range(5):
        result = missingness.mi_mcar(shipments(seed, E=0.4), accept=[entry])
        assert not any(each.excused and each.reason for each in result.findings)


def test_a_personal_segment_is_accepted_without_its_value_and_hides_no_other():
    def senders(**losses):
        table = shipments(1, **losses)
        return table.assign(carrier=table["carrier"].str.lower() + "@example.org")

    entry = missingness.mi_mcar(senders(B=1.0)).findings[0].accept()
    assert "@" not in str(entry) and missingness.mi_mcar(senders(B=1.0), accept=[entry]).passed
    other = senders().assign(weight=lambda t: t["weight"].mask(t["distance"] > 550))
    assert not missingness.mi_mcar(other, accept=[entry]).passed
    own = {"column": "weight", "segment": {"carrier": ["b@example.org"]}}
    result = missingness.mi_mcar(senders(B=1.0, E=0.5), accept=[own])
    assert not result.passed and "@" not in str(result) + str(result.to_dict()["findings"])
