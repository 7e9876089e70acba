"""From the signs of a change to the one that a person should read, with rates before and after."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from missingness.engines.core.information import entropy
from missingness.engines.core.shifts import matching_shifts
from missingness.engines.core.tails import share_interval
from missingness.engines.drift.batch import Batch
from missingness.engines.drift.comparison import Comparison, Sign
from missingness.engines.drift.segments import segment_of
from missingness.engines.scan.partitions import partition
from missingness.engines.scan.shapes import Hit
from missingness.limits import OUTAGE_GAP
from missingness.plain import Name
from missingness.results.evidence import Interval, Rate, Shift, Split, is_trifle
from missingness.results.segment import LinearPredictor, Segment
from missingness.table import Array

MOST_CANDIDATES = 8
MOST_OUTAGES = 24
PLAUSIBLE = np.log(0.01)
LOCAL_COST = 4.0
AWKWARD_COST = 1.2
PREDICTOR_COST = 2.0
NEARLY_NEVER = 0.002
NEAR_TIE = 0.02
MANY_CELLS_GAIN = 0.5


@dataclass(frozen=True, eq=False)
class Place:
    """Where a change lies: the rows `inside`, which `where` describes, among finer `cells`."""

    columns: tuple[Name, ...]
    where: Segment | LinearPredictor
    inside: Array
    cells: tuple[Array, ...]
    is_sure: bool
    cost: float = 1.0
    before: float | None = None

    @property
    def partitions(self) -> tuple[Array, ...]:
        return self.inside.astype(np.intp), *self.cells


class ColumnChange:
    """The change in one column. At least one of `signs` is significant at `log_alpha`."""

    def __init__(
        self,
        batch: Batch,
        comparison: Comparison,
        signs: Sequence[Sign],
        log_alpha: float,
        min_effect: float,
    ) -> None:
        self.comparison, self.columns, self.log_alpha = comparison, batch.columns, log_alpha
        baseline_rows, rate_changed = comparison.model.rows, signs[0].corrected <= log_alpha
        self.column = comparison.indicator.column
        self.rate_before = comparison.model.rate
        # A propensity that the baseline puts at zero is not known to be that small.
        self.expected = expit(comparison.linear).clip(0.5 / baseline_rows, 1 - 0.5 / baseline_rows)
        self.everyone = np.zeros(len(self.expected), dtype=np.intp)
        self.overall = self._rate(self.everyone == 0)
        self.place: Place | None = None
        self.related_to: tuple[Name, ...] = ()
        local = [sign for sign in signs if sign.corrected < 0 and not sign.is_overall]
        local.sort(key=lambda sign: sign.corrected)
        self._choose(local, rate_changed)
        self.usual = comparison.propensities
        if comparison.model.variation.rate and not rate_changed:
            # An overall rate that is usual between batches is no part of the change.
            self.usual = expit(comparison.levelled(comparison.weights) - comparison.indicator.tilt)
        self.information, self.effect = self._measure()
        self.gap, self._min_effect = self._gap(self.place), min_effect
        if self.is_trifle:
            self._look_for_outage(local)

    @property
    def is_trifle(self) -> bool:
        return is_trifle(self.effect, self.gap, self._min_effect)

    def account(self) -> Shift:
        place = self.place
        if place is None:
            return Shift(
                self.overall, self.rate_before, None, (self._intervals(self.everyone == 0),)
            )
        two_cells, *finer = map(self._gain, place.partitions)
        return Shift(
            self.overall,
            self.rate_before,
            Split(place.where, *self._sides(place)),
            (self._intervals(place.inside), self._intervals(~place.inside)),
            is_wider=max(finer) - two_cells > max(MANY_CELLS_GAIN * two_cells, LOCAL_COST),
        )

    def _intervals(self, rows: Array) -> tuple[Interval, Interval]:
        """The baseline's rate for such rows, and the batch's."""
        comparison, rate = self.comparison, self._rate(rows)
        now, before = ((1 / each[rows]).sum() for each in (comparison.repeats, comparison.crowding))
        return (
            share_interval(rate.expected, before, before),
            share_interval(rate.seen, comparison.indicator.stands_for[rows].sum(), now),
        )

    def _choose(self, signs: Sequence[Sign], rate_changed: bool) -> None:
        """The place that explains most, unless the overall rate says it all."""
        surest: dict[object, Sign] = {}
        for sign in signs:
            key = sign.hit.binnings if sign.hit else (sign.cause, sign.cells is None)
            surest.setdefault(key, sign)
        places = {self._place(sign): sign for sign in [*surest.values()][:MOST_CANDIDATES]}
        whole = self._gain(self.everyone)
        merits = {
            place: (max(map(self._gain, place.partitions)) - whole) / place.cost
            for place in places
            if not place.inside.all()
        }
        if not any(
            places[place].corrected <= max(self.log_alpha, PLAUSIBLE)
            and (merit > LOCAL_COST or not rate_changed)
            for place, merit in merits.items()
        ):
            return
        self.place = best = max(merits, key=lambda place: merits[place])
        # Columns that pick out the same rows are equally to blame.
        slack = NEAR_TIE * best.inside.sum()
        ties = [each for each in merits if (each.inside != best.inside).sum() <= slack]
        names = (name for each in (best, *ties) for name in each.columns)
        self.related_to = tuple(dict.fromkeys(names))

    def _look_for_outage(self, signs: Sequence[Sign]) -> None:
        ranges = [
            sign
            for sign in signs
            if sign.corrected <= self.log_alpha
            and (sign.cells is not None or (sign.hit and sign.hit.span))
        ]
        for place in map(self._place, ranges[:MOST_OUTAGES]):
            if not place.inside.all() and self._gap(place) >= OUTAGE_GAP:
                self.place, self.related_to, self.gap = place, place.columns, self._gap(place)
                return

    def _place(self, sign: Sign) -> Place:
        is_sure = sign.corrected <= self.log_alpha
        if sign.hit is not None:
            found = partition(self.comparison.null, sign.hit)
            cost = _awkwardness(sign.hit)
            fine = tuple(cells.of_row for cells in found.fine)
            return Place(found.columns, found.where, found.inside, fine, is_sure, cost)
        cause = sign.cause
        assert cause is not None
        cells, chosen = self.comparison.cells[cause], sign.cells
        if chosen is None:
            chosen, is_sure = np.array([self._gains(cells).argmax()]), False
        inside = np.isin(cells, chosen)
        rows, holes = (np.array(each)[chosen].sum() for each in (cause.rows, cause.holes))
        columns = [self.columns[str(axis.column)] for axis in cause.axes]
        at_hand = np.arange(len(self.column.codes))[self.comparison.indicator.rows][inside]
        return Place(
            tuple(dict.fromkeys(column.name for column in columns)),
            segment_of(cause.axes, columns, chosen, at_hand),
            inside,
            (cells,),
            is_sure,
            cost=0.99 if len(columns) == 1 else AWKWARD_COST,
            before=holes / rows if rows and holes in (0, rows) else None,
        )

    def _gains(self, cells: Array) -> Array:
        """What each cell gains if its odds move, or if a share of its values or holes go."""
        weights, missing = self.comparison.weights, self.comparison.indicator.missing
        lines = (weights * missing, weights * self.expected, weights)
        holes, expected, rows = (np.bincount(cells, line) for line in lines)
        lost = np.maximum(holes - expected, 0) / np.maximum(rows - expected, 1e-12)
        filled = np.maximum(expected - holes, 0) / np.maximum(expected, 1e-12)
        linear = logit(self.expected)
        fits = [
            np.bincount(cells, weights * np.log(np.where(missing, each, 1 - each).clip(1e-12)))
            for each in (
                self.expected,
                self.expected * (1 - filled[cells]) + (1 - self.expected) * lost[cells],
                expit(linear + matching_shifts(cells, linear, holes, weights)[cells]),
            )
        ]
        return np.asarray(np.maximum(np.maximum(fits[1], fits[2]) - fits[0], 0))

    def _gain(self, cells: Array) -> float:
        gains = self._gains(cells)
        return float(gains.sum() - np.count_nonzero(gains))

    def _rate(self, rows: Array, before: float | None = None) -> Rate:
        indicator = self.comparison.indicator
        weights = indicator.stands_for[rows]
        total = max(float(weights.sum()), 1e-9)
        if before is None:
            before = float(weights @ self.comparison.propensities[rows]) / total
        if self.rate_before in (0, 1):
            before = self.rate_before
        # A fit only comes near the 0% or 100% of a rule.
        rarer = min(before, 1 - before)
        seen = rarer * (1 / self.comparison.crowding[rows]).sum()
        if self.comparison.cells and rarer < NEARLY_NEVER and seen < 0.5:
            before = float(round(before))
        return Rate(float(weights @ indicator.missing[rows]) / total, before)

    def _sides(self, place: Place) -> tuple[Rate, Rate]:
        return self._rate(place.inside, place.before), self._rate(~place.inside)

    def _gap(self, place: Place | None) -> float:
        sides = self._sides(place) if place is not None and place.is_sure else [self.overall]
        return max(abs(each.seen - each.expected) for each in sides)

    def _measure(self) -> tuple[float, float]:
        """The information between a hole and its batch, the two weighted equally, and its share."""
        options = [self.everyone]
        if self.place is not None:
            options += self.place.partitions
        information = max(0.0, *map(self._information, options))
        middle = (self.overall.seen + self.overall.expected) / 2
        return information, min(information / max(float(entropy(middle)), 1e-12), 1.0)

    def _information(self, cells: Array) -> float:
        indicator, weights = self.comparison.indicator, self.comparison.weights
        rows = np.maximum(np.bincount(cells, indicator.stands_for), 1e-9)
        now, before = (
            np.clip(np.bincount(cells, indicator.stands_for * each) / rows, 0, 1)
            for each in (indicator.missing, self.usual)
        )
        gained = entropy((now + before) / 2) - (entropy(now) + entropy(before)) / 2
        # By chance a cell gains 1 / (8 n), but never more than its few holes can tell.
        scale = np.bincount(cells, minlength=len(rows)) / rows / indicator.keep_rarer
        bias = np.minimum(
            scale / (8 * np.maximum(np.bincount(cells, weights), 1e-9)),
            entropy((now + before) / 2) / 2,
        )
        return float(rows @ (gained - bias) / rows.sum())


def _awkwardness(hit: Hit) -> float:
    """How much more a hit must explain to be worth reading. A label wins a tie with its number."""
    binning, *more = hit.binnings
    if more:
        return PREDICTOR_COST if hit.shape == "linear" else AWKWARD_COST
    return 1.0 if binning.is_named else 1.01 if binning.ordered else AWKWARD_COST
