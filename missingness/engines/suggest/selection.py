"""The fewest causes that leave one column's holes with nothing more to show.

Causes are added one at a time, the most telling first, and those that later ones make needless are
dropped. An id or a timestamp is never added: its stretch of rows is set aside as an incident, so
that it does not make bystanders look like causes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from missingness.engines.holes import Holes, hole_entropy
from missingness.engines.mi_mcar.accepted import accept, is_unique_text, split_cause
from missingness.engines.mi_mcar.explain import Explanation, explain
from missingness.engines.mi_mcar.search import search_given
from missingness.engines.phrases import percents
from missingness.engines.shapes import Hit
from missingness.engines.suggest.roles import Role
from missingness.engines.views import ROWS_PER_CODE, View
from missingness.settings import Name, Settings
from missingness.table import Column, Kind, Table
from missingness.verdict import FEWEST_HOLES, FEWEST_ROWS, is_excused

MOST_CAUSES = 8
MOST_INCIDENTS = 3
SHORT = 0.1
MANY_VALUES = 200
COSTLY = 1.5
SHARED = 0.8
WIDER = 1.5
MOST_WIDER = 2
NEARLY_AS_GOOD = 0.8
# A cause that all but shows in this batch would raise an alarm in the next.
LENIENCY = 5
LARGEST_ALPHA = 0.25
# The more causes a column has, the likelier is one more: its own alpha after two, and after three.
FURTHER_ALPHAS = (0.0, 0.0, 0.1, 0.25)


@dataclass
class Choice:
    """`reasons` has a sentence for each cause. `clocks` names the id or timestamp of each stretch
    that was set aside, and `recurring` is true if there was no end to them.
    """

    reasons: dict[Name, str] = field(default_factory=dict)
    incidents: list[tuple[View, str]] = field(default_factory=list)
    clocks: list[Name] = field(default_factory=list)
    recurring: bool = False


def lenient(settings: Settings) -> Settings:
    alpha = max(settings.alpha, min(settings.alpha * LENIENCY, LARGEST_ALPHA))
    return replace(settings, alpha=alpha, min_effect=settings.min_effect / 2)


class Selection:
    """The search for the causes of `column`, which has `share` of alpha."""

    def __init__(
        self,
        table: Table,
        column: Column,
        views: Sequence[View],
        barred: Mapping[View, Role],
        settings: Settings,
        share: float,
    ) -> None:
        self.table, self.views, self.barred, self.share = table, views, barred, share
        self.settings, self.lenient = settings, lenient(settings)
        self.fixed = settings.given_for(column.name)
        self.whole = self.holes = Holes.of(table, column)
        self.entropy = hole_entropy(table, column)

    def choose(self, start: Mapping[Name, str]) -> Choice:
        """`start` has the causes of a column that goes missing with this one."""
        choice = Choice(dict(start))
        is_clear = self._add_causes(choice)
        if not is_clear or choice.clocks:
            is_clear = self._add_wider_holes(choice) or is_clear
        added = [split_cause(self.table, name)[0] for name in choice.reasons if name not in start]
        # Inherited causes stay, unless the other column's own holes now do their work.
        is_own = not start or any(_shared_holes(self.whole, column) for column in added)
        if is_own and len(choice.reasons) + len(choice.clocks) > 1:
            # Stand-ins for the clock are not worth accepting unless they let the column pass.
            self._prune(choice, [] if is_clear else choice.clocks)
        return choice

    def _add_causes(self, choice: Choice) -> bool:
        """False if hits remain."""
        while True:
            holes, hits = self._hits([*choice.reasons])
            if not hits:
                return True
            cause = self._best_cause(holes, [hit for hit in hits if not self._is_barred(hit)])
            incident = None if choice.recurring else self._incident(holes, hits, cause)
            if incident is not None:
                self._set_aside(incident, choice)
                continue
            if cause is None or len(choice.reasons) >= MOST_CAUSES:
                return False
            fresh = {
                _name(view): _shared_holes(self.whole, view.column) or cause.describe()
                for view in cause.views[:2]
                if view not in self.barred and _name(view) not in (*choice.reasons, *self.fixed)
            }
            if not fresh:
                return False
            choice.reasons |= fresh

    def _add_wider_holes(self, choice: Choice) -> bool:
        """Try the columns whose own holes take in most of these, as a cancellation's do."""
        at_hand, self.holes = self.holes, self.whole
        for name, reason in [*wider_holes(self.table, self.whole, self.barred).items()][
            :MOST_WIDER
        ]:
            if not self._hits([*choice.reasons, name])[1]:
                choice.reasons[name] = reason
                return True
        self.holes = at_hand
        return False

    def _hits(self, causes: Sequence[Name]) -> tuple[Holes, list[Hit]]:
        """What `causes` leave to be explained, unless that is a trifle."""
        missing = self.holes.missing
        if len(missing) < FEWEST_ROWS or min(missing.sum(), (~missing).sum()) < FEWEST_HOLES:
            return self.holes, []
        given = [*dict.fromkeys([*self.fixed, *causes])]
        accepted = accept(self.table, given, self.views, self.settings.timezone)
        further = FURTHER_ALPHAS[min(len(causes), len(FURTHER_ALPHAS) - 1)]
        share = max(self.share, further / self.lenient.alpha)
        found = search_given(self.holes, accepted, self.views, self.lenient, share)
        strict = self.settings.alpha * self.share / share
        hits = [
            hit
            for hit in found.hits
            if hit.log_p <= np.log(strict if self._is_barred(hit) else self.lenient.alpha)
        ]
        if hits:
            left = explain(found.holes, hits, self.lenient.min_effect * self.entropy)
            if is_excused(left.information / self.entropy, left.gap, self.lenient):
                hits = []
        return found.holes, hits

    def _is_barred(self, hit: Hit) -> bool:
        return any(view in self.barred for view in hit.views[: 1 if hit.shape == "blend" else 2])

    def _best_cause(self, holes: Holes, hits: Sequence[Hit]) -> Explanation | None:
        """A column of very many values leaves few rows to compare, so it must say far more."""
        best = self._best(holes, hits)
        if best is None or not any(map(_is_costly, best.views)):
            return best
        cheap = self._best(holes, [hit for hit in hits if not any(map(_is_costly, hit.views))])
        return cheap if cheap and cheap.information * COSTLY > best.information else best

    def _best(self, holes: Holes, hits: Sequence[Hit]) -> Explanation | None:
        """The one most telling cause, with its own information."""
        hits = [hit for hit in hits if hit.shape != "blend"] or hits
        if not hits:
            return None
        views = explain(holes, hits, 0.0).causes[0].views
        own = explain(holes, [hit for hit in hits if hit.views[: len(views)] == views], 0.0)
        return replace(own, causes=own.causes[:1])

    def _incident(
        self, holes: Holes, hits: Sequence[Hit], cause: Explanation | None
    ) -> Explanation | None:
        """The stretch of an id or a timestamp, if it says clearly more than `cause`."""
        single = [hit for hit in hits if len(hit.views) == 1 and self._is_barred(hit)]
        best = self._best(holes, single)
        if best is None or (cause and cause.information >= NEARLY_AS_GOOD * best.information):
            return None
        # People look for an outage by its time.
        times = [
            hit for hit in single if hit.views[0].column.kind is Kind.TIME and not hit.views[0].part
        ]
        timed = self._best(holes, times)
        return timed if timed and timed.information >= NEARLY_AS_GOOD * best.information else best

    def _set_aside(self, incident: Explanation, choice: Choice) -> None:
        if len(choice.clocks) == MOST_INCIDENTS:
            choice.recurring, self.holes = True, self.whole
            return
        found, holes = incident.causes[0], self.holes
        view, share = found.views[0], found.inside.sum() / found.known.sum()
        # Later stretches are worth telling if they are short, and no rows in them were set aside.
        inside = view.column.codes[holes.rows][found.inside]
        codes = view.column.codes[self.whole.rows]
        intact = not view.ordered or len(inside) == np.count_nonzero(
            (codes >= inside.min()) & (codes <= inside.max())
        )
        if not choice.clocks or (share < SHORT and intact):
            choice.incidents.append((view, replace(incident, holes=holes).describe()))
        choice.clocks.append(view.column.name)
        small = share <= 0.5
        kept = ~(found.inside if small else found.known & ~found.inside)
        self.holes = Holes(
            holes.column,
            np.arange(len(self.table))[holes.rows][kept],
            holes.missing[kept],
            units=None if holes.units is None else holes.units[kept],
        )

    def _prune(self, choice: Choice, clocks: Sequence[Name]) -> None:
        for cause in [*choice.reasons]:
            others = [each for each in choice.reasons if each != cause]
            if not self._hits([*others, *clocks])[1]:
                del choice.reasons[cause]


