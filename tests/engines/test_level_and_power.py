"""A quick, seeded version of benchmarks/calibration.py."""

from functools import cache

import pytest
from scipy.stats import binom

import missingness
from benchmarks.calibration import SETTINGS, TESTS, outcome
from benchmarks.hard_scenarios import HARD_SCENARIOS
from benchmarks.paper_tables import table_2
from benchmarks.scenarios import CULPRITS, SCENARIOS

CHANCE_OF_A_FLUKE = 0.001
POOLED_TRIALS = 700


def cases(must_alarm):
    return [
        (test, name)
        for test, answer in TESTS.items()
        for name, scenario in (SCENARIOS | HARD_SCENARIOS).items()
        if getattr(scenario, answer) is must_alarm
    ]


@cache
def run(test, name, seed):
    return outcome(test, name, seed, SETTINGS[0])


def count(test, name, seeds):
    return [sum(each) for each in zip(*(run(test, name, s) for s in range(seeds)), strict=True)]


@pytest.mark.parametrize(("test", "name"), cases(must_alarm=False))
def test_no_scenario_is_far_above_the_level(test, name):
    alarms, _ = count(test, name, 20)
    assert alarms <= binom.isf(CHANCE_OF_A_FLUKE, 20, 0.05)


@pytest.mark.parametrize("test", TESTS)
def test_the_level_over_all_scenarios(test):
    names = [name for each, name in cases(must_alarm=False) if each == test]
    seeds = -(-POOLED_TRIALS // len(names))
    trials = seeds * len(names)
    most = binom.isf(CHANCE_OF_A_FLUKE, trials, 0.05)
    assert binom.cdf(most, trials, 0.10) < 0.03, "a true rate of 10% must fail"
    assert sum(count(test, name, seeds)[0] for name in names) <= most


@pytest.mark.parametrize(("test", "name"), cases(must_alarm=True))
def test_power(test, name):
    alarms, named = count(test, name, 8)
    assert (named if name in CULPRITS else alarms) >= binom.ppf(CHANCE_OF_A_FLUKE, 8, 0.95)


@pytest.mark.parametrize(("mechanism", "fewest", "most"), [("MAR", 0, 2), ("MNAR", 4, 6)])
def test_many_weak_sources_together(mechanism, fewest, most):
    results = [
        missingness.mi_us(table_2(seed, 50, mechanism), "y", alpha=0.05, min_effect=0)
        for seed in range(6)
    ]
    assert fewest <= sum(not result.passed for result in results) <= most
