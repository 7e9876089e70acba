"""The screen's shared design, and a logistic or a flexible model for each test.

Terms are chosen and fitted on a sample, and scored on all rows.
"""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter

import numpy as np

from missingness.engines.core.binning import all_binnings, evenly, in_content_order
from missingness.engines.core.indicator import unit_weights
from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.mi_us.gcm import Score, gcm
from missingness.engines.mi_us.least_squares import LeastSquares
from missingness.engines.mi_us.mar import UnderMar
from missingness.engines.mi_us.residuals import Residuals, residuals_of
from missingness.engines.mi_us.responses import Response, spread_of
from missingness.engines.nuisance.glm import Fit
from missingness.engines.nuisance.model import Nuisance
from missingness.engines.nuisance.terms import USED, Rows
from missingness.engines.scan.colliders import colliders
from missingness.model.table import Array, Column, Table, row_keys, scramble

# Limits on work. A term that matters at all shows in this many rows.
MOST_FITTED_ROWS = 8_000
MOST_SHAPING_ROWS = 20_000
MOST_SCREEN_FEATURES = 1_500
RESPONSES_THAT_SHAPE = 4
MOST_KEPT_CELLS = 50_000_000
# The share of a sample that goes to the rarer of holes and values, if there are that many.
RARER_SHARE = 0.25
LOG_TAIL = attrgetter("log_tail")


