"""What the target would be expected to do, were the values missing at random.

Holes may follow each other's values in no fixed order, as with overlapping forms. No choice of
columns to condition on is then fair. But MAR lets the hidden values be estimated by likelihood,
and with them the target that each row should have.
"""

from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np

from missingness.engines.core import basis
from missingness.engines.core.binning import Binning, evenly
from missingness.engines.core.tails import TINY
from missingness.engines.nuisance.normal_em import em_steps, filled_deviations, pattern_rows
from missingness.model.table import Array, Column

# The solver's tolerances.
RIDGE = 0.01
SETTLED = 1e-4
# Limits on work.
MOST_STEPS = 20
MOST_LINES, MOST_CELLS = 256, 10_000_000
MOST_FLAGS = 4
FITTING_WORK = 2e8


class UnderMar:
    """A normal model of the columns' scores and flags, those with holes first."""

    def __init__(self, binnings: Sequence[Binning], order: Array) -> None:
        rows = len(order)
        lines = (
            (each, scores)
            for each in sorted(binnings, key=lambda each: not each.column.holes)
            if each.ordered or each.is_named
            for scores in (basis.straight(each) if each.ordered else basis.flags(each, MOST_FLAGS))
        )
        kept = [*islice(lines, min(MOST_LINES, MOST_CELLS // rows, rows // 10))]
        self.owners = [each.column for each, _ in kept]
        values = np.column_stack([_standardised(*each) for each in kept] or [np.zeros(rows)])
        work = float(np.mean(np.isnan(values).sum(axis=1) ** 3.0)) + values.shape[1] ** 2
        sample = evenly(order, int(np.clip(FITTING_WORK / work, 1_000, 20_000)))
        previous = -np.inf
        for step in islice(em_steps(pattern_rows(values[sample]), RIDGE), MOST_STEPS):
            if abs(step.likelihood - previous) < SETTLED:
                break
            previous = step.likelihood
        self.filled = filled_deviations(pattern_rows(values), step.mean, step.precision)
        self.filled -= self.filled.mean(axis=0)
        self.gram = self.filled.T @ self.filled + RIDGE * rows * np.eye(values.shape[1]) / 10

    def expected(self, response: Array, columns: Collection[Column]) -> Array:
        """What `columns` add to its linear prediction, with each hole at its conditional mean."""
        slopes = np.linalg.solve(self.gram, response @ self.filled)
        own = [at for at, column in enumerate(self.owners) if column in columns]
        return np.asarray(self.filled[:, own] @ slopes[own])


def _standardised(binning: Binning, scores: Array) -> Array:
    spread = np.sqrt(np.average(scores[:-1] ** 2, weights=binning.counts)) + TINY
    return np.asarray(np.append(scores[:-1] / spread, np.nan)[binning.bins])
