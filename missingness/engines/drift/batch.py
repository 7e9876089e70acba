"""One batch beside a baseline."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from missingness.engines.drift.comparison import Comparison
from missingness.engines.drift.expectation import Expectation, expect
from missingness.engines.drift.mechanism import Mechanism, Model
from missingness.engines.drift.mix import crowding
from missingness.engines.drift.pooling import Pool, Sample
from missingness.engines.drift.usual import explained_by_mix
from missingness.engines.views import renumber
from missingness.table import Array, Table
from missingness.verdict import FEWEST_ROWS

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
        self.views = [view for view in self.pool.views if str(view.column.name) in self.models]
        ratios = crowding(
            mechanism.mix, self.columns, self.pool.uniform, min(mechanism.rows, MOST_ROWS_SEEN)
        )
        self._crowding = ratios * table.rows

    def compare(
        self, model: Model, unsettled: Mapping[str, Array | float]
    ) -> tuple[Comparison, Expectation]:
        sample = self._sample(model)
        expected = expect(model, sample, self.columns, self._crowding / model.rows, unsettled)
        return Comparison(model, sample, expected, self._batches(model)), expected

    def compare_strictly(self, model: Model, unsettled: Collection[str]) -> Comparison:
        """Against what the mix of familiar rows explains, and nothing else."""
        sample = self._sample(model)
        linear = explained_by_mix(model, sample, self.columns, self.mechanism.mix, unsettled)
        expected = Expectation(linear, np.full(len(linear), self.pool.rows / model.rows), {})
        if sample.units is not None:
            # A failed join gives all its rows one default id, and they are not one unit.
            sizes = np.bincount(sample.units)
            usual = min(np.median(sizes[sizes > 0]), len(sample.units) / FEWEST_ROWS)
            place = np.argsort(np.lexsort([sample.missing, sample.units]))
            within = place - (np.cumsum(sizes) - sizes)[sample.units]
            pieces = (within // max(usual, 1)).astype(np.intp)
            sample = replace(sample, units=renumber(pieces * len(sizes) + sample.units))
        return Comparison(model, sample, expected, self._batches(model))

    def _sample(self, model: Model) -> Sample:
        return self.pool.sample(self.columns[str(model.column)].name, model.unit)

    def _batches(self, model: Model) -> int:
        return max(self.mechanism.batches - len(model.left_out), 1)
