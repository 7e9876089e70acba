"""Score tests on several columns at once: the product of two, or a linear predictor of many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines.core.basis import Term, main_terms
from missingness.engines.core.binning import Binning
from missingness.engines.core.tails import LOG_2, TINY, sum_tail, whitened_tail
from missingness.engines.core.thresholds import NOTABLE_Z, ROWS_AT_ONCE, SCORE_RIDGE
from missingness.engines.scan.nulls import FittedNull, UniformNull
from missingness.engines.scan.shapes import Hit
from missingness.model.table import Array
from missingness.parallel import map_threads

# Any share keeps the level.
PRODUCT_SHARE = 0.7
# The usual rule of ten events for a chi-square tail.
FEWEST_EVENTS_FOR_PREDICTOR = 10


@dataclass(frozen=True)
class _Sums:
    """For one tested column: each product's excess and cumulants. Term 0 is the constant."""

    excess: Array
    second: Array
    third: Array
    fourth: Array
    covariance: Array
    mask_z: Array
    events: float


def scan_combinations(
    null: UniformNull | FittedNull, binnings: Sequence[Binning], share: float
) -> Iterator[Hit]:
    terms = main_terms(binnings)
    if len({term.binning.column for term in terms}) < 2:
        return
    owners = np.unique([id(term.binning.column) for term in terms], return_inverse=True)[1]
    sums = _even_sums(null, terms) if isinstance(null, UniformNull) else _fitted_sums(null, terms)
    for place, (column, each) in enumerate(zip(null.columns, sums, strict=True)):
        # A hole scores zero, which is harmless unless the two columns go missing together.
        others = np.array([term.binning.column is not column for term in terms])
        usable = np.flatnonzero(others & (np.abs(each.mask_z) < NOTABLE_Z))
        left, right = (usable[side] for side in np.triu_indices(len(usable), 1))
        apart = owners[left] != owners[right]
        if not apart.any():
            continue
        yield from _best_product(
            place, each, terms, left[apart], right[apart], share * PRODUCT_SHARE
        )
        if each.events >= FEWEST_EVENTS_FOR_PREDICTOR:
            yield from _linear_predictor(place, each, terms, usable, share * (1 - PRODUCT_SHARE))


def _best_product(
    place: int, sums: _Sums, terms: Sequence[Term], left: Array, right: Array, share: float
) -> Iterator[Hit]:
    log_share = np.log(share / len(left))
    variance = sums.second[left + 1, right + 1] + 1e-6
    likely = sums.excess[left + 1, right + 1] ** 2 > variance * -log_share
    if not likely.any():
        return
    cell = left[likely] + 1, right[likely] + 1
    log_p = sum_tail(sums.excess[cell], variance[likely], sums.third[cell], sums.fourth[cell])
    best = log_p.argmin()
    if (log_tail := float(log_p[best] + LOG_2)) < log_share:
        pair = terms[cell[0][best] - 1], terms[cell[1][best] - 1]
        binnings, scores = tuple(t.binning for t in pair), tuple(t.scores for t in pair)
        yield Hit(place, log_tail, float(log_share), "product", binnings, scores=scores)


def _linear_predictor(
    place: int, sums: _Sums, terms: Sequence[Term], usable: Array, share: float
) -> Iterator[Hit]:
    variance = sums.second[0, usable + 1]
    # The chi-square tail needs terms that are close to normal.
    steady = (variance > 1e-3) & (sums.third[0, usable + 1] ** 2 < 0.1 * variance**3)
    usable, scale = usable[steady], np.sqrt(variance[steady])
    if len(usable) < 2:
        return
    correlation = sums.covariance[np.ix_(usable + 1, usable + 1)] / np.outer(scale, scale)
    z = sums.excess[0, usable + 1] / scale
    log_p, weights = whitened_tail(z, correlation, SCORE_RIDGE)
    if log_p < (log_share := float(np.log(share))):
        order = np.argsort(-np.abs(weights))
        binnings = tuple(terms[each].binning for each in usable[order])
        scores = tuple(terms[usable[at]].scores * weights[at] / scale[at] for at in order)
        yield Hit(place, log_p, log_share, "linear", binnings, scores=scores)


