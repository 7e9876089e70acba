"""Counting accepted batches, and keeping of the counts what a file may hold."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from missingness.columns.cells import Groups, joined, marked, narrowed
from missingness.columns.conventions import is_default_word
from missingness.columns.matching import column_named
from missingness.columns.periods import period_numbers, period_starts, phases_of
from missingness.columns.personal import withholds
from missingness.engines.history.fitting import (
    calm_of,
    commonest_share,
    left_out_of,
    traits_of,
    unevenness_of,
)
from missingness.engines.history.planning import choose_axes, choose_marks, possible_axes
from missingness.model.counts import Axis, Counts, History, Mark, Traits
from missingness.model.limits import FEWEST_ROWS, MOST_HOLED_COLUMNS
from missingness.model.notes import Note, Refusal
from missingness.model.plain import Name
from missingness.model.table import Array, Kind, Table
from missingness.options import BaselineOptions
from missingness.sources.opening import open_source
from missingness.sources.reading.batches import pooled
from missingness.sources.reading.counting import counted
from missingness.sources.reading.timeline import NO_PERIOD, Timeline
from missingness.sources.tally import Tally

MOST_BATCHES = 10_000
LONGEST_LABEL = 100
# Past this many counts, the axes that have the most cells are left out of the file.
MOST_COUNTS = 500_000


def fit(batches: Sequence[Any], tables: dict[int, Table], settings: BaselineOptions) -> History:
    """`tables` has the batches that have rows, by their numbers from 1."""
    if (rows := sum(each.rows for each in tables.values())) < FEWEST_ROWS:
        raise Refusal(Note("nothing_to_learn", rows=rows, fewest=FEWEST_ROWS))
    table, periods = pooled(tables)
    if (holed := sum(each.holes > 0 for each in table.columns)) > MOST_HOLED_COLUMNS:
        raise Refusal(Note("too_many_for_baseline", count=holed, limit=MOST_HOLED_COLUMNS))
    timeline = None if settings.time is None else Timeline(open_source(batches[0]), settings, None)
    if timeline is not None:
        periods = timeline.numbers_in(column_named(table, timeline.name, "time"))
        dated = np.flatnonzero(periods != NO_PERIOD)
        if (count := len(np.unique(periods[dated]))) > MOST_BATCHES:
            raise Refusal(Note("too_many_periods", count=count, limit=MOST_BATCHES))
        if (rows := len(dated)) < FEWEST_ROWS:
            raise Refusal(Note("nothing_to_learn", rows=rows, fewest=FEWEST_ROWS))
        table, periods = table.take(dated), periods[dated]
    places = np.unique(periods, return_inverse=True)[1]
    marks = choose_marks(table, places, np.ones(len(table), bool), settings.but(columns=None))
    marks = [each for each in marks if may_be_stored(each, table)]
    axes = choose_axes(table, possible_axes(table, by_clock=True), marks)
    if timeline is None:
        sources = {number: open_source(batches[number - 1]) for number in tables}
        parts = [counted(x, axes, marks, sources[n].count) for n, x in tables.items()]
        counts = replace(joined(parts), periods=np.array([*tables]))
        time, period, starts = _as_days(table, places)
    else:

        def exactly(tally: Tally) -> list[Groups]:
            assert timeline is not None and timeline.latest is not None
            return timeline.count(
                [x for x in timeline.up_to(timeline.latest) if x >= periods.min()], tally
            )[0]

        counts = counted(table, axes, marks, exactly, periods)
        time, period, starts = timeline.name, settings.period, timeline.clock_of(counts.periods)
        if period is None:
            is_each_seen = places.max() + 1 == len(counts.periods)
            time, period, starts = _as_days(table, places * is_each_seen)
        counts = replace(counts, periods=np.arange(len(counts.periods)) + 1)

    traits = {
        name: replace(
            own,
            placeholders=tuple(table.counted.get(name, ())),
            calm=calm_of(table[name], table) if len(counts.periods) == 1 else 1.0,
        )
        for name, own in traits_of(table, places, table.uniform).items()
    }
    counts, traits = storable(counts, table, places, traits)
    history = History(counts, traits, len(counts.periods), time, period, starts)
    left_out = left_out_of(history, [] if starts is None else phases_of(starts, len(starts)))
    return replace(
        history, columns={x: replace(y, left_out=left_out.get(x, ())) for x, y in traits.items()}
    )


def storable(
    counts: Counts, table: Table, places: Array, traits: Mapping[Name, Traits]
) -> tuple[Counts, dict[Name, Traits]]:
    """The counts that a file may hold, and `traits` with what makes up for the others."""
    kept = _stored_axes(counts, table)
    is_lost = [
        x not in kept or len(kept[kept.index(x)].labels) < len(x.labels) for x in counts.axes
    ]

    def completed(name: Name) -> Traits:
        values = [marked(table, x) for x in counts.hits if x.column == name and x.is_default]
        others = ~np.any([~table.uniform, *values], axis=0)
        uneven = unevenness_of(counts, Mark(name)).max(initial=0, where=is_lost)
        commonest = commonest_share(table[name], others, places)
        return replace(traits[name], commonest=commonest, unevenness=round(float(uneven), 4))

    hits = {_as_stored(mark): each for mark, each in counts.hits.items()}
    return narrowed(replace(counts, hits=hits), kept), {name: completed(name) for name in traits}


def may_be_stored(mark: Mark, table: Table) -> bool:
    """A number or a time that has the form of a default tells of nobody."""
    if mark.value is None or (mark.is_default and not isinstance(mark.value, str)):
        return True
    is_common = marked(table, mark).sum() >= FEWEST_ROWS
    return is_default_word(str(mark.value)) or (
        is_common and not withholds(table[mark.column], mark.value)
    )


def _as_stored(mark: Mark) -> Mark:
    """As JSON can hold it."""
    is_text = isinstance(mark.value, datetime.date) or mark.value in (np.inf, -np.inf)
    return replace(mark, value=str(mark.value)[:10]) if is_text else mark


def _stored_axes(counts: Counts, table: Table) -> list[Axis]:
    kept = []
    for at, axis in enumerate(counts.axes[1:], start=1):
        assert axis.column is not None
        column, rows = table[axis.column], counts.rows[:, counts.cells(at)].sum(axis=0)
        labels = tuple(
            label
            for label, count in zip(axis.labels, rows, strict=False)
            if count >= FEWEST_ROWS and len(label) <= LONGEST_LABEL and not withholds(column, label)
        )
        if axis.part or (not column.personal and (labels or axis.cuts)):
            kept.append(replace(axis, labels=labels))
    lines = len(counts.periods) * (1 + sum(each.shape[1] > 1 for each in counts.hits.values()))
    while kept and lines * sum(each.size for each in kept) > MOST_COUNTS:
        kept.remove(max(kept, key=lambda each: each.size))
    return [Axis(), *kept]


def _as_days(table: Table, places: Array) -> tuple[Name | None, str | None, Array | None]:
    """A timestamp by which each batch has a day of its own, and those days."""
    for column in (x for x in table.columns if x.kind is Kind.TIME and x.filled and places.any()):
        days = np.append(period_numbers(column.clock, "day"), NO_PERIOD)[column.codes]
        sizes = np.bincount(places)
        middles = days[np.lexsort((days, places))][np.cumsum(sizes) - (sizes + 1) // 2]
        if len({*middles, NO_PERIOD}) > len(middles) and (days == middles[places]).mean() > 0.5:
            return column.name, "day", period_starts(middles, "day")
    return None, None, None
