"""The mean and covariance of incomplete normal data by EM, which is consistent under MAR."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from missingness.engines.core.together import distinct_rows
from missingness.model.table import Array

CELLS_PER_BATCH = 2_000_000


@dataclass(frozen=True)
class PatternRows:
    """Rows whose sums and cross-products are, pattern by pattern, those of the table.

    A real row has the weight 1. `missing` and `counts` go by pattern, and holes hold zero.
    """

    values: Array
    weights: Array
    pattern: Array
    missing: Array
    counts: Array

    def without(self, columns: list[int]) -> "PatternRows":
        values, missing = (np.delete(each, columns, axis=1) for each in (self.values, self.missing))
        return PatternRows(values, self.weights, self.pattern, missing, self.counts)


@dataclass(frozen=True)
class _Batch:
    """Patterns with equally many holes, so that their small matrices stack."""

    rows: Array
    pattern: Array
    holes: Array
    counts: Array


@dataclass(frozen=True)
class Step:
    """The log-likelihood per row at `mean` and `precision`, and the covariance that comes next."""

    mean: Array
    precision: Array
    likelihood: float
    next_covariance: Array


def pattern_rows(values: Array) -> PatternRows:
    """Of plain rows, with NaN for a hole."""
    missing, pattern, counts = distinct_rows(np.isnan(values))
    return PatternRows(np.nan_to_num(values), np.ones(len(values)), pattern, missing, counts)


def em_steps(data: PatternRows, ridge: float = 0.0) -> Iterator[Step]:
    rows, width = int(data.counts.sum()), data.values.shape[1]
    batches = list(_batches(data))
    mean, covariance = np.zeros(width), np.eye(width)
    while True:
        precision = np.linalg.inv(covariance + ridge * np.eye(width))
        filled, spread, log_det = _expect(data, batches, mean, precision)
        products = filled.T @ filled
        log_det = -rows * np.linalg.slogdet(precision)[1] - log_det
        likelihood = -(log_det + np.vdot(products, precision)) / (2 * rows)
        shift = data.weights @ filled / rows
        covariance = (products + (spread + spread.T) / 2) / rows - np.outer(shift, shift)
        yield Step(mean, precision, float(likelihood), covariance)
        mean = mean + shift


def filled_deviations(data: PatternRows, mean: Array, precision: Array) -> Array:
    """Each row less the mean, with its holes at their conditional expectations."""
    return _expect(data, list(_batches(data)), mean, precision)[0]


def _batches(data: PatternRows) -> Iterator[_Batch]:
    sizes = data.missing.sum(axis=1)
    for size in np.unique(sizes[sizes > 0]):
        rows = np.flatnonzero(sizes[data.pattern] == size)
        step = max(1, CELLS_PER_BATCH // int(size) ** 2)
        for part in np.split(rows, range(step, len(rows), step)):
            patterns, local = np.unique(data.pattern[part], return_inverse=True)
            holes = np.nonzero(data.missing[patterns])[1].reshape(-1, size)
            yield _Batch(part, local, holes, np.bincount(local, data.weights[part] ** 2))


def _expect(
    data: PatternRows, batches: list[_Batch], mean: Array, precision: Array
) -> tuple[Array, Array, float]:
    """Deviations with holes filled, and the sums of the holes' covariances and log-determinants."""
    width = len(mean)
    filled = (data.values - data.weights[:, None] * mean) * ~data.missing[data.pattern]
    pull = filled @ precision
    spread, log_det = np.zeros(width * width), 0.0
    for batch in batches:
        cells = batch.holes[:, :, None] * width + batch.holes[:, None, :]
        block = precision.ravel()[cells]
        covariance = np.linalg.inv(block)
        at = batch.rows[:, None], batch.holes[batch.pattern]
        filled[at] = -np.einsum("rij,rj->ri", covariance[batch.pattern], pull[at])
        weighted = covariance * batch.counts[:, None, None]
        spread += np.bincount(cells.ravel(), weighted.ravel(), width * width)
        log_det -= float(batch.counts @ np.linalg.slogdet(block)[1])
    return filled, spread.reshape(width, width), log_det
