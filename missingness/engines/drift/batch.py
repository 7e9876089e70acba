"""One batch beside a baseline."""

from collections.abc import Mapping

from missingness.engines.drift.comparison import Comparison
from missingness.engines.drift.expectation import Expectation, expect
from missingness.engines.drift.mechanism import Mechanism, Model
from missingness.engines.drift.mix import crowding
from missingness.engines.drift.pooling import Pool
from missingness.table import Array, Table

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
        self._crowding = ratios * table.rows / mechanism.rows

    def compare(
        self, model: Model, unsettled: Mapping[str, Array | float]
    ) -> tuple[Comparison, Expectation]:
        sample = self.pool.sample(self.columns[str(model.column)].name)
        expected = expect(model, sample, self.columns, self._crowding, unsettled)
        return Comparison(model, sample, expected, self.mechanism.batches), expected
