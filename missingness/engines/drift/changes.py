"""From the signs of a change to the one that a person should read, with rates before and after."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from missingness.engines.drift.batch import Batch
from missingness.engines.drift.comparison import Comparison, Sign
from missingness.engines.drift.logistic import matching_shifts
from missingness.engines.drift.wording import write_cells
from missingness.engines.information import entropy
from missingness.engines.mi_mcar.partitions import partition
from missingness.engines.phrases import missing_subject, percents, share_bar
from missingness.engines.shapes import Hit
from missingness.results import Breakdown
from missingness.settings import Name, Settings
from missingness.table import Array
from missingness.verdict import OUTAGE_GAP, is_excused, join_names

MOST_CANDIDATES = 8
MOST_OUTAGES = 24
PLAUSIBLE = np.log(0.01)
LOCAL_COST = 4.0
AWKWARD_COST = 1.2
BLEND_COST = 2.0
NEARLY_NEVER = 0.002
NEAR_TIE = 0.02
MANY_CELLS_GAIN = 0.5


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

    @property
    def partitions(self) -> tuple[Array, ...]:
        return self.inside.astype(np.intp), *self.cells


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
        batch: Batch,
        comparison: Comparison,
        signs: Sequence[Sign],
        log_alpha: float,
        settings: Settings,
    ) -> None:
        self.comparison, self.columns, self.log_alpha = comparison, batch.columns, log_alpha
        baseline_rows, rate_changed = comparison.model.rows, signs[0].corrected <= log_alpha
        self.column = comparison.sample.column
        self.rate_before = comparison.model.rate
        # A chance that the baseline puts at zero is not known to be that small.
        self.expected = expit(comparison.linear).clip(0.5 / baseline_rows, 1 - 0.5 / baseline_rows)
        self.everyone = np.zeros(len(self.expected), dtype=np.intp)
        self.overall = self._rates(self.everyone == 0)
        self.place: Place | None = None
        self.related_to: tuple[Name, ...] = ()
        local = [sign for sign in signs if sign.corrected < 0 and not sign.is_overall]
        local.sort(key=lambda sign: sign.corrected)
        self._choose(local, rate_changed)
        self.usual = comparison.chances
        if comparison.model.variation.rate and not rate_changed:
            # An overall rate that is usual between batches is no part of the change.
            self.usual = expit(comparison.levelled(comparison.weights) - comparison.sample.tilt)
        self.information, self.effect = self._measure()
        self.excused = is_excused(self.effect, self._gap(self.place), settings)
        if self.excused:
            self._look_for_outage(local)

    def describe(self, missing_with: Sequence[Name] = ()) -> str:
        who = missing_subject([self.column.name, *missing_with])
        if self.place is None:
            return self._describe_overall(who)
        inside, others = self._sides(self.place)
        now, before = percents(inside.now, inside.before)
        # Figures that differ by chance alone need no digits to tell them apart.
        elsewhere, usual = (percents(each)[0] for each in (others.now, others.before))
        text = (
            f"{who} is missing in {now} of rows where {self.place.condition()} "
            f"(baseline: {before}), and in {elsewhere} of the others (baseline: {usual})"
        )
        two_cells, *finer = map(self._gain, self.place.partitions)
        if max(finer) - two_cells > max(MANY_CELLS_GAIN * two_cells, LOCAL_COST):
            text += f". Other rates by {join_names(self.place.columns)} have changed too"
        return f"{text}."

    def breakdown(self) -> Breakdown:
        sides = {"all rows": self.everyone == 0}
        if self.place is not None:
            sides = {self.place.condition(): self.place.inside, "the others": ~self.place.inside}
        bars = []
        for label, rows in sides.items():
            rates = self._rates(rows)
            now = (1 / self.comparison.repeats[rows]).sum()
            before = (1 / self.comparison.odds[rows]).sum()
            bars.append(share_bar(f"{label}, baseline", rates.before, before, before))
            bars.append(share_bar(f"{label}, now", rates.now, rates.rows, now))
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
        """The place that explains most, unless the overall rate says it all."""
        surest: dict[object, Sign] = {}
        for sign in signs:
            key = sign.hit.views if sign.hit else (sign.cause, sign.cells is None)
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
                self.place, self.related_to, self.excused = place, place.columns, False
                return

    def _place(self, sign: Sign) -> Place:
        is_sure = sign.corrected <= self.log_alpha
        if sign.hit is not None:
            found = partition(self.comparison.holes, sign.hit)
            names = tuple(dict.fromkeys(view.column.name for view in found.views))
            cost = _awkwardness(sign.hit)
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
        """What each cell gains if its odds move, or if a share of its values or holes go."""
        weights, missing = self.comparison.weights, self.comparison.sample.missing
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

    def _rates(self, rows: Array, before: float | None = None) -> Rates:
        sample = self.comparison.sample
        weights = sample.stands_for[rows]
        total = max(float(weights.sum()), 1e-9)
        if before is None:
            before = float(weights @ self.comparison.chances[rows]) / total
        if self.rate_before in (0, 1):
            before = self.rate_before
        # A fit only comes near the 0% or 100% of a rule.
        rarer = min(before, 1 - before)
        seen = rarer * (1 / self.comparison.odds[rows]).sum()
        if self.comparison.cells and rarer < NEARLY_NEVER and seen < 0.5:
            before = float(round(before))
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
            options += self.place.partitions
        information = max(0.0, *map(self._information, options))
        middle = (self.overall.now + self.overall.before) / 2
        return information, min(information / max(float(entropy(middle)), 1e-12), 1.0)

    def _information(self, cells: Array) -> float:
        sample, weights = self.comparison.sample, self.comparison.weights
        rows = np.maximum(np.bincount(cells, sample.stands_for), 1e-9)
        now, before = (
            np.clip(np.bincount(cells, sample.stands_for * each) / rows, 0, 1)
            for each in (sample.missing, self.usual)
        )
        gained = entropy((now + before) / 2) - (entropy(now) + entropy(before)) / 2
        # By chance a cell gains 1 / (8 n), but never more than its few holes can tell.
        scale = (
            np.bincount(cells, minlength=len(rows))
            / rows
            / max(sample.column.keep_missing, sample.column.keep_filled)
        )
        bias = np.minimum(
            scale / (8 * np.maximum(np.bincount(cells, weights), 1e-9)),
            entropy((now + before) / 2) / 2,
        )
        return float(rows @ (gained - bias) / rows.sum())


def _awkwardness(hit: Hit) -> float:
    """How much more a hit must explain to be worth reading. A label wins a tie with its number."""
    view, *more = hit.views
    if more:
        return BLEND_COST if hit.shape == "blend" else AWKWARD_COST
    return 1.0 if view.is_named else 1.01 if view.ordered else AWKWARD_COST
