"""Quick versions of benchmarks/drift.py. At a true rate of 5%, each bound fails under 1 in 200."""

import pytest

from benchmarks.drift import case_alarms, check, names_all, split_alarms
from benchmarks.drift_cases import ALIKE, CHANGED, FAVOURED, lose
from benchmarks.drift_real import with_fault
from missingness import Baseline, drift


def test_random_parts_of_one_table_rarely_alarm():
    names = [*FAVOURED, "mcar_failed_join", "mcar_rare", "mcar_tiny", "mcar_clustered"]
    counts = [count for name in names for count in split_alarms(name, range(2)).values()]
    assert len(counts) == 52 and sum(counts) <= 12


def test_the_same_mechanism_in_other_rows_rarely_alarms():
    counts = {title: case_alarms(case, range(3)) for title, case in ALIKE.items()}
    assert max(counts.values()) <= 2 and sum(counts.values()) <= 6, counts


@pytest.mark.parametrize("title", [title for title in CHANGED if "million" not in title])
def test_a_change_is_found_and_named(title):
    assert case_alarms(CHANGED[title], range(3)) >= 2


def test_a_small_batch_is_not_drowned_by_a_large_baseline():
    accepted, batch = CHANGED["1,000 rows at 50%, a million at 10%"].build(0)
    baseline = Baseline.fit(accepted)
    assert "against 10% in the baseline" in str(drift(batch, baseline))
    assert check(lose(batch.fillna({"x0": batch.x1}), "x0", 0.1), baseline).passed


@pytest.mark.parametrize("name", ["credit", "adult", "flights_30k"])
def test_half_of_a_real_table_passes_until_it_has_a_fault(shared_table, name):
    table = shared_table(name).sample(frac=1, random_state=0)[:12_000]
    baseline, batch = Baseline.fit(table[::2]), table[1::2]
    assert drift(batch, baseline).passed
    faulty, column, cause = with_fault(batch, seed=0)
    assert names_all(drift(faulty, baseline), (column, cause))
