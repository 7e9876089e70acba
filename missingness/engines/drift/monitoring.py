"""The latest period of a table against the earlier ones: drift, with a rolling history."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from missingness.columns.matching import holding, meets, rows_in
from missingness.engines.core.information import entropy
from missingness.engines.core.tails import share_interval
from missingness.engines.drift.eligibility import examine_batch
from missingness.engines.drift.fitting import Fitting, departures_of
from missingness.engines.drift.pooling import Pool
from missingness.engines.drift.rolling import Calendar, lasting_rise
from missingness.engines.drift.series import Series
from missingness.engines.drift.values import defaults_in
from missingness.engines.drift.variation import Departures
from missingness.model.evidence import Dependence, Evidence, Rate, Shift, with_further
from missingness.model.limits import FEWEST_HOLES, FURTHER_SHARE
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.segment import Value
from missingness.model.table import Array, Column, Role, Table
from missingness.options import MonitorOptions

USUAL_Z = 3.0
# Over many large periods, the least of rises is sure. One below this is not tested.
LEAST_RISE = 0.015
# Values that are missing for more periods than this are not merely late.
LONGEST_DELAY = 7


class Monitor:
    """`ages` says how many periods back each row of `history` lies, and `start_of` when that is."""

    def __init__(
        self,
        history: Table,
        ages: Array,
        window: int,
        cycles: Sequence[int],
        start_of: Callable[[int], Value],
    ) -> None:
        distinct, batches = np.unique(-ages, return_inverse=True)
        self.history, self.ages, self.start_of = history, -distinct, start_of
        self.window, self.calendar = window, Calendar(self.ages, self.ages <= window, cycles)
        self.fitting = Fitting(Pool([history], batches), (), self.calendar)
        self.mechanism = self.fitting.mechanism
        self.models = {each.column: each for each in self.mechanism.models}

    def examine(self, table: Table, settings: MonitorOptions) -> Evidence:
        started = {each.name for each in table.columns if self._has_started(each)}
        evidence = examine_batch(table, settings, self.mechanism, started)
        if evidence.obstacles:
            return evidence
        found = [self._dated(each) for each in evidence.dependences]
        rises = [*self._rises(table, evidence.holed)]
        found = with_further(found, rises, settings.alpha, settings.min_effect)
        p_value = min([evidence.p_value, *(each.p_value for each in rises)])
        notes = [*evidence.notes, *self._late(found, settings)]
        return replace(evidence, p_value=p_value, dependences=found, notes=notes)

    def _has_started(self, column: Column) -> bool:
        """A column that is added to a table is null in all earlier rows. A default is no start."""
        if column.name not in self.models or self.history[column.name].filled:
            return False
        return column.filled > sum(rows.sum() for rows in defaults_in(column).values())

    def usual_range(self, name: Name, rows: int) -> tuple[float, float]:
        """Where the share of holes in a period of so many rows would commonly lie."""
        model = self.models[name]
        ends = expit(
            logit(model.rate) + USUAL_Z * np.array([-model.variation.fall, model.variation.rise])
        )
        chance = USUAL_Z * np.sqrt(model.clump * model.rate * (1 - model.rate) / max(rows, 1))
        below, above = np.hypot(ends - model.rate, chance)
        return max(model.rate - below, 0.0), min(model.rate + above, 1.0)

    def _rises(self, table: Table, names: Sequence[Name]) -> Iterator[Dependence]:
        """A rise that is too slow for any one period to show."""
        pool, models = Pool([table]), self.models
        for name in (each for each in names if each in self.fitting.departures):
            if not set(models[name].inputs) <= pool.columns.keys():
                continue
            past, kept = self.fitting.departures[name], self.fitting.kept[name]
            now = departures_of(pool, pool.indicator(name, models[name].unit), models[name])
            alike = self.calendar.alike(Series(past.seen[:, None], past.rows[:, None]))
            kept = (kept | (alike & ~self.calendar.recent)) & (past.rows > 0)
            both = Departures(*map(np.append, vars(past[kept]).values(), vars(now).values()))
            ages, cycle = np.append(self.ages[kept], 0), min(self.calendar.cycles, default=1)
            both = replace(both, rows=both.rows / models[name].clump)
            rise = lasting_rise(both, ages, cycle, self.window)
            if rise is None or rise.log_p >= np.log(FURTHER_SHARE / len(names)):
                continue
            places = np.flatnonzero(kept)
            before, after = (self._share(name, each) for each in np.split(places, [rise.start]))
            seen = table[name].holes / table.rows
            # A step is over once the latest period has lost half of it, and a climb all of it.
            if seen <= (before if rise.is_gradual else (before + after) / 2):
                continue
            # An even climb ends twice as high as its mean.
            if max((after - before) * (1 + rise.is_gradual), seen - before) < LEAST_RISE:
                continue
            after = max(after, seen)
            middle = (before + after) / 2
            information = float(entropy(middle) - (entropy(before) + entropy(after)) / 2)
            sides = (
                share_interval(before, *[past.rows.sum()] * 2),
                share_interval(seen, table.rows, now.rows[0]),
            )
            shift = Shift(
                Rate(seen, before, table.rows), before, None, (sides,), is_gradual=rise.is_gradual
            )
            shift = replace(shift, since=self.start_of(int(self.ages[places[rise.start]])))
            effect, p_value = (
                information / float(entropy(middle)),
                np.exp(rise.log_p) * len(names) / FURTHER_SHARE,
            )
            yield Dependence(
                name, (), (), float(p_value), information, effect, shift, effect, after - before
            )

    def _share(self, name: Name, batches: Array) -> float:
        indicator = self.fitting.pool.indicator(name)
        chosen = np.isin(indicator.stratum, batches)
        return float(np.average(indicator.missing[chosen], weights=indicator.stands_for[chosen]))

    def _dated(self, found: Dependence) -> Dependence:
        """With the period in which the change began, if that is not the latest."""
        shift, history = found.account, self.history
        if not isinstance(shift, Shift):
            return found
        column, segment = history[found.column], found.segment
        rate = shift.cause.inside if shift.cause and segment else shift.overall
        marked = meets(holding(column, shift.value), column)
        inside = history.uniform & (True if segment is None else rows_in(segment, history))
        batches = self.fitting.pool.batches[inside]
        rows, holes = (
            np.bincount(batches, each, len(self.ages)) for each in (None, marked[inside])
        )
        # The stretch up to now that lies most on the far side of halfway.
        beyond = (holes - rows * (rate.seen + rate.expected) / 2) * np.sign(
            rate.seen - rate.expected
        )
        # Periods before the first value are no part of an outage.
        beyond[: np.argmax(holes < rows)] = 0
        gains = np.cumsum(beyond[::-1])
        if gains.max() < FEWEST_HOLES / 2 or beyond[rows > 0][-1] <= 0:
            return found
        start = len(gains) - 1 - int(gains.argmax())
        is_older = (
            start == 0
            or self.ages[start - 1] - self.ages[start] > 1 > self.calendar.recent[start - 1]
        )
        since = self.start_of(int(self.ages[start]))
        return replace(
            found,
            account=replace(shift, since=since, is_older=bool(is_older), age=int(self.ages[start])),
        )

    def _late(self, found: Sequence[Dependence], settings: MonitorOptions) -> Iterator[Note]:
        """From one look at a table, values that are still to come are like an outage."""
        for each in found:
            shift = each.account
            is_rise = isinstance(shift, Shift) and shift.value is None and not shift.has_vanished
            if (
                is_rise
                and each.is_alarm(settings.min_effect)
                and set(each.related_to) <= self._clocks
            ):
                assert isinstance(shift, Shift)
                if shift.age < LONGEST_DELAY and not shift.is_gradual:
                    yield Note(
                        "late_values", name=each.column, delay=settings.delay + shift.age + 1
                    )
                return

    @property
    def _clocks(self) -> set[Name]:
        return {
            each.name for each in self.history.columns if each.role in (Role.CLOCK, Role.ROW_ID)
        }
