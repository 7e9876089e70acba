"""Where another model's conclusion parts from the joint model's."""

import math
from dataclasses import replace

from scipy import stats

from missingness.model.estimates import Change, Estimate, ModelFit, Sweep

NOISE_MULTIPLE = 3


def changes(joint: ModelFit, other: ModelFit, interval: float) -> list[Change]:
    """The terms, other than the intercept, whose intervals lie on different sides of zero."""
    # The Monte Carlo error of an interval's end, in posterior standard deviations.
    tail = (1 - interval) / 2
    error = math.sqrt(tail * (1 - tail)) / stats.norm.pdf(stats.norm.ppf(tail))
    noise = (
        NOISE_MULTIPLE * error * math.sqrt(1 / joint.diagnostics.ess + 1 / other.diagnostics.ess)
    )
    return [
        Change(
            ours.term,
            ours.side,
            theirs.side,
            bool(_travel(ours, theirs) < noise * ours.sd),
            other.column,
            other.odds,
        )
        for ours, theirs in zip(joint.standardised[1:], other.standardised[1:], strict=True)
        if ours.side != theirs.side
    ]


def resized(joint: ModelFit, other: ModelFit) -> list[str]:
    """The terms where each model's mean lies outside the other's interval."""
    return [
        ours.term
        for ours, theirs in zip(joint.standardised[1:], other.standardised[1:], strict=True)
        if not (
            ours.lower <= theirs.mean <= ours.upper or theirs.lower <= ours.mean <= theirs.upper
        )
    ]


def tipping_points(joint: ModelFit, sweep: Sweep, interval: float) -> list[Change]:
    """For each term, the first change on the way up from odds of 1, and the first on the way down.

    A change is not borderline if stronger odds bear it out.
    """
    middle = [fit.odds for fit in sweep.fits].index(1.0)
    points = []
    for outwards in (sweep.fits[middle + 1 :], sweep.fits[:middle][::-1]):
        found = [change for fit in outwards for change in changes(joint, fit, interval)]
        for term in dict.fromkeys(change.term for change in found):
            own = [change for change in found if change.term == term]
            points.append(replace(own[0], borderline=all(each.borderline for each in own)))
    return points


def _travel(ours: Estimate, theirs: Estimate) -> float:
    """How far the end of the interval that crossed zero has moved."""
    if "positive" in (ours.side, theirs.side):
        return abs(ours.lower - theirs.lower)
    return abs(ours.upper - theirs.upper)