def wider_holes(table: Table, holes: Holes, barred: Mapping[View, Role]) -> dict[Name, str]:
    """The columns whose holes take in nearly all of these, the narrowest first, with reasons."""
    unsafe = {view.column for view in barred}
    return {
        other.name: reason
        for other in sorted(table.columns, key=lambda each: each.holes)
        if other.holes >= WIDER * holes.column.holes
        and other not in unsafe
        and not is_unique_text(other)
        and (reason := _shared_holes(holes, other))
    }


def _shared_holes(holes: Holes, other: Column) -> str:
    """The reason to accept `other` if it is its holes that matter, or else nothing."""
    counts = holes.count(other.missing[holes.rows].astype(np.intp), holes.chances, 2)
    by_chance = counts.rows[1] / counts.rows.sum()
    inside = np.count_nonzero(holes.missing & other.missing[holes.rows])
    if counts.holes[1] < SHARED * counts.holes.sum() or by_chance > 0.5 or by_chance**inside > 1e-4:
        return ""
    elsewhere, there = percents(*(counts.holes / np.maximum(counts.rows, 1)))
    return (
        f"{holes.column.name} is missing in {there} of rows where {other.name} is missing, "
        f"and in {elsewhere} of the others."
    )


def _is_costly(view: View) -> bool:
    column, levels = view.column, len(view.column.levels)
    repeats = levels * ROWS_PER_CODE <= column.filled
    return not view.part and repeats and levels > max(MANY_VALUES, np.sqrt(column.filled) * 2)


def _name(view: View) -> Name:
    return f"{view.column.name}:{view.part}" if view.part else view.column.name
