"""A model of some responses on some columns, with no more terms than the data asks for.

All responses share one design, which starts with straight lines and grows by what any of them
needs. So a feature that matters to one response is also controlled for in the other.
"""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np

from missingness.engines.core import basis
from missingness.engines.core.association import between, standard
from missingness.engines.core.binning import Binning, cell_means
from missingness.engines.core.tails import TINY, chi_square_tail
from missingness.engines.core.thresholds import CLEAR, LIKELY, POSSIBLE
from missingness.engines.nuisance import jumps, trees
from missingness.engines.nuisance.glm import Fit
from missingness.engines.nuisance.normal_equations import gram
from missingness.engines.nuisance.terms import USED, Block, ByRow, Rows, Terms, groups_of, line_of
from missingness.model.table import Array, Column, row_keys

# Limits on work.
MOST_FEATURES = 400
WORK_PER_FEATURE = 1e7
ROWS_PER_FEATURE = 3
MOST_NEW_TERMS = 12
MOST_KNOTS = 48
ROWS_PER_KNOT = 64
MOST_RULE_BINNINGS = 3
MOST_CELL_BINNINGS = 8
MOST_GRIDS = 2
# The fineness of terms, set on the scenarios of the benchmarks.
FEWEST_CODES = 5
GRID = 12
TREE_BINS = 128
# A two-sided p-value of 0.001.
PRODUCT_Z = 3.3


