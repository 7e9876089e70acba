import pandas as pd
import pytest

from benchmarks.accepting import check, names_the_feed
from benchmarks.accepting_cases import GROUP_CASES, group_table, with_fault


def alarms(name, seeds, cause=None, strength=0.0, group="unit"):
    tables = (group_table(name, seed, 1200, cause, strength) for seed in range(seeds))
    return sum(not check(table, group=group) for table in tables)


def test_clustered_holes_raise_no_more_alarms_than_alpha():
    counts = pd.Series({name: alarms(name, 10) for name in GROUP_CASES})
    assert counts.sum() <= 13, counts
    assert counts.max() <= 3, counts


@pytest.mark.parametrize("name", GROUP_CASES)
def test_a_cause_in_the_row_is_found_however_holes_cluster(name):
    assert alarms(name, 2, "reading", 0.35) == 2


@pytest.mark.parametrize("name", ["constant", "independent", "in_between", "two_rows_each"])
def test_a_cause_in_the_unit_is_found(name):
    assert alarms(name, 2, "trait", 0.7) == 2


@pytest.mark.parametrize("name", ["constant", "runs", "few_broken"])
def test_the_same_tables_alarm_without_the_group(name):
    assert alarms(name, 2, group=None) == 2


def test_independent_rows_lose_little_power_to_a_group():
    grouped, plain = (alarms("independent", 12, "reading", 0.13, each) for each in ("unit", None))
    assert grouped >= max(plain - 2, 6)


@pytest.mark.parametrize(("name", "cause"), [("constant", "trait"), ("runs", "reading")])
def test_given_and_group_work_together(name, cause):
    table = group_table(name, 0, cause=cause, strength=0.6)
    table["kin"] = table[cause] + 0.3 * table.level
    assert not check(table, group="unit")
    assert check(table, group="unit", given=[cause]).p_value > 0.002
    assert names_the_feed(check(with_fault(table, "x", 0), group="unit", given=[cause]))
