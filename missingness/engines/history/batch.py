"""A batch beside a baseline: which of its columns and marks can be compared, and how."""

import datetime
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from missingness.columns.cells import joined, label_key, label_text, marked, narrowed
from missingness.columns.conventions import is_missing_word
from missingness.columns.periods import as_times, period_numbers, period_starts, phases_of
from missingness.engines.core.eligibility import blocked, too_small
from missingness.engines.history.examining import examine
from missingness.engines.history.fitting import causes_of
from missingness.engines.history.planning import choose_axes, choose_marks, possible_axes
from missingness.engines.history.series import MOST_MIX
from missingness.engines.history.watch import Watch
from missingness.model.counts import Axis, Counts, History, Mark, with_besides
from missingness.model.evidence import Absence, Dependence, Evidence, Shift
from missingness.model.notes import Note, Refusal
from missingness.model.plain import Name
from missingness.model.segment import revealed
from missingness.model.table import Array, Kind, Table
from missingness.options import GateOptions


class Batch:
    """`count` counts the table along some axes, exactly where it can."""

    def __init__(
        self,
        history: History,
        table: Table,
        settings: GateOptions,
        count: Callable[[Sequence[Axis], Sequence[Mark]], Counts],
    ) -> None:
        # Stored suites turn the column 0 into "0", so names are matched by their text.
        own = {str(each.name): each.name for each in table.columns}
        self.history = history = history.renamed(lambda name: own.get(str(name), name))
        self.table, self._count = table, count
        self._known = replace(
            table, columns=tuple(x for x in table.columns if x.name in history.columns)
        )
        self._settings = settings.but(
            columns=settings.columns and tuple(own.get(str(x), x) for x in settings.columns)
        )
        self._bounded: set[Mark] = set()
        self._watch: Watch | None = None

    def examine(self, table: Table, settings: GateOptions) -> Evidence:
        """`settings` may name columns that the table lacks."""
        history, present = self.history, {str(each.name): each for each in table.columns}
        known = {str(name): name for name in history.columns}
        left_out = {str(x) for x in (*settings.exclude, settings.group) if x is not None} - {
            *present
        }
        wanted = [str(name) for name in settings.columns or known if str(name) not in left_out]
        if unknown := [name for name in wanted if name not in known]:
            raise Refusal(Note("not_in_baseline", columns=unknown))
        absent = [_absence(known[x], history.rate(known[x])) for x in wanted if x not in present]
        if settings.group is not None and table.group is None:
            absent.append(_absence(settings.group, None))
        tested = tuple(known[name] for name in wanted if name in present)
        holed = [name for name in tested if table[name].holes or history.rate(name)]
        if obstacle := too_small(table, bool(holed)):
            evidence = blocked(obstacle, holed)
        else:
            evidence = self._compared(table, settings.but(columns=tested)) if tested else Evidence()
        new = [x.name for name, x in present.items() if name not in known and not settings.columns]
        labelled = {axis.column for axis in history.counts.axes if axis.labels}
        exposed = [x.name for x in table.columns if x.personal and x.name in labelled]
        warnings = {"new_columns": new, "baseline_is_personal": exposed}
        return replace(
            evidence,
            p_value=0.0 if absent else evidence.p_value,
            dependences=[*absent, *evidence.dependences],
            holed=holed,
            untested={**evidence.untested, **dict.fromkeys(new)},
            warnings=[Note(kind, columns=names) for kind, names in warnings.items() if names],
        )

    def _compared(self, table: Table, settings: GateOptions) -> Evidence:
        self._watch = watch = self._watch or self._watched()
        evidence = examine(watch, watch.judged[0], self.table, table, settings)

        def told(found: Dependence) -> Dependence:
            assert isinstance(found.account, Shift)
            is_bound = Mark(found.column, revealed(found.value)) in self._bounded
            return replace(found, account=replace(found.account, is_bound=is_bound))

        failing = {name for each in evidence.dependences for name in each.names}
        first = [
            Note("with_count", name=name, count=table[name].holes)
            for name in settings.columns or ()
            if table[name].holes and not self.history.rate(name) and name not in failing
        ]
        notes = [
            *[Note("first_holes", columns=first)] * bool(first),
            *self._changed_causes(watch.counts),
        ]
        return replace(evidence, dependences=[*map(told, evidence.dependences)], notes=notes)

    def _watched(self) -> Watch:
        history, table, stored = self.history, self._known, self.history.counts
        present, every = {each.name for each in table.columns}, np.ones(len(table), bool)
        chosen = choose_marks(table, every * 0, every, self._settings)
        values = [
            x
            for x in chosen
            if x.value is not None and history.columns[x.column].commonest is not None
        ]
        # Labels that now come as numbers have a zero among them.
        named = {x.column for x in stored.axes if any(map(str.isalpha, map(label_key, x.labels)))}
        values = [
            replace(x, is_default=False) if x.value == 0 and x.column in named else x
            for x in values
        ]
        holes = [x for x in chosen if x.is_hole]
        alone = [x for x in stored.hits if x.without in present and Mark(x.column) in holes]
        marks = [*holes, *values, *alone]
        needed = with_besides(marks)
        axes = [
            x
            for x in stored.axes
            if x.column is None or (x.column in present and table[x.column].kind is not Kind.OPAQUE)
        ]
        others = [
            x
            for x in possible_axes(table)
            if x.is_labelled and all(x.column != y.column for y in axes)
        ]
        axes += choose_axes(table, others, marks)[1:]
        hits = {x: stored.hits[x] if x.value is None else self._usual(x) for x in needed}
        past = narrowed(replace(stored, hits=hits), [x for x in axes if x in stored.axes])
        counts, count = joined([past, self._count(axes, needed)]), len(stored.periods)
        return Watch(
            counts,
            marks,
            history.columns,
            np.array([count]),
            len(axes) - 1,
            count,
            0,
            self._phases(),
        )

    def _usual(self, mark: Mark) -> Array:
        hits, is_bound = usual_hits(self.history, mark, self.table)
        self._bounded |= {mark} if is_bound else set()
        return hits

    def _phases(self) -> list[Array]:
        """Of the baseline's periods and the batch's, if that lies mostly in one."""
        history = self.history
        time = next((as_times(x) for x in self.table.columns if x.name == history.time), None)
        if (
            time is None
            or history.starts is None
            or history.period is None
            or time.kind is not Kind.TIME
            or not time.filled
        ):
            return []
        numbers = period_numbers(time.clock, history.period)
        middle = numbers[np.searchsorted(np.cumsum(time.counts), time.filled / 2)]
        if time.counts[numbers == middle].sum() <= time.filled / 2:
            return []
        starts = np.append(history.starts, period_starts(np.array([middle]), history.period))
        return phases_of(starts, len(starts))

    def _changed_causes(self, counts: Counts) -> Iterator[Note]:
        causes = {
            x
            for name in self.history.columns
            if self.history.rate(name)
            for x in causes_of(self.history, name)
        }
        for at, axis in enumerate(counts.axes):
            if axis.column in causes and axis.is_labelled:
                rows = counts.rows[:, counts.cells(at)]
                new, rare = rows[-1, :-1] @ ~rows[:-1, :-1].any(axis=0), rows[:-1, -1].sum()
                if (share := new / rows[-1].sum()) - rare / max(rows[:-1].sum(), 1) >= 0.1:
                    yield Note("cause_changed", name=axis.column, share=share)


