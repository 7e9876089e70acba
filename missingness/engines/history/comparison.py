"""The one test: a series' latest counts against its usual rate. docs/method.md has the formula."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri_exp, stdtr

from missingness.engines.core.tails import two_by_two_tail
from missingness.engines.history.series import Series, lifted, median, odds
from missingness.model.limits import OUTAGE_GAP, SMALLEST_P
from missingness.model.table import Array

# A period is odd from this many robust deviations, and from these odds or from an outage's gap.
ODD_Z, ODD_ODDS = 4.0, 3.0
# So many separate odd stretches in a history are the series' usual swings.
RECURRING = 3
# Degrees of freedom that a spread has beforehand. Without them, two batches could show nothing.
PRIOR_DF = 8


@dataclass(frozen=True, eq=False)
class Usual:
    """What a history says of some series: its `rate`, and that of the `others`.

    Rows of one period have this `correlation`, so the history is `worth` fewer than its `rows`.
    `kept` marks the periods that are neither `odd` nor explained by a rhythm, and `rates` has each
    one's. Odd ones that recur are `counted` too. A rhythm counts from the rate `rhythm_from`.
    """

    rate: Array
    others: Array
    correlation: Array
    worth: Array
    rows: Array
    kept: Array
    counted: Array
    odd: Array
    rates: Array
    rhythm_from: Array

    @property
    def highest(self) -> Array:
        return np.asarray(np.maximum((self.rates * self.kept).max(axis=1), self.rate))


def learn(series: Series, places: Array, past: Array, rhythm: Array) -> Usual:
    """`past` has, for each of the series' `places`, its periods from the latest back, or -1."""
    at = past, places[:, None]
    rows, hits, other_rows, other_hits = (
        each[at] * (past >= 0)
        for each in (series.rows, series.hits, series.other_rows, series.other_hits)
    )
    rates, present = hits / np.maximum(rows, 1), rows > 0
    angles = _angle(rates)
    centre = median(angles, present)
    noise = np.sqrt((1.48 * median(abs(angles - centre), present)) ** 2 + 1 / np.maximum(rows, 1))
    rhythm_from = np.sin(np.minimum(centre + ODD_Z / 2 * median(noise, present), np.pi) / 2) ** 2
    is_rhythmic = present & (rhythm[at] > rhythm_from)
    # A rhythm lies above the middle, so it cannot hold most periods.
    is_rhythmic &= 2 * is_rhythmic.sum(axis=1, keepdims=True) <= present.sum(axis=1, keepdims=True)
    middle = np.sin(centre / 2) ** 2
    factor = odds((hits + 0.5) / (rows + 1)) / odds((rows * middle + 0.5) / (rows + 1))
    is_large = (abs(np.log(factor)) >= np.log(ODD_ODDS)) | (abs(rates - middle) >= OUTAGE_GAP)
    odd = present & ~is_rhythmic & is_large & (abs(angles - centre) > ODD_Z * noise)
    kept = present & ~odd & ~is_rhythmic
    stretches = odd[:, 0] + (odd[:, 1:] & ~odd[:, :-1]).sum(axis=1)
    swings = odd & (stretches >= RECURRING)[:, None]

    counted = kept | swings
    size = (rows * counted).sum(axis=1)
    rate = (hits * counted).sum(axis=1) / np.maximum(size, 1)
    others = (other_hits * counted).sum(axis=1) / np.maximum((other_rows * counted).sum(axis=1), 1)
    expected = beside_others(rate[:, None], others[:, None], other_rows, other_hits)
    variance, periods = rows * expected * (1 - expected) * counted, counted.sum(axis=1)
    squares = ((hits - rows * expected) ** 2 * counted).sum(axis=1)
    excess = squares * periods / np.maximum(periods - 1, 1) - variance.sum(axis=1)
    correlation = np.clip(excess / (((rows - 1) * variance).sum(axis=1) + 1e-9), 0, 1) * (
        periods > 1
    )
    worth = (rows * counted / (1 + (rows - 1).clip(0) * correlation[:, None])).sum(axis=1)
    return Usual(
        rate,
        others,
        correlation,
        worth,
        size,
        kept,
        counted,
        odd & ~swings,
        rates,
        rhythm_from[:, 0],
    )


def beside_others(rate: Array, others: Array, other_rows: Array, other_hits: Array) -> Array:
    """What a cell should have, if it rose as far as the other rows of its period did."""
    now, before = ((each + 1) / (other_rows + 2) for each in (other_hits, other_rows * others))
    lost = np.maximum(now - before, 0) / (1 - before)
    return np.asarray(
        np.maximum(lifted(rate, np.maximum(odds(now) / odds(before), 1)), rate + lost * (1 - rate))
    )


def upper_tail(rate: Array, worth: Array, expected: Array, past_worth: Array, df: Array) -> Array:
    """The log chance of so high a rate, by Fisher's test on what the rows are worth.

    The correlation behind that is an estimate, so the test's normal score is read as Student's t.
    """
    is_above = (rate > expected) & (worth > 0) & (past_worth > 0)
    rate, worth, expected, past_worth, df = (
        np.broadcast_to(x, is_above.shape)[is_above]
        for x in (rate, worth, expected, past_worth, df)
    )
    hits, log_p = rate * worth, np.zeros(len(is_above))
    fisher = two_by_two_tail(hits, worth, hits + expected * past_worth, worth + past_worth)
    student = np.log(np.maximum(stdtr(df, ndtri_exp(fisher)), SMALLEST_P))
    log_p[is_above] = np.where(np.isinf(df), fisher, student)
    return log_p


def _angle(rates: Array) -> Array:
    """On this scale a rate's noise is one over the root of its rows, whatever the rate."""
    return np.asarray(2 * np.arcsin(np.sqrt(rates)))