class Models:
    def __init__(self, table: Table, responses: Sequence[Response], keys: Array, seed: int) -> None:
        self.table, self.responses, self.keys, self.seed = table, responses, keys, seed
        self.binnings = in_content_order(all_binnings(table.columns), keys)
        self._for_target: dict[Response, tuple[Nuisance, Array]] = {}
        self._latest: dict[object, Residuals] = {}
        self._grown = lru_cache(maxsize=2)(self._grow)

    @cached_property
    def shuffled(self) -> Array:
        """The rows in an order that is as good as random, and follows from their contents alone."""
        assert self.table.target is not None
        return np.argsort(scramble(self.keys + row_keys([self.table.target], self.seed)))

    @cached_property
    def shared(self) -> Nuisance:
        """Grown by what the target needs. What it does not need cannot confound."""
        table, values = self.table, [each.values for each in self.responses]
        ones = np.ones(len(table))
        whole = Nuisance(self.binnings, slice(None), table.units, ones, self.seed, table.columns)
        whole.start(values, most=MOST_SCREEN_FEATURES)
        whole.choose_factor(values[:RESPONSES_THAT_SHAPE])
        rows = self._sample_of_table(MOST_SHAPING_ROWS)
        sample, leading = (
            self._on(whole, rows),
            [each[rows] for each in values[:RESPONSES_THAT_SHAPE]],
        )
        system = LeastSquares(sample, leading)
        # Terms chosen with the holes already fitted would take up noise and spare the holes' part.
        masks = np.array([False, *(block.is_mask for block in sample.blocks)])
        residuals = list(next(system.residuals([system.solve(range(len(leading)), masks)])))
        sample.add_curves(leading, residuals)
        sample.add_products(residuals)
        return sample.on(slice(None), table.units, ones)

    def logistic(self, risk_set: RiskSet, response: Response, causes: Array) -> Residuals:
        """On the shared design: the blocks that `causes` marks, and those that the target uses."""
        if response not in self._for_target:
            self._for_target[response] = self._grow_for_target(response)
        design, wanted = self._for_target[response]
        wanted = wanted | np.pad(causes, (0, len(wanted) - len(causes)))
        model = self._on(design, self._sample(risk_set), risk_set)
        model.keep(wanted, risk_set.left_out)
        model.binnings = [each for each in self.binnings if each.column not in risk_set.left_out]
        pair = [risk_set.missing[model.rows], response.values[model.rows]]
        model.part_one_offs(pair[0])
        return residuals_of(self.table, risk_set, response, model, model.fit(pair))

    def flexible(
        self,
        risk_set: RiskSet,
        response: Response,
        of_spread: bool,
        without: Collection[Column] = (),
    ) -> Residuals:
        """Recent ones are kept, since a test of many indicators asks for them again."""
        key = risk_set, response, of_spread, risk_set.left_out.union(without)
        if key not in self._latest:
            while sum(each.project.cells for each in self._latest.values()) > MOST_KEPT_CELLS:
                del self._latest[next(iter(self._latest))]
            self._latest[key] = self._flexible(*key)
        return self._latest[key]

    def _flexible(
        self, risk_set: RiskSet, response: Response, of_spread: bool, left_out: frozenset[Column]
    ) -> Residuals:
        model, fits = self._grown(risk_set, response, left_out)
        if of_spread:
            model = self._on(model, model.rows, risk_set)
            holes, values = risk_set.missing[model.rows], response.values[model.rows]
            of_holes, spread = model.grow([holes, spread_of(values, fits[1].mean)])
            fits = [of_holes, fits[1], spread]
        return residuals_of(self.table, risk_set, response, model, fits)

    def _grow(
        self, risk_set: RiskSet, response: Response, left_out: frozenset[Column]
    ) -> tuple[Nuisance, list[Fit]]:
        rows = risk_set.rows
        binnings = [each for each in self.binnings if each.column not in left_out]
        masked = [column for column in self.table.columns if column not in left_out]
        missing = risk_set.missing[rows]
        whole = Nuisance(binnings, rows, None, np.ones(len(missing)), self.seed, masked)
        whole.choose_factor([missing, response.values[rows]])
        whole.part_one_offs(missing)
        model = self._on(whole, self._sample(risk_set), risk_set)
        holes, values = risk_set.missing[model.rows], response.values[model.rows]
        exact = None if model.rows is rows else (rows, missing)
        return model, model.grow([holes, values], exact)

    def fairly(
        self, risk_set: RiskSet, response: Response, of_spread: bool, log_bar: float
    ) -> Score:
        """The weakest score, for as long as it stays below `log_bar`.

        Where other holes follow this column's values, it is also taken less what MAR would give,
        and without those columns.
        """
        score = gcm(self.flexible(risk_set, response, of_spread))
        doubted = (
            colliders(self.table, risk_set, self.binnings) if score.log_tail <= log_bar else []
        )
        if score.log_tail <= log_bar and (any(doubted) or risk_set.fewest) and not of_spread:
            beyond = gcm(score.residuals, expected=self.expected(risk_set, response))
            score = max(score, beyond, key=LOG_TAIL)
        for columns in filter(None, dict.fromkeys(doubted)):
            if score.log_tail <= log_bar:
                other = self.flexible(risk_set, response, of_spread, columns)
                score = max(score, gcm(other), key=LOG_TAIL)
        return score

    def expected(self, risk_set: RiskSet, response: Response) -> Array:
        return self._under_mar.expected(response.values, risk_set.left_out)

    @cached_property
    def _under_mar(self) -> UnderMar:
        return UnderMar(self.binnings, self.shuffled)

    def _grow_for_target(self, response: Response) -> tuple[Nuisance, Array]:
        """Once for all risk sets, and so from the columns that have no holes."""
        rows = self._sample_of_table(MOST_FITTED_ROWS)
        model = self._on(self.shared, rows)
        complete = [each for each in self.binnings if not each.column.holes]
        holes = np.sum([column.missing[rows] for column in self.table.columns], axis=0)
        return model, model.grow_for_target(complete, holes * 1.0, response.values[rows]).edf > USED

    def _sample_of_table(self, most: int) -> Rows:
        return slice(None) if len(self.table) <= most else np.sort(evenly(self.shuffled, most))

    def _sample(self, risk_set: RiskSet) -> Rows:
        if np.count_nonzero(risk_set.at_risk) <= MOST_FITTED_ROWS:
            return risk_set.rows
        rows = self.shuffled[risk_set.at_risk[self.shuffled]]
        rarer, commoner = sorted(
            (rows[risk_set.missing[rows] == each] for each in (True, False)), key=len
        )
        rarer = evenly(rarer, int(MOST_FITTED_ROWS * max(RARER_SHARE, len(rarer) / len(rows))))
        return np.sort(np.concatenate([rarer, evenly(commoner, MOST_FITTED_ROWS - len(rarer))]))

    def _on(self, design: Nuisance, rows: Rows, risk_set: RiskSet | None = None) -> Nuisance:
        units = None if self.table.units is None else self.table.units[rows]
        weights = np.ones(len(self.keys[rows]))
        if units is not None and risk_set is not None:
            missing = risk_set.missing[rows]
            weights = unit_weights(units, missing, weights * missing.mean())
        model = design.on(rows, units, weights)
        model.is_sample = not isinstance(rows, slice) and not (risk_set and rows is risk_set.rows)
        return model
