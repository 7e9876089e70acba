"""Learning a baseline's mechanism from accepted batches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter

import numpy as np

from missingness.engines.core.indicator import Indicator
from missingness.engines.core.together import with_twins
from missingness.engines.drift.axes import place_cause
from missingness.engines.drift.history import WEEK, outlying, weekly
from missingness.engines.drift.learning import SURE, ModelLearner, bare_model
from missingness.engines.drift.mix import learn_mix
from missingness.engines.drift.pooling import Pool
from missingness.engines.drift.rolling import Calendar
from missingness.engines.drift.scanning import find_leads, screen, under_model
from missingness.engines.drift.series import BatchCells, Series
from missingness.engines.drift.values import commonest_share, defaults_in
from missingness.engines.drift.variation import (
    Departures,
    clump_size,
    local_variation,
    overall_variation,
    three_figures,
)
from missingness.engines.scan.shapes import Hit
from missingness.engines.scan.spots import segment_of, spot_name
from missingness.model.limits import MOST_HOLED_COLUMNS, OUTAGE_GAP
from missingness.model.mechanism import ColumnModel, Mechanism
from missingness.model.notes import Note, Refusal
from missingness.model.plain import Name, to_json
from missingness.model.table import Array, Column, Kind

EXPLAINED_Z = 3.0
TELLING_SHARE = 0.1


class Fitting:
    """Learns the `mechanism` of a pool, whose batches have these `numbers`.

    `departures` says how each batch stands to a column's model, and `usable` which of them were
    considered. A `calendar` says which of them may serve as history at all.
    """

    def __init__(
        self,
        pool: Pool,
        numbers: Sequence[Sequence[int]] = (),
        calendar: Calendar | None = None,
    ) -> None:
        self.pool, self.numbers, self.calendar, self.cells = (
            pool,
            numbers,
            calendar,
            BatchCells(pool),
        )
        self.recent = calendar.recent if calendar else np.ones(pool.count, dtype=bool)
        self._aside: dict[Name, Array | None] = {}
        self.usable: dict[Name, Array] = {}
        self.kept: dict[Name, Array] = {}
        self.departures: dict[Name, Departures] = {}
        self._mixed_up: dict[Name, Array] = {}
        self._reversed: dict[tuple[Column, Column], float] = {}
        self._learners: dict[Name, ModelLearner] = {}
        models = self._learn_models()
        inputs = {name: model.inputs for name, model in models.items()}
        for name in TopologicalSorter(inputs).static_order() if pool.count > 1 else ():
            if name in self.kept:
                models[name] = self._with_variation(models[name])
        weights = pool.uniform * self.recent[pool.batches]
        described = tuple(map(self._with_values, models.values()))
        rows, batches = round(weights.sum()), int(self.recent.sum())
        self.mechanism = Mechanism(rows, batches, described, learn_mix(pool, weights))

    def _learn_models(self) -> dict[Name, ColumnModel]:
        """Two columns must not explain each other's holes, or both could fail together unseen.

        So columns are taken in turn, the fullest first, and none may lean on one that leans on it.
        """
        pool = self.pool
        holed = [column for column in pool.columns.values() if 0 < column.holes < pool.rows]
        if len(holed) > MOST_HOLED_COLUMNS:
            raise Refusal(Note("too_many_for_baseline", count=len(holed), limit=MOST_HOLED_COLUMNS))
        for column, twins in with_twins(holed).items() if pool.count > 1 else ():
            self._choose_batches([each.name for each in (column, *twins)])
        models = {name: bare_model(self._history(name)) for name in pool.columns}
        holed = [each for each in holed if 0 < models[each.name].rate < 1]
        holed.sort(key=lambda column: (models[column.name].rate, str(column.name)))
        suspects = screen(pool, holed, pool.binnings)
        for place, column in enumerate(holed):
            name, leaning = column.name, _leaning_on(column.name, models)
            earlier = [each for each in holed[:place] if each.name not in leaning]
            is_barred = partial(self._is_barred, column, leaning, holed[place + 1 :])
            learner = ModelLearner(pool, self._history(name), suspects.get(column))
            models[name] = learner.learn(earlier, is_barred)
            if (unit := self._unit(learner.left)) is not None:
                learner = ModelLearner(pool, self._history(name, unit), suspects.get(column))
                models[name] = replace(learner.learn(earlier, is_barred), unit=unit)
            if pool.count > 1:
                self._learners[name] = learner
        return models

    def _is_barred(
        self, column: Column, leaning: set[Name], later: Sequence[Column], hit: Hit, cause: Column
    ) -> bool:
        """Where two columns' holes follow each other's values, the surer direction is learnt."""
        if cause.name in leaning or cause not in later:
            return cause.name in leaning
        if (cause, column) not in self._reversed:
            theirs = self._history(cause.name)
            own = [each for each in self.pool.binnings if each.column is column]
            leads = find_leads(under_model(theirs, np.zeros(len(theirs.missing)), None), own)
            self._reversed[cause, column] = _surest(leads, column.name) + np.log(
                len(self.pool.binnings)
            )
        return self._reversed[cause, column] < min(SURE, hit.log_p)

    def _unit(self, leads: Sequence[Hit]) -> Name | None:
        """A personal column gets no effects, which would store its values: it names the units."""
        columns = self.pool.columns.values() if self.pool.group is None else ()
        units = (each.name for each in columns if each.personal and each.repeats)
        unit = min(units, key=lambda each: _surest(leads, each), default=None)
        return unit if unit is not None and _surest(leads, unit) < SURE else None

    def _choose_batches(self, names: Sequence[Name]) -> None:
        """For columns with the same holes."""
        indicator, aside, usable = self.pool.indicator(names[0]), None, self.recent
        series = self.cells.series(indicator)
        if self.calendar:
            usable, outages = self.calendar.choose(series)
            if outages[:, 1:].any():
                # The other rows of those batches are still good history.
                aside = self.cells.rows_behind(indicator.column, outages)
                series = self.cells.series(indicator, aside=aside)
                usable = self._usable(series[:, :1]) | (
                    usable & ~self.recent & (series.rows[:, 0] > 0)
                )
        odd = _odd(series, usable)
        mixed_up = odd & _odd(series[:, :1], usable) if odd.any() else odd
        kept = usable & (~odd | (weekly(odd) & (self.calendar is None)))
        for name in names:
            self.usable[name], self.kept[name], self._mixed_up[name] = usable, kept, mixed_up
            self._aside[name] = aside

    def _usable(self, series: Series, of_holes: bool = True) -> Array:
        return self.calendar.choose(series, of_holes)[0] if self.calendar else series.rows[:, 0] > 0

    def _whole(self, name: Name, unit: Name | None) -> Indicator:
        whole, aside = self.pool.indicator(name, unit), self._aside.get(name)
        return whole if aside is None else whole.within(~aside[whole.rows])

    def _history(self, name: Name, unit: Name | None = None) -> Indicator:
        whole, kept = self._whole(name, unit), self.kept.get(name, self.recent)
        own = whole if kept.all() else whole.within(kept[whole.stratum])
        if (
            self.calendar is None
            and name in self.kept
            and weekly(kept & self._mixed_up[name]).any()
        ):
            # With a level for each week, and not for each day, the weekday can show as a cause.
            return replace(own, strata=own.stratum // WEEK)
        return own

    def _with_variation(self, model: ColumnModel) -> ColumnModel:
        name, kept = model.column, self.kept[model.column]
        whole = self._whole(name, model.unit)
        departures = departures_of(self.pool, whole, model)
        if (learner := self._learners.pop(name, None)) and model.causes:
            # The mix of rows may account for a batch's rate, and an outage of a cause for none.
            gap, expected = departures.seen - departures.expected, departures.expected
            is_usual = gap**2 * departures.rows < EXPLAINED_Z**2 * expected * (1 - expected)
            kept = kept | (self._mixed_up[name] & is_usual)
            steady = [
                ~self.usable[each] | self.kept[each] for each in model.inputs if each in self.kept
            ]
            if 2 * (shared := np.all([kept, *steady], axis=0)).sum() >= self.usable[name].sum():
                kept = shared
        rises = departures.seen - departures.expected
        kept = kept & ~(self._mixed_up[name] & (rises - rises[kept].min() >= OUTAGE_GAP))
        if learner and (kept != self.kept[name]).any():
            self.kept[name], self._mixed_up[name] = kept, self._mixed_up[name] & kept
            model = replace(learner.refitted(self._history(name, model.unit)), unit=model.unit)
            departures = departures_of(self.pool, whole, model)
        self.departures[name] = departures
        variation, clump = overall_variation(departures[kept]), 1.0
        if learner and learner.has_noise and kept.sum() > 1:
            clump = (
                1.0
                if whole.units is not None
                else clump_size(self.cells, learner.indicator, learner.fitted.linear)
            )
            variation = local_variation(self.cells, learner.sampled, variation, clump)
        odd = np.flatnonzero(self.usable[name] & ~kept).tolist() if self.numbers else []
        left_out = tuple(sorted(number for at in odd for number in self.numbers[at]))
        batches = int(kept.sum())
        return replace(model, variation=variation, left_out=left_out, clump=clump, batches=batches)

    def _with_values(self, model: ColumnModel) -> ColumnModel:
        """With the usual share of each value that could be a default."""
        pool, column, defaults = self.pool, self.pool.columns[model.column], []
        is_known = np.zeros(len(column.codes), dtype=bool)
        # A batch that hardly has the column says nothing of its values.
        shares = np.bincount(pool.batches, ~column.missing, pool.count) / np.maximum(
            np.bincount(pool.batches), 1
        )
        telling = shares >= TELLING_SHARE
        for text, rows in defaults_in(column).items() if (telling & self.recent).any() else ():
            whole, kept = pool.holding(column.name, rows), self.recent & telling
            if pool.count > 1:
                series = self.cells.series(whole, by_label=False, aside=~telling[pool.batches])
                kept = (usable := self._usable(series, of_holes=False)) & ~_odd(series, usable)
            own = bare_model(whole.within(kept[whole.stratum]))
            variation = overall_variation(departures_of(pool, whole, own)[kept])
            defaults.append((text, replace(own, variation=variation, batches=int(kept.sum()))))
            is_known |= rows
        commonest = commonest_share(pool, column, ~is_known, self.recent & telling)
        counted = tuple(map(to_json, self.pool.tables[0].counted.get(column.name, ())))
        if model.column not in self.kept:
            model = replace(model, batches=int(self.recent.sum()))
        spots = {
            spot_name(spot): three_figures(rate)
            for table in pool.tables
            for spot in table.spots
            if spot.where.kind is not Kind.TIME and not segment_of(spot).is_personal
            if (rate := spot.holes.get(column.name, 0) / spot.rows) >= model.rate + OUTAGE_GAP
        }
        model = replace(model, spots=tuple(sorted(spots.items())), personal=column.personal)
        return replace(model, placeholders=counted, defaults=tuple(defaults), commonest=commonest)


def departures_of(pool: Pool, indicator: Indicator, model: ColumnModel) -> Departures:
    columns = {str(name): each for name, each in pool.columns.items()}
    effects = (
        place_cause(each, columns, pool.count > 1).effect(each.effects) for each in model.causes
    )
    linear = sum(effects, np.full(len(pool.batches), model.intercept))
    linear = linear[indicator.rows] + indicator.tilt
    return Departures.of(indicator.weighted_by_unit(), linear, pool.count)


def _odd(series: Series, usable: Array) -> Array:
    odd = np.zeros(len(usable), dtype=bool)
    odd[usable] = outlying(series[usable, :])
    return odd


def _surest(leads: Sequence[Hit], column: Name) -> float:
    return min((lead.log_p for lead in leads if lead.column == column), default=0.0)


def _leaning_on(name: Name, models: Mapping[Name, ColumnModel]) -> set[Name]:
    leaning = {name}
    while more := {
        other
        for other, model in models.items()
        if model.causes and other not in leaning and leaning.intersection(model.inputs)
    }:
        leaning |= more
    return leaning
