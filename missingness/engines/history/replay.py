"""Judging periods in turn: a series' history is frozen while it fails, and leaves that time out."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from missingness.engines.core.information import entropy
from missingness.engines.history.comparison import (
    ODD_ODDS,
    PRIOR_DF,
    Usual,
    beside_others,
    learn,
    upper_tail,
)
from missingness.engines.history.series import MOST_MIX, WEEK, Series, lifted, median, odds
from missingness.model.evidence import are_trifles
from missingness.model.limits import FEWEST_PERIODS, OUTAGE_GAP
from missingness.model.table import Array

# Earlier periods are judged at these fixed levels, so that no p-value moves with the options.
PAST_ALPHA, PAST_EFFECT = 0.01, 0.002
# Of a series' alpha: what each further look gets. A week may be this much above the usual odds.
FURTHER, SLACK = 0.1, 1.3
# A value that may be true must fill a cell, unless it was rare.
FILLS, RARE = 0.95, 0.02


@dataclass(frozen=True)
class Rules:
    """How the series are judged. The arrays from `clump` on have a place for each mark.

    `phases` has, for each cycle, each period's place in it. A history reads `reach` periods, or is
    a baseline if that is 0. A mark may rise or fall to its `floor`, unless that is NaN, and may
    fall to `calm` times its rate.
    A value `may_be_true`, and is then only an outage if it is also a default or fills its cell.
    """

    window: int
    reach: int
    phases: Sequence[Array]
    share: float
    clump: Array
    spread: Array
    floor: Array
    calm: Array
    is_hole: Array
    may_be_true: Array
    is_default: Array


@dataclass(frozen=True, eq=False)
class Verdicts:
    """By period and series. The history of the surest look `ends` before that period."""

    log_p: Array
    expected: Array
    effect: Array
    gap: Array
    ends: Array
    rises: Array
    failed: Array

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> "Verdicts":
        kinds = float, float, float, float, int, bool, bool
        return cls(*(np.zeros(shape, kind) for kind in kinds))


class Past:
    """Which periods are each series' history, given those in which it `failed`."""

    def __init__(self, series: Series, failed: Array, rules: Rules) -> None:
        count, present = len(failed), series.rows > 0
        periods = np.arange(count)[:, None]
        failed = failed & (np.roll(series.restart, -1, axis=0) != periods)
        # A column that has never had a value has no history yet.
        filled = series.rows + series.other_rows - series.hits - series.other_hits
        has_started = np.cumsum(filled, axis=0) > 0
        ever = has_started[-1 if rules.reach else -2]
        present &= has_started | ~ever | ~rules.is_hole[series.mark]
        healthy = np.where(present & ~failed, periods, -1)
        self.frozen_at = _before(np.maximum.accumulate(healthy), -1) + 1
        self.goes_on = (
            _before(np.maximum.accumulate(np.where(failed, periods, -1)), -1) >= self.frozen_at
        )
        self.frozen_at = np.where(self.goes_on, self.frozen_at, periods)
        after = np.minimum.accumulate(np.where(healthy < 0, count, periods)[::-1])[::-1]
        lasted = (after - self.frozen_at) * failed
        # What outlasts all that a run reads can no longer be told from the usual state.
        longest = rules.reach - FEWEST_PERIODS if rules.reach else count
        is_forgotten = (periods - self.frozen_at >= longest) & (present & ~failed).cumsum(0).astype(
            bool
        )
        self.frozen_at, self.goes_on = (
            np.where(is_forgotten, periods, self.frozen_at),
            self.goes_on & ~is_forgotten,
        )
        self.usable = present & ~(failed & self.goes_on & (lasted < longest))
        self._order = np.argsort(~self.usable, axis=0, kind="stable")
        self._earlier = _before(np.cumsum(self.usable, axis=0), 0)
        self.rates = np.where(present, series.hits / np.maximum(series.rows, 1), np.nan)
        self._phases = [each for each in rules.phases if np.ptp(each)]
        self._rhythms = rhythms = [self._rhythm(each, lasted) for each in self._phases]
        self.high, self.low = (
            np.fmax.reduce([failed * 0.0, *rhythms]),
            np.fmin.reduce([failed * 0 + 1.0, *rhythms]),
        )
        self._series, self._window = series, rules.window

    def periods(self, places: Array, ends: Array) -> Array:
        ranks = self._earlier[ends, places][:, None] - 1 - np.arange(self._window)
        found = self._order[ranks.clip(0), places[:, None]]
        is_since = found >= self._series.restart[ends, places][:, None]
        return np.where((ranks >= 0) & is_since, found, -1)

    def usual(self, places: Array, ends: Array) -> Usual:
        return learn(self._series, places, self.periods(places, ends), self.high)

    def above_trend(self, periods: Array, places: Array) -> Array:
        """How far a rhythm lies above the middle rate of the three cycles that it comes from."""
        found = np.zeros(periods.shape)
        for phases, rhythm in zip(self._phases, self._rhythms, strict=True):
            earlier = periods[:, :1] - 1 - np.arange(3 * len(set(phases)))
            rates = self.rates[earlier.clip(0), places]
            found = np.fmax(
                found, rhythm[periods, places] - median(rates, (earlier >= 0) & (rates >= 0))
            )
        return found

    def _rhythm(self, phases: Array, lasted: Array) -> Array:
        """The middle rate of the last three at the same phase. A lasting change is no rhythm."""
        order, previous = np.argsort(phases, kind="stable"), np.full(len(phases), -1)
        previous[order[1:]] = np.where(np.diff(phases[order]) == 0, order[:-1], -1)
        cycle = (np.arange(len(previous)) - previous)[:, None]
        rates, earlier = [], previous
        for _ in range(3):
            is_fair = (earlier >= 0)[:, None] & (lasted[earlier] < cycle)
            rates.append(np.where(is_fair, self.rates[earlier], np.nan))
            earlier = np.where(earlier >= 0, previous[earlier], -1)
        first, second, third = rates
        lower = [np.minimum(*pair) for pair in ((first, second), (first, third), (second, third))]
        middle, least = np.fmax.reduce(lower), np.fmin.reduce(rates)
        # Two outages may fall on the same day by chance.
        return np.asarray(np.where(middle - least >= 2 * OUTAGE_GAP, least, middle))


