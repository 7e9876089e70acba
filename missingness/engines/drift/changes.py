"""From the signs of a change to the one that a person should read, with rates before and after."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from missingness.engines.core.binning import Binning, presence_of
from missingness.engines.core.information import entropy
from missingness.engines.core.shifts import matching_shifts
from missingness.engines.core.tails import share_interval
from missingness.engines.drift.comparison import Comparison, Sign
from missingness.engines.scan.cuts import Cut, Surplus, best_cut
from missingness.engines.scan.explain import best_segment, with_room
from missingness.engines.scan.partitions import (
    Partition,
    described_by,
    known_in,
    partition,
    spanned,
)
from missingness.model.evidence import Dependence, Interval, Rate, Shift, Split, is_trifle
from missingness.model.limits import OUTAGE_GAP
from missingness.model.plain import Name
from missingness.model.table import Array, Column

MOST_CANDIDATES = 5
MOST_OUTAGES = 24
PLAUSIBLE = np.log(0.01)
# In nats: what a segment must gain over an even change, beyond the log of the number tried.
LOCAL_COST = 4.0
PREDICTOR_COST = 2.0
NEARLY_NEVER = 0.002
NEAR_TIE = 0.02
MANY_CELLS_GAIN = 0.5


class ColumnChange:
    """The change in one indicator. At least one of `signs` is significant at `log_alpha`.

    It may be placed along `binnings`, or by the holes of the `inputs` of its model.
    """

    def __init__(
        self,
        comparison: Comparison,
        signs: Sequence[Sign],
        binnings: Sequence[Binning],
        inputs: Sequence[Column],
        log_alpha: float,
        min_effect: float,
    ) -> None:
        indicator, model = comparison.indicator, comparison.model
        self.comparison, self.column, self._min_effect = comparison, indicator.column, min_effect
        self.binnings = [each for each in binnings if each.column is not self.column]
        self._presences = [
            presence_of(each) for each in inputs if 0 < each.filled < len(each.codes)
        ]
        # A propensity that the baseline puts at zero is not known to be that small.
        self.expected = expit(comparison.linear).clip(0.5 / model.rows, 1 - 0.5 / model.rows)
        self.everyone = np.zeros(len(self.expected), dtype=np.intp)
        self.overall = self._rate(self.everyone == 0)
        even = max(self._fits(self.everyone)[1:], key=lambda each: self._log_likelihood(each).sum())
        offset = logit(even.clip(1e-6, 1 - 1e-6)) if np.ptp(even) > 1e-9 else None
        self.null = replace(indicator, strata=None, offset=offset)

        self.place: Partition | None = None
        self.related_to: tuple[Name, ...] = ()
        local = [sign for sign in signs if sign.log_p < 0 and not sign.is_overall]
        local.sort(key=lambda sign: sign.log_p)
        rate_changed = signs[0].log_p <= log_alpha
        if local and (local[0].log_p <= max(log_alpha, PLAUSIBLE) or rate_changed):
            self._choose(local, rate_changed)
        self.usual = comparison.propensities
        if model.variation.rise and not rate_changed:
            # An overall rate that is usual between batches is no part of the change.
            self.usual = expit(comparison.levelled(comparison.weights) - indicator.tilt)
        self.information, self.effect = self._measure()
        self.gap = abs(self.overall.seen - self.overall.expected)
        self._look_for_outage([sign for sign in local if sign.log_p <= log_alpha])

    @property
    def is_trifle(self) -> bool:
        return is_trifle(self.effect, self.gap, self._min_effect)

    def dependence(self, p_value: float, missing_with: Sequence[Name] = ()) -> Dependence:
        names = self.column.name, tuple(missing_with), self.related_to
        sizes = self.information, self.effect
        return Dependence(*names, p_value, *sizes, self._account(), self.effect, self.gap)

    def _account(self) -> Shift:
        place, model = self.place, self.comparison.model
        shift = Shift(self.overall, model.rate, None, (self._intervals(self.everyone == 0),))
        if place is None:
            return shift
        two_cells, *finer = map(self._gain, _partitions(place))
        sides = self._rate(place.inside), self._rate(~place.inside)
        if had := self._counted(place):
            sides = replace(sides[0], expected=had[0]), replace(sides[1], expected=had[1])
        own = max(self.null.information(each, place.known)[0] for each in _partitions(place))
        effect = float(np.clip(own / max(float(entropy(self.overall.seen)), 1e-12), 0, 1))
        return replace(
            shift,
            cause=with_room(Split(place.where, *sides, effect=effect), self.null, place),
            sides=(self._intervals(place.inside), self._intervals(~place.inside)),
            is_wider=max(finer) - two_cells > max(MANY_CELLS_GAIN * two_cells, LOCAL_COST),
            is_modelled=bool(model.causes) and not had,
        )

    def _counted(self, place: Partition) -> tuple[float, float] | None:
        """The baseline's own rates inside and outside, if it has counted just these labels."""
        for cause, cells in self.comparison.cells.items():
            axis, chosen = cause.axes[0], np.unique(cells[place.inside])
            if (
                cause.columns != place.columns
                or not place.cuts
                or axis.is_ordered
                or len(cause.axes) > 1
            ):
                continue
            rows, holes = (np.array(each)[chosen].sum() for each in (cause.rows, cause.holes))
            is_same = axis.size not in chosen and (np.isin(cells, chosen) == place.inside).all()
            if is_same and 0 < rows < sum(cause.rows) and not place.cuts[0].negated:
                return holes / rows, (sum(cause.holes) - holes) / (sum(cause.rows) - rows)
        return None

    def _intervals(self, rows: Array) -> tuple[Interval, Interval]:
        """The baseline's rate for such rows, and the batch's."""
        comparison, rate = self.comparison, self._rate(rows)
        now, before = ((1 / each[rows]).sum() for each in (comparison.repeats, comparison.crowding))
        return share_interval(rate.expected, before, before), share_interval(
            rate.seen, rate.rows, now
        )

    def _choose(self, signs: Sequence[Sign], rate_changed: bool) -> None:
        """The rows that have changed most, unless an even change says it all."""
        surest: dict[object, Sign] = {}
        for sign in signs:
            surest.setdefault(sign.hit.binnings if sign.hit else sign.cause, sign)
        leading = [*surest.values()][:MOST_CANDIDATES]
        rise = 1 if self.overall.seen >= self.overall.expected else -1
        places, seeds = [], []
        for way in (rise,) if rate_changed else (rise, -rise):
            found = [seed for sign in leading for seed in self._seeds(sign, way)]
            places += [each for each in found if each.predictor]
            if found := [each for each in found if each.cuts]:
                places.append(best_segment(self.null, found, self.binnings, way))
                seeds += found
        whole = self._gain(self.everyone)

        def merit(place: Partition) -> float:
            # Of two sides, the one that has moved from the baseline is named.
            inside, outside = self._gains((~place.inside).astype(np.intp), 2)
            gain = max(map(self._gain, _partitions(place))) - whole
            return gain / (PREDICTOR_COST if place.predictor or inside < outside else 1)

        merits = {place: merit(place) for place in places if 0 < place.inside.mean() < 1}
        if not merits:
            return
        best = max(merits, key=lambda place: merits[place])
        tried = max(len(best.cuts), 1) * np.log(len(self.expected) ** 0.5 * len(self.binnings) + 1)
        if rate_changed and merits[best] < LOCAL_COST + tried:
            return
        # Columns that pick out the same rows are equally to blame.
        slack = NEAR_TIE * best.inside.sum()
        ties = [
            name for x in seeds if (x.inside != best.inside).sum() <= slack for name in x.columns
        ]
        for binning in (each for each in self.binnings if each.discrete):
            bins = binning.bins[self.null.rows]
            commonest = np.bincount(bins[best.inside]).argmax()
            if commonest < binning.size and ((bins == commonest) != best.inside).sum() <= slack:
                ties.append(binning.column.name)
        self.place, self.related_to = best, tuple(dict.fromkeys([*best.columns, *ties]))

    def _seeds(self, sign: Sign, way: int) -> list[Partition]:
        if sign.hit is not None:
            return [partition(self.null, sign.hit, way)]
        names = {str(name) for name in sign.columns}
        own = (
            each for each in (*self.binnings, *self._presences) if str(each.column.name) in names
        )
        cuts = (
            best_cut(Surplus.of(self.null, known, way), each)
            for each in own
            if (known := known_in(self.null, [each])).any()
        )
        return [described_by(self.null, [cut]) for cut in cuts if cut]

    def _look_for_outage(self, signs: Sequence[Sign]) -> None:
        """A change that is small for the table may be an outage of a few rows."""
        for sign in signs[:MOST_OUTAGES] if self.is_trifle else ():
            if (rows := self.comparison.rows_of(sign)) is None:
                continue
            rate = self._rate(rows)
            if abs(gap := rate.seen - rate.expected) < OUTAGE_GAP:
                continue
            self.gap, way = abs(gap), 1 if gap > 0 else -1
            found = [spanned(self.null, sign.hit, way)] if sign.hit else self._seeds(sign, way)
            for binning in (
                x for each in found for x in each.binnings if x.is_named and not sign.hit
            ):
                bins = np.unique(binning.bins[self.null.rows][rows])
                if bins[-1] < binning.size:
                    found = [*found, described_by(self.null, [Cut(binning, bins)])]
            for place in sorted(found, key=lambda each: (each.inside != rows).sum())[:1]:
                self.place, self.related_to = place, place.columns
            return

    def _fits(self, cells: Array) -> list[Array]:
        """The propensities as they were, if a share of values or holes go, and if the odds move."""
        weights, missing = self.comparison.weights, self.comparison.indicator.missing
        lines = (weights * missing, weights * self.expected, weights)
        holes, expected, rows = (np.bincount(cells, line) for line in lines)
        lost = np.maximum(holes - expected, 0) / np.maximum(rows - expected, 1e-12)
        filled = np.maximum(expected - holes, 0) / np.maximum(expected, 1e-12)
        fits = [
            self.expected,
            self.expected * (1 - filled[cells]) + (1 - self.expected) * lost[cells],
        ]
        if np.ptp(linear := logit(self.expected)) > 1e-9:
            fits.append(expit(linear + matching_shifts(cells, linear, holes, weights)[cells]))
        return fits

    def _log_likelihood(self, propensities: Array) -> Array:
        chances = np.where(self.comparison.indicator.missing, propensities, 1 - propensities)
        return np.asarray(self.comparison.weights * np.log(chances.clip(1e-12)))

    def _gains(self, cells: Array, size: int = 0) -> Array:
        """What each cell gains by a change of its own."""
        fits = [np.bincount(cells, self._log_likelihood(each), size) for each in self._fits(cells)]
        return np.asarray(np.max(fits, axis=0) - fits[0])

    def _gain(self, cells: Array) -> float:
        gains = self._gains(cells)
        return float(gains.sum() - np.count_nonzero(gains))

    def _rate(self, rows: Array) -> Rate:
        comparison, weights = self.comparison, self.comparison.indicator.stands_for[rows]
        total = max(float(weights.sum()), 1e-9)
        before = float(weights @ comparison.propensities[rows]) / total
        # A fit only comes near the 0% or 100% of a rule.
        rarer = min(before, 1 - before)
        seen = rarer * (1 / comparison.crowding[rows]).sum()
        if not comparison.model.causes:
            before = comparison.model.rate
        elif rarer < NEARLY_NEVER and seen < 0.5:
            before = float(round(before))
        return Rate(float(weights @ comparison.indicator.missing[rows]) / total, before, total)

    def _measure(self) -> tuple[float, float]:
        """The information between a hole and its batch, the two weighted equally, and its share."""
        options = [self.everyone, *(_partitions(self.place) if self.place else ())]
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


def _partitions(place: Partition) -> list[Array]:
    """Its rows and the others, and then finer cells."""
    return [place.inside.astype(np.intp), *(cells.of_row for cells in place.fine)]
