"""A hit's p-value under a variance that is robust to clusters, and exact within strata.

The scan takes rows to be independent once they are weighted. Rows of one stratum are not, since
its holes are counted, and nor are rows of one unit whose holes come in runs.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_ndtr, stdtr

from missingness.engines.core.binning import renumber
from missingness.engines.core.indicator import Indicator
from missingness.engines.core.tails import (
    LOG_2,
    TINY,
    bernoulli_cumulants,
    chi_square_tail,
    normal_score,
    quadratic_tail,
    sum_tail,
)
from missingness.engines.scan.nulls import FittedNull
from missingness.engines.scan.shapes import Hit
from missingness.model.table import Array

# Both are set on the scenarios of the benchmarks.
# Strata may lower the variance of a score to this share of the scan's, and no further.
LEAST_VARIANCE = 0.3
# A range that holds this share of its units' rows is covered by the units' weights.
WHOLE_UNITS = 0.8


def robust(null: FittedNull, hit: Hit) -> Hit:
    """`hit` with its own p-value put right. It keeps its share of alpha."""
    null = null.beside(None if hit.column is None else hit.binnings[0])
    return replace(hit, log_tail=_robust_tail(null, hit))


def _robust_tail(null: FittedNull, hit: Hit) -> float:
    indicator, binning, units = null.indicator, hit.binnings[0], null.indicator.units
    if units is None and (indicator.strata is None or hit.shape in ("overdispersion", "linear")):
        return hit.log_tail
    propensities, known = indicator.propensities, np.ones(len(indicator.missing), dtype=bool)
    if hit.column is not None:
        propensities = null.propensities_beside(binning)
        known = ~binning.column.missing[indicator.rows]
    weights = known * (1.0 if indicator.weights is None else indicator.weights)
    residuals = weights * (indicator.missing - propensities)
    if units is not None and hit.shape == "overdispersion":
        return max(hit.log_tail, _units_agree(units, binning.bins[indicator.rows], residuals))

    scores = _scores(hit, indicator)
    variances = weights * propensities * (1 - propensities)
    strata = indicator.stratum
    means = np.bincount(strata, variances * scores) / (np.bincount(strata, variances) + TINY)
    centred = scores - means[strata]
    if units is None:
        return hit.log_tail + _gain_of_strata(indicator, known, propensities, scores, centred)

    log_p = _student(np.bincount(units, centred * residuals))
    if hit.shape == "linear":
        # The weights were fitted, so Scheffe's bound over all directions applies.
        log_p = float(chi_square_tail(normal_score(1, log_p - LOG_2) ** 2, len(hit.binnings)))
    if hit.span is not None:
        inside = scores > 0
        touched = np.bincount(units, inside)
        covered = touched @ (touched / np.maximum(np.bincount(units, known), 1))
        if indicator.weights is not None and covered >= WHOLE_UNITS * touched.sum():
            return hit.log_tail
        log_p = min(log_p, _votes(units[inside], indicator.missing[inside], propensities[inside]))
    if log_p >= hit.log_share:
        return log_p
    # Units that all escaped a run agree with each other too, so the runs elsewhere set the scale.
    tiles = _tiles(hit, indicator, scores)
    return max(log_p, hit.log_tail / _design_effect(indicator, tiles, residuals, variances, known))


def _gain_of_strata(
    indicator: Indicator, known: Array, propensities: Array, scores: Array, centred: Array
) -> float:
    """What the variance of shuffling holes within strata does to the log p-value of the scan."""
    assert indicator.strata is not None
    second, third, fourth = (known * each for each in bernoulli_cumulants(propensities))
    excess = (known * (indicator.missing - propensities)) @ scores
    scores = scores - np.average(scores, weights=second + TINY)
    squares, centred_squares = scores**2, centred**2
    assumed = second @ squares + 1e-6
    sizes = np.bincount(indicator.strata, known)
    exact = (second * centred_squares) @ (sizes / np.maximum(sizes - 1, 1))[indicator.strata]
    # What little a near-copy varies within strata is where the model's own errors lie.
    exact = max(exact, LEAST_VARIANCE * assumed)
    after, before = sum_tail(
        excess,
        [exact, assumed],
        [third @ (centred_squares * centred), third @ (squares * scores)],
        [fourth @ centred_squares**2, fourth @ squares**2],
    )
    return float(after - before)


def _scores(hit: Hit, indicator: Indicator) -> Array:
    """The value, in each row, of the feature that the hit tested."""
    if hit.span is not None:
        return hit.covers(indicator.rows).astype(float)
    bins = [binning.bins[indicator.rows] for binning in hit.binnings]
    parts = [np.append(scores, 0.0)[each] for scores, each in zip(hit.scores, bins, strict=True)]
    return np.asarray(np.prod(parts, axis=0) if hit.shape == "product" else np.sum(parts, axis=0))


def _tiles(hit: Hit, indicator: Indicator, scores: Array) -> Array:
    """The rows in stretches as wide as the one that the hit tested."""
    if hit.span is None:
        return np.searchsorted(np.quantile(scores, [1 / 3, 2 / 3]), scores)
    start, stop = hit.span
    return renumber(
        (hit.binnings[0].bins[indicator.rows].astype(np.intp) + (-start) % (stop - start))
        // (stop - start)
    )


def _design_effect(
    indicator: Indicator, tiles: Array, residuals: Array, variances: Array, known: Array
) -> float:
    """How much more a unit's holes in a tile vary than the scan assumed, its effect aside."""
    assert indicator.units is not None
    effects = np.bincount(tiles, residuals) / (np.bincount(tiles, variances) + TINY)
    cells = renumber(indicator.units.astype(np.intp) * (tiles.max() + 1) + tiles)
    seen = (np.bincount(cells, residuals - variances * effects[tiles]) ** 2).sum()
    assumed = variances.sum()
    if indicator.weights is None:
        # Compared within its unit, a tile that is most of the unit has little room to differ.
        sizes = np.bincount(indicator.units, known)[indicator.units]
        assumed = variances @ (
            (sizes - np.bincount(cells, known)[cells]) / np.maximum(sizes - 1, 1)
        )
    return max(float(seen / (assumed + 1)), 1.0)


