"""Which earlier periods are a fair history for the latest, and what has changed since when."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from missingness.engines.core.binning import renumber
from missingness.engines.drift.series import Series
from missingness.engines.drift.variation import Departures
from missingness.engines.scan.cuts import pairs
from missingness.model.limits import FEWEST_PERIODS, OUTAGE_GAP
from missingness.model.table import Array

# Periods older than the window, in windows. They are of the latest one's kind: its weekday or hour.
LANDMARKS = (1.25, 1.5, 2.0, 2.5, 3.0, 4.0)
WEEKS_OF_LANDMARKS = 3
# For all rows, and for those with a label, of which there are many.
UNLIKE_Z, UNLIKE_Z_OF_LABEL = 4.5, 6.0
# A long cycle has one batch to show for each phase, and so many phases that a few can be spared.
LONG_UNLIKE_Z = 2.5
OUTAGE_Z = 6.0
MOST_OUTAGES = 8
FEWEST_BEFORE = 2
ENOUGH = 7
# The median distance of a normal value from its mean, and from another, in standard deviations.
MEDIAN_DEVIATION, MEDIAN_STEP = 0.675, 0.954
# What surely varies from period to period may also wander, so it is not taken to average out.
WANDER, WANDER_Z = 6.0, 3.0
ENDED_Z = 2.5
# Of alpha, for a rise that began before the window. A true one has had long to become sure.
OLD_SHARE = 1e-3


def ages_of_history(window: int, cycles: Sequence[int]) -> list[int]:
    """How many periods back each one to be read lies, the oldest first."""
    step = min(cycles, default=1)
    ages = {*range(1, window + 1), *(-int(-each * window // step) * step for each in LANDMARKS)}
    ages |= {cycle * times for cycle in cycles for times in range(1, WEEKS_OF_LANDMARKS + 1)}
    # Only a second turn tells a rhythm from a change.
    ages |= {age + cycle for cycle in cycles for age in range(1, min(window + 1, cycle))}
    return sorted(ages, reverse=True)


@dataclass(frozen=True)
class Calendar:
    """The `ages` of a pool's batches, the oldest first. Those in the window are `recent`."""

    ages: Array
    recent: Array
    cycles: Sequence[int]

    def choose(self, series: Series, of_holes: bool = True) -> tuple[Array, Array]:
        """The batches that are of the latest one's kind, and not part of a lasting outage.

        The second array marks, by batch and series, each lasting outage of the rows with one label.
        """
        fair = self.alike(series)
        # A column's history starts with its values, or its first outage would look like its past.
        if of_holes and (filled := fair & (series.rates[:, 0] < 1)).sum() >= FEWEST_BEFORE:
            fair[: filled.argmax()] = False
        outages = np.zeros(series.rates.shape, dtype=bool)
        outages[fair] = _lasting_outages(series[fair, :], self.recent[fair])
        if not of_holes and outages[fair.argmax(), 0]:
            # A value that always filled the column, as a flag's zero does, may come back.
            outages[:, 0] = False
        if not outages[:, 1:].any():
            fair &= ~outages[:, 0]
        enough = min(ENOUGH, self.recent.sum())
        are_few = (fair & self.recent & ~outages.any(axis=1)).sum() < enough
        return fair if are_few else fair & self.recent, outages

    def alike(self, series: Series) -> Array:
        """The batches whose weekday or hour does not set them apart from the latest."""
        fair = series.rows[:, 0] > 0
        for cycle in self.cycles:
            fair[fair] = ~_unlike_phases(series[fair, :], self.ages[fair], cycle, self.recent[fair])
        return np.asarray(fair)


def _unlike_phases(series: Series, ages: Array, cycle: int, recent: Array) -> Array:
    """The batches of each weekday or hour that always differs from the latest's, phase 0."""
    phases = ages % cycle
    own = phases == 0
    own = own & recent if (own & recent).sum() > 2 else own
    if own.sum() < 2:
        return np.zeros(len(phases), dtype=bool)
    angles, order = series.angles, np.argsort(phases, kind="stable")
    steps = np.abs(np.diff(angles[order], axis=0))[np.diff(phases[order]) == 0]
    variance = (np.median(steps, axis=0) / MEDIAN_STEP) ** 2
    # Where the window holds less than one turn, a change may fill it, so earlier turns decide.
    is_long = not (own & recent).any()
    if len(steps) < ENOUGH or is_long:
        between = np.median(np.abs(np.diff(angles, axis=0)), axis=0) / MEDIAN_STEP
        # A change swells the one spread, and a rhythm the other.
        variance = (np.minimum if is_long else np.maximum)(variance, between**2)

    def centre(batches: Array) -> tuple[Array, Array]:
        noise = 1 / np.maximum(series.rows[batches].mean(axis=0), 1e-9)
        # A median varies half as much again as a mean.
        return np.median(angles[batches], axis=0), 1.5 * np.maximum(variance, noise) / batches.sum()

    (level, doubt), unlike = centre(own), np.zeros(len(phases), dtype=bool)
    bars = np.where(
        np.arange(angles.shape[1]), UNLIKE_Z_OF_LABEL, LONG_UNLIKE_Z if is_long else UNLIKE_Z
    )
    # A lasting change moves the medians too, but parts few batches from their nearest of phase 0.
    nearest = np.flatnonzero(own)[np.abs(ages[:, None] - ages[own]).argmin(axis=1)]
    gaps = (angles - angles[nearest]) * (series.rows * series.rows[nearest] > 0)
    for phase in np.unique(phases[phases > 0]):
        batches = phases == phase
        told = batches & ~recent if is_long and (batches & ~recent).any() else batches
        theirs, their_doubt = centre(told)
        gap = theirs - level
        recurs = (gaps[told] * gap > gap**2 / 2).mean(axis=0) > 0.5
        unlike[batches] = (recurs & (gap**2 > bars**2 * (doubt + their_doubt))).any()
    return unlike


