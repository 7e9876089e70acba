from dataclasses import replace

import pytest

from missingness.engines.impact.tipping import changes, resized, tipping_points
from missingness.model.estimates import Analysis, Diagnostics, Estimate, ModelFit, Sweep
from missingness.wording.impact import conclude

GOOD = Diagnostics(1.0, 1000, 1.0, 1000, 0)


def fit(mean, odds=None, rows=100):
    both = (
        Estimate("(intercept)", 0, 1, -1, 1),
        Estimate("x", mean, 0.1, mean - 0.16, mean + 0.16),
    )
    return ModelFit("model", rows, both, both, GOOD, None, odds and "x", odds)


def judge(means, complete_cases=None):
    fits = tuple(map(fit, means, (0.25, 0.5, 1.0, 2.0, 4.0)))
    sweep, joint = Sweep("x", fits, (), "a higher value"), fits[2]
    alone = fit(means[2] if complete_cases is None else complete_cases, rows=60)
    tips = tipping_points(joint, sweep, 0.9)
    found = Analysis(alone, joint, [sweep], changes(joint, alone, 0.9), tips, resized(joint, alone))
    return tips, found.depends, conclude(found, 0.9)


@pytest.mark.parametrize(
    ("means", "odds", "words"),
    [
        ([0.5, 0.4, 0.3, 0.1, -0.3], 2, "interval of x takes in zero"),
        ([0.3, -0.3, -0.4, -0.4, -0.4], 0.25, "sign of x turns"),
        ([0.0, 0.0, 0.1, 0.12, 0.3], 4, "no longer includes zero"),
        ([0.2, 0.2, 0.165, 0.155, 0.05], 2, "takes in zero"),
    ],
)
def test_the_first_change_is_the_tipping_point(means, odds, words):
    (tip,), depends, summary = judge(means)
    assert (tip.odds, tip.borderline, depends) == (odds, False, True)
    assert words in summary


def test_a_steady_coefficient_has_none():
    tips, depends, summary = judge([0.5, 0.45, 0.4, 0.35, 0.3])
    assert (tips, depends) == ([], False)
    assert "no tipping point" in summary
    assert "between 0.30 and 0.50" in summary


def test_the_samplers_noise_is_not_a_dependence():
    (tip,), depends, summary = judge([0.165, 0.165, 0.165, 0.155, 0.165])
    assert (tip.borderline, depends) == (True, False)
    assert "too close to call for x" in summary


@pytest.mark.parametrize(("alone", "opening"), [(0.1, "The conclusion about x"), (0.9, "The size")])
def test_complete_cases_that_disagree_are_a_dependence(alone, opening):
    _, depends, summary = judge([0.5] * 5, complete_cases=alone)
    assert depends
    assert summary.startswith(opening)
    assert "lose 40 of 100 rows" in summary


@pytest.mark.parametrize(
    "figures",
    [
        (1.02, 1000, 1.0, 1000, 0),
        (float("nan"), 1000, 1.0, 1000, 0),
        (1.0, 399, 1.0, 1000, 0),
        (1.0, 1000, 1.06, 1000, 0),
        (1.0, 1000, 1.0, 99, 0),
        (1.0, 1000, 1.0, 1000, 1),
    ],
)
def test_each_check_can_fail_a_fit(figures):
    assert len(Diagnostics(*figures).faults) == 1
    assert not GOOD.faults


def test_a_narrow_change_of_side_does_not_hide_a_large_shift():
    def with_z(base, mean):
        z = Estimate("z", mean, 0.1, mean - 0.16, mean + 0.16)
        return replace(base, standardised=(*base.standardised, z))

    joint, alone = with_z(fit(0.1), 0.8), with_z(fit(0.2, rows=60), 0.3)
    found = Analysis(alone, joint, [], changes(joint, alone, 0.9), [], resized(joint, alone))
    summary = conclude(found, 0.9)
    assert "about x depends on the missing values, as does the size of the effect of z" in summary
    assert "put z at 0.30" in summary