def _student(sums: Array) -> float:
    """Whether the units' own sums lean one way. It needs nothing of the rows within a unit."""
    count = np.count_nonzero(np.abs(sums) > 1e-9)
    if count < 2:
        return 0.0
    z = abs(sums.sum()) / np.sqrt(sums @ sums)
    t = z * np.sqrt((count - 1) / max(count - z**2, 1e-6))
    return LOG_2 + float(np.log(tail) if (tail := stdtr(count - 1, -t)) > 0 else log_ndtr(-z))


def _votes(units: Array, missing: Array, propensities: Array) -> float:
    """Each unit in a range counts as one row, which is safe however alike its rows are."""
    units = renumber(units)
    sizes = np.bincount(units)
    expected = np.bincount(units, propensities) / sizes
    second, third, fourth = (each.sum() for each in bernoulli_cumulants(expected))
    excess = (np.bincount(units, missing) / sizes - expected).sum()
    return LOG_2 + float(sum_tail(excess, second + 1e-6, third, fourth))


def _units_agree(units: Array, bins: Array, residuals: Array) -> float:
    """The test of overdispersion again, from products of distinct units only."""
    sums = csr_array((residuals, (units, bins)))
    masses = sums.power(2).sum(axis=0)
    sums = csr_array(sums * (masses + np.mean(sums.data**2) + TINY) ** -0.5)
    squares = sums.power(2)
    pairs = np.maximum(squares.sum(axis=0) ** 2 - squares.power(2).sum(axis=0), 0)
    if pairs.sum() < 1e-6:
        return 0.0
    # A run covers several bins, which then say the same thing. Either product gives that sum.
    by_unit, by_bin = np.diff(sums.indptr), np.bincount(sums.indices)
    cheaper = (
        sums.T @ sums if by_unit @ (by_unit * 1.0) < by_bin @ (by_bin * 1.0) else sums @ sums.T
    )
    repeats = max(((cheaper.data**2).sum() - (squares.sum(axis=1) ** 2).sum()) / pairs.sum(), 1)
    agreement = (sums.sum(axis=0) ** 2).sum() - squares.sum()
    skew = 8 * (pairs**1.5).sum() * repeats**2
    return float(quadratic_tail(agreement, 2 * pairs.sum() * repeats, skew))
