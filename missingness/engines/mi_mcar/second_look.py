"""A second look at each hit under a fitted null, for what counting by bin cannot see.

The scan takes rows to be independent once they are weighted. Rows of one stratum are not, since
its holes are counted, and nor are rows of one unit whose holes come in runs.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_ndtr, stdtr

from missingness.engines.holes import Holes
from missingness.engines.shapes import Hit
from missingness.engines.tails import LOG_2, TINY, bernoulli_cumulants, quadratic_tail, sum_tail
from missingness.engines.tally import FittedHoles
from missingness.engines.views import renumber
from missingness.table import Array

LEAST_VARIANCE = 0.3
WHOLE_UNITS = 0.8
SCALES_OF_RANGE = 20


def second_look(batch: FittedHoles, hit: Hit, share: float) -> Hit:
    """`hit` with its p-value put right. Its view had `share` of alpha."""
    holes, view = batch.holes, hit.views[0]
    single = len(hit.views) == 1
    chances = batch.chances_beside(view) if single else holes.chances
    known = ~view.column.missing[holes.rows] if single else np.ones(len(chances), dtype=bool)
    weights = known * (1.0 if holes.weights is None else holes.weights)
    residuals = weights * (holes.missing - chances)
    cost = float(np.log(_tries(hit) / share))
    if holes.units is None and (holes.strata is None or hit.shape in ("scatter", "blend")):
        return hit
    if hit.shape == "scatter":
        assert holes.units is not None
        log_p = _units_agree(holes.units, view.bins[holes.rows], residuals)
        return replace(hit, log_p=max(hit.log_p, log_p + cost))

    scores = _scores(hit, holes)
    variances = weights * chances * (1 - chances)
    strata = np.zeros(len(scores), dtype=np.intp) if holes.strata is None else holes.strata
    means = np.bincount(strata, variances * scores) / (np.bincount(strata, variances) + TINY)
    centred = scores - means[strata]
    if holes.units is None:
        gain = _gain_of_strata(holes, known, chances, scores, centred)
        return replace(hit, log_p=min(hit.log_p + gain, 0.0))

    log_p = _student(np.bincount(holes.units, centred * residuals))
    if hit.span is not None:
        inside = scores > 0
        touched = np.bincount(holes.units, inside)
        covered = touched @ (touched / np.maximum(np.bincount(holes.units, known), 1))
        if holes.weights is not None and covered >= WHOLE_UNITS * touched.sum():
            return hit
        log_p = min(log_p, _votes(holes.units[inside], holes.missing[inside], chances[inside]))
    # Units that all escaped a run agree with each other too, so the runs elsewhere set the scale.
    dispersion = _dispersion(holes, _tiles(hit, holes, scores), residuals, variances, known)
    log_p = max(log_p, (hit.log_p - cost) / dispersion)
    return replace(hit, log_p=max(hit.log_p, log_p + cost))


def _gain_of_strata(
    holes: Holes, known: Array, chances: Array, scores: Array, centred: Array
) -> float:
    """What the variance of shuffling holes within strata does to the log p-value of the scan."""
    assert holes.strata is not None
    second, third, fourth = (known * each for each in bernoulli_cumulants(chances))
    excess = (known * (holes.missing - chances)) @ scores
    scores = scores - np.average(scores, weights=second + TINY)
    assumed = second @ scores**2 + 1e-6
    sizes = np.bincount(holes.strata, known)
    exact = (second * centred**2) @ (sizes / np.maximum(sizes - 1, 1))[holes.strata]
    # What little a near-copy varies within strata is where the model's own errors lie.
    exact = max(exact, LEAST_VARIANCE * assumed)
    after = sum_tail(excess, exact, third @ centred**3, fourth @ centred**4)
    return float(after - sum_tail(excess, assumed, third @ scores**3, fourth @ scores**4))


def _scores(hit: Hit, holes: Holes) -> Array:
    """The value, in each row, of the feature that the hit tested."""
    bins = [view.bins[holes.rows] for view in hit.views]
    if hit.span is not None:
        return np.asarray((bins[0] >= hit.span[0]) & (bins[0] < hit.span[1]), dtype=float)
    parts = [np.append(scores, 0.0)[each] for scores, each in zip(hit.scores, bins, strict=True)]
    return np.asarray(np.prod(parts, axis=0) if hit.shape == "product" else np.sum(parts, axis=0))


def _tries(hit: Hit) -> float:
    """About how many features like this one were tried for its view."""
    view = hit.views[0]
    if hit.span is not None:
        windows = view.size / (hit.span[1] - hit.span[0])
        return windows * (SCALES_OF_RANGE if view.ordered and view.size > 2 else 1)
    if hit.shape == "blend":
        return float(np.exp(len(hit.views) / 2 + np.sqrt(2 * len(hit.views))))
    return {"trend": 2.0, "product": 50.0}.get(hit.shape, 8.0)


def _tiles(hit: Hit, holes: Holes, scores: Array) -> Array:
    """The rows in stretches as wide as the one that the hit tested."""
    if hit.span is None:
        return np.searchsorted(np.quantile(scores, [1 / 3, 2 / 3]), scores)
    start, stop = hit.span
    return renumber(
        (hit.views[0].bins[holes.rows].astype(np.intp) + (-start) % (stop - start))
        // (stop - start)
    )


def _dispersion(
    holes: Holes, tiles: Array, residuals: Array, variances: Array, known: Array
) -> float:
    """How much more a unit's holes in a tile vary than the scan assumed, its effect aside."""
    assert holes.units is not None
    effects = np.bincount(tiles, residuals) / (np.bincount(tiles, variances) + TINY)
    cells = renumber(holes.units.astype(np.intp) * (tiles.max() + 1) + tiles)
    seen = (np.bincount(cells, residuals - variances * effects[tiles]) ** 2).sum()
    assumed = variances.sum()
    if holes.weights is None:
        # Compared within its unit, a tile that is most of the unit has little room to differ.
        sizes = np.bincount(holes.units, known)[holes.units]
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


def _votes(units: Array, missing: Array, chances: Array) -> float:
    """Each unit in a range counts as one row, which is safe however alike its rows are."""
    units = renumber(units)
    sizes = np.bincount(units)
    expected = np.bincount(units, chances) / sizes
    second, third, fourth = (each.sum() for each in bernoulli_cumulants(expected))
    excess = (np.bincount(units, missing) / sizes - expected).sum()
    return LOG_2 + float(sum_tail(excess, second + 1e-6, third, fourth))


def _units_agree(units: Array, bins: Array, residuals: Array) -> float:
    """The scatter test again, from products of distinct units only."""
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
