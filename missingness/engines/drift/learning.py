"""Learning one column's model: add the surest cause, until MI-MCAR's search finds no more."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from missingness.engines.drift.axes import Placed, in_cells, place
from missingness.engines.drift.cutting import Ruler, label_axis, reading_of
from missingness.engines.drift.logistic import Fitted, fit_effects, matching_shifts
from missingness.engines.drift.mechanism import Axis, Cause, Model, Variation
from missingness.engines.drift.pooling import Pool
from missingness.engines.drift.scanning import Lead, find_leads, holes_under
from missingness.engines.drift.variation import from_variances, three_figures
from missingness.engines.holes import Holes, unit_weights
from missingness.engines.mi_mcar.partitions import partition
from missingness.engines.shapes import Hit
from missingness.engines.tails import bernoulli_cumulants, sum_tail
from missingness.engines.views import View
from missingness.settings import Name
from missingness.table import Array, Column
from missingness.verdict import FEWEST_HOLES

# Far more lenient than a gate, since a larger batch will show what the baseline only hints at.
WORTH_KEEPING = 0.3
SURE = np.log(1e-4)
MOST_ROUNDS = 40
FEW_VALUES = 6
STEP_COST = 3.0
LEAST_GAIN = 1.5
REPEATED_SHARE = 0.7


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


def bare_model(column: Column, rows: int) -> Model:
    rate = np.clip(column.holes, 0.01, rows - 0.01) / rows
    return Model(column.name, rows, column.holes, round(float(logit(rate)), 4), zone=column.zone)


class ModelLearner:
    """Learns the holes of the column `name`, which may cluster in the personal column `unit`."""

    def __init__(
        self, pool: Pool, name: Name, suspects: Sequence[Hit] | None, unit: Name | None = None
    ) -> None:
        self.suspects, self.unit = suspects, unit
        self.pool, self.sample = pool, pool.sample(name, unit)
        self.several = len(pool.tables) > 1
        self.earlier: Sequence[Column] = ()
        self.barred: Collection[Name] = ()
        missing = self.sample.missing
        self.bare = bare_model(self.sample.column, pool.rows)
        self.offset = self.sample.tilt + self.bare.intercept
        self.events = int(min(missing.sum(), (~missing).sum()))
        self.level = in_cells(self.sample.batches, int(pool.periods.max()) + 1)
        self.terms: list[_Term] = []
        self.weights = self._unit_weights(self.offset)
        self.fitted = fit_effects([self.level], missing, self.offset, self.weights)
        self.spent: set[object] = set()
        self.left: Sequence[Lead] = ()

    def leads(self) -> list[Lead]:
        """What the model so far leaves unexplained."""
        if self.events < FEWEST_HOLES:
            return []
        suspects = self.suspects if all(term.faint for term in self.terms) else None
        leads = find_leads(self._holes(), self.pool.views, WORTH_KEEPING, suspects)
        return [lead for lead in leads if lead.log_p < np.log(WORTH_KEEPING)]

    def learn(
        self, leads: Sequence[Lead], earlier: Sequence[Column], barred: Collection[Name]
    ) -> Model:
        """From the first `leads`. It may lean on the holes of `earlier`, and never on `barred`."""
        self.earlier, self.barred = [each for each in earlier if each.name not in barred], barred
        for _ in range(MOST_ROUNDS):
            if not self._grow(self._holes(), leads):
                break
            leads = self.leads()
        self.left = leads
        return self._model(leads)

    def _holes(self) -> Holes:
        weights = None if self.sample.units is None else self.weights
        return holes_under(self.sample, self.fitted.linear, weights)

    def _grow(self, holes: Holes, leads: Sequence[Lead]) -> bool:
        queue: list[tuple[float, Hit | Column]] = [(lead.log_p, lead.hit) for lead in leads]
        queue += self._shared_holes()
        options: Iterator[tuple[tuple[Axis, ...], float]]
        for log_p, source in sorted(queue, key=lambda each: each[0]):
            if isinstance(source, Column):
                key: object = source
                options = iter([((Axis(source.name, "presence"),), 0.0)])
            else:
                views = self._views_to_add(source)
                key = (views, source.shape == "range")
                options = self._options(holes, source, views)
            if key not in self.spent:
                if self._add_best(options, faint=bool(log_p > SURE)):
                    return True
                self.spent.add(key)
        return False

    def _shared_holes(self) -> Iterator[tuple[float, Column]]:
        chances = expit(self.fitted.linear)
        residuals = self.weights * (self.sample.missing - chances)
        lines = np.array([residuals, *(self.weights * k for k in bernoulli_cumulants(chances))])
        for column in self.earlier:
            sums = lines[:, column.missing[self.sample.rows]].sum(axis=1)
            if (log_p := float(sum_tail(*sums) + np.log(2 * len(self.earlier)))) < SURE:
                # With the variance of a contrast, it competes fairly with the other leads.
                yield log_p / max(1 - sums[1] / lines[1].sum(), 0.05), column

    def _views_to_add(self, hit: Hit) -> tuple[View, ...]:
        """Of a blend, the leading view that the model lacks."""
        if hit.shape != "blend":
            return hit.views
        used = {axis.column for term in self.terms for axis in term.axes}
        return (next((view for view in hit.views if view.column.name not in used), hit.views[0]),)

    def _options(
        self, holes: Holes, hit: Hit, views: tuple[View, ...]
    ) -> Iterator[tuple[tuple[Axis, ...], float]]:
        """The terms that could express a hit, each with what it costs beyond its cells."""
        for view in views:
            if view.column.name in self.barred or view.column.personal:
                return
            # With several batches, what happens at one time is part of how batches differ.
            if self.several and reading_of(view) == "time":
                return
        if len(views) == 2:
            knots = int(np.clip(self.events**0.25, 2, 7))
            axes = tuple(axis for view in views if (axis := self._plain_axis(view, knots)))
            if len(axes) == 2:
                yield axes, 0.0
            return
        (view,) = views
        found = [(label_axis(view), 0.0)] if view.discrete and view.size > FEW_VALUES else []
        if view.size <= FEW_VALUES:
            found.append((self._plain_axis(view, 2), 0.0))
        elif view.ordered:
            ruler, knots = Ruler(view), int(np.clip(self.events**0.25 + 2, 3, 12))
            curve = self._axis_in_use(view, "curve")
            found.append((ruler.curve(min(2 * curve.size - 1, 48) if curve else knots), 0.0))
            if hit.span:
                found.append((self._step_axis(holes, hit, ruler), STEP_COST))
        elif hit.span and not self._axis_in_use(view, "labels"):
            found.append(self._chosen_axis(holes, hit, view))
        yield from (((axis,), cost) for axis, cost in found if axis is not None)

    def _plain_axis(self, view: View, knots: int) -> Axis | None:
        if not view.ordered:
            return label_axis(view, FEW_VALUES)
        ruler = Ruler(view)
        if view.size > FEW_VALUES:
            return ruler.curve(knots)
        return ruler.steps(ruler.values[1:].tolist())

    def _axis_in_use(self, view: View, form: str) -> Axis | None:
        wanted = view.column.name, reading_of(view), form
        single = (term.axes[0] for term in self.terms if len(term.axes) == 1)
        return next(
            (axis for axis in single if (axis.column, axis.reads, axis.form) == wanted), None
        )

    def _step_axis(self, holes: Holes, hit: Hit, ruler: Ruler) -> Axis | None:
        found = partition(holes, hit)
        numbers = ruler.of_level[ruler.view.column.codes[self.sample.rows][found.known]]
        values, firsts = np.unique(numbers, return_index=True)
        inside = found.inside[found.known][firsts]
        earlier = self._axis_in_use(ruler.view, "steps")
        starts = values[1:][inside[1:] != inside[:-1]].tolist()
        return ruler.steps(starts, earlier.points if earlier else ())

    def _chosen_axis(self, holes: Holes, hit: Hit, view: View) -> tuple[Axis | None, float]:
        codes = view.column.codes[self.sample.rows]
        chosen = np.isin(np.arange(len(view.column.levels)), codes[partition(holes, hit).inside])
        if earlier := self._axis_in_use(view, "chosen"):
            cells = place([earlier], [view.column], slice(None)).cells
            chosen[view.column.codes[cells < earlier.size]] = True
        axis = label_axis(view, chosen=chosen)
        added = (axis.size if axis else 0) - (earlier.size if earlier else 0)
        return axis, added * float(np.log(view.size))

    def _add_best(self, options: Iterator[tuple[tuple[Axis, ...], float]], faint: bool) -> bool:
        """Add the option that gains most by Akaike's criterion, if the batches agree on it."""
        missing, current = self.sample.missing, {term.key: term for term in self.terms}
        trials = []
        for axes, cost in options:
            columns = [self.pool.columns[axis.column] for axis in axes]
            term = _Term(axes, place(axes, columns, self.sample.rows), faint)
            old = current.get(term.key)
            if old is not None and old.axes == axes:
                continue
            if self.several and not self._batches_agree(term.placed):
                continue
            trial = fit_effects([term.placed], missing, self.fitted.linear, self.weights)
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
        chances, batches = expit(self.fitted.linear), self.sample.batches
        cells, shape = batches * placed.width + placed.cells, (self.level.width, placed.width)
        excess, variance = (
            np.bincount(cells, self.weights * each, shape[0] * shape[1]).reshape(shape)
            for each in (self.sample.missing - chances, chances * (1 - chances))
        )
        scale = variance.sum(axis=0) + 1
        shown = (excess.sum(axis=0) ** 2 / scale).sum()
        repeated = shown - (excess**2 / scale).sum()
        shares = variance.sum(axis=1) / variance.sum()
        beyond_chance = max(shown - (variance / scale).sum(), 1.0)
        return bool(repeated > REPEATED_SHARE * (1 - shares @ shares) * beyond_chance)

    def _refit(self, start: Sequence[Array]) -> Fitted:
        placed = [self.level, *(term.placed for term in self.terms)]
        return fit_effects(placed, self.sample.missing, self.offset, self.weights, start)

    def _unit_weights(self, linear: Array) -> Array:
        if self.sample.units is None:
            return np.ones(len(linear))
        return unit_weights(self.sample.units, self.sample.missing, expit(linear))

    def _model(self, leads: Sequence[Lead]) -> Model:
        sample, causes = self.sample, []
        for term, effects in zip(self.terms, self.fitted.effects[1:], strict=True):
            rows, holes = (
                np.rint(np.bincount(term.placed.cells, each, term.placed.width))
                .astype(int)
                .tolist()
                for each in (sample.stands_for, sample.stands_for * sample.missing)
            )
            rounded = (np.round(effects, 3) + 0.0).tolist()
            causes.append(Cause(term.axes, tuple(rows), tuple(holes), tuple(rounded), term.faint))
        intercept = self.bare.intercept
        if causes:
            linear = self.fitted.linear - self.level.effect(self.fitted.effects[0])
            holes = np.array([self.weights @ sample.missing])
            everyone = np.zeros(len(linear), dtype=np.intp)
            intercept += float(matching_shifts(everyone, linear, holes, self.weights)[0])
        worth = [
            three_figures(
                self.weights[rows].sum() / sample.stands_for[rows].sum() if rows.any() else 1
            )
            for rows in (sample.missing, ~sample.missing)
        ]
        return replace(
            self.bare,
            intercept=round(intercept, 4),
            causes=tuple(causes),
            worth=(worth[0], worth[1]),
            variation=Variation() if self.several else self._unexplained(leads),
            unit=self.unit,
        )

    def _unexplained(self, leads: Sequence[Lead]) -> Variation:
        """What the search still finds was in the accepted batch too, so it is no change."""
        rate = self.sample.missing.mean()
        information = self.weights.sum() * rate * (1 - rate)
        left: dict[Name | None, float] = {}
        for lead in leads:
            # Variation is judged with a wide margin, which a known amount does not need.
            variance = -lead.hit.log_p / information / 2
            left[lead.column] = max(left.get(lead.column, 0.0), variance)
        return from_variances(left)


def _cells_used(term: _Term) -> int:
    return int(np.count_nonzero(np.bincount(term.placed.cells)))
