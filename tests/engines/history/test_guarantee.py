"""A rise of 20 points always fails, and the mix of familiar rows excuses a smaller one."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.drift_cases import lose
from missingness import Baseline, MissingnessError, MissingnessWarning, drift

STORES = np.array(["North", "South", "East", "West", "Web shop", "Malmö", "Kiosk", "Mall"])
RESPELLINGS = {
    "upper case": lambda labels: labels.str.upper(),
    "padded": lambda labels: labels.str.pad(12, "both"),
    "snake case": lambda labels: labels.str.lower().str.replace(" ", "_").str.replace("ö", "o"),
}
RELABELLINGS = {
    "same": lambda labels: labels,
    "renamed": lambda labels: "shop " + labels.str[::-1],
    "numbered": lambda labels: labels.map(dict(zip(STORES, range(8), strict=True))),
    "one label": lambda labels: labels.mask(labels.index % 5 > 0, "ERROR"),
    "all different": lambda labels: labels + labels.index.astype(str),
    **RESPELLINGS,
}


def sales(seed, rates, rows=2000, mix=None, day=0):
    """Each store loses its own share of the amounts."""
    rng = np.random.default_rng([seed, day])
    store = rng.choice(8, rows, p=mix)
    seconds = day * 86_400 + np.arange(rows) * 86_400 // rows
    table = pd.DataFrame(
        {
            "at": pd.Timestamp("2026-01-01") + pd.to_timedelta(seconds, unit="s"),
            "store": STORES[store],
            "age": rng.integers(18, 80, rows),
        }
    )
    lost = rng.random(rows) < np.broadcast_to(rates, 8)[store]
    return table.assign(amount=np.where(lost, np.nan, rng.gamma(3, 20, rows)))


def fit(data):
    with warnings.catch_warnings(action="ignore", category=MissingnessWarning):
        return Baseline.fit(data)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    batches=st.integers(1, 9),
    relabelling=st.sampled_from(sorted(RELABELLINGS)),
    flaw=st.sampled_from(["none", "no holes", "outage", "store outage", "unfilled end", "short"]),
)
def test_a_large_unexplained_rise_fails(seed, batches, relabelling, flaw):
    rng = np.random.default_rng(seed)
    rates = rng.choice([0, 0.01, 0.05, 0.2], 8)
    rates[: rng.integers(3)] = 1
    wander = rng.uniform(0.6, 1.4, batches)
    history = [
        sales(seed, np.where(rates < 1, rates * wander[day], 1), 1000, day=day)
        for day in range(batches)
    ]
    last = history[-1]
    if flaw == "unfilled end":
        history[-1] = lose(last, "amount", last.index > 950)
    elif batches > 2 and flaw != "none":
        history[-1] = {
            "no holes": last.fillna(0),
            "outage": lose(last, "amount", 0.97),
            "store outage": lose(last, "amount", last.store == "Mall"),
            "short": last[:7],
        }[flaw]
    mix = rng.dirichlet(np.full(8, 2.0))
    batch = sales(seed, rates, mix=mix, day=30)
    explained = max(mix @ rates, rates.mean())
    # Relabelling may leave the rows of a few stores familiar, which explains no more than this.
    outage = lose(batch, "amount", min(1, (0.35 + explained - mix @ rates) / (1 - mix @ rates)))
    outage["store"] = RELABELLINGS[relabelling](outage.store)
    result = drift(outage, fit(history))
    assert not result.passed and result.findings[0].column == "amount"


@pytest.fixture(scope="module")
def rates():
    return np.array([1, 0.4, *[0.02] * 6])


@pytest.fixture(scope="module")
def baseline(rates):
    return Baseline.fit(sales(0, rates, 6000))


@pytest.mark.parametrize("respell", [lambda labels: labels, *RESPELLINGS.values()])
def test_a_mix_of_familiar_rows_excuses_a_rise_but_no_outage(baseline, rates, respell):
    def judged(share):
        batch = sales(1, rates, mix=[share, *[(1 - share) / 7] * 7], day=9)
        return drift(batch.assign(store=respell(batch.store)), baseline)

    assert judged(0.27).passed and not judged(0.27).notes
    assert "The mix of rows explains it: by their store, 6" in judged(0.65).alarms[0].description


def test_other_labels_are_judged_by_the_usual_rate_and_the_result_says_so(baseline, rates):
    for mix, passes in ((None, True), ([0.3, *[0.1] * 7], False)):
        batch = sales(1, rates, mix=mix, day=9)
        result = drift(batch.assign(store=RELABELLINGS["renamed"](batch.store)), baseline)
        assert result.passed is passes
        assert "A cause has changed: in 100% of rows, store" in str(result)


FLAGS = [(False, True), (0, 1), ("no", "yes"), ("N", "Y"), ("FALSE", "TRUE"), ("0.0", "1.0")]


@pytest.mark.parametrize("before", FLAGS[:3])
def test_a_flag_is_the_same_however_it_is_written(before):
    def table(seed, share, rate, spelling):
        rng = np.random.default_rng(seed)
        retired = rng.random(3000) < share
        wage = np.where(retired | (rng.random(3000) < rate), np.nan, 1.0)
        return pd.DataFrame({"retired": np.array(spelling)[retired * 1], "wage": wage})

    baseline = Baseline.fit(table(0, 0.1, 0.02, before))
    for now in FLAGS:
        assert drift(table(1, 0.22, 0.02, now), baseline).passed, now
        assert not drift(table(1, 0.1, 0.3, now), baseline).passed, now


def test_new_labels_do_not_inherit_the_rate_of_all_the_others():
    def table(seed, labels, filled):
        plan = np.random.default_rng(seed).choice(labels, 4000)
        return pd.DataFrame({"plan": plan, "fee": np.where(np.isin(plan, filled), 1.0, np.nan)})

    others = [f"free {each}" for each in range(300)]
    baseline = Baseline.fit(table(0, ["pro"] * 600 + others, ["pro"]))
    assert drift(table(1, ["pro"] * 600 + others, ["pro"]), baseline).passed
    assert not drift(table(1, [f"new {each}" for each in range(900)], []), baseline).passed


def test_two_causes_that_change_at_once_do_not_add_up():
    def table(seed, rate):
        table = sales(seed, [1, *[rate] * 7], 5000)
        return lose(table, "amount", table.age > 70)

    baseline = Baseline.fit(table(0, 0.02))
    batch = lose(sales(1, 0, 5000), "amount", 0.5)
    batch = batch.assign(store=RELABELLINGS["renamed"](batch.store), age=batch.age + 100)
    assert drift(table(1, 0.02), baseline).passed and not drift(batch, baseline).passed


@pytest.mark.parametrize(
    ("rates", "left_out"),
    [
        ([0.05, 0.05, 0.05, 1, 0.05, 0.05], "batch 4"),
        ([0.05, 0.9, 0.05, 1, 0.05], "batch 2 and batch 4"),
        ([0.05, 0.04, 0.25, 0.06], "batch 3"),
        ([0.05, 0.97], "batch 2"),
        ([*[0.05] * 7, 0.2, 0.35, 0.5], "batch 8, batch 9 and batch 10"),
        ([0, 0.04, 0.05, 0.06, 0.05], "batch 1"),
    ],
)
def test_an_outlying_batch_is_named_and_teaches_nothing(rates, left_out):
    history = [sales(0, rate, day=day) for day, rate in enumerate(rates)]
    history = [lose(each, "age", 0.1, seed) for seed, each in enumerate(history)]
    with pytest.warns(MissingnessWarning, match=f"history of amount, .*: {left_out}\\."):
        baseline = Baseline.fit(history)
    assert "amount is missing in 5% of rows" in str(baseline) and left_out in str(baseline)
    assert drift(lose(sales(1, 0.05, day=20), "age", 0.1), baseline).passed
    assert not drift(lose(sales(1, 0.15, day=20), "age", 0.1), baseline).passed


def test_an_outage_of_one_store_does_not_become_usual():
    history = [sales(0, [0.2 + 0.8 * (day == 2), *[0.2] * 7], day=day) for day in range(8)]
    with pytest.warns(MissingnessWarning, match="batch 3"):
        baseline = Baseline.fit(history)
    assert drift(sales(1, 0.2, day=20), baseline).passed
    (finding,) = drift(sales(1, [0.2, 0.7, *[0.15] * 6], day=20), baseline).findings
    assert finding.related_to == ("store",)


def test_holes_that_come_and_go_are_usual_and_an_outage_is_not():
    history = [sales(0, rate, day=day) for day, rate in enumerate([0, 0.02, 0, 0.01, 0, 0.02])]
    baseline = Baseline.fit(history)
    assert "Left out" not in str(baseline)
    verdicts = [drift(sales(1, rate, day=9), baseline).passed for rate in (0, 0.02, 0.2)]
    assert verdicts == [True, True, False]


def test_a_column_that_was_lately_mended_may_stay_so():
    baseline = Baseline.fit([sales(0, 0.2 if day > 6 else 1, 500, day=day) for day in range(9)])
    assert drift(sales(1, 0.2, day=9), baseline).passed
    assert not drift(sales(1, 1, day=9), baseline).passed


def test_a_weekly_rhythm_is_usual_on_its_own_days_only():
    history = [sales(0, 0.6 if day % 7 > 4 else 0.05, 500, day=day) for day in range(14)]
    baseline = Baseline.fit(history)
    verdicts = {
        (day, rate): drift(sales(1, rate, 500, day=day), baseline).passed
        for day in (22, 26)
        for rate in (0.05, 0.6)
    }
    assert verdicts == {(22, 0.05): True, (22, 0.6): False, (26, 0.05): True, (26, 0.6): True}
    undated = fit([each.drop(columns="at") for each in history])
    assert not drift(sales(1, 0.6).drop(columns="at"), undated).passed


def test_an_outage_in_the_baseline_does_not_excuse_a_batch_with_its_date():
    month = pd.concat([sales(0, 0.95 if day == 9 else 0.02, 300, day=day) for day in range(10)])
    assert not drift(sales(1, 0.95, day=9), Baseline.fit(month)).passed


@pytest.mark.parametrize("options", [{}, {"group": "customer_id"}])
def test_rows_with_a_default_id_are_not_one_unit(options):
    def orders(seed):
        customer = np.random.default_rng(seed).integers(200, size=2000)
        return lose(sales(seed, 0).assign(customer_id=customer), "amount", customer % 5 == 0)

    with warnings.catch_warnings(action="ignore"):
        baseline = Baseline.fit(orders(0), **options)
    batch = orders(1)
    unmatched = batch.assign(customer_id=batch.customer_id.mask(batch.index > 600, -1))
    assert drift(batch, baseline).passed
    assert not drift(lose(unmatched, "amount", batch.index > 600), baseline).passed


def test_short_batches_count_and_empty_ones_are_skipped():
    short = [sales(0, 0.2, rows, day=day) for day, rows in enumerate([12, 15, 400, 9, 11, 5])]
    with pytest.warns(MissingnessWarning, match="Skipped, .*batch 7 and batch 8"):
        baseline = Baseline.fit([*short, short[0][:0], pd.DataFrame()])
    assert "452 rows in 6 batches" in repr(baseline)
    assert drift(sales(1, 0.2), baseline).passed and not drift(sales(1, 0.6), baseline).passed
    with pytest.raises(MissingnessError, match="14 rows"):
        Baseline.fit([short[3], short[5]])
