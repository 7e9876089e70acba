"""A period's verdicts as evidence: one account for each change that a person should read."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from missingness.columns.cells import gathered, groups_in, joined, marked
from missingness.columns.matching import feature_of
from missingness.engines.core.information import entropy
from missingness.engines.core.together import nearly_same
from missingness.engines.history.change import Change
from missingness.engines.history.placing import Place, places_of
from missingness.engines.history.watch import Watch
from missingness.model.counts import Mark, with_besides
from missingness.model.evidence import Dependence, Evidence, Rate, Shift, Split, is_trifle
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.segment import Missing, Segment
from missingness.model.table import Array, Table
from missingness.options import GateOptions


def examine(watch: Watch, at: int, counted: Table, table: Table, settings: GateOptions) -> Evidence:
    """The period at that place was `counted`. Any other `table` takes its place."""
    names = settings.columns or ()
    if not table.rows:
        return Evidence()
    if table is not counted:
        other = _with(watch, at, table, names)
        return examine(other, other.judged[0], table, table, settings)
    empty, started = unused(watch, at, names) if watch.reach else ([], [])
    tested = {*names} - {*empty, *started}
    every = watch.significant(at, tested, 1.0)
    p_values = np.exp(watch.verdicts.log_p[at, every]) if len(every) else np.ones(0)
    found = every[p_values <= settings.alpha]
    told = [*_told(watch, at, found, table, settings)] if len(found) else []
    if empty:
        shift = Shift(Rate(1.0, 1.0, table.rows), 1.0, None, (), empty_for=at)
        told.append(Dependence(empty[0], tuple(empty[1:]), (), 0.0, 0.0, 1.0, shift, 1.0))
    return Evidence(
        float(p_values.min(initial=not empty)),
        told,
        holed=[each.column for each in watch.active if each.is_hole and each.column in names],
        untested=dict.fromkeys(started, Note("first_values")),
    )


def unused(watch: Watch, at: int, names: Collection[Name]) -> tuple[list[Name], list[Name]]:
    """Of the columns that have had no value: those that still have none, and the others.

    A column that is added to a table is null in all earlier rows. A default is no start.
    """
    rows, hits = watch.counts.rows[: at + 1, 0], watch.counts.hits
    unused = [x for x in names if (hits[Mark(x)][:at, 0] == rows[:at]).all()]
    marks = [x for x in watch.marks if x.column in unused and (x.is_hole or x.is_default)]
    empty = [x for x in unused if sum(hits[y][at, 0] for y in marks if y.column == x) >= rows[at]]
    return empty, [each for each in unused if each not in empty]


def _with(watch: Watch, at: int, table: Table, names: Collection[Name]) -> Watch:
    axes, marks = watch.counts.axes, [each for each in watch.marks if each.column in names]
    needed, first = with_besides(marks), max(at - watch.reach, 0) * bool(watch.reach)
    past = replace(watch.counts, hits={x: watch.counts.hits[x] for x in needed})
    now = gathered(axes, needed, groups_in(table, axes, needed, int(past.periods[at])))
    # Without the rows that were accepted, the others may well have fewer holes.
    floors = dict.fromkeys(marks * bool(table.rows < past.rows[at, 0]), 0.0)
    return replace(
        watch,
        counts=joined([past.take(slice(first, at)), now]),
        marks=marks,
        judged=np.array([at - first]),
        phases=[each[first : at + 1] for each in watch.phases],
        floors=floors | dict(watch.floors),
    )


def _told(
    watch: Watch, at: int, found: Array, table: Table, settings: GateOptions
) -> Iterator[Dependence]:
    """Columns that went missing together share their findings."""
    owners = watch.series.mark[at, found]
    changes = [Change(watch, at, table, found[owners == each]) for each in np.unique(owners)]
    alarms = {x.mark: x for x in changes if not is_trifle(x.effect, x.gap, settings.min_effect)}
    fallen = {each.mark.column for each in alarms.values() if each.sign < 0}

    def is_told(mark: Mark) -> bool:
        """Otherwise another mark of its column tells of it."""
        own = Mark(mark.column)
        if mark.without is not None:
            return mark in alarms and own not in alarms and mark.without not in fallen
        if mark.is_hole:
            return mark in alarms or all(each.column != mark.column for each in alarms)
        return own not in alarms or not 1 / 2 <= alarms[own].replaced(mark) <= 2

    left = [each for each in changes if is_told(each.mark)]
    left.sort(key=lambda each: (each.mark not in alarms, -each.effect, str(each.mark.column)))
    if not left:
        return
    together = nearly_same([marked(table, each.mark) for each in left], None)
    kinds, taken = [(x.sign, x.mark.value, x.mark in alarms) for x in left], set[int]()
    for first, line in enumerate(together):
        mates = [
            x for x in np.flatnonzero(line).tolist() if x not in taken and kinds[x] == kinds[first]
        ]
        if first not in taken:
            taken.update(mates)
            yield from _dependences([left[each] for each in mates])


def _dependences(together: Sequence[Change]) -> Iterator[Dependence]:
    change, *mates = together
    shift, effect = change.shift(), change.effect
    names = change.mark.column, tuple(each.mark.column for each in mates)
    p_value = min(each.p_value for each in together)
    information = effect * float(entropy((shift.overall.seen + shift.before) / 2))
    for found in places_of(change):
        place, account = (
            found if change.mark.without is None else _beside(change, found, shift),
            shift,
        )
        if place is not None:
            own = place.gain / max(len(place.rows) * float(entropy(shift.overall.seen)), 1e-12)
            cause = replace(place.split, effect=min(own, 1.0))
            sides = change.sides(cause.inside), change.sides(cause.outside)
            account = replace(shift, cause=cause, sides=sides, is_modelled=not place.is_counted)
        ties, gap = found.ties if found else (), change.gap
        if found:
            gap = max(gap, found.split.inside.seen - found.split.inside.expected)
        yield Dependence(*names, ties, p_value, information, effect, account, effect, gap)


def _beside(change: Change, place: Place | None, shift: Shift) -> Place:
    """A hole without its companion is told as a hole in the rows that have that column."""
    mark, hits = change.mark, change.watch.counts.hits
    assert mark.without is not None
    if place is None:
        both, lost = (
            hits[Mark(mark.column)][:, 0] - hits[mark][:, 0],
            hits[Mark(mark.without)][:, 0],
        )
        now, before = (both[x].sum() / max(lost[x].sum(), 1) for x in ([change.at], change.kept))
        split = Split(Segment(()), shift.overall, Rate(now, before, lost[change.at]))
        place = Place(Segment(()), split, np.ones(len(change.rows), bool), True)
    filled = Missing(feature_of(change.table[mark.without]), negated=True)
    where, loose = (
        Segment((*x.conditions, filled)) for x in (place.where, place.split.loose or place.where)
    )
    return replace(place, split=replace(place.split, where=where, loose=loose))
