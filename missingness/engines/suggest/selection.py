"""The fewest causes that leave one column's holes with nothing more to show.

Causes are added one at a time, the most telling first, and those that later ones make needless are
dropped. An id or a timestamp is never added: its stretch of rows is set aside as an incident, so
that it does not make bystanders look like causes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from missingness.engines.core.binning import ROWS_PER_CODE, Binning
from missingness.engines.core.indicator import Indicator, hole_entropy
from missingness.engines.core.together import lie_within
from missingness.engines.mi_mcar.accepted import causes_given, split_cause
from missingness.engines.mi_mcar.search import search_given
from missingness.engines.scan.explain import Explanation, explain
from missingness.engines.scan.shapes import Hit
from missingness.engines.suggest.proposal import Ground
from missingness.model.evidence import Causes, Split, is_trifle
from missingness.model.limits import FEWEST_HOLES, FEWEST_ROWS
from missingness.model.plain import Name
from missingness.model.segment import Feature, Missing, Segment
from missingness.model.table import Array, Column, Kind, Role, Table
from missingness.options import McarOptions

# Past this many, causes are weak, and differ from one batch to the next.
MOST_CAUSES = 3
MOST_HOLES, MOST_VALUES = 2_000, 6_000
FEW_LABELS = 3
MOST_INCIDENTS = 3
SHORT = 0.1
MANY_VALUES = 200
COSTLY = 1.5
WIDER = 1.5
MOST_WIDER = 1
NEARLY_AS_GOOD = 0.8
# A cause that all but shows in this batch would raise an alarm in the next.
LENIENCY = 5
LARGEST_ALPHA = 0.25


@dataclass
class Choice:
    """`reasons` has the ground for each cause. `set_aside_by` names the id or timestamp of each
    stretch that was set aside, and `recurring` is true if there was no end to them. With
    `is_segment`, it is enough to accept one segment of the causes' rows.
    """

    reasons: dict[Name, Ground] = field(default_factory=dict)
    incidents: list[tuple[Binning, Ground]] = field(default_factory=list)
    set_aside_by: list[Name] = field(default_factory=list)
    recurring: bool = False
    is_segment: bool = False


def lenient(settings: McarOptions) -> McarOptions:
    alpha = max(settings.alpha, min(settings.alpha * LENIENCY, LARGEST_ALPHA))
    return settings.but(alpha=alpha, min_effect=settings.min_effect / 2)


class Selection:
    """The search for the causes of `column`, which has `share` of alpha."""

    def __init__(
        self,
        table: Table,
        column: Column,
        binnings: Sequence[Binning],
        barred: Mapping[Binning, Role],
        settings: McarOptions,
        share: float,
        order: Array,
    ) -> None:
        self.table, self.binnings, self.barred, self.share = table, binnings, barred, share
        self.settings, self.lenient = settings, lenient(settings)
        self.fixed = settings.given_for(column.name)
        self.whole = self.indicator = Indicator.of(table, column)
        if table.group is None and len(self.whole.missing) > MOST_HOLES + MOST_VALUES:
            most = (
                (MOST_HOLES, MOST_VALUES)
                if 2 * column.holes < table.rows
                else (MOST_VALUES, MOST_HOLES)
            )
            self.whole = self.indicator = self.whole.thinned(order, *most)
        self.others = [x for x in binnings if x.column is not column]
        self._searched: dict[object, tuple[Indicator, Sequence[Hit]]] = {}
        self.entropy = hole_entropy(table, column)

    def choose(self, start: Mapping[Name, Ground]) -> Choice:
        """`start` has the causes of a column that goes missing with this one."""
        if not self.fixed and (by_segment := self._one_segment()):
            return by_segment
        choice = Choice(dict(start))
        is_clear = self._add_causes(choice)
        if not is_clear or choice.set_aside_by:
            is_clear = self._add_wider_holes(choice) or is_clear
        added = [split_cause(self.table, name)[0] for name in choice.reasons if name not in start]
        # Inherited causes stay, unless the other column's own holes now do their work.
        is_own = not start or any(_shared_holes(self.whole, column) for column in added)
        is_done = is_clear or choice.set_aside_by
        if is_own and is_done and len(choice.reasons) + len(choice.set_aside_by) > 1:
            # Stand-ins for the clock are not worth accepting unless they let the column pass.
            self._prune(choice, [] if is_clear else choice.set_aside_by)
        return choice

    def _one_segment(self) -> Choice | None:
        """A plain segment that leaves nothing to explain."""
        indicator, hits = self._hits([])
        if not hits or self._is_barred(min(hits, key=lambda hit: hit.log_p)):
            return None
        hits = [hit for hit in hits if not self._is_barred(hit)]
        allowed = [each for each in self.others if each not in self.barred]
        found = explain(indicator, hits, 0.0, allowed)
        first = found.causes[0]
        if not first.cuts or any(
            x.bins is not None and len(x.bins) > FEW_LABELS for x in first.cuts
        ):
            return None
        split = (account := replace(found, causes=(first,)).account(self.entropy)).causes[0]
        self.indicator = self.whole.within(~first.inside)
        is_enough = not split.gradual and not self._hits([])[1]
        self.indicator = self.whole
        grounds = {
            _name(each): Ground(indicator.column.name, each.column.name, account)
            for each in first.binnings
        }
        return Choice(grounds, is_segment=True) if is_enough else None

    def _add_causes(self, choice: Choice) -> bool:
        """False if hits remain."""
        while True:
            indicator, hits = self._hits([*choice.reasons])
            if not hits:
                return True
            cause = self._best_cause(indicator, [hit for hit in hits if not self._is_barred(hit)])
            incident = None if choice.recurring else self._incident(indicator, hits, cause)
            if incident is not None:
                self._set_aside(incident, choice)
                continue
            if cause is None or len(choice.reasons) >= MOST_CAUSES:
                return False
            fresh = {
                _name(binning): _shared_holes(self.whole, binning.column) or _ground(cause, binning)
                for binning in cause.binnings[:2]
                if binning not in self.barred
                and _name(binning) not in (*choice.reasons, *self.fixed)
            }
            if not fresh:
                return False
            choice.reasons |= fresh

    def _add_wider_holes(self, choice: Choice) -> bool:
        """Try the columns whose own holes take in most of these, as a cancellation's do."""
        at_hand, self.indicator = self.indicator, self.whole
        for name, reason in self._wider():
            if not self._hits([*choice.reasons, name])[1]:
                choice.reasons[name] = reason
                return True
        self.indicator = at_hand
        return False

    def _wider(self) -> list[tuple[Name, Ground]]:
        return [*wider_holes(self.table, self.whole, self.barred).items()][:MOST_WIDER]

    def _hits(self, causes: Sequence[Name]) -> tuple[Indicator, Sequence[Hit]]:
        """What `causes` leave to be explained, unless that is a trifle."""
        missing = self.indicator.missing
        if len(missing) < FEWEST_ROWS or min(missing.sum(), (~missing).sum()) < FEWEST_HOLES:
            return self.indicator, []
        if (key := (self.indicator, frozenset(causes))) not in self._searched:
            self._searched[key] = self._search(causes)
        return self._searched[key]

    def _search(self, causes: Sequence[Name]) -> tuple[Indicator, Sequence[Hit]]:
        given = [*dict.fromkeys([*self.fixed, *causes])]
        accepted = causes_given(self.table, given, self.binnings, self.settings.timezone)
        found = search_given(self.indicator, accepted, self.binnings, self.lenient, self.share)
        hits = [
            hit
            for hit in found.hits
            if hit.log_p <= np.log((self.settings if self._is_barred(hit) else self.lenient).alpha)
        ]
        # The surest hit is seldom a trifle, and then the others need no measuring.
        surest = sorted(hits, key=lambda hit: hit.log_p)[:1]
        is_clear = all(self._is_trifle(found.indicator, some) for some in (surest, hits) if some)
        return found.indicator, [] if is_clear else hits

    def _is_trifle(self, indicator: Indicator, hits: Sequence[Hit]) -> bool:
        left = explain(indicator, hits, self.lenient.min_effect * self.entropy)
        return is_trifle(left.information / self.entropy, left.gap, self.lenient.min_effect)

    def _is_barred(self, hit: Hit) -> bool:
        return any(
            binning in self.barred for binning in hit.binnings[: 1 if hit.shape == "linear" else 2]
        )

    def _best_cause(self, indicator: Indicator, hits: Sequence[Hit]) -> Explanation | None:
        """A column of very many values leaves few rows to compare, so it must say far more."""
        best = self._best(indicator, hits)
        if best is None or not any(map(_is_costly, best.binnings)):
            return best
        cheap = self._best(
            indicator, [hit for hit in hits if not any(map(_is_costly, hit.binnings))]
        )
        return cheap if cheap and cheap.information * COSTLY > best.information else best

    def _best(self, indicator: Indicator, hits: Sequence[Hit]) -> Explanation | None:
        """The one most telling cause, with its own information."""
        hits = [hit for hit in hits if hit.shape != "linear"] or hits
        if not hits:
            return None
        binnings = explain(indicator, hits, 0.0).causes[0].binnings
        own = explain(
            indicator, [hit for hit in hits if hit.binnings[: len(binnings)] == binnings], 0.0
        )
        return replace(own, causes=own.causes[:1])

    def _incident(
        self, indicator: Indicator, hits: Sequence[Hit], cause: Explanation | None
    ) -> Explanation | None:
        """The stretch of an id or a timestamp, if it says clearly more than `cause`."""
        single = [hit for hit in hits if len(hit.binnings) == 1 and self._is_barred(hit)]
        best = self._best(indicator, single)
        if best is None or (cause and cause.information >= NEARLY_AS_GOOD * best.information):
            return None
        # People look for an outage by its time.
        times = [
            hit
            for hit in single
            if hit.binnings[0].column.kind is Kind.TIME and not hit.binnings[0].part
        ]
        timed = self._best(indicator, times)
        return timed if timed and timed.information >= NEARLY_AS_GOOD * best.information else best

    def _set_aside(self, incident: Explanation, choice: Choice) -> None:
        if len(choice.set_aside_by) == MOST_INCIDENTS:
            choice.recurring, self.indicator = True, self.whole
            return
        found, indicator = incident.causes[0], self.indicator
        binning, share = found.binnings[0], found.inside.sum() / found.known.sum()
        # Later stretches are worth telling if they are short, and no rows in them were set aside.
        inside = binning.column.codes[indicator.rows][found.inside]
        codes = binning.column.codes[self.whole.rows]
        intact = not binning.ordered or len(inside) == np.count_nonzero(
            (codes >= inside.min()) & (codes <= inside.max())
        )
        if not choice.set_aside_by or (share < SHORT and intact):
            choice.incidents.append(
                (binning, _ground(replace(incident, indicator=indicator), binning))
            )
        choice.set_aside_by.append(binning.column.name)
        small = share <= 0.5
        kept = ~(found.inside if small else found.known & ~found.inside)
        self.indicator = indicator.within(kept)

    def _prune(self, choice: Choice, set_aside_by: Sequence[Name]) -> None:
        for cause in [*choice.reasons]:
            others = [each for each in choice.reasons if each != cause]
            if not self._hits([*others, *set_aside_by])[1]:
                del choice.reasons[cause]


