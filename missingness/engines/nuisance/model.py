"""Learning how some responses depend on a set of binnings, with no more than the data asks for.

All responses share one design, which starts with straight lines and grows by what any of them
needs: curves, products, large categories, exact rules and, last, boosted trees. So a feature that
matters to one response is also controlled for in the other.
"""

from collections.abc import Sequence
from copy import copy
from itertools import combinations

import numpy as np

from missingness.engines.core import basis
from missingness.engines.core.association import between, standard
from missingness.engines.core.binning import Binning, cell_means
from missingness.engines.core.tails import TINY, chi_square_tail
from missingness.engines.nuisance import jumps, trees
from missingness.engines.nuisance.glm import Fit
from missingness.engines.nuisance.normal_equations import gram
from missingness.engines.nuisance.terms import USED, Block, Terms
from missingness.table import Array, Column, row_keys

MOST_FEATURES = 400
WORK_PER_FEATURE = 1e7
ROWS_PER_FEATURE = 3
MOST_CURVES = 12
MOST_KNOTS = 48
ROWS_PER_KNOT = 64
MOST_PRODUCTS = 12
MOST_FLAGS = 400
MOST_FLAG_CELLS = 100_000_000
FEWEST_CODES = 5
MOST_NUMBERED_CODES = 20
MOST_RULE_BINNINGS = 3
MOST_TREE_BINNINGS = 24
MOST_CELL_BINNINGS = 8
MOST_GRIDS = 2
GRID = 12
TREE_BINS = 128
INDEX_STEPS = 16
POSSIBLE, LIKELY, CLEAR = np.log([0.2, 0.01, 1e-4])
PRODUCT_Z = 3.3


