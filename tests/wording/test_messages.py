"""A failure says what is wrong in counts, why it matters, and what to do."""

import json

import numpy as np
import pandas as pd
import pytest

import missingness


@pytest.fixture
def credit(shared_table):
    return shared_table("credit")


def test_the_credit_message_is_short_true_and_ends_in_its_entries(credit):
    result = missingness.mi_mcar(credit)
    lost, freelance = credit.Income.isna(), credit.Job == "freelance"
    first, advice, *_, entries = str(result).splitlines()
    assert f"in {lost.sum()} of 4,454 rows, {(lost & freelance).sum()} of them where Job" in first
    assert f"fall from {freelance.mean():.0%} to {freelance[~lost].mean():.0%}" in advice
    assert len(str(result).split()) <= 120 and str(result).index("p < 1e-15") > len(first)
    again = missingness.mi_mcar(credit, accept=[json.loads(entries)])
    assert {each.column for each in again.findings if each.excused} == {"Income", "Debt", "Assets"}
    assert "<details>" in result._repr_html_()


def test_the_counts_of_a_sampled_table_are_those_of_all_its_rows(credit):
    summary = missingness.mi_mcar(credit, max_rows=1_500).summary
    assert "381 of 4,454 rows, about " in summary


def test_drift_counts_the_batch_and_what_is_new_in_it(credit):
    baseline, batch = missingness.Baseline.fit(credit[::2]), credit[1::2]
    rent = batch.Home == "rent"
    result = missingness.drift(batch.assign(Expenses=batch.Expenses.mask(rent)), baseline)
    assert f"in {rent.sum()} of 2,227 rows, all of them where Home is 'rent'" in result.summary
    assert f"about {rent.sum()} more than usual" in result.advice


def test_what_a_label_fully_explains_comes_after_the_other_alarms():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({x: rng.choice([*"ABC"], 3_000) for x in ("plan", "store")})
    table["fee"] = np.where(table.plan == "A", np.nan, rng.normal(size=3_000))
    lost = rng.random(3_000) < np.where(table.store == "B", 0.3, 0.05)
    table["age"] = np.where(lost, np.nan, rng.normal(size=3_000))
    age, fee = missingness.mi_mcar(table).alarms
    assert (age.column, fee.column) == ("age", "fee") and fee.effect > age.effect
    assert "not applicable there" in fee.description and "applicable" not in age.description


def test_counts_that_leave_out_accepted_rows_say_so(credit):
    entry = missingness.mi_mcar(credit).findings[0].accept()
    result = missingness.mi_mcar(credit, accept=[entry], columns=["Income"])
    lost, rows = len(result.alarms[0].rows(credit)), result.alarms[0].segment.mask(credit).sum()
    assert f"accepted rows, Income is missing in {lost} of {rows} rows where" in result.summary


def test_a_default_in_place_of_nulls_is_in_the_summary(credit):
    result = missingness.drift(credit.fillna({"Income": 0}), missingness.Baseline.fit(credit))
    assert "0 has taken the place" in result.summary
