"""One batch beside a baseline."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import logit

from missingness.columns.matching import rows_in
from missingness.engines.core.binning import renumber
from missingness.engines.core.indicator import Indicator
from missingness.engines.drift.comparison import Comparison
from missingness.engines.drift.expectation import Expectation, expect
from missingness.engines.drift.mix import crowding
from missingness.engines.drift.pooling import Pool
from missingness.engines.drift.usual import explained_by_mix
from missingness.engines.scan.spots import known_rate, segment_of
from missingness.model.limits import FEWEST_ROWS
from missingness.model.mechanism import ColumnModel, Mechanism
from missingness.model.table import Array, Table

MOST_ROWS_SEEN = 200_000


class Batch:
    """Columns are matched by the text of their names, since stored suites turn 0 into "0"."""

    def __init__(self, table: Table, mechanism: Mechanism) -> None:
        self.mechanism, self.pool = mechanism, Pool([table])
        self.models = {str(model.column): model for model in mechanism.models}
        self.columns = {
            str(each.name): each for each in table.columns if str(each.name) in self.models
        }
        # The baseline says nothing of a new column, which may always have explained the holes.
        self.binnings = [
            binning for binning in self.pool.binnings if str(binning.column.name) in self.models
        ]
        ratios = crowding(
            mechanism.mix, self.columns, self.pool.uniform, min(mechanism.rows, MOST_ROWS_SEEN)
        )
        self._crowding = ratios * table.rows

    def compare(
        self, model: ColumnModel, unsettled: Mapping[str, Array | float]
    ) -> tuple[Comparison, Expectation]:
        indicator = self._indicator(model)
        expected = expect(model, indicator, self.columns, self._crowding / model.rows, unsettled)
        table = self.pool.tables[0]
        for spot in table.spots:
            # The baseline's exact counts know a small label better than its sample did.
            if (rate := known_rate(model, spot, indicator.column.name)) is not None:
                rows = rows_in(segment_of(spot), table)
                expected.linear[rows] = logit(min(rate, 1 - 1 / spot.rows))
        return Comparison(model, indicator, expected), expected

    def compare_strictly(self, model: ColumnModel, unsettled: Collection[str]) -> Comparison:
        """Against what the mix of familiar rows explains, and nothing else."""
        indicator = self._indicator(model)
        linear = explained_by_mix(model, indicator, self.columns, self.mechanism.mix, unsettled)
        expected = Expectation(linear, np.full(len(linear), self.pool.rows / model.rows), {})
        if indicator.units is not None:
            # A failed join gives all its rows one default id, and they are not one unit.
            sizes = np.bincount(indicator.units)
            usual = min(np.median(sizes[sizes > 0]), len(indicator.units) / FEWEST_ROWS)
            place = np.argsort(np.lexsort([indicator.missing, indicator.units]))
            within = place - (np.cumsum(sizes) - sizes)[indicator.units]
            pieces = (within // max(usual, 1)).astype(np.intp)
            indicator = replace(indicator, units=renumber(pieces * len(sizes) + indicator.units))
        return Comparison(model, indicator, expected)

    def _indicator(self, model: ColumnModel) -> Indicator:
        return self.pool.indicator(self.columns[str(model.column)].name, model.unit)
