"""Learning one column's model: add the surest cause, until the scan finds no more."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from missingness.engines.core.binning import Binning
from missingness.engines.core.indicator import Indicator, unit_weights
from missingness.engines.core.shifts import level_shift
from missingness.engines.core.tails import bernoulli_cumulants, sum_tail
from missingness.engines.core.together import nearly_same
from missingness.engines.drift.axes import Placed, in_cells, place
from missingness.engines.drift.cutting import reading_of
from missingness.engines.drift.effects import Fitted, fit_alone, fit_effects
from missingness.engines.drift.extensions import Extension, Extensions, by_presence
from missingness.engines.drift.pooling import Pool
from missingness.engines.drift.scanning import find_leads, under_model
from missingness.engines.drift.variation import three_figures, with_variances
from missingness.engines.scan.explain import span_gap
from missingness.engines.scan.shapes import Hit
from missingness.model.limits import FEWEST_HOLES, OUTAGE_GAP
from missingness.model.mechanism import Axis, Cause, ColumnModel, Variation
from missingness.model.plain import Name
from missingness.model.table import Array, Column

# Far more lenient than a gate, since a larger batch will show what the baseline only hints at.
WORTH_KEEPING = np.log(0.3)
SURE = np.log(1e-4)
MOST_ROUNDS, LAST_ROUNDS = 16, 6
LEAST_GAIN = 1.5
REPEATED_SHARE = 0.7
CONTROLS_PER_CASE = 4
FEWEST_CONTROLS = 2_500
MOST_CASES = 10_000


@dataclass(frozen=True, eq=False)
class _Term:
    axes: tuple[Axis, ...]
    placed: Placed
    faint: bool

    @property
    def key(self) -> object:
        """A finer term with the same key takes the place of a coarser one."""
        return frozenset(
            (axis.column, axis.reads, axis.is_ordered and axis.form) for axis in self.axes
        )


def bare_model(indicator: Indicator) -> ColumnModel:
    """One rate for all rows."""
    column, weights = indicator.column, indicator.stands_for
    rows, holes = max(round(weights.sum()), 1), round(weights[indicator.missing].sum())
    rate = np.clip(holes, 0.01, rows - 0.01) / rows
    return ColumnModel(column.name, rows, holes, round(float(logit(rate)), 4), zone=column.zone)


class ModelLearner:
    """Learns the holes of `whole`, with a level for each of its strata.

    Causes are chosen on a case-control sample, which has nearly all of the information in a
    fraction of the rows. Their effects are fitted on every row.
    """

    def __init__(self, pool: Pool, whole: Indicator, suspects: Sequence[Hit] | None = None) -> None:
        self.pool, self.whole, self.suspects = pool, whole, suspects
        self.several = pool.count > 1
        self.earlier: Sequence[Column] = ()
        self.is_barred: Callable[[Hit, Column], bool] = lambda hit, column: False
        self.bare = bare_model(whole)
        self.events = int(min(whole.missing.sum(), (~whole.missing).sum()))
        self.terms: list[_Term] = []
        self.spent: set[object] = set()
        self.left: Sequence[Hit] = ()
        self.controls = max(CONTROLS_PER_CASE * self.events, FEWEST_CONTROLS)
        self._move_to(self._sample(min(self.controls, MOST_CASES)), None)
        self.sampled = self.indicator

    def _sample(self, most: int) -> Indicator:
        """At most so many holes, and so many values. Units are kept whole."""
        whole = self.whole
        is_worthwhile = len(whole.missing) > 1.5 * (most + min(self.events, most))
        is_thinned = is_worthwhile and whole.units is None
        return whole.thinned(self.pool.order, most, most) if is_thinned else whole

    def _move_to(self, indicator: Indicator, start: Sequence[Array] | None) -> None:
        """Fit the terms so far on these rows."""
        self.indicator = indicator
        self.offset = np.full(len(indicator.missing), self.bare.intercept) + indicator.tilt
        self.level = in_cells(indicator.stratum, self.pool.count)
        self.terms = [self._term(term.axes, term.faint) for term in self.terms]
        self.weights = self._unit_weights(self.offset)
        if start is None:
            self.fitted = fit_alone(self.level, indicator.missing, self.offset, self.weights)
        elif self.several and indicator is self.whole:
            self.fitted = self._nudged(start)
        else:
            self.fitted = self._refit(start)

    def _nudged(self, start: Sequence[Array]) -> Fitted:
        """Each term in turn is put right where the sample had too few of a cell's values."""
        placed, effects = [self.level, *(term.placed for term in self.terms)], list(start)
        linear = self.offset + sum(map(Placed.effect, placed, effects))
        for at in (*range(1, len(placed)), 0):
            fitted = fit_alone(
                placed[at], self.indicator.missing, linear, self.weights, effects[at]
            )
            effects[at], linear = fitted.effects[0], fitted.linear
        return replace(fitted, effects=effects)

    def _term(self, axes: tuple[Axis, ...], faint: bool) -> _Term:
        columns = [self.pool.columns[axis.column] for axis in axes]
        return _Term(axes, place(axes, columns, self.indicator.rows, exactly=True), faint)

    @property
    def has_noise(self) -> bool:
        """Whether enough is left, beyond the model, for anything more to show."""
        left = np.abs(self.indicator.missing - expit(self.fitted.linear)).sum()
        return bool(min(left, self.events) >= FEWEST_HOLES)

    def leads(self, among: Sequence[Hit] | None = None) -> list[Hit]:
        """What the model so far leaves unexplained, along the columns of the hits `among`."""
        if not self.has_noise:
            return []
        if among is None and all(term.faint for term in self.terms):
            among = self.suspects
        leads = find_leads(self.null(), self.pool.binnings, among) if among != [] else []
        # What several batches only hint at counts as variation between them.
        return [each for each in leads if each.log_p < (SURE if self.several else WORTH_KEEPING)]

    def learn(
        self, earlier: Sequence[Column], is_barred: Callable[[Hit, Column], bool]
    ) -> ColumnModel:
        """It may lean on the holes of `earlier`, and on any values that are not barred."""
        self.earlier, self.is_barred = earlier, is_barred
        if earlier and self.events >= FEWEST_HOLES:
            # A column that goes missing with another needs no search to say so.
            _, closest = min(self._shared_holes(), key=lambda each: each[0], default=(0, None))
            if (
                closest
                and nearly_same([self.whole.missing, closest.missing[self.whole.rows]], None).all()
            ):
                self._add_best([by_presence(closest)], faint=False)
        self._add_terms(self.leads())
        if self.controls > MOST_CASES and self.indicator is not self.whole:
            self._move_to(self._sample(self.controls), self.fitted.effects)
            self._add_terms(self.leads())
        return self._on_every_row()

    def refitted(self, whole: Indicator) -> ColumnModel:
        """The same causes on other rows."""
        self.whole, self.bare = whole, bare_model(whole)
        self._move_to(self._sample(self.controls), self.fitted.effects)
        return self._on_every_row()

    def _on_every_row(self) -> ColumnModel:
        self.sampled = self.null()
        if self.indicator is not self.whole:
            self._move_to(self.whole, self.fitted.effects)
            if not self.several and any(each.log_p < SURE for each in self.left):
                self._add_outages()
        return self._model(self.left)

    def _add_outages(self) -> None:
        """Where the rounds ran out. An outage left unexplained would fail the accepted batch."""
        self.spent.clear()
        for _ in range(LAST_ROUNDS):
            self.sampled, self.left = self.null(), self.leads(self.left)
            spans = (each for each in self.left if each.span and each.log_p < SURE)
            outages = [each for each in spans if span_gap(self.sampled, each) >= OUTAGE_GAP / 2]
            if not outages or not self._grow(self.sampled, outages):
                break

    def _add_terms(self, leads: Sequence[Hit]) -> None:
        """The leads are looked at again after each term, and all columns once they are spent."""
        is_full = True
        for _ in range(MOST_ROUNDS):
            if self._grow(self.null(), leads):
                leads, is_full = self.leads(leads), False
            elif is_full or self.several:
                break
            else:
                leads, is_full = self.leads(), True
        self.left = leads

    def null(self) -> Indicator:
        weights = None if self.indicator.units is None else self.weights
        return under_model(self.indicator, self.fitted.linear, weights)

    def _grow(self, indicator: Indicator, leads: Sequence[Hit]) -> bool:
        queue: list[tuple[float, Hit | Column]] = [(lead.log_p, lead) for lead in leads]
        queue += self._shared_holes() if self.earlier else ()
        in_use = [term.axes for term in self.terms]
        options: Iterable[Extension]
        for log_p, source in sorted(queue, key=lambda each: each[0]):
            if isinstance(source, Column):
                key: object = source
                options = [by_presence(source)]
            else:
                extensions = Extensions(indicator, source, in_use, self.events)
                key = (extensions.binnings, source.shape == "range")
                is_open = all(self._may_use(source, each) for each in extensions.binnings)
                options = extensions if is_open else ()
            if key not in self.spent:
                if self._add_best(options, faint=bool(log_p > SURE)):
                    return True
                self.spent.add(key)
        return False

    def _may_use(self, hit: Hit, binning: Binning) -> bool:
        if binning.column.personal or self.is_barred(hit, binning.column):
            return False
        # With several batches, what happens at one time is part of how batches differ.
        return not (self.several and reading_of(binning) == "time")

    def _shared_holes(self) -> Iterator[tuple[float, Column]]:
        propensities = expit(self.fitted.linear)
        residuals = self.weights * (self.indicator.missing - propensities)
        lines = np.array(
            [residuals, *(self.weights * k for k in bernoulli_cumulants(propensities))]
        )
        masks = np.array([each.missing[self.indicator.rows] for each in self.earlier], np.float32)
        sums = lines.astype(np.float32) @ masks.T
        log_ps = sum_tail(*sums.astype(float)) + np.log(2 * len(self.earlier))
        for at in np.flatnonzero(log_ps < SURE).tolist():
            # With the variance of a contrast, it competes fairly with the other leads.
            yield log_ps[at] / max(1 - sums[1, at] / lines[1].sum(), 0.05), self.earlier[at]

    def _add_best(self, options: Iterable[Extension], faint: bool) -> bool:
        """Add the option that gains most by Akaike's criterion, if the batches agree on it."""
        missing, current = self.indicator.missing, {term.key: term for term in self.terms}
        trials = []
        for axes, cost in options:
            term = self._term(axes, faint)
            old = current.get(term.key)
            if old is not None and old.axes == axes:
                continue
            if self.several and not self._batches_agree(term.placed):
                continue
            trial = fit_alone(term.placed, missing, self.fitted.linear, self.weights)
            cells = _cells_used(term) - (_cells_used(old) if old else 0)
            if (gain := self.fitted.loss - trial.loss) > LEAST_GAIN:
                trials.append((gain - cells - cost, term, trial.effects[0], old))
        if not trials:
            return False
        _, term, effects, old = max(trials, key=lambda each: each[0])
        start = dict(zip(self.terms, self.fitted.effects[1:], strict=True))
        if old is not None:
            term = _Term(term.axes, term.placed, faint and old.faint)
            del start[old]
        start[term] = effects
        self.terms = list(start)
        self.weights = self._unit_weights(self.fitted.linear)
        self.fitted = self._refit([self.fitted.effects[0], *start.values()])
        return True

    def _batches_agree(self, placed: Placed) -> bool:
        """Whether most of what these cells show comes back from batch to batch.

        The rest, such as a storm on the 8th of one month, is part of how batches differ.
        """
        propensities, batches = expit(self.fitted.linear), self.indicator.stratum
        cells, shape = batches * placed.width + placed.cells, (self.level.width, placed.width)
        excess, variance = (
            np.bincount(cells, self.weights * each, shape[0] * shape[1]).reshape(shape)
            for each in (self.indicator.missing - propensities, propensities * (1 - propensities))
        )
        scale = variance.sum(axis=0) + 1
        shown = (excess.sum(axis=0) ** 2 / scale).sum()
        repeated = shown - (excess**2 / scale).sum()
        shares = variance.sum(axis=1) / variance.sum()
        beyond_chance = max(shown - (variance / scale).sum(), 1.0)
        return bool(repeated > REPEATED_SHARE * (1 - shares @ shares) * beyond_chance)

    def _refit(self, start: Sequence[Array]) -> Fitted:
        placed = [self.level, *(term.placed for term in self.terms)]
        return fit_effects(placed, self.indicator.missing, self.offset, self.weights, start)

    def _unit_weights(self, linear: Array) -> Array:
        if self.indicator.units is None:
            return np.ones(len(linear))
        return unit_weights(self.indicator.units, self.indicator.missing, expit(linear))

    def _model(self, leads: Sequence[Hit]) -> ColumnModel:
        indicator, causes = self.indicator, []
        for term, effects in zip(self.terms, self.fitted.effects[1:], strict=True):
            rows, holes = (
                np.rint(np.bincount(term.placed.cells, each, term.placed.width))
                .astype(int)
                .tolist()
                for each in (indicator.stands_for, indicator.stands_for * indicator.missing)
            )
            rounded = (np.round(effects, 3) + 0.0).tolist()
            causes.append(Cause(term.axes, tuple(rows), tuple(holes), tuple(rounded), term.faint))
        intercept = self.bare.intercept
        if causes:
            linear = self.fitted.linear - self.level.effect(self.fitted.effects[0])
            mean = float(
                self.fitted.effects[0] @ np.bincount(self.level.cells, None, self.level.width)
            )
            mean /= len(linear)
            intercept += mean + level_shift(linear + mean, indicator.missing, self.weights)
        # Effects that were only nudged are known as well as the sample shows them.
        known = self.sampled if self.several else self.null()
        counted, whole = (
            known.total(known.missing * 1, size=2),
            np.bincount(known.missing, known.stands_for, 2),
        )
        worth = [
            three_figures(min(counted[at] / whole[at], 1) if whole[at] else 1) for at in (1, 0)
        ]
        return replace(
            self.bare,
            intercept=round(intercept, 4),
            causes=tuple(causes),
            worth=(worth[0], worth[1]),
            variation=Variation() if self.several else self._unexplained(leads),
        )

    def _unexplained(self, leads: Sequence[Hit]) -> Variation:
        """What the search still finds was in the accepted batch too, so it is no change."""
        rate = self.sampled.missing.mean()
        information = self.sampled.total(self.sampled.stratum).sum() * rate * (1 - rate)
        left: dict[Name | None, float] = {}
        for lead in leads:
            # Half its square, which puts the same again well within the usual.
            variance = -lead.log_tail / information / 2
            left[lead.column] = max(left.get(lead.column, 0.0), variance)
        return with_variances(Variation(), left)


def _cells_used(term: _Term) -> int:
    return int(np.count_nonzero(np.bincount(term.placed.cells)))
