"""MI-US where the holes of many columns are related to each other."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import missingness
from benchmarks.hard_scenarios import HARD_SCENARIOS
from missingness.engines import regression
from missingness.engines.tails import whitened_tail

TOGETHER = "go together"


def results(name, seeds, rows=None, **options):
    tables = (HARD_SCENARIOS[name].table(seed, rows) for seed in range(seeds))
    return [missingness.mi_us(table, "y", **options) for table in tables]


def test_a_source_behind_forty_columns_is_not_a_trifle():
    (result,) = results("mnar_one_source_for_forty", 1, rows=10_000)
    (finding,) = result.findings
    assert not result.passed
    assert TOGETHER in finding.description
    assert {finding.column, *finding.missing_with} == {f"x{at}" for at in range(40)}
    assert finding.effect > 5 * result.settings.min_effect


def test_related_readings_that_hide_themselves_fail_by_default():
    assert not any(result.passed for result in results("mnar_related_readings", 5))


def test_a_cluster_does_not_depend_on_the_order_of_rows_or_columns():
    table = HARD_SCENARIOS["mnar_related_readings"].table(0)
    first, second = (missingness.mi_us(each, "y") for each in (table, table.iloc[::-1, ::-1]))
    assert first.findings[0].description == second.findings[0].description
    assert np.log(first.p_value) == pytest.approx(np.log(second.p_value), rel=0.01)


@pytest.mark.parametrize(
    "name", ["mcar_careless_rows", "mar_missed_visits", "mar_overlapping_forms"]
)
def test_holes_with_an_innocent_cause_in_common_are_no_cluster(name):
    found = [each for result in results(name, 4, rows=10_000) for each in result.findings]
    assert not [each for each in found if TOGETHER in each.description]


def test_later_holes_do_not_make_earlier_ones_look_informative():
    p_values = [result.p_value for result in results("mar_missed_visits", 5, rows=20_000)]
    assert min(p_values) > 0.01


def test_a_visit_missed_for_its_own_reading_is_found_among_those_missed_for_the_last():
    table = HARD_SCENARIOS["mar_missed_visits"].table(0, 5000)
    table["x3"] = table.x3.mask(table.x3 > 1)
    result = missingness.mi_us(table, "y")
    assert not result.passed
    assert "x3" in (result.findings[0].column, *result.findings[0].missing_with)


def crowd(seed, shift):
    """150 columns whose holes follow two others. Each column's holes move y by `shift`."""
    rng = np.random.default_rng(seed)
    causes = rng.normal(size=(3000, 2))
    chances = expit(causes @ rng.normal(size=(2, 150)))
    hidden = rng.random(chances.shape) < chances
    values = np.where(hidden, np.nan, rng.normal(size=hidden.shape))
    y = causes.sum(axis=1) + (hidden - chances) @ rng.choice([-shift, shift], 150)
    table = pd.DataFrame(np.hstack([causes, values])).add_prefix("x")
    return table.assign(y=y + rng.normal(size=len(y)))


@pytest.mark.parametrize(("shift", "passes"), [(0.0, True), (0.055, False)])
def test_a_crowd_of_columns_that_each_say_a_little(shift, passes):
    result = missingness.mi_us(crowd(0, shift), "y", min_effect=0)
    assert result.passed == passes
    assert all("each say a little" in finding.description for finding in result.findings)


def test_the_largest_of_many_scores_are_held_to_the_null_of_all():
    rng = np.random.default_rng(0)
    correlation = regression.correlation(rng.normal(size=(90, 2000)))
    alone, among_all = [], []
    for z in rng.multivariate_normal(np.zeros(90), correlation, 200):
        top = np.argsort(-np.abs(z))[:30]
        picked = z[top], correlation[np.ix_(top, top)], 0.1
        alone.append(whitened_tail(*picked)[0])
        among_all.append(whitened_tail(*picked, among=correlation)[0])
    assert np.mean(np.exp(among_all) <= 0.05) <= 0.05 < np.mean(np.exp(alone) <= 0.05)
