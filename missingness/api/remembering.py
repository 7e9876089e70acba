"""What a night leaves in its memory."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from missingness.api.fitting import may_be_stored, storable
from missingness.api.periods import Periods
from missingness.api.recalling import Recalled
from missingness.columns.personal import withholds
from missingness.engines.history.planning import is_steady
from missingness.engines.history.series import WEEK
from missingness.model.counts import Counts, History, Mark, Traits
from missingness.model.plain import Name, to_json
from missingness.model.table import Array, Role
from missingness.options import MonitorOptions
from missingness.sources.reading.batches import with_empty
from missingness.stored.memory import Journal, Memory, Visit, binding

# The periods kept from before lasting incidents, as a multiple of the latest ones.
MOST_OLDER = 2


def remembered(periods: Periods, passed: Collection[int], options: MonitorOptions) -> Memory | None:
    """`passed` has the earlier periods that were judged tonight, and did."""
    timeline, timeless = periods.timeline, periods.all_timeless
    if isinstance(periods, Recalled):
        visits, old, journal = periods.visits, periods.history, periods.journal
        is_covered = periods.last in visits or periods.last < min(visits)
        if periods.is_past and options.at is not None and is_covered:
            return None
        counts, sizes = periods.kept(passed), {} if periods.is_past else dict(periods.sizes)
        if not periods.is_past:
            before = journal.timeless[not periods.is_retry]
            journal = journal.model_copy(update={"timeless": (before, timeless)})
    else:
        counts, visits, sizes, old = periods.counts, {}, {}, None
        table, numbers = periods.glance.table, periods.glance.periods
        journal = Journal(
            options=binding(options),
            visits=[],
            late={str(name): delay for name, delay in periods.late.items()},
            clocks=[str(each.name) for each in table.columns if each.role is Role.CLOCK],
            steady=[str(each.name) for each in table.columns if is_steady(each, numbers)],
            timeless=(timeless, timeless),
        )
    if not len(counts.periods):
        return None
    counts, again = _trimmed(counts, periods), periods.further()

    def visit(number: int, rows: float) -> Visit:
        was = visits.get(number) or Visit(start=to_json(timeline.start_of(number)), rows=int(rows))
        night = str(timeline.start_of(periods.last)) if number in again else ""
        now = Visit(
            start=was.start,
            rows=max(was.rows, int(sizes.get(number, 0))),
            night=night,
            columns=[*map(str, again.get(number, ()))],
        )
        return now if sizes else was

    starts = timeline.clock_of(counts.periods) if options.period else None
    journal = journal.model_copy(
        update={"visits": [*map(visit, counts.periods.tolist(), counts.rows[:, 0])]}
    )
    counts, traits = _without_personal(counts, periods, old, {*map(str, options.personal)})
    counts = replace(counts, periods=np.arange(len(counts.periods)) + 1)
    history = History(counts, traits, len(counts.periods), timeline.name, options.period, starts)
    return Memory(history, journal)


def _without_personal(
    counts: Counts, periods: Periods, old: History | None, personal: set[str]
) -> tuple[Counts, dict[Name, Traits]]:
    """A column keeps its first traits, so that a rebuild cannot teach it others."""
    known = dict(old.columns if old else {})
    # A column that is excluded tonight keeps its history.
    table = with_empty(periods.glance.table, known)
    hidden = personal | {str(x) for x, y in known.items() if y.withheld and not table[x].public}
    present = {
        x.name: replace(x, personal=x.personal or str(x.name) in hidden) for x in table.columns
    }
    table = replace(table, columns=tuple(present.values()))

    def is_kept(mark: Mark) -> bool:
        is_old = old is not None and mark in old.counts.hits
        return may_be_stored(mark, table) or (
            is_old and not withholds(table[mark.column], mark.value)
        )

    hits = {x: y for x, y in counts.hits.items() if is_kept(x)}
    places = np.unique(periods.glance.periods, return_inverse=True)[1]
    counts = replace(counts, hits=hits)
    counts, traits = storable(
        counts, table, places, {x: y for x, y in periods.traits.items() if x not in known}
    )
    return counts, {
        x: traits.get(x) or replace(known[x], withheld=y.personal) for x, y in present.items()
    }


def _trimmed(counts: Counts, periods: Periods) -> Counts:
    """The latest periods and, for each failing column, those around its incident's start."""
    # By whole weeks, so that batches that are no times keep their place in the week.
    first = max(len(counts.periods) - periods.span.needed - 1, 0) // WEEK * WEEK
    if not first:
        return counts
    watch = periods.watch_over(counts, counts.periods[-WEEK:].tolist())
    wanted: dict[Name, Array] = {}
    places = np.arange(len(counts.periods))
    is_failing = watch.past.goes_on[-1] | watch.verdicts.failed[-1] if watch.active else []
    for series in np.flatnonzero(is_failing):
        mark, start = watch.active[watch.series.mark[0, series]], watch.past.frozen_at[-1, series]
        around = (places >= start - periods.settings.window) & (places < start + WEEK)
        for name in {mark.column, mark.without} - {None}:
            wanted[name] = wanted.get(name, False) | around
    older = np.flatnonzero(np.any([places < 0, *wanted.values()], axis=0)[:first])
    hits = {
        x: np.where((wanted.get(x.column, False) | (places >= first))[:, None], y, np.nan)
        for x, y in counts.hits.items()
    }
    return replace(counts, hits=hits).take(
        [*older[: MOST_OLDER * periods.span.needed], *places[first:]]
    )