def replay(series: Series, rules: Rules, judged: Array) -> Verdicts:
    """A verdict rests only on earlier ones, so judging all at once until none changes is exact."""
    shape = series.rows.shape
    found = Verdicts.blank(shape)
    places, first = np.arange(shape[1]), np.full(shape[1], 0 if rules.reach else judged.min())
    while len(places):
        failed = found.failed[:, places]
        is_due = np.arange(shape[0])[:, None] >= first
        new = _judged(series[places], failed, rules, is_due)
        for each in fields(found):
            old = getattr(found, each.name)
            old[:, places] = np.where(is_due, getattr(new, each.name), old[:, places])
        changes = is_due & (new.failed != failed)
        changes[-1] = False
        places, first = places[changes.any(axis=0)], changes.argmax(axis=0)[changes.any(axis=0)] + 1
    return found


def _judged(series: Series, failed: Array, rules: Rules, is_due: Array) -> Verdicts:
    past, shape = Past(series, failed, rules), failed.shape
    found = Verdicts.blank(shape)
    week_ends = past.frozen_at - WEEK + 1
    old_ends = np.maximum(past.frozen_at - 2 * rules.window, rules.window)
    looks = [(series.stands_out, 1, past.frozen_at, 1 - 2 * FURTHER * bool(rules.reach))]
    if rules.reach:
        has_old = (old_ends < week_ends) & (series.cell == 0)
        looks.append((series.week_stands_out & (week_ends >= 2 * WEEK), WEEK, week_ends, FURTHER))
        looks.append((series.week_stands_out & has_old, WEEK, old_ends, FURTHER))
    for is_tested, span, ends, share in looks:
        at = np.nonzero(is_tested & is_due & (series.rows > 0) & (ends > series.restart))
        log_p, expected, rate = _look(series, past, rules, at, span, ends[at])
        # One that failed in the period before was not picked from many.
        shares = np.where(past.goes_on[at] & (rate > expected), 1, series.share[at] * rules.share)
        log_p = np.minimum(log_p - np.log(shares * share), 0)
        effect, gap = _effect(series, at, rate, expected), abs(rate - expected)
        is_alarm = (log_p <= np.log(PAST_ALPHA)) & ~are_trifles(effect, gap, PAST_EFFECT)
        is_surer = (log_p < found.log_p[at]) | (span == 1)
        is_surer &= is_alarm | ~found.failed[at]
        lines = (
            log_p,
            expected,
            effect,
            gap,
            ends[at],
            rate > expected,
            is_alarm & (rate > expected),
        )
        for each, line in zip(fields(found), lines, strict=True):
            getattr(found, each.name)[at[0][is_surer], at[1][is_surer]] = line[is_surer]
    return found


