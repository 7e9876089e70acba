"""From the signs of a change to the one that a person should read, with rates before and after."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import entr, expit

from missingness.engines.drift.comparison import Comparison, Sign
from missingness.engines.drift.wording import write_cells
from missingness.engines.information import divergence
from missingness.engines.mi_mcar.partitions import partition
from missingness.engines.phrases import missing_subject, percents, share_bar
from missingness.results import Breakdown
from missingness.settings import Name, Settings
from missingness.table import Array, Column
from missingness.verdict import OUTAGE_GAP, is_excused, join_names

MOST_CANDIDATES = 8
MOST_OUTAGES = 24
PLAUSIBLE = np.log(0.01)
LOCAL_COST = 4.0
AWKWARD_COST = 1.2
NEAR_TIE = 0.98
MANY_CELLS_GAIN = 1.5


@dataclass(frozen=True, eq=False)
class Place:
    """Where a change lies: the rows `inside` a condition, among finer `cells`."""

    columns: tuple[Name, ...]
    condition: Callable[[], str]
    inside: Array
    cells: tuple[Array, ...]
    is_sure: bool
    cost: float = 1.0
    before: float | None = None


@dataclass(frozen=True)
class Rates:
    rows: float
    seen: int
    now: float
    before: float


class Change:
    """The change in one column. At least one of `signs` is significant at `log_alpha`."""

    def __init__(
        self,
        comparison: Comparison,
        signs: Sequence[Sign],
        log_alpha: float,
        columns: dict[str, Column],
        baseline_rows: int,
        settings: Settings,
    ) -> None:
        self.comparison, self.columns, self.log_alpha = comparison, columns, log_alpha
        self.column = comparison.sample.column
        self.rate_before = comparison.model.holes / baseline_rows
        self.expected = expit(comparison.linear)
        self.everyone = np.zeros(len(self.expected), dtype=np.intp)
        self.overall = self._rates(self.everyone == 0)
        self.place: Place | None = None
        self.related_to: tuple[Name, ...] = ()
        plausible = sorted(
            (s for s in signs if s.corrected <= max(log_alpha, PLAUSIBLE) and not s.is_overall),
            key=lambda sign: sign.corrected,
        )
        self._choose(plausible, rate_changed=signs[0].corrected <= log_alpha)
        self.information, self.effect = self._measure()
        self.excused = is_excused(self.effect, self._gap(self.place), settings)
        if self.excused:
            self._look_for_outage(plausible)

    def describe(self, missing_with: Sequence[Name] = ()) -> str:
        who = missing_subject([self.column.name, *missing_with])
        if self.place is None:
            return self._describe_overall(who)
        inside, others = self._sides(self.place)
        now, before = percents(inside.now, inside.before)
        text = (
            f"{who} is missing in {now} of rows where {self.place.condition()} (baseline: {before})"
        )
        if others.seen:
            # Figures that differ by chance alone need no digits to tell them apart.
            now, before = (percents(each)[0] for each in (others.now, others.before))
            text += f", and in {now} of the others (baseline: {before})"
        two_cells = self._gain(self.place.inside.astype(np.intp))
        if (
            len(self.place.cells) == 1
            and self._gain(self.place.cells[0]) > MANY_CELLS_GAIN * two_cells
        ):
            text += f". Other rates by {join_names(self.place.columns)} have changed too"
        return f"{text}."

    def breakdown(self) -> Breakdown:
        sides = [("all rows", self.overall)]
        if self.place is not None:
            sides = list(
                zip((self.place.condition(), "the others"), self._sides(self.place), strict=True)
            )
        mass = self.comparison.weights.sum() / max(
            self.comparison.weights @ (self.comparison.odds * self.comparison.weights), 1e-9
        )
        bars = [
            bar
            for label, rates in sides
            if rates.seen
            for bar in (
                share_bar(f"{label}, baseline", rates.before, rates.rows, rates.seen * (mass - 1)),
                share_bar(f"{label}, now", rates.now, rates.rows, rates.seen),
            )
        ]
        by = join_names([*(self.place.columns if self.place else ()), "batch"])
        return Breakdown(f"share of {self.column.name} missing", by, tuple(bars))

    def _describe_overall(self, who: str) -> str:
        rate = self.overall.now
        now, before = percents(rate, self.rate_before)
        if not self.column.holes:
            return (
                f"{who} has no missing values, against {before} of rows in the baseline. "
                "They may have been filled or dropped upstream."
            )
        if not self.rate_before:
            return f"{who} is missing in {now} of rows, and had no missing values in the baseline."
        text = f"{who} is missing in {now} of rows, against {before} in the baseline"
        if abs(self.overall.before - self.rate_before) > 0.2 * abs(rate - self.overall.before):
            text += f" ({percents(self.overall.before, rate)[0]} expected for this mix of rows)"
        return f"{text}."

    def _choose(self, signs: Sequence[Sign], rate_changed: bool) -> None:
        surest: dict[object, Sign] = {}
        for sign in signs:
            surest.setdefault(
                sign.hit.views if sign.hit else (sign.cause, sign.cells is None), sign
            )
        places = [self._place(sign) for sign in [*surest.values()][:MOST_CANDIDATES]]
        whole = self._gain(self.everyone)
        merits = {
            place: (max(map(self._gain, (place.inside.astype(np.intp), *place.cells))) - whole)
            / place.cost
            for place in places
        }
        if not merits:
            return
        best = max(places, key=lambda place: merits[place])
        if merits[best] > LOCAL_COST or (not rate_changed and best.inside.mean() < 0.9):
            self.place = best
            # Columns that pick out the same rows are equally to blame.
            ties = [
                each
                for each in places
                if (each.inside != best.inside).sum() <= (1 - NEAR_TIE) * best.inside.sum()
            ]
            self.related_to = tuple(
                dict.fromkeys(name for each in (best, *ties) for name in each.columns)
            )

    def _look_for_outage(self, signs: Sequence[Sign]) -> None:
        ranges = [
            sign
            for sign in signs
            if sign.corrected <= self.log_alpha
            and (sign.cells is not None or (sign.hit and sign.hit.span))
        ]
        for place in map(self._place, ranges[:MOST_OUTAGES]):
            if self._gap(place) >= OUTAGE_GAP:
                self.place, self.related_to, self.excused = place, place.columns, False
                return

    def _place(self, sign: Sign) -> Place:
        is_sure = sign.corrected <= self.log_alpha
        if sign.hit is not None:
            found = partition(self.comparison.holes, sign.hit)
            names = tuple(dict.fromkeys(view.column.name for view in found.views))
            view, *more = found.views
            cost = (
                1.0
                if view.is_named and not more
                else AWKWARD_COST
                if more or not view.ordered
                else 1.01
            )
            fine = tuple(cells.of_row for cells in found.fine)
            return Place(names, lambda: found.condition, found.inside, fine, is_sure, cost)
        cause = sign.cause
        assert cause is not None
        cells, chosen = self.comparison.cells[cause], sign.cells
        if chosen is None:
            chosen, is_sure = np.array([self._gains(cells).argmax()]), False
        inside = np.isin(cells, chosen)
        rows, holes = (np.array(each)[chosen].sum() for each in (cause.rows, cause.holes))
        columns = [self.columns[str(axis.column)] for axis in cause.axes]
        at_hand = np.arange(len(self.column.codes))[self.comparison.sample.rows][inside]
        return Place(
            tuple(dict.fromkeys(column.name for column in columns)),
            lambda: write_cells(cause.axes, columns, chosen, at_hand),
            inside,
            (cells,),
            is_sure,
            cost=0.99 if len(columns) == 1 else AWKWARD_COST,
            before=holes / rows if rows and holes in (0, rows) else None,
        )

    def _gains(self, cells: Array) -> Array:
        weights = self.comparison.weights
        lines = (weights * self.comparison.sample.missing, weights * self.expected, weights)
        holes, expected, rows = (np.bincount(cells, line) for line in lines)
        # A chance that the baseline puts at zero is not known to be that small.
        slack = np.minimum(0.5, rows / 2)
        return divergence(
            holes,
            np.clip(expected, np.minimum(slack, holes), np.maximum(rows - slack, holes)),
            rows,
        )

    def _gain(self, cells: Array) -> float:
        gains = self._gains(cells)
        return float(gains.sum() - np.count_nonzero(gains))

    def _rates(self, rows: Array, before: float | None = None) -> Rates:
        sample = self.comparison.sample
        weights = sample.stands_for[rows]
        total = max(float(weights.sum()), 1e-9)
        if before is None:
            before = float(weights @ self.comparison.chances[rows]) / total
        if self.rate_before in (0, 1):
            before = self.rate_before
        return Rates(total, len(weights), float(weights @ sample.missing[rows]) / total, before)

    def _sides(self, place: Place) -> tuple[Rates, Rates]:
        return self._rates(place.inside, place.before), self._rates(~place.inside)

    def _gap(self, place: Place | None) -> float:
        sides = self._sides(place) if place is not None and place.is_sure else [self.overall]
        return max(abs(each.now - each.before) for each in sides if each.seen)

    def _measure(self) -> tuple[float, float]:
        """The information between a hole and its batch, the two weighted equally, and its share."""
        options = [self.everyone]
        if self.place is not None:
            options += [self.place.inside.astype(np.intp), *self.place.cells]
        information = max(0.0, *map(self._information, options))
        middle = (self.overall.now + self.overall.before) / 2
        return information, min(information / max(float(_entropy(np.array(middle))), 1e-12), 1.0)

    def _information(self, cells: Array) -> float:
        sample, weights = self.comparison.sample, self.comparison.weights
        rows = np.maximum(np.bincount(cells, sample.stands_for), 1e-9)
        now, before = (
            np.clip(np.bincount(cells, sample.stands_for * each) / rows, 0, 1)
            for each in (sample.missing, self.comparison.chances)
        )
        gained = _entropy((now + before) / 2) - (_entropy(now) + _entropy(before)) / 2
        # By chance a cell gains 1 / (8 n), but never more than its few holes can tell.
        scale = (
            np.bincount(cells, minlength=len(rows))
            / rows
            / max(sample.column.keep_missing, sample.column.keep_filled)
        )
        bias = np.minimum(
            scale / (8 * np.maximum(np.bincount(cells, weights), 1e-9)),
            _entropy((now + before) / 2) / 2,
        )
        return float(rows @ (gained - bias) / rows.sum())


def _entropy(shares: Array) -> Array:
    return np.asarray(entr(shares) + entr(1 - shares))
