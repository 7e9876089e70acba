"""Judging every past period, and planting outages in some to see what would be caught."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from missingness.api.periods import Periods, Span
from missingness.engines.core.binning import evenly
from missingness.engines.history.watch import Watch
from missingness.model.limits import FEWEST_ROWS
from missingness.model.plain import Name
from missingness.model.table import Array, Column, Kind, Table, row_keys
from missingness.options import MonitorOptions
from missingness.progress import progress
from missingness.results.backtest import Period, Planted
from missingness.sources.opening import open_source

# The share of the rows that an outage touches, as those of one label, and the share that they lose.
OUTAGES = ((0.03, 1.0), (0.2, 0.5), (1.0, 0.25), (1.0, 0.05))
PLANTED_PERIODS = 24
# More would save little time, and take memory for every cell that stands out in any of them.
PERIODS_AT_ONCE = 128


def replay(data: Any, settings: MonitorOptions) -> tuple[list[Period], int, int, MonitorOptions]:
    """The periods that could be tested, the number before them, and that of the later others."""
    span = Span(open_source(data), settings.but(memory=None), is_backtest=True)
    if span.last is None or (span.last < 0 and settings.period is None):
        return [], 0, 0, span.settings
    periods = Periods(span, int(span.last), None)
    numbers = [each for each in periods.rows if periods.obstacle(each) is None]
    if not numbers:
        return [], len(periods.rows), 0, span.settings
    planting = evenly(np.array(numbers[len(numbers) // 10 :]), PLANTED_PERIODS).tolist()
    delays, judged = periods.late | span.delays, []
    with progress() as show:
        for done, number in enumerate(numbers):
            show("Replaying", done, len(numbers))
            if not (at := done % PERIODS_AT_ONCE):
                watch = periods.watch(numbers[done : done + PERIODS_AT_ONCE])
                ranges = watch.usual_ranges()
            names = [x for x in periods.names if number <= periods.last - delays.get(x, 0)]
            result = periods.result(number, periods.weighed(number, watch, names))
            usual = {name: (float(x[at, 0]), float(x[at, 1])) for name, x in ranges.items()}
            is_planted = number in planting and result.passed
            planted = tuple(_planted(periods, watch, number, names)) if is_planted else ()
            judged.append(Period(span.timeline.start_of(number), result, usual, planted))
    others = set(range(numbers[0], numbers[-1])).difference(numbers)
    gaps = sum(periods.obstacle(each) is not None for each in others)
    return judged, [*periods.rows].index(numbers[0]), gaps, span.settings


def _planted(periods: Periods, watch: Watch, number: int, names: list[Name]) -> Iterator[Planted]:
    table, settings = periods.rows_of(number, watch.counts), periods.settings
    rng = np.random.default_rng([settings.random_state, number % 2**32])
    # By their values, so that the order of the rows changes nothing.
    draws = np.empty(len(table))
    draws[np.argsort(row_keys(table.columns))] = rng.random(len(table))
    watched = [table[x] for x in names if 2 * table[x].holes <= table.rows and x != settings.time]
    # A column that has holes already is the harder case.
    columns = [each for each in watched if each.holes] or watched
    for share, loss in OUTAGES if columns else ():
        column = columns[rng.integers(len(columns))]
        if (rows := _segment(table, column, share, rng)) is None:
            continue
        damaged = table.with_holes({column.name: rows & (draws < loss)})
        found = periods.weighed_as(table, damaged, number, watch, [column.name])
        yield Planted(share, loss, column.name, bool(found.evidence.alarms(settings.min_effect)))


def _segment(table: Table, column: Column, share: float, rng: np.random.Generator) -> Array | None:
    """The rows of a label that holds about this share of them, and mostly has `column`."""
    if share == 1:
        return np.ones(len(table), dtype=bool)
    labels = [
        rows
        for each in table.columns
        if each.kind is Kind.CATEGORY and each is not column
        for level in np.flatnonzero(np.abs(np.log(each.counts / len(table) / share)) <= np.log(2))
        if (rows := each.codes == level).sum() >= FEWEST_ROWS / 2
        and column.missing[rows].mean() < 0.5
    ]
    return labels[rng.integers(len(labels))] if labels else None