def usual_hits(history: History, mark: Mark, table: Table) -> tuple[Array, bool]:
    """How often a history had a value, or else a bound on it. It knows its defaults and labels."""
    stored, key, traits = history.counts, value_key(mark.value), history.columns[mark.column]
    for other, hits in stored.hits.items():
        if (
            other.column == mark.column
            and other.value is not None
            and value_key(other.value) == key
        ):
            return hits, False
    for at, axis in enumerate(stored.axes):
        if axis.column == mark.column and key in (keys := [*map(label_key, axis.labels)]):
            return stored.rows[:, [stored.starts[at] + keys.index(key)]], False
    is_plain = mark.value in (0, -1) or is_missing_word(str(mark.value))
    if mark.is_default and (is_plain or traits.all_defaults):
        return stored.rows[:, :1] * 0, False
    share = traits.commonest or 0
    # Only one that is far commoner than any was can be told in a label.
    is_far = marked(table, mark)[table.uniform].mean() > MOST_MIX * share
    filled = stored.rows - stored.hits_of(Mark(mark.column))
    return np.asarray(filled[:, : None if is_far else 1] * share), True


def value_key(value: Any) -> str:
    """A default among times is known by its day, since zones move its hour."""
    return label_key(str(value)[:10] if isinstance(value, datetime.date) else label_text(value))


def _absence(name: Name, rate: float | None) -> Dependence:
    """An absent column tells the batch from the baseline with certainty."""
    return Dependence(name, (), (), 0.0, math.log(2), 1.0, Absence(rate), strongest=1.0)