def _look(
    series: Series, past: Past, rules: Rules, at: tuple[Array, ...], span: int, ends: Array
) -> tuple[Array, Array, Array]:
    """The last `span` periods against a history: log p-value, expected rate and rate."""
    usual, mark, is_whole = past.usual(at[1], ends), series.mark[at], series.cell[at] == 0
    spanned = np.maximum(at[0][:, None] - np.arange(span), 0), at[1][:, None]
    sizes, own_hits = series.rows[spanned], series.hits[spanned]
    rows, hits = sizes.sum(axis=1), own_hits.sum(axis=1)
    other_rows, other_hits = (
        x[spanned].sum(axis=1) for x in (series.other_rows, series.other_hits)
    )
    rate, periods = hits / rows, (usual.kept | usual.odd).sum(axis=1)

    # A short past is made up from the other labels, unless it already shows that this one differs.
    prior = series.prior_rate[at]
    differs = (usual.rate - prior) ** 2 * usual.rows > 4 * prior * (1 - prior)
    borrowed = np.maximum(series.prior_rows[at] - usual.rows, 0) * ~differs
    level = (usual.rate * usual.rows + prior * borrowed) / np.maximum(usual.rows + borrowed, 1e-9)
    others = np.where(usual.rows > 0, usual.others, prior)
    correlation = np.maximum(usual.correlation, rules.spread[mark])
    worth = rows / np.maximum(1 + (rows - 1) * correlation, rules.clump[mark])
    past_worth = np.minimum(usual.worth, usual.rows / rules.clump[mark]) + borrowed
    df = np.where(
        ((periods > 1) | (rules.reach > 0)) & (rows > span), periods.clip(1) - 1 + PRIOR_DF, np.inf
    )

    rhythm = past.high[spanned]
    if (ends < past.frozen_at[at] - span).any():
        # Beside an old history, all of a slow rise would look like a rhythm.
        rhythm = np.minimum(rhythm, usual.rate[:, None] + past.above_trend(*spanned))
    rhythm = rhythm * (rhythm > usual.rhythm_from[:, None])
    levels = np.fmax(np.maximum(rhythm, level[:, None]), rules.floor[mark][:, None])
    high = (levels * sizes).sum(axis=1) / rows
    past_worth = np.where(rhythm[:, 0] > level, np.minimum(past_worth, 2 * worth), past_worth)
    by_mix = lifted(high, series.mix_up[at].clip(1, MOST_MIX))
    expected = np.maximum(by_mix, beside_others(level, others, other_rows, other_hits))
    log_p = upper_tail(rate, worth, lifted(expected, SLACK if span > 1 else 1), past_worth, df)
    # One period says nothing of how far the next may differ.
    has_swings = ~is_whole | (periods > bool(rules.reach))
    if span > 1:
        # It has not ended, and it is not one past spike.
        is_up = own_hits - sizes * levels > sizes * (rate - high)[:, None] / 2
        log_p *= has_swings & is_up[:, 0] & (2 * is_up.sum(axis=1) > (sizes > 0).sum(axis=1))
    else:
        # The guarantee: neither swings nor the mix of rows excuse an outage. A cell's is wider.
        highest = np.maximum(usual.highest, np.where(is_whole, high, expected))
        is_outage = rate >= highest + OUTAGE_GAP * (2 - is_whole)
        is_outage &= (is_whole | (periods >= FEWEST_PERIODS)) & ~rules.may_be_true[mark]
        plain = rows / rules.clump[mark] * is_outage, highest, usual.rows / rules.clump[mark]
        outage = upper_tail(rate, *plain, np.array(np.inf)) - np.log(FURTHER)
        expected = np.where(is_outage & is_whole, high, expected)
        # A fall is the same test of the rows without the mark.
        low = np.fmin(np.minimum(level, past.low[at]) * rules.calm[mark], rules.floor[mark])
        latest = past.periods(at[1], ends)[:, :2]
        low = np.fmin(low, np.where(latest < 0, 1, past.rates[latest, at[1][:, None]]).min(axis=1))
        by_mix = lifted(low, series.mix_down[at].clip(0, 1))
        low = np.minimum(
            by_mix, 1 - beside_others(1 - low, 1 - others, other_rows, other_rows - other_hits)
        )
        may_fall = rules.is_hole[mark] & (usual.rows > 0)
        if rules.reach:
            may_fall &= is_whole & (odds(rate) * ODD_ODDS <= odds(low)) & (level < 1)
        fall = upper_tail(1 - rate, worth * may_fall, 1 - low, past_worth, df) - np.log(FURTHER)
        expected = np.where(rate < low, low, expected)
        log_p = np.minimum(np.minimum(log_p - np.log(1 - 2 * FURTHER), fall) * has_swings, outage)
    was_rare = np.maximum(prior, level) < RARE
    has_leapt = (level < OUTAGE_GAP) & (rate - expected >= OUTAGE_GAP * (2 - is_whole))
    fills = (rate >= FILLS) & (
        was_rare | is_whole & (rules.is_default[mark] | (level < FILLS - OUTAGE_GAP))
    )
    is_strange = fills | (rules.is_default[mark] & (was_rare | has_leapt) & (span == 1))
    is_plain = ~rules.may_be_true[mark] | (is_strange & (usual.rows > 0))
    return log_p * is_plain, expected, rate


def _effect(series: Series, at: tuple[Array, ...], rate: Array, expected: Array) -> Array:
    """The information between a mark and its period, the two weighed equally, over its entropy."""
    total = series.rows[at] + series.other_rows[at]
    share = series.rows[at] / total
    gained = entropy((rate + expected) / 2) - (entropy(rate) + entropy(expected)) / 2
    middle = series.other_hits[at] / total + share * (rate + expected) / 2
    return np.asarray(np.minimum(share * gained / np.maximum(entropy(middle), 1e-12), 1))


def _before(values: Array, first: int) -> Array:
    """For each period, the value of the one before."""
    return np.concatenate([np.full_like(values[:1], first), values[:-1]])
