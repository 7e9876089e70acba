"""Learning how some responses depend on a set of views, with no more than the data asks for.

All responses share one design, which starts with straight lines and grows by what any of them
needs: curves, products, large categories, exact rules and, last, boosted trees. So a feature that
matters to one response is also controlled for in the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from missingness.engines import basis, regression, trees
from missingness.engines.regression import Design, Fit
from missingness.engines.tails import TINY, chi_square_tail
from missingness.engines.views import View
from missingness.table import Array, Column, row_keys

MOST_FEATURES = 400
MOST_WORK = 4e9
MOST_CURVES = 12
MOST_PRODUCTS = 12
MOST_FLAGS = 400
MOST_RULE_VIEWS = 3
MOST_TREE_VIEWS = 24
WORTH_A_TERM = np.log(0.01)
CLEAR = np.log(1e-4)
PRODUCT_Z = 3.3
USED = 0.4


@dataclass(frozen=True, eq=False)
class Block:
    """Features that share a penalty, and the columns whose values or holes they use."""

    features: Array
    owners: tuple[Column, ...]


class Learner:
    """A growing design on some `rows`. The holes of `masked` columns are features too."""

    def __init__(
        self,
        views: Sequence[View],
        rows: Array | slice,
        units: Array | None,
        seed: int,
        masked: Sequence[Column] | None = None,
    ) -> None:
        self.views, self.rows, self.units, self.seed = views, rows, units, seed
        self.masked = (
            list(dict.fromkeys(view.column for view in views)) if masked is None else masked
        )
        self.blocks: list[Block] = []
        self.factor: View | None = None
        self.weights = np.ones(0)
        self._added: set[object] = set()

    def bins(self, view: View) -> Array:
        return np.asarray(view.bins[self.rows])

    def design(self) -> Design:
        lines = [
            np.ones((1, len(self.weights)), np.float32),
            *(block.features for block in self.blocks),
        ]
        numbers = np.repeat(np.arange(len(lines)), [len(each) for each in lines])
        factor = None if self.factor is None else self.bins(self.factor).astype(np.intp)
        return Design(np.concatenate(lines), numbers, factor)

    def fit(self, responses: Sequence[Array], leverage: bool = False) -> list[Fit]:
        """Only the first response gets its leverage."""
        design = self.design()
        return [
            regression.fit(design, each, self.weights, leverage and not place)
            for place, each in enumerate(responses)
        ]

    def fit_thoroughly(self, responses: Sequence[Array], weights: Array | None = None) -> list[Fit]:
        """Grow the design in full. The first response is a column's holes."""
        self.start(responses, weights)
        self.add_codes(responses)
        fits = self.fit(responses)
        residuals = [each - fit.mean for each, fit in zip(responses, fits, strict=True)]
        self.add_curves(responses, residuals)
        self.add_products(residuals)
        self.add_rules(responses[0])
        fits = self.fit(responses, leverage=True)
        return self.fit(responses, leverage=True) if self.add_trees(responses, fits) else fits

    def start(
        self, responses: Sequence[Array], weights: Array | None = None, most: int = MOST_FEATURES
    ) -> None:
        """Straight lines and masks; where there are too many, those most related to a response."""
        count = len(responses[0])
        self.weights = np.ones(count) if weights is None else weights
        self.room = int(
            min(most, max(count / 3, 8), max(np.sqrt(MOST_WORK * most / MOST_FEATURES / count), 60))
        )
        tables = [
            (view, basis.straight(view)) for view in self.views if view.ordered or view.is_named
        ]
        masks = [
            column for column in self.masked if column.holes and column.missing[self.rows].any()
        ]
        candidates: list[tuple[View | Column, Array | None]] = [
            *tables,
            *((column, None) for column in masks),
        ]
        sizes = np.array([1 if table is None else len(table) for _, table in candidates])
        fresh = [each[0] not in self._added for each in candidates]
        if sizes.sum() > self.room:
            scaled = [standard(each) for each in responses]
            relevance = [
                min(self._relation(source, table, each) for each in scaled)
                for source, table in candidates
            ]
            order = np.argsort(relevance, kind="stable")
            spent, allowed = 0, set()
            for place in order:
                if (
                    spent + sizes[place] <= self.room
                    or relevance[place] < CLEAR
                    and spent < 1.5 * self.room
                ):
                    spent += sizes[place]
                    allowed.add(place)
            fresh = [new and place in allowed for place, new in enumerate(fresh)]
        for (source, table), new in zip(candidates, fresh, strict=True):
            if not new:
                continue
            if isinstance(source, View) and table is not None:
                self._add(source, table.take(self.bins(source), axis=1), source.column)
            elif isinstance(source, Column):
                mask = source.missing[self.rows].astype(np.float32)
                self._add(source, (mask - mask.mean())[None], source)

    def add_codes(self, responses: Sequence[Array]) -> None:
        """Give every level of a large category its own effect, where a response follows it."""
        found = []
        for view in self.views:
            plain = view.is_named
            if not view.discrete or view.size <= (basis.MOST_LEVELS if plain else 8):
                continue
            log_ps = [_between(self.bins(view), standard(each)) for each in responses]
            if min(log_ps) < WORTH_A_TERM and (
                plain or any(self.is_rough(view, each) for each in responses)
            ):
                # A category confounds only if every response follows it.
                found.append(
                    (
                        max(log_ps) < WORTH_A_TERM,
                        view.size if max(log_ps) < CLEAR else 0,
                        -min(log_ps),
                        view,
                    )
                )
        found.sort(key=lambda each: each[:3], reverse=True)
        room = MOST_FLAGS
        for shared, _, _, view in found:
            if self.factor in (None, view):
                self.factor = view
            elif (
                shared
                and len(responses) > 1
                and room > basis.MOST_LEVELS
                and (view, "flags") not in self._added
            ):
                table = basis.flags(
                    view, min(room, max(len(self.weights) // 4, 2), int(1e8 // len(self.weights)))
                )
                room -= len(table)
                self._add((view, "flags"), table.take(self.bins(view), axis=1), view.column)

    def add_curves(self, responses: Sequence[Array], residuals: Sequence[Array]) -> None:
        knots = int(np.clip(len(self.weights) ** 0.25, 2, 12))
        residuals = [standard(each) for each in residuals]
        scaled = [standard(each) for each in responses]
        scored = []
        for view in self.views:
            if view.ordered and view.size > 2 and (view, "curve") not in self._added:
                groups = np.append(view.coarse(knots + 1), knots + 1).take(self.bins(view))
                bend = min(_between(groups, each) for each in residuals)
                # Where all responses follow a column, even a bend too slight to see can mislead.
                shared = max(_between(groups, each) for each in scaled) if len(scaled) > 1 else 0.0
                if bend < WORTH_A_TERM or shared < CLEAR:
                    scored.append((min(bend, 0) * 10 + shared, view))
        for _, view in sorted(scored, key=lambda each: each[0])[:MOST_CURVES]:
            self._add(
                (view, "curve"),
                basis.curves(view, knots).take(self.bins(view), axis=1),
                view.column,
            )

    def add_products(self, residuals: Sequence[Array]) -> None:
        terms = self._terms
        if len(terms) < 2:
            return
        values = np.array([term.at(self.rows) for term in terms])
        squares = values * values
        z = np.zeros((len(terms), len(terms)))
        for each in residuals:
            weighted = (self.weights * each).astype(np.float32)
            variance = regression.gram(squares, self.weights * each**2)
            z = np.maximum(z, np.abs((values * weighted) @ values.T) / np.sqrt(variance + TINY))
        z = np.triu(z, 1)
        for flat in np.argsort(-z, axis=None, kind="stable")[:MOST_PRODUCTS]:
            left, right = divmod(int(flat), len(terms))
            first, second = terms[left], terms[right]
            if z[left, right] > PRODUCT_Z and first.view is not second.view:
                # Ranks level off in the tails and normal scores do not: the fit may mix the two.
                product = [values[left] * values[right]]
                if first.view.ordered or second.view.ordered:
                    product.append(self._unbounded(first) * self._unbounded(second))
                self._add((first, second), np.array(product), first.view.column, second.view.column)

    def add_rules(self, missing: Array) -> None:
        """Flag the rows of each exact rule, such as "under 35", that the holes follow."""
        views = [
            view for view in self._most_related([missing], MOST_RULE_VIEWS, CLEAR) if view.ordered
        ]
        if not views or "rules" in self._added:
            return
        leaves = trees.rule_leaves(views, self.rows, missing)
        flags = np.array(leaves == np.unique(leaves)[:, None], dtype=np.float32)
        if len(flags) > 1:
            self._add(
                "rules", flags - flags.mean(axis=1, keepdims=True), *(view.column for view in views)
            )

    def add_trees(self, responses: Sequence[Array], fits: Sequence[Fit]) -> bool:
        """Add what boosted trees, out of sample, can still predict. False if that is nothing."""
        residuals = [each - fit.mean for each, fit in zip(responses, fits, strict=True)]
        views = self._most_related([*responses, *residuals], MOST_TREE_VIEWS, 0.0)
        if not views:
            return False
        inputs = trees.Inputs.of(views, self.rows, self._order(responses), self.units)
        found = [trees.predict_left_over(inputs, each, self.seed) for each in residuals]
        for prediction in found:
            if prediction is not None:
                self._add(
                    object(),
                    standard(prediction).astype(np.float32)[None],
                    *(view.column for view in views),
                )
        return any(prediction is not None for prediction in found)

    def add_trees_on(self, views: Sequence[View], response: Array) -> None:
        """As `add_trees`, from some of the views only."""
        part = Learner(views, self.rows, self.units, self.seed)
        part.add_trees([response], self.fit([response]))
        self.blocks += part.blocks

    def without(self, columns: frozenset[Column], rows: Array | slice, weights: Array) -> "Learner":
        """This design, which must be on all rows, on some of them and without some columns."""
        part = Learner(
            self.views, rows, None if self.units is None else self.units[rows], self.seed
        )
        part.weights = weights
        part.blocks = [
            Block(block.features[:, rows], block.owners)
            for block in self.blocks
            if columns.isdisjoint(block.owners)
        ]
        if self.factor is not None and self.factor.column not in columns:
            part.factor = self.factor
        return part

    def used(self, fits: Sequence[Fit]) -> tuple[Array, Array | None]:
        """The features, and the factor, that any of `fits` relies on."""
        design = self.design()
        usage = np.max([fit.usage for fit in fits], axis=0)
        usage[0] = 1
        keep_factor = max(fit.factor_usage for fit in fits) > 2
        return design.features[usage[design.blocks] > USED], design.factor if keep_factor else None

    @cached_property
    def _terms(self) -> list[basis.Term]:
        return basis.main_terms(self.views)

    def _add(self, key: object, features: Array, *owners: Column) -> None:
        if key not in self._added:
            self._added.add(key)
            self.blocks.append(Block(features, owners))

    def _unbounded(self, term: basis.Term) -> Array:
        table = basis.straight(term.view)[0] if term.view.ordered else term.scores
        return np.asarray(table.take(self.bins(term.view)))

    def is_rough(self, view: View, response: Array) -> bool:
        """Whether the values of a number act one by one, as the numbers of stores do."""
        ordered = next(
            each
            for each in self.views
            if each.column is view.column and (each is view if view.ordered else each.ordered)
        )
        groups = np.append(ordered.coarse(max(2, min(32, view.size // 4))), ordered.size)[
            self.bins(ordered)
        ]
        means = np.bincount(groups, response) / np.maximum(np.bincount(groups), 1)
        return _between(self.bins(view), standard(response - means[groups])) < WORTH_A_TERM

    def _relation(self, source: View | Column, table: Array | None, scaled: Array) -> float:
        if isinstance(source, Column):
            return _between(source.missing[self.rows], scaled)
        if source.ordered and table is not None:
            line = table[0].take(self.bins(source))
            return float(chi_square_tail((line @ scaled) ** 2 / (line @ line + TINY), 1))
        return _between(self.bins(source), scaled)

    def _most_related(self, responses: Sequence[Array], most: int, log_p: float) -> list[View]:
        if len(self.views) <= most and log_p == 0:
            return list(self.views)
        scaled = [standard(each) for each in responses]
        relations = []
        for view in self.views:
            groups = np.append(view.coarse(32), 32).take(self.bins(view))
            relations.append(min(_between(groups, each) for each in scaled))
        order = np.argsort(relations, kind="stable")[:most]
        return [self.views[place] for place in order if relations[place] <= log_p]

    def _order(self, responses: Sequence[Array]) -> Array:
        """An order of the rows that follows from their contents alone."""
        columns = list(dict.fromkeys(view.column for view in self.views))
        keys = row_keys(columns, self.seed)[self.rows]
        order = np.argsort(keys)
        if (np.diff(keys[order]) == 0).any():
            order = np.lexsort([*(np.round(each * 1.0, 4) for each in responses), keys])
        return order


def standard(values: Array) -> Array:
    centred = values - values.mean()
    return np.asarray(centred / (centred.std() + TINY))


def _between(groups: Array, scaled: Array) -> float:
    """The log p-value of any difference between the groups' means, by the chi-square rule."""
    sizes = np.bincount(groups)
    spread = (np.bincount(groups, scaled) ** 2 / np.maximum(sizes, 1)).sum()
    df = np.count_nonzero(sizes) - 1
    # What the groups explain is not noise.
    noise = max(len(scaled) - spread, 0.05 * len(scaled)) / max(len(scaled) - df - 1, 1)
    return float(chi_square_tail(spread / noise, df)) if df else 0.0