def wider_holes(
    table: Table, indicator: Indicator, barred: Mapping[Binning, Role]
) -> dict[Name, Ground]:
    """The columns whose holes take in nearly all of these, the narrowest first, with reasons."""
    unsafe = {binning.column for binning in barred}
    return {
        other.name: reason
        for other in sorted(table.columns, key=lambda each: each.holes)
        if other.holes >= WIDER * indicator.column.holes
        and other not in unsafe
        and not other.is_free_text
        and (reason := _shared_holes(indicator, other))
    }


def _shared_holes(indicator: Indicator, other: Column) -> Ground | None:
    """The reason to accept `other`, if it is its holes that matter."""
    inside = other.missing[indicator.rows]
    counts = indicator.count(inside.astype(np.intp), indicator.propensities, 2)
    holes, rows = counts.holes.sum(), counts.rows.sum()
    rate, share = counts.holes[1:] / max(holes, 1), counts.rows[1:] / rows
    if not lie_within(rate, share, holes / rows, int(indicator.missing.sum())).all():
        return None
    found = Split(Segment((Missing(Feature(other.name)),)), counts.rate(1), counts.rate(0))
    return Ground(indicator.column.name, other.name, Causes((found,), (), is_given=False))


def _ground(explanation: Explanation, cause: Binning) -> Ground:
    return Ground(explanation.indicator.column.name, cause.column.name, explanation.account(1.0))


def _is_costly(binning: Binning) -> bool:
    column, levels = binning.column, len(binning.column.levels)
    repeats = levels * ROWS_PER_CODE <= column.filled
    return not binning.part and repeats and levels > max(MANY_VALUES, np.sqrt(column.filled) * 2)


def _name(binning: Binning) -> Name:
    return f"{binning.column.name}:{binning.part}" if binning.part else binning.column.name
