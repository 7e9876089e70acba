"""What alarms, what passes, and what the person on call reads."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from benchmarks.drift_cases import lose, parts, shop, unsteady
from benchmarks.scenarios import correlated
from missingness import Baseline, MissingnessError, MissingnessWarning, drift


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(shop(0))


@pytest.fixture(scope="module")
def batch():
    return shop(0, start=100_000)


def only(result):
    assert not result.passed
    (finding,) = result.findings
    return finding


def test_a_later_batch_passes(baseline, batch):
    before = batch.copy()
    result = drift(batch, baseline)
    assert result.passed and not result.findings and result.settings.test == "drift"
    assert "Drift passed" in str(result)
    pd.testing.assert_frame_equal(batch, before)


def test_a_baseline_says_what_it_accepts(baseline):
    share = shop(0).income.isna().mean()
    assert f"income is missing in {share:.0%} of rows, depending on job." in str(baseline)


def test_a_new_cause_is_told_with_both_rates(baseline, batch):
    faulty = lose(batch, "debt", 0.5 * (batch.plan == "pro"))
    result = drift(faulty, baseline)
    finding = only(result)
    now, before = faulty.debt[faulty.plan == "pro"].isna().mean(), shop(0).debt.isna().mean()
    assert (finding.column, finding.related_to) == ("debt", ("plan",))
    assert f"{now:.0%} of rows where plan is 'pro' (baseline: {before:.0%})" in finding.description
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["test"] == "drift"


def test_a_known_cause_that_stops_is_a_change(baseline, batch):
    refilled = batch.assign(income=batch.income.mask(batch.job == "freelance", batch.age * 500))
    assert "0% of rows where job is 'freelance'" in only(drift(refilled, baseline)).description


def test_a_changed_rate_blames_no_column(baseline, batch):
    faulty = lose(batch, "debt", 0.3)
    finding = only(drift(faulty, baseline))
    assert finding.related_to == ()
    assert (
        f"debt is missing in {faulty.debt.isna().mean():.0%} of rows, against"
        in finding.description
    )


@pytest.mark.parametrize(
    ("change", "column", "words"),
    [
        (lambda t: lose(t, "age", 0.02), "age", "had no missing values in the baseline"),
        (lambda t: lose(t, "id", 0.02), "id", "had no missing values in the baseline"),
        (lambda t: t.fillna({"debt": 0}), "debt", "has no missing values, against"),
        (lambda t: t.assign(debt=np.nan), "debt", "missing in 100% of rows"),
        (lambda t: t.assign(job=None), "job", "missing in 100% of rows"),
        (lambda t: lose(t, "job", 0.4 * (t.plan == "pro")), "job", "where plan is 'pro'"),
        (lambda t: t.drop(columns="age"), "age", "is absent"),
        (lambda t: t.drop(columns="job"), "job", "is absent"),
    ],
)
def test_one_fault_gives_one_finding(baseline, batch, change, column, words):
    finding = only(drift(change(batch), baseline))
    assert finding.column == column and words in finding.description


def test_two_faults_give_two_findings(baseline, batch):
    faulty = lose(lose(batch, "job", 0.1), "income", 0.4 * (batch.plan == "pro"), seed=1)
    found = {each.column: each.related_to for each in drift(faulty, baseline).findings}
    assert found == {"job": (), "income": ("plan",)}


def test_a_column_lost_along_with_its_cause_is_named_too(baseline, batch):
    for share in (0.2, 1.0):
        result = drift(lose(lose(batch, "job", share), "income", share), baseline)
        named = {name for each in result.findings for name in (each.column, *each.missing_with)}
        assert named == {"job", "income"}


@pytest.fixture(scope="module")
def joined():
    """Two columns from one join, so that each one's holes explain the other's."""
    table = lose(correlated(np.random.default_rng(0), 6000, 4), "x0", 0.1)
    table["x1"] = table.x1.mask(table.x0.isna())
    return Baseline.fit(table[:3000]), table[3000:]


def test_columns_that_fail_together_do_not_excuse_each_other(joined):
    baseline, batch = joined
    faulty = lose(lose(batch, "x0", 0.2, seed=1), "x1", 0.2, seed=1)
    finding = only(drift(faulty, baseline))
    assert {finding.column, *finding.missing_with} == {"x0", "x1"}
    for column in ("x0", "x1"):
        assert only(drift(faulty, baseline, columns=column)).column == column
        assert drift(batch, baseline, columns=column).passed
        assert only(drift(faulty, baseline, exclude=column)).column != column
        assert drift(batch, baseline, exclude=column).passed


def test_filling_joined_columns_names_those_filled(joined):
    baseline, batch = joined
    for filled in (["x0"], ["x1"], ["x0", "x1"]):
        finding = only(drift(batch.fillna(dict.fromkeys(filled, 0)), baseline))
        assert {finding.column, *finding.missing_with} == set(filled)


def test_an_outage_in_the_baseline_is_no_licence_for_later_ones():
    table = shop(1)
    baseline = Baseline.fit(lose(table, "debt", table.number.between(1000, 1600)))
    later = shop(1, start=100_000)
    assert drift(later, baseline).passed
    assert only(drift(lose(later, "debt", 0.2), baseline)).column == "debt"


def test_a_handful_of_odd_rows_is_no_change_but_dozens_are():
    def table(unemployed):
        job = np.array(["idle"] * unemployed + ["clerk", "cook"] * 4000)
        return pd.DataFrame({"job": job, "wage": np.where(job == "idle", np.nan, 1.0)})

    baseline = Baseline.fit(table(2))
    assert drift(table(6), baseline).passed
    assert only(drift(table(40), baseline)).related_to == ("job",)


def test_the_effect_weights_both_batches_equally():
    def entropy(p):
        return -p * np.log(p) - (1 - p) * np.log(1 - p)

    def table(rows, tenths):
        return pd.DataFrame({"x": np.where(np.arange(rows) % 10 < tenths, np.nan, 1.0)})

    expected = 1 - (entropy(0.1) + entropy(0.5)) / 2 / entropy(0.3)
    for before, now in ((50_000, 1000), (1000, 50_000)):
        result = drift(table(now, 5), Baseline.fit(table(before, 1)))
        assert result.effect == pytest.approx(expected, rel=0.01)


def test_min_effect_excuses_a_trifle_but_no_outage():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"store": rng.integers(1000, size=120_000).astype(str), "x": 1.0})
    table = lose(table.assign(store="s" + table.store), "x", 0.3)
    baseline, batch = Baseline.fit(table[:60_000]), table[60_000:]
    trifle = drift(lose(batch, "x", 0.03, seed=1), baseline)
    assert trifle.passed and trifle.findings[0].excused
    outage = only(drift(lose(batch, "x", batch.store == "s7"), baseline))
    assert outage.effect < 0.002 and "store is 's7'" in outage.description


def test_batches_teach_how_much_rates_wander():
    accepted, _ = unsteady(0)
    rates = [each.visits.isna().mean() for each in accepted]
    batch = lose(shop(0, start=90_000), "visits", 1.1 * max(rates))
    several = Baseline.fit(accepted)
    assert drift(batch, several).passed
    assert not drift(batch, Baseline.fit(accepted[int(np.argmin(rates))])).passed
    for visits in (np.nan, 0.0):
        result = drift(batch.assign(visits=visits), several)
        assert not result.passed and {each.column for each in result.findings} == {"visits"}


def test_steady_batches_leave_the_test_sharp(batch):
    several = Baseline.fit([shop(0, start=3000 * number) for number in range(2)])
    assert drift(batch, several).passed
    assert only(drift(lose(batch, "debt", 0.08), several)).column == "debt"


def test_sampling_keeps_rare_holes_at_their_true_rate():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"kind": rng.choice(["a", "b"], 200_000), "x": 1.0})
    table = lose(table, "x", np.where(table.kind == "a", 0.008, 0.002))
    first, second = table[:100_000], table[100_000:]
    faulty = lose(second, "x", 0.008 * (second.kind == "b"), seed=1)
    for at_fit, at_test in ((5000, 5000), (5000, "all"), ("all", 5000)):
        baseline = Baseline.fit(first, max_rows=at_fit)
        assert drift(second, baseline, max_rows=at_test).passed
        finding = only(drift(faulty, baseline, max_rows=at_test))
        assert "1% of rows where kind is 'b' (baseline: 0.2%)" in finding.description


def test_reading_options_are_inherited_unless_replaced(batch):
    def coded(table):
        return table.fillna({"debt": -1})

    baseline = Baseline.fit(coded(shop(0)), missing_values={"debt": [-1]}, exclude="id")
    result = drift(coded(batch), baseline, missing_values=None)
    assert result.passed and result.settings.exclude == ("id",)
    assert drift(coded(batch).drop(columns="id"), baseline).passed
    assert only(drift(coded(batch), baseline, missing_values=[])).column == "debt"
    assert "absent" in only(drift(batch.drop(columns="debt"), baseline)).description


def test_columns_limits_what_is_tested(batch):
    baseline = Baseline.fit(shop(0), columns="income")
    faulty = lose(batch, "debt", 0.5).drop(columns="age")
    assert drift(faulty, baseline).passed
    assert only(drift(faulty, baseline, columns="debt")).column == "debt"
    assert "absent" in only(drift(batch.drop(columns="income"), baseline)).description


def test_a_group_is_inherited_and_missed_when_absent():
    first, second = parts("mcar_clustered", 0, 1, 1)
    baseline = Baseline.fit(first, group="customer")
    assert drift(second, baseline).passed
    hit = second.customer.str[1:].astype(int) % 2 == 0
    assert only(drift(lose(second, "x2", hit), baseline)).column == "x2"
    for broken in (second.drop(columns="customer"), lose(second, "customer", 0.5)):
        assert drift(broken, baseline).findings[0].column == "customer"


def test_storage_and_order_do_not_change_the_verdict(baseline, batch):
    faulty = lose(batch, "debt", 0.2 * (batch.plan == "pro"))
    expected = drift(faulty, baseline)
    shuffled = faulty.sample(frac=1, random_state=0).iloc[:, ::-1]
    as_text = faulty.assign(age=faulty.age.astype(str), job=faulty.job.astype("category"))
    for other in (shuffled, as_text, pl.from_pandas(faulty)):
        result = drift(other, baseline)
        assert str(result.findings[0].description) == expected.findings[0].description
        assert np.log(result.p_value) == pytest.approx(np.log(expected.p_value), rel=1e-3)
    assert Baseline.fit(shop(0).sample(frac=1, random_state=0)) == baseline


def test_a_code_is_the_same_as_a_number_and_as_text():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"store": rng.integers(30, size=12_000), "x": 1.0})
    table = lose(table, "x", rng.uniform(0, 0.6, 30)[table.store])
    baseline, batch = Baseline.fit(table[:6000]), table[6000:]
    as_text = batch.store.astype(str).mask(batch.index == 6000, "web")
    for store in (batch.store.astype(float), as_text):
        assert drift(batch.assign(store=store), baseline).passed
    assert not drift(batch.assign(store=(batch.store + 1) % 30), baseline).passed


def test_odd_columns_neither_crash_nor_alarm():
    rng, rows = np.random.default_rng(0), 1200
    table = pd.DataFrame(
        {
            0: rng.normal(size=rows),
            "lists": [[each] for each in range(rows)],
            "constant": 1,
            "empty": None,
            "flag": rng.random(rows) < 0.5,
            "wait": pd.to_timedelta(rng.integers(1000, size=rows), unit="s"),
            "far": rng.choice([np.inf, -np.inf, 0, 1e300, *range(20)], rows),
            "at": pd.Timestamp("2026", tz="Asia/Tokyo")
            + pd.to_timedelta(rng.random(rows), "D") * 30,
        }
    )
    table[0] = table[0].mask((table.far > 15) | (table.wait.dt.seconds < 100))
    table = lose(table, "lists", np.where(table.flag, 0.4, 0.05))
    for accepted in (table[:600], [table[:300], table[300:600]]):
        baseline = Baseline.from_dict(json.loads(json.dumps(Baseline.fit(accepted).to_dict())))
        assert drift(table[600:], baseline).passed
        assert only(drift(table[600:].assign(empty="x"), baseline)).column == "empty"


def test_a_new_column_is_reported_as_untested(baseline, batch):
    with pytest.warns(MissingnessWarning, match="extra"):
        result = drift(batch.assign(extra=batch.debt.isna()), baseline)
    assert result.passed and result.untested == ("extra",)


def test_too_small_a_batch_does_not_pass_in_silence(baseline, batch):
    for rows in (0, 10):
        result = drift(batch[:rows], baseline)
        assert not result.passed and "on_untested" in str(result)
        with pytest.warns(MissingnessWarning, match="rows"):
            assert drift(batch[:rows], baseline, on_untested="warn").passed


def test_complete_tables_pass_and_say_so(batch):
    complete = batch[["age", "plan"]]
    result = drift(complete, Baseline.fit(complete))
    assert result.passed and result.p_value == 1 and "no missing values" in str(result)


def test_a_placeholder_is_pointed_out_at_fit(batch):
    assert "Counted as missing: -999 in debt" in str(Baseline.fit(batch.fillna({"debt": -999})))
    with pytest.warns(MissingnessWarning, match="missing_values"):
        Baseline.fit(batch.assign(plan=batch.plan.mask(batch.debt.isna(), "unknown")))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda t, b: Baseline.fit([]), "empty"),
        (lambda t, b: Baseline.fit(t[:5]), "5 rows"),
        (lambda t, b: Baseline.fit([t, t.drop(columns="age")]), "only one has age"),
        (lambda t, b: Baseline.fit(t, alpha=0.1), "does not apply to a baseline"),
        (lambda t, b: drift(t, t), "not DataFrame"),
        (lambda t, b: drift(t, b, given=["job"]), "given does not apply"),
        (lambda t, b: drift(t, b, columns=["incme"]), "Did you mean 'income'"),
        (lambda t, b: drift(t.assign(extra=1), b, columns=["extra"]), "knows nothing of extra"),
    ],
)
def test_bad_calls_name_the_fix(baseline, batch, call, words):
    with pytest.raises(MissingnessError, match=words):
        call(batch, baseline)


def events(seed, lost=0.05, coupons=5):
    rng = np.random.default_rng(seed)
    orders = [{"amount": None if rng.random() < lost else 1.0} for _ in range(1000)]
    for order in orders[:coupons]:
        order["coupon"] = "spring"
    return pd.DataFrame({"store": rng.choice(list("AB"), 1000), "order": orders})


def test_a_parents_name_covers_its_fields():
    baseline, outage = Baseline.fit(events(0)), events(1, lost=0.6)
    assert only(drift(outage, baseline, columns="order")).column == "order.amount"
    assert drift(outage, baseline, exclude="order").passed


def test_a_key_that_no_row_holds_is_missing_and_not_an_absent_column():
    rare = Baseline.fit([events(0), events(1, coupons=0), events(2)])
    assert drift(events(3, coupons=0), rare).passed
    usual = Baseline.fit(events(0, coupons=800))
    assert "order.coupon is missing in 100%" in str(drift(events(3, coupons=0), usual))