def _values(terms: Sequence[Term], rows: Array | slice) -> Array:
    first = terms[0].at(rows)
    values = np.ones((len(terms) + 1, len(first)), dtype=np.float32)
    for line, term in enumerate(terms, start=1):
        values[line] = term.at(rows)
    return values


def _blocks(rows: Array | None, count: int) -> list[Array | slice]:
    spans = [slice(start, start + ROWS_AT_ONCE) for start in range(0, count, ROWS_AT_ONCE)]
    return [span if rows is None else rows[span] for span in spans]


def _even_sums(null: UniformNull, terms: Sequence[Term]) -> Iterator[_Sums]:
    at_hand = len(terms[0].binning.bins)
    count = at_hand if null.uniform is None else len(null.uniform)
    holed = [at for at, term in enumerate(terms) if term.binning.column.filled < at_hand]

    def raw_moments(rows: Array | slice) -> Array:
        values = _values(terms, rows)
        squares = values * values
        cubes = squares * values
        fourths = squares * squares
        return np.array(
            [power @ power.T for power in (values, squares, cubes, fourths)], dtype=float
        )

    def marked_sums(rows: Array) -> tuple[Array, Array]:
        products = np.zeros((len(terms) + 1,) * 2)
        for block in _blocks(rows, len(rows)):
            values = _values(terms, block)
            products += values @ values.T
        return products, np.array([terms[at].binning.column.missing[rows].sum() for at in holed])

    by_block = map_threads(raw_moments, _blocks(null.uniform, count), count)
    m1, m2, m3, m4 = np.sum(by_block, axis=0) / count
    second = np.maximum(m2 - m1**2, 0)
    third = m3 - 3 * m1 * m2 + 2 * m1**3
    fourth = m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4
    covariance = m1 - np.outer(m1[0], m1[0])
    everywhere = slice(None) if null.uniform is None else null.uniform
    gaps = np.array([terms[at].binning.column.missing[everywhere].mean() for at in holed])
    found = map_threads(marked_sums, null.marked, count)
    for (products, shared), rows, extra, flip in zip(
        found, null.marked, null.extra, null.mostly_missing, strict=True
    ):
        events = len(rows)
        rate = (events - len(extra)) / count
        # Rows kept for this column alone are compared with the uniform sample, and add its noise.
        mass = events * (1 - 2 * rate + events / count) * count / (count - 1)
        mask_z = np.zeros(len(terms))
        mask_z[holed] = (shared - events * gaps) / np.sqrt(mass * gaps * (1 - gaps) + TINY)
        sign, lean = -1 if flip else 1, 1 - 2 * rate
        yield _Sums(
            excess=sign * (products - events * m1),
            second=mass * second,
            third=sign * mass * lean * third,
            fourth=mass * ((1 - 6 * rate * (1 - rate)) * fourth - 3 * lean**2 * second**2),
            covariance=mass * covariance,
            mask_z=mask_z,
            events=events,
        )


def _fitted_sums(null: FittedNull, terms: Sequence[Term]) -> Iterator[_Sums]:
    indicator = null.indicator
    weights = 1.0 if indicator.weights is None else indicator.weights
    residuals = weights * (indicator.missing - indicator.propensities)
    k2, k3, k4 = (weights * cumulant for cumulant in null.cumulants(indicator.propensities))
    rows = indicator.at_hand
    sums = np.zeros((5, len(terms) + 1, len(terms) + 1))
    for span in _blocks(None, len(rows)):
        values = _values(terms, rows[span])
        squares = values * values
        powers = (values, values, squares, squares * values, squares * squares)
        for total, power, by in zip(sums, powers, (residuals, k2, k2, k3, k4), strict=True):
            total += (power * by[span].astype(np.float32)) @ power.T
    excess, first, second, third, fourth = sums
    mass = max(first[0, 0], TINY)
    mask_z = np.zeros(len(terms))
    for at, term in enumerate(terms):
        gap = term.binning.column.missing[rows]
        inside = k2[gap].sum()
        mask_z[at] = residuals[gap].sum() / np.sqrt(abs(inside * (1 - inside / mass)) + 1e-3)
    centred = first - np.outer(first[0], first[0]) / mass
    yield _Sums(
        excess,
        second - first**2 / mass,
        third,
        fourth - 3 * second**2 / mass,
        centred,
        mask_z,
        mass,
    )