class Nuisance(Terms):
    """A design, with the steps that grow it."""

    def grow(
        self, responses: Sequence[Array], whole: tuple[Rows, Array] | None = None
    ) -> list[Fit]:
        """Grow the design in full, and fit it. The first response is a column's holes.

        If its rows are a sample, `whole` has all the rows and their holes, to place exact rules.
        """
        self.start(responses)
        fits = self.fit(responses)
        residuals = _residuals(responses, fits)
        before, target = len(self.blocks), responses[-1]
        found = []
        if len(responses) > 1:
            found = jumps.find_jumps(self, self.binnings, responses[0], target, fits[-1])
        self.add_curves(responses, residuals)
        self.add_products(residuals)
        self._add_cells(responses, residuals)
        self._add_rules(responses[0], whole)
        if len(self.blocks) > before:
            fits = self.fit(responses, fits)
        before, fits[-1] = len(self.blocks), self._add_jumps(found, target, fits[-1])
        self._add_finer_splines(_residuals(responses, fits))
        if len(self.blocks) > before:
            fits = self.fit(responses, fits)
        # Along a fit's own linear predictor, trees can learn any link, and a rule on a product.
        indices = [index for fit in fits if (index := self._index(fit))]
        if self._add_trees(self.binnings, responses, fits, indices):
            fits = self.fit(responses, fits)
        return fits

    def grow_for_target(self, binnings: Sequence[Binning], holes: Array, target: Array) -> Fit:
        """Add what jumps and trees on some binnings can still predict, and fit the target."""
        (fit,) = self.fit([target])
        fits = [self._add_jumps(jumps.find_jumps(self, binnings, holes, target, fit), target, fit)]
        if self._add_trees(binnings, [target], fits):
            fits = self.fit([target], fits)
        return fits[0]

    def start(self, responses: Sequence[Array], most: int = MOST_FEATURES) -> None:
        """Straight lines and masks; where there are too many, those most related to a response."""
        count = len(self.weights)
        affordable = max(np.sqrt(WORK_PER_FEATURE * most / count), 60)
        room = min(most, affordable, max(count / ROWS_PER_FEATURE, 8))
        tables = {b: basis.straight(b) for b in self.binnings if b.ordered or b.is_named}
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
                table = np.array([[0, 1]] - source.missing[self.rows].mean(), dtype=np.float32)
                cells = source.missing.view(np.uint8).__getitem__
                self._add(source, Block((source,), 1, cells, table, is_mask=True))

    def choose_factor(self, responses: Sequence[Array]) -> None:
        """Give each level of one large category an effect of its own."""
        self.factor = next(iter(self._codes(responses)), (None,))[0]

    def confounding_codes(self, residuals: Sequence[Array]) -> list[Binning]:
        """The further large categories that every response still follows, the surest first."""
        return [
            binning
            for binning, log_ps in sorted(self._codes(residuals), key=lambda each: max(each[1]))
            if max(log_ps) < (POSSIBLE if binning.is_named else LIKELY)
            and binning is not self.factor
        ]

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
        for _, binning in sorted(scored, key=lambda each: each[0])[:MOST_NEW_TERMS]:
            self._add_table((binning, "curve"), binning, basis.curves(binning, knots))

    def add_products(self, residuals: Sequence[Array]) -> None:
        terms = [*basis.main_terms(self.binnings), *basis.hole_terms(self.binnings)]
        if len(terms) < 2:
            return
        sums, variances = np.zeros((2, len(residuals), len(terms), len(terms)))
        for span in self.spans():
            values = np.array([term.at(self.rows_in(span)) for term in terms])
            squares, weights = values * values, self.weights[span]
            for at, each in enumerate(residuals):
                sums[at] += (values * (weights * each[span]).astype(np.float32)) @ values.T
                variances[at] += gram(squares, weights * each[span] ** 2)
        z = np.triu((np.abs(sums) / np.sqrt(variances + TINY)).max(axis=0), 1)
        # The more products there are, the larger the best of them is by chance.
        bar = max(PRODUCT_Z, np.sqrt(2 * np.log(z.size / 2)))
        for flat in np.argsort(-z, axis=None, kind="stable")[:MOST_NEW_TERMS]:
            left, right = divmod(int(flat), len(terms))
            first, second = terms[left].binning, terms[right].binning
            if z[left, right] > bar and (first.column, first.part) != (second.column, second.part):
                self._add((left, right), _product(terms[left], terms[right]))

    def is_rough(self, binning: Binning, response: Array) -> bool:
        """Whether the values of a number act one by one, as the numbers of stores do."""
        in_order = binning
        if not binning.ordered:
            own = (each for each in self.binnings if each.column is binning.column)
            in_order = next(each for each in own if each.ordered and not each.part)
        groups = self.groups(in_order, max(2, min(32, binning.size // 4)))
        left = standard(response - cell_means(groups, response))
        return bool(between(binning.bins[self.rows], [left])[0] < CLEAR)

    def _codes(self, responses: Sequence[Array]) -> list[tuple[Binning, list[float]]]:
        """The large categories that some response follows, the likeliest confounder first."""
        scaled = [standard(each) for each in responses]
        found = [
            (each, between(each.bins[self.rows], scaled))
            for each in self.binnings
            if each.discrete and each.size > (basis.MOST_LEVELS if each.is_named else FEWEST_CODES)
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
            or (place < jumps.MOST_CANDIDATES and any(self.is_rough(binning, r) for r in responses))
        ]

    def _add_finer_splines(self, residuals: Sequence[Array]) -> None:
        """Add finer curves where one has left a pattern, as a season does."""
        knots = int(np.clip(len(self.weights) / ROWS_PER_KNOT, 8, MOST_KNOTS))
        left = [standard(each) for each in residuals]
        curved = [b for b in self.binnings if (b, "curve") in self._added and b.size > knots / 2]
        log_ps = [min(between(self.groups(binning, knots), left)) for binning in curved]
        wavy = [at for at in np.argsort(log_ps, kind="stable")[:MOST_GRIDS] if log_ps[at] < LIKELY]
        for at in wavy:
            self._add_table((curved[at], "finer"), curved[at], basis.curves(curved[at], knots))

    def _add_cells(self, responses: Sequence[Array], residuals: Sequence[Array]) -> None:
        """Flag the cells of two binnings where every response follows their combination."""
        binnings = self._most_related(self.binnings, responses, MOST_CELL_BINNINGS)
        is_fine = {each: each.ordered and each.size > GRID for each in binnings}
        sides = {each: groups_of(each, 4 if is_fine[each] else GRID) for each in binnings}

        def cells(first: Binning, second: Binning, rows: Rows) -> Array:
            return np.asarray(sides[first](rows) * (GRID + 1) + sides[second](rows))

        left, found = [standard(each) for each in residuals], []
        for first, second in combinations(binnings, 2):
            if not (is_fine[first] and is_fine[second]):
                log_ps = between(cells(first, second, self.rows), left)
                if min(log_ps) < LIKELY and max(log_ps) < POSSIBLE and sum(log_ps) < CLEAR:
                    found.append((sum(log_ps), first, second))
        for _, first, second in sorted(found, key=lambda each: each[0])[:MOST_GRIDS]:
            self._add_flags(
                (first, second), partial(cells, first, second), first.column, second.column
            )

    def _index(self, fit: Fit) -> ByRow | None:
        """The quantile of each row in a fit's sum of several features."""
        if np.count_nonzero(fit.edf > USED) < 3:
            return None
        every = self.predictor(fit.slopes)(slice(None))
        own = every[self.rows]
        cuts = np.quantile(own, np.arange(1, TREE_BINS) / TREE_BINS, method="lower")
        # The margin keeps equal rows together, whatever the rounding of their sums.
        return np.searchsorted(cuts + 1e-4 * own.std(), every).__getitem__

    def _add_rules(self, missing: Array, whole: tuple[Rows, Array] | None) -> None:
        """Flag the rows of each exact rule, such as "under 35", that the holes follow."""
        related = self._most_related(self.binnings, [missing], MOST_RULE_BINNINGS, CLEAR)
        if not (ordered := [each for each in related if each.ordered]):
            return
        leaves = trees.leaves(ordered, self.rows, missing)
        # Where a rule leaves nothing to chance, a few rows on the wrong side would decide the test.
        if whole is not None and np.isin(cell_means(leaves(self.rows), missing), (0, 1)).any():
            leaves = trees.leaves(ordered, *whole)
        self._add_flags("rules", leaves, *(each.column for each in ordered))

    def _add_jumps(self, found: Sequence[jumps.Jump], target: Array, fit: Fit) -> Fit:
        """Flag the cells of each jump that fits the target better, and give its latest fit."""
        for jump in found:
            kept = len(self.blocks)
            self._add_flags(jump, jump.cells, *(each.column for each in jump.binnings))
            if len(self.blocks) > kept:
                (trial,) = self.fit([target], [fit])
                if jumps.is_better(self.blocks[-1].width, target, fit, trial):
                    fit = trial
                else:
                    self.blocks.pop()
        return fit

    def _add_trees(
        self,
        binnings: Sequence[Binning],
        responses: Sequence[Array],
        fits: Sequence[Fit],
        indices: Sequence[ByRow] = (),
    ) -> bool:
        """Add what boosted trees, out of sample, can still predict. False if that is nothing."""
        residuals, before = _residuals(responses, fits), len(self.blocks)
        binnings = self._most_related(binnings, [*responses, *residuals], jumps.MOST_CANDIDATES)
        if not binnings:
            return False
        inputs = [*(groups_of(each, TREE_BINS) for each in binnings), *indices]
        rows = np.arange(len(binnings[0].bins))[self.rows]
        booster = trees.Booster(inputs, rows, self._order(responses), self.units, self.seed)
        for each in residuals:
            if prediction := booster.left_over(each, len(binnings[0].bins)):
                self.blocks.append(Block(tuple(b.column for b in binnings), 1, prediction))
        return len(self.blocks) > before

    def _relation(self, source: Binning | Column, scaled: Sequence[Array]) -> float:
        if isinstance(source, Column):
            return min(between(source.missing[self.rows].astype(np.intp), scaled))
        if not source.ordered:
            return min(between(self.groups(source, basis.MOST_LEVELS), scaled))
        line = np.append(source.scores, 0).take(source.bins[self.rows])
        squared = max((line @ each) ** 2 for each in scaled) / (line @ line + TINY)
        return float(chi_square_tail(squared, 1))

    def _most_related(
        self, binnings: Sequence[Binning], responses: Sequence[Array], most: int, log_p: float = 0.0
    ) -> list[Binning]:
        if len(binnings) <= most and not log_p:
            return list(binnings)
        scaled = [standard(each) for each in responses]
        relations = [min(between(self.groups(binning, 32), scaled)) for binning in binnings]
        order = np.argsort(relations, kind="stable")[:most]
        return [binnings[place] for place in order if relations[place] <= log_p]

    def _order(self, responses: Sequence[Array]) -> Array:
        """An order of the rows that follows from their contents alone."""
        keys = row_keys(self.columns, self.seed, rows=self.rows)
        order = np.argsort(keys)
        if (np.diff(keys[order]) == 0).any():
            order = np.lexsort([*(np.round(each * 1.0, 4) for each in responses), keys])
        return order


def _residuals(responses: Sequence[Array], fits: Sequence[Fit]) -> list[Array]:
    return [each - fit.mean for each, fit in zip(responses, fits, strict=True)]


def _product(*pair: basis.Term) -> Block:
    """Ranks level off in the tails and normal scores do not: the fit may mix the two."""
    first, second = pair
    forms: list[tuple[ByRow, ByRow]] = [(first.at, second.at)]
    if first.is_rank or second.is_rank:
        left, right = (line_of(each.binning) if each.is_rank else each.at for each in pair)
        forms.append((left, right))
    owners = tuple(each.binning.column for each in pair)
    return Block(owners, len(forms), lambda rows: np.array([a(rows) * b(rows) for a, b in forms]))