def _lasting_outages(series: Series, recent: Array) -> Array:
    """For each series, the unbroken stretch that lies an outage above the other batches, if any."""
    count, found = len(series.rates), np.zeros(series.rates.shape, dtype=bool)
    if count < 2 * FEWEST_BEFORE:
        return found
    # Only where two neighbours lie clearly above the usual, or the earliest or latest batches.
    ends = (slice(FEWEST_BEFORE + 1), slice(-FEWEST_BEFORE, None), slice(None))
    holes = series.rates * series.rows
    means = [
        (holes[each].sum(axis=0) + 1e-9) / (series.rows[each].sum(axis=0) + 1e-9) for each in ends
    ]
    usual = np.min([*means, np.median(series.rates, axis=0)], axis=0)
    gaps = series.rates - usual
    # A label's outage is what the rise of all rows does not account for.
    gaps[:, 1:] -= np.maximum(gaps[:, :1], 0)
    rises = (
        (series.angles - 2 * np.arcsin(np.sqrt(usual)))
        * np.sqrt(series.rows)
        * (gaps >= OUTAGE_GAP)
    )
    promise = np.minimum(rises[1:], rises[:-1]).max(axis=0)
    for at in {0, *np.argsort(-promise)[:MOST_OUTAGES].tolist()}:
        if promise[at] > OUTAGE_Z / 2:
            own = series.rates[:, at], series.angles[:, at], series.rows[:, at]
            found[:, at] = _stretch(*own, recent, is_label=at > 0)
    return found


def _stretch(rates: Array, angles: Array, rows: Array, recent: Array, is_label: bool) -> Array:
    starts, stops = pairs(len(rates) + 1)
    running = np.cumsum(np.insert([rows, rows * angles], 0, 0, axis=1), axis=1)
    (size, total), whole = running[:, stops] - running[:, starts], running[:, -1]
    z = (total - size * whole[1] / whole[0]) / np.sqrt(
        np.maximum(size * (1 - size / whole[0]), 1e-9)
    )
    inside = (np.arange(len(rates)) >= starts[z.argmax()]) & (
        np.arange(len(rates)) < stops[z.argmax()]
    )
    sides = [each & (rows > 0) for each in (inside, ~inside)]
    if min(each.sum() for each in sides) < FEWEST_BEFORE or z.max() < OUTAGE_Z:
        return np.zeros(len(rates), dtype=bool)
    (up, high), (down, low) = (np.median([angles[each], rates[each]], axis=1) for each in sides)
    scatter = np.median(np.abs(angles[sides[1]] - down)) / MEDIAN_DEVIATION
    # Among many labels, or over a longer time, more changes are no fault.
    least = OUTAGE_GAP * (1 + is_label / 2 + inside[recent].all())
    return np.asarray(inside & (up - down > OUTAGE_Z * scatter) & (high - low >= least))


@dataclass(frozen=True)
class Rise:
    """The batches from the place `start` on lie above the earlier ones, or climb from them."""

    log_p: float
    start: int
    is_gradual: bool


def lasting_rise(departures: Departures, ages: Array, cycle: int, window: int) -> Rise | None:
    """The surest step up, or climb, that has lasted into the last of these batches."""
    rows, count = departures.rows, len(departures.rows)
    phases = renumber(ages % cycle) if count >= 2 * cycle else np.zeros(count, dtype=np.intp)
    if (freedom := count - phases.max() - 2) < FEWEST_PERIODS:
        return None
    starts = np.arange(FEWEST_BEFORE + 1, count - 1)
    # A climb starts from the batch before its first, which may be the oldest.
    feet = np.arange(count - 2)
    climbs = np.maximum(ages[feet, None] - ages, 0) / ages[feet, None]
    # On the arcsine scale, an even climb from next to no holes is a square root.
    shapes = np.concatenate([np.arange(count) >= starts[:, None], climbs, np.sqrt(climbs)])
    members = phases[:, None] == phases
    # Each weekday or hour has a level of its own.
    centring = np.eye(count) - members * rows[:, None] / (rows @ members)
    # Anscombe's constant steadies the variance where holes are few.
    shares = ((x * rows + 3 / 8) / (rows + 3 / 4) for x in (departures.seen, departures.expected))
    seen, expected = (2 * np.arcsin(np.sqrt(each)) for each in shares)
    excess = seen - expected
    # A jump in the latest batch alone has not lasted, and is the main test's to judge.
    excess[-1] = min(excess[-1], excess[-1 - FEWEST_BEFORE : -1].max())
    levels, lines = excess @ centring, shapes @ centring
    information = np.maximum(lines**2 @ rows, 1e-9)
    heights = lines @ (rows * levels) / information
    left = levels - heights[:, None] * lines
    dispersion = np.maximum(left**2 @ rows / freedom, 1)
    between = np.maximum(dispersion - 1 - WANDER_Z * np.sqrt(2 / freedom), 0) / rows.mean()
    z = heights / np.sqrt(dispersion / information + WANDER * between)
    has_ended = left[:, -1] < -np.maximum(ENDED_Z * np.sqrt(dispersion / rows[-1]), heights / 2)
    # The shape is the one that fits best, so that a rise which is over is not bent to look lasting.
    at = int((heights * np.sqrt(information)).argmax())
    start = int(np.concatenate([starts, feet + 1, feet + 1])[at])
    share = (1 - OLD_SHARE if ages[start] <= window else OLD_SHARE) / len(shapes)
    log_p = 0.0 if has_ended[at] else float(log_ndtr(-z[at]) - np.log(share))
    return Rise(log_p, start, at >= len(starts))
