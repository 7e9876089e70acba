"""Judging every past period, and planting outages in some to see what would be caught."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from missingness.api.nights import Night, Nights
from missingness.engines.core.binning import evenly
from missingness.model.limits import FEWEST_ROWS
from missingness.model.table import Array, Column, Kind, Table, row_keys
from missingness.options import MonitorOptions
from missingness.parallel import workers
from missingness.progress import progress
from missingness.results.backtest import Period, Planted
from missingness.sources.reading.timeline import MOST_VALUES
from missingness.verdict.decision import weigh

# The share of the rows that an outage touches, as those of one label, and the share that they lose.
OUTAGES = ((0.03, 1.0), (0.2, 0.5), (1.0, 0.25), (1.0, 0.05))
PLANTED_PERIODS = 24
# Starting the workers takes as long as judging about this many periods.
FEWEST_FOR_WORKERS = 120
PERIODS_IN_A_TASK = 12


def replay(data: Any, settings: MonitorOptions) -> tuple[list[Period], int, int, MonitorOptions]:
    """The periods that could be tested, the number before them, and that of the later others."""
    nights = Nights(data, settings, MOST_VALUES)
    latest = nights.latest()
    numbers = (
        []
        if latest is None
        else [x for x in nights.timeline.every() if nights.first <= x <= latest]
    )
    planting = set(
        evenly(np.array(numbers[len(numbers) // 10 :], dtype=int), PLANTED_PERIODS).tolist()
    )
    tasks = [
        numbers[at : at + PERIODS_IN_A_TASK] for at in range(0, len(numbers), PERIODS_IN_A_TASK)
    ]
    periods: list[Period] = []
    with progress() as show:
        show("Replaying", 0, len(tasks))
        if len(numbers) >= FEWEST_FOR_WORKERS and nights.timeline.is_in_memory:
            from joblib import Parallel, delayed

            calls = (delayed(_judged)(nights.around(task), task, planting) for task in tasks)
            judged = Parallel(workers(), return_as="generator")(calls)
        else:
            judged = (_judged(nights, task, planting) for task in tasks)
        for done, some in enumerate(judged, start=1):
            periods += some
            show("Replaying", done, len(tasks))
    if not periods:
        return periods, len(numbers), 0, nights.settings
    starts = map(nights.timeline.start_of, numbers)
    early = next(at for at, start in enumerate(starts) if start == periods[0].period)
    return periods, early, numbers[-1] - numbers[early] + 1 - len(periods), nights.settings


def _judged(nights: Nights, numbers: Sequence[int], planting: set[int]) -> list[Period]:
    periods = []
    for number in numbers:
        night = nights.judge(number)
        if night.monitor is not None and night.period is not None:
            holed = (name for name in night.result.missing if name in night.monitor.models)
            usual = {name: night.monitor.usual_range(name, night.table.rows) for name in holed}
            rng = np.random.default_rng([nights.settings.random_state, number % 2**32])
            planted = _planted(night, rng) if number in planting and night.result.passed else ()
            periods.append(Period(night.period, night.result, usual, tuple(planted)))
    return periods


def _planted(night: Night, rng: np.random.Generator) -> Iterator[Planted]:
    table, settings = night.table, night.result.settings
    assert night.monitor is not None and isinstance(settings, MonitorOptions)
    # The exact counts know nothing of what is planted.
    table = replace(table, spots=())
    # By their values, so that the order of the rows changes nothing.
    draws = np.empty(len(table))
    draws[np.argsort(row_keys(table.columns))] = rng.random(len(table))
    watched = [
        table[x] for x, share in night.result.missing.items() if share <= 0.5 and x != settings.time
    ]
    # A column that has holes already is the harder case.
    columns = [each for each in watched if each.holes] or watched
    for share, loss in OUTAGES if columns else ():
        column = columns[rng.integers(len(columns))]
        if (rows := _segment(table, column, share, rng)) is None:
            continue
        damaged = table.with_holes({column.name: rows & (draws < loss)})
        evidence = weigh(damaged, settings, night.monitor.examine)
        found = any(column.name in each.names for each in evidence.alarms(settings.min_effect))
        yield Planted(share, loss, column.name, found)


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
