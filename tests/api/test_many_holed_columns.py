"""MI-US where the holes of many columns are related to each other."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import missingness
from benchmarks.hard_scenarios import HARD_SCENARIOS, hide_each
from benchmarks.scenarios import flip, hide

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
    """MAR among the readings explains much of it, so 2,000 rows fail in three seeds of four."""
    assert not any(result.passed for result in results("mnar_related_readings", 5, rows=4_000))


def test_a_block_does_not_depend_on_the_order_of_rows_or_columns():
    table = HARD_SCENARIOS["mnar_related_readings"].table(0)
    first, second = (missingness.mi_us(each, "y") for each in (table, table.iloc[::-1, ::-1]))
    assert first.findings[0].description == second.findings[0].description
    assert np.log(first.p_value) == pytest.approx(np.log(second.p_value), rel=0.01)


@pytest.mark.parametrize(
    "name", ["mcar_careless_rows", "mar_missed_visits", "mar_overlapping_forms"]
)
def test_holes_with_an_innocent_cause_in_common_are_no_block(name):
    found = [each for result in results(name, 4, rows=10_000) for each in result.findings]
    assert not [each for each in found if TOGETHER in each.description]


def plain_table(rng, rows, columns):
    table = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return table.assign(y=rng.normal(size=rows))


def test_a_source_that_hides_columns_almost_all_at_once_is_a_block():
    rng = np.random.default_rng(0)
    table, source = plain_table(rng, 4000, 30), rng.normal(size=4000)
    table["y"] += 0.4 * source
    result = missingness.mi_us(hide_each(rng, table, 30, expit(5 * source - 1)), "y")
    assert not result.passed
    assert len(result.findings[0].missing_with) == 29


def test_two_sources_are_not_one_block():
    rng = np.random.default_rng(0)
    table, sources = plain_table(rng, 3000, 12), rng.normal(size=(2, 3000))
    table["y"] += 0.6 * sources.sum(axis=0)
    for at in range(12):
        hide(table, f"x{at}", flip(rng, expit(1.5 * sources[at % 2] - 1), 3000))
    first = missingness.mi_us(table, "y").findings[0]
    assert len(first.missing_with) == 5
    assert len({int(name[1:]) % 2 for name in (first.column, *first.missing_with)}) == 1


def test_columns_that_only_follow_a_guilty_one_are_not_blamed():
    rng = np.random.default_rng(0)
    table = plain_table(rng, 3000, 9)
    hide(table, "x8", flip(rng, 0.3, 3000))
    table["y"] += table.x8.fillna(0.5)
    hide_each(rng, table, 8, expit(1.5 * table.x8.fillna(1) - 1))
    (finding,) = missingness.mi_us(table, "y").findings
    assert (finding.column, finding.missing_with, finding.excused) == ("x8", (), False)


@pytest.mark.parametrize("seed", range(3))
def test_questions_in_random_order_that_are_skipped_for_earlier_answers_pass(seed):
    rng, rows = np.random.default_rng(seed), np.arange(8000)
    answers, so_far = rng.normal(size=(len(rows), 8)), np.zeros(len(rows))
    y = answers.sum(axis=1) / 2 + rng.normal(size=len(rows))
    for turn, asked in enumerate(np.argsort(rng.random(answers.shape)).T):
        skipped = flip(rng, expit(so_far - 1.5) * (turn > 0), len(rows))
        so_far += np.where(skipped, 0, answers[rows, asked])
        answers[rows[skipped], asked[skipped]] = np.nan
    assert missingness.mi_us(pd.DataFrame(answers).add_prefix("x").assign(y=y), "y").passed


def test_a_timestamp_with_holes_beside_a_suspect():
    rng = np.random.default_rng(0)
    table = plain_table(rng, 2000, 2)
    table["seen"] = pd.Timestamp("2026") + pd.to_timedelta(rng.integers(3e7, size=2000), "s")
    hide(table, "seen", flip(rng, 0.05, 2000))
    hide(table, "x0", flip(rng, expit(table.y - 1), 2000))
    assert [finding.column for finding in missingness.mi_us(table, "y").findings] == ["x0"]


def test_later_holes_do_not_make_earlier_ones_look_informative():
    p_values = [result.p_value for result in results("mar_missed_visits", 8, rows=20_000)]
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


def test_overlapping_forms_pass_and_a_form_that_follows_the_target_does_not():
    assert all(result.passed for result in results("mar_overlapping_forms", 6, rows=20_000))
    table = HARD_SCENARIOS["mar_overlapping_forms"].table(0, 20_000)
    hide(table, "x2", flip(np.random.default_rng(0), 0.15 * (table.y > 0), len(table)))
    assert missingness.mi_us(table, "y").findings[0].column == "x2"