class Nuisance(Terms):
    """A design, with the steps that grow it."""

    def fit_thoroughly(self, responses: Sequence[Array], weights: Array | None = None) -> list[Fit]:
        """Grow the design in full, and fit it. The first response is a column's holes."""
        self.start(responses, weights)
        self.choose_factor(responses)
        self.part_one_offs(responses[0])
        fits = self.fit(responses)
        residuals = [each - fit.mean for each, fit in zip(responses, fits, strict=True)]
        before, target = len(self.blocks), responses[-1]
        candidates: list[jumps.Jump] = []
        if len(responses) > 1:
            candidates = jumps.find_jumps(self, self.binnings, responses[0], target, fits[-1])
        self.add_curves(responses, residuals)
        self.add_products(residuals)
        self._add_codes(residuals)
        self._add_cells(responses, residuals)
        self._add_rules(responses[0])
        indices = [index for fit in fits if (index := self._index(fit)) is not None]
        self._add_single_indices(indices, residuals)
        if len(self.blocks) > before:
            fits = self.fit(responses, fits)
        if self._add_jumps(candidates, target, fits[-1]):
            fits = self.fit(responses, fits)
        if self._add_finer_splines(responses, fits):
            fits = self.fit(responses, fits)
        return self.fit(responses, fits) if self._add_trees(responses, fits, indices) else fits

    def start(
        self, responses: Sequence[Array], weights: Array | None = None, most: int = MOST_FEATURES
    ) -> None:
        """Straight lines and masks; where there are too many, those most related to a response."""
        count = len(responses[0])
        self.weights = np.ones(count) if weights is None else weights
        affordable = max(np.sqrt(WORK_PER_FEATURE * most / count), 60)
        room = min(most, affordable, max(count / ROWS_PER_FEATURE, 8))
        tables = {
            binning: basis.straight(binning)
            for binning in self.binnings
            if binning.ordered or binning.is_named
        }
        masks = [each for each in self.masked if each.holes and each.missing[self.rows].any()]
        sources: list[Binning | Column] = [*tables, *masks]
        sizes = np.array([*map(len, tables.values()), *[1] * len(masks)])
        if sizes.sum() > room:
            scaled = [standard(each) for each in responses]
            relations = np.array([self._relation(source, scaled) for source in sources])
            order = np.argsort(relations, kind="stable")
            limits = np.where(relations[order] < CLEAR, 1.25 * room, room)
            sources = [sources[at] for at in np.sort(order[np.cumsum(sizes[order]) <= limits])]
        for source in sources:
            if isinstance(source, Binning):
                self._add_table(source, source, tables[source])
            else:
                mask = source.missing[self.rows]
                table = np.array([[0, 1]] - mask.mean(), dtype=np.float32)
                self._add(source, Block(table, (source,), mask.view(np.uint8), is_mask=True))

    def choose_factor(self, responses: Sequence[Array]) -> None:
        """Give each level of one large category an effect of its own."""
        if self.factor is None:
            self.factor = next(iter(self._codes(responses)), (None,))[0]

    def add_curves(self, responses: Sequence[Array], residuals: Sequence[Array]) -> None:
        knots = int(np.clip(len(self.weights) ** 0.25, 2, 12))
        left, whole = [standard(each) for each in residuals], [standard(each) for each in responses]
        scored = []
        for binning in self.binnings:
            if binning.ordered and binning.size > 2 and (binning, "curve") not in self._added:
                groups = self.groups(binning, knots + 1)
                bend = min(between(groups, left))
                # Where all responses follow a column, even a bend too slight to see can mislead.
                shared = max(between(groups, whole)) if len(whole) > 1 else 0.0
                if bend < LIKELY or shared < CLEAR:
                    scored.append((10 * bend + shared, binning))
        for _, binning in sorted(scored, key=lambda each: each[0])[:MOST_CURVES]:
            self._add_table((binning, "curve"), binning, basis.curves(binning, knots))

    def add_products(self, residuals: Sequence[Array]) -> None:
        terms = [*basis.main_terms(self.binnings), *basis.hole_terms(self.binnings)]
        if len(terms) < 2:
            return
        sums, variances = np.zeros((2, len(residuals), len(terms), len(terms)))
        for span in self.spans():
            values = np.array(
                [
                    term.at(self.rows[span] if isinstance(self.rows, np.ndarray) else span)
                    for term in terms
                ]
            )
            squares, weights = values * values, self.weights[span]
            for at, each in enumerate(residuals):
                sums[at] += (values * (weights * each[span]).astype(np.float32)) @ values.T
                variances[at] += gram(squares, weights * each[span] ** 2)
        z = np.triu((np.abs(sums) / np.sqrt(variances + TINY)).max(axis=0), 1)
        # The more products there are, the larger the best of them is by chance.
        bar = max(PRODUCT_Z, np.sqrt(2 * np.log(z.size / 2)))
        for flat in np.argsort(-z, axis=None, kind="stable")[:MOST_PRODUCTS]:
            left, right = divmod(int(flat), len(terms))
            first, second = terms[left].binning, terms[right].binning
            if z[left, right] > bar and (first.column, first.part) != (
                second.column,
                second.part,
            ):
                # Ranks level off in the tails and normal scores do not: the fit may mix the two.
                product = [terms[left].at(self.rows) * terms[right].at(self.rows)]
                if terms[left].is_rank or terms[right].is_rank:
                    product.append(self._unbounded(terms[left]) * self._unbounded(terms[right]))
                self._add((left, right), Block(np.array(product), (first.column, second.column)))

    def with_trees_on(
        self, binnings: Sequence[Binning], holes: Array, target: Array
    ) -> tuple["Nuisance", Fit]:
        """This design and what jumps and trees on some binnings can still predict, fitted."""
        grown = copy(self)
        grown.blocks, grown._added = [*self.blocks], {*self._added}
        fits = self.fit([target])
        candidates = jumps.find_jumps(self, binnings, holes, target, fits[0])
        if grown._add_jumps(candidates, target, fits[0]):
            fits = grown.fit([target], fits)
        part = Nuisance(binnings, self.rows, self.units, self.seed)
        if part._add_trees([target], fits):
            grown.blocks += part.blocks
            fits = grown.fit([target], fits)
        return grown, fits[0]

    def is_rough(self, binning: Binning, response: Array) -> bool:
        """Whether the values of a number act one by one, as the numbers of stores do."""
        in_order = binning
        if not binning.ordered:
            in_order = next(
                each
                for each in self.binnings
                if each.column is binning.column and each.ordered and not each.part
            )
        groups = self.groups(in_order, max(2, min(32, binning.size // 4)))
        return bool(
            between(self._bins(binning), [standard(response - cell_means(groups, response))])[0]
            < CLEAR
        )

    def _codes(self, responses: Sequence[Array]) -> list[tuple[Binning, list[float]]]:
        """The large categories that some response follows, the likeliest confounder first."""
        scaled = [standard(each) for each in responses]
        found = [
            (binning, between(self._bins(binning), scaled))
            for binning in self.binnings
            if binning.discrete
            and binning.size > (basis.MOST_LEVELS if binning.is_named else FEWEST_CODES)
        ]

        def worth(each: tuple[Binning, list[float]]) -> tuple[bool, int, float]:
            binning, log_ps = each
            # A category confounds only if every response follows it.
            return max(log_ps) < LIKELY, binning.size if max(log_ps) < CLEAR else 0, -min(log_ps)

        found = sorted((each for each in found if min(each[1]) < LIKELY), key=worth, reverse=True)
        return [
            (binning, log_ps)
            for place, (binning, log_ps) in enumerate(found)
            if binning.is_named
            or (
                place < MOST_NUMBERED_CODES
                and any(self.is_rough(binning, each) for each in responses)
            )
        ]

    def _add_codes(self, residuals: Sequence[Array]) -> None:
        """Flag the levels of further large categories that every response still follows."""
        count = len(self.weights)
        room = min(MOST_FLAGS, count // 4, MOST_FLAG_CELLS // count)
        for binning, log_ps in sorted(self._codes(residuals), key=lambda each: max(each[1])):
            shared = len(log_ps) > 1 and max(log_ps) < (POSSIBLE if binning.is_named else LIKELY)
            if shared and binning is not self.factor and room > 2:
                table = basis.flags(binning, room)
                room -= len(table)
                self._add_table((binning, "flags"), binning, table)

    def _add_finer_splines(self, responses: Sequence[Array], fits: Sequence[Fit]) -> bool:
        """Add finer curves where one has left a pattern, as a season does. False if none has."""
        knots = int(np.clip(len(self.weights) / ROWS_PER_KNOT, 8, MOST_KNOTS))
        left = [standard(each - fit.mean) for each, fit in zip(responses, fits, strict=True)]
        curved = [
            binning
            for binning in self.binnings
            if (binning, "curve") in self._added and binning.size > knots / 2
        ]
        log_ps = [min(between(self.groups(binning, knots), left)) for binning in curved]
        wavy = [at for at in np.argsort(log_ps, kind="stable")[:MOST_GRIDS] if log_ps[at] < LIKELY]
        for at in wavy:
            self._add_table((curved[at], "finer"), curved[at], basis.curves(curved[at], knots))
        return bool(wavy)

    def _add_cells(self, responses: Sequence[Array], residuals: Sequence[Array]) -> None:
        """Flag the cells of two binnings where every response follows their combination."""
        binnings = self.binnings
        if len(binnings) > MOST_CELL_BINNINGS:
            binnings = self._most_related(responses, MOST_CELL_BINNINGS, 0.0)
        sides = {
            binning: self.groups(binning, 4 if binning.ordered and binning.size > GRID else GRID)
            for binning in binnings
        }
        left = [standard(each) for each in residuals]
        found = []
        for first, second in combinations(binnings, 2):
            if not all(binning.ordered and binning.size > GRID for binning in (first, second)):
                log_ps = between(sides[first] * (GRID + 1) + sides[second], left)
                if min(log_ps) < LIKELY and max(log_ps) < POSSIBLE and sum(log_ps) < CLEAR:
                    found.append((sum(log_ps), first, second))
        for _, first, second in sorted(found, key=lambda each: each[0])[:MOST_GRIDS]:
            self._add_flags(
                (first, second),
                sides[first] * (GRID + 1) + sides[second],
                first.column,
                second.column,
            )

    def _index(self, fit: Fit) -> Array | None:
        """The quantile of each row in a fit's sum of several features."""
        if np.count_nonzero(fit.edf > USED) < 3:
            return None
        index = fit.linear if self.factor is None else fit.linear - fit.effects[self.levels()]
        cuts = np.quantile(index, np.arange(1, TREE_BINS) / TREE_BINS, method="lower")
        # The margin keeps equal rows together, whatever the rounding of their sums.
        return np.searchsorted(cuts + 1e-4 * index.std(), index)

    def _add_single_indices(self, indices: Sequence[Array], residuals: Sequence[Array]) -> None:
        """Let the responses bend or jump along a linear predictor, as under a rule on a ratio."""
        left = [standard(each) for each in residuals]
        for index in indices:
            bands = index * INDEX_STEPS // TREE_BINS
            if min(between(bands, left)) < LIKELY:
                self._add_flags(object(), bands, *self.columns)
                # The direction is estimated, so each step may lean along its leaders.
                flags = np.arange(INDEX_STEPS)[:, None] == bands
                for binning in self._most_related([index * 1.0], MOST_GRIDS, CLEAR):
                    if binning.ordered:
                        self._add(object(), Block(flags * self.line(binning), tuple(self.columns)))

    def _add_rules(self, missing: Array) -> None:
        """Flag the rows of each exact rule, such as "under 35", that the holes follow."""
        binnings = [
            binning
            for binning in self._most_related([missing], MOST_RULE_BINNINGS, CLEAR)
            if binning.ordered
        ]
        if not binnings or "rules" in self._added:
            return
        leaves = trees.rule_leaves(binnings, self.rows, missing)
        self._add_flags("rules", leaves, *(binning.column for binning in binnings))

    def _add_jumps(self, candidates: Sequence[jumps.Jump], target: Array, fit: Fit) -> bool:
        """Flag the cells of each jump that fits the target better. False if none does."""
        before = len(self.blocks)
        for jump in candidates:
            kept = len(self.blocks)
            self._add_flags(jump, jump.cells, *(binning.column for binning in jump.binnings))
            if len(self.blocks) > kept:
                (trial,) = self.fit([target], [fit])
                if jumps.is_better(jump.cells, target, fit, trial):
                    fit = trial
                else:
                    self.blocks.pop()
        return len(self.blocks) > before

    def _add_trees(
        self, responses: Sequence[Array], fits: Sequence[Fit], indices: Sequence[Array] = ()
    ) -> bool:
        """Add what boosted trees, out of sample, can still predict. False if that is nothing."""
        residuals = [each - fit.mean for each, fit in zip(responses, fits, strict=True)]
        binnings = self.binnings
        if len(binnings) > MOST_TREE_BINNINGS:
            binnings = self._most_related([*responses, *residuals], MOST_TREE_BINNINGS, 0.0)
        if not binnings:
            return False
        inputs = trees.Inputs.of(
            [*(self.groups(binning, TREE_BINS) for binning in binnings), *indices],
            self._order(responses),
            self.units,
        )
        before = len(self.blocks)
        for each in residuals:
            if (prediction := trees.predict_left_over(inputs, each, self.seed)) is not None:
                feature = standard(prediction).astype(np.float32)[None]
                self.blocks.append(Block(feature, tuple(binning.column for binning in binnings)))
        return len(self.blocks) > before

    def _unbounded(self, term: basis.Term) -> Array:
        table = basis.straight(term.binning)[0] if term.is_rank else term.scores
        return np.asarray(table.take(self._bins(term.binning)))

    def _relation(self, source: Binning | Column, scaled: Sequence[Array]) -> float:
        if isinstance(source, Column):
            return min(between(source.missing[self.rows].astype(np.intp), scaled))
        if not source.ordered:
            return min(between(self.groups(source, basis.MOST_LEVELS), scaled))
        line = np.append(source.scores, 0).take(self._bins(source))
        return float(
            chi_square_tail(max((line @ each) ** 2 for each in scaled) / (line @ line + TINY), 1)
        )

    def _most_related(self, responses: Sequence[Array], most: int, log_p: float) -> list[Binning]:
        scaled = [standard(each) for each in responses]
        relations = [min(between(self.groups(binning, 32), scaled)) for binning in self.binnings]
        order = np.argsort(relations, kind="stable")[:most]
        return [self.binnings[place] for place in order if relations[place] <= log_p]

    def _order(self, responses: Sequence[Array]) -> Array:
        """An order of the rows that follows from their contents alone."""
        keys = row_keys(self.columns, self.seed)[self.rows]
        order = np.argsort(keys)
        if (np.diff(keys[order]) == 0).any():
            order = np.lexsort([*(np.round(each * 1.0, 4) for each in responses), keys])
        return order
