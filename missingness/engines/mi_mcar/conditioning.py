"""The null hypothesis under `given`: holes may follow the accepted causes in any way.

Three guards work together. A flexible model gives each row its propensity. These
are then raked until they add up to the holes along every single cause. Last, rows are compared only
within small strata that are alike in all the causes. A column that is merely correlated with a
cause can raise an alarm only where all three fail.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import expit

from missingness.engines.core import basis
from missingness.engines.core.binning import Binning, in_content_order, renumber
from missingness.engines.core.indicator import Indicator, varies_within
from missingness.engines.core.shifts import rake
from missingness.engines.nuisance import glm, trees
from missingness.engines.nuisance.model import Nuisance
from missingness.model.table import Array, Column, Kind

SMALLEST_STRATUM = 10
CROWDED_SHARE = 0.8
CROWD = 4
FEW_VALUES = 8
ROWS_PER_FREE_CODE = 8
ROWS_PER_CROSSED_CODE = 32
UNITS_PER_CODE = 3
HOLES_PER_MARGIN_CELL = 5
CALIBRATION_CELLS = 10
MOST_KNOTS = 12
MOST_PAIRED = 8
MOST_PAIRS = 2
PAIR_Z = 3.0


def given_causes(
    indicator: Indicator, accepted: Sequence[Binning], seed: int, masked: Sequence[Column] = ()
) -> Indicator:
    """`indicator` under the null that it follows `accepted`, its holes, and those of `masked`."""
    columns = list(dict.fromkeys([*(binning.column for binning in accepted), *masked]))
    masks = [mask for column in columns if (mask := column.missing[indicator.rows]).any()]
    if not accepted and not masks:
        return indicator
    binnings = in_content_order(accepted) if len(accepted) > 1 else list(accepted)
    # Rows of one unit are no company for each other where the cause is the same for them all.
    repeats = {binning: _rows_per_draw(indicator, binning) for binning in binnings}
    nuisance = Nuisance(binnings, indicator.rows, None, np.ones(len(indicator.missing)), seed)
    codes = [
        binning for binning in binnings if _is_code(binning, indicator, nuisance, repeats[binning])
    ]
    events = min(indicator.missing.sum(), (~indicator.missing).sum()) / min(
        repeats.values(), default=1.0
    )
    # Other repeated numbers may be codes too faint to see, and are raked where holes abound.
    faint = [
        _levels(binning, indicator)
        for binning in binnings
        if binning.discrete
        and binning not in codes
        and binning.size * 2 * repeats[binning] <= events
    ]
    binnings = [binning for binning in binnings if binning.ordered or binning in codes]
    # The largest come first, unless one would leave no room to cross several others.
    largest = len(indicator.missing) / ROWS_PER_CROSSED_CODE if len(codes) > 2 else np.inf
    codes.sort(key=lambda each: (each.size > largest, -each.size))
    levels = [_levels(binning, indicator) for binning in codes]
    repeat = min(repeats.values(), default=1.0)
    masks.sort(key=lambda mask: -int(mask.sum()))
    strata, left_over = _cross([*masks, *levels], CROWD * repeat)
    if len(strata) == 0:
        strata = np.zeros(len(indicator.missing), dtype=np.intp)
    coded = {binning.column for binning in codes if not binning.part}
    ordered = [
        binning for binning in binnings if binning not in codes and binning.column not in coded
    ]
    if not binnings or not (ordered or left_over):
        return replace(indicator, strata=strata)

    margins = [*left_over, *faint]
    if margins:
        margins += _telling_pairs([*levels, *faint], indicator.missing)
    if ordered:
        leaves = renumber(trees.leaves(ordered, indicator.rows, indicator.missing)(indicator.rows))
        smallest = max(SMALLEST_STRATUM * repeat, np.sqrt(len(strata) * repeat) / 2)
        coordinates = [binning.bins[indicator.rows] for binning in ordered]
        strata = _halve(renumber(strata * len(strata) + leaves), coordinates, smallest)
    plain = [
        binning if binning in codes else replace(binning, discrete=False) for binning in binnings
    ]
    offset = _log_odds(plain, indicator, seed)
    if margins or len(binnings) > 1:
        room = events / HOLES_PER_MARGIN_CELL / (len(ordered) + 1)
        most = int(np.clip(room, 2, 2 * np.sqrt(len(strata))))
        margins += [
            np.append(binning.coarse(most), most)[binning.bins[indicator.rows]]
            for binning in ordered
        ]
        cuts = np.quantile(offset, np.linspace(0, 1, min(most, CALIBRATION_CELLS) + 1)[1:-1])
        margins.append(np.searchsorted(np.round(cuts, 3), np.round(offset, 3)))
        # The model shrinks faint effects, and many would add up in a column that follows them.
        offset = rake(offset, [strata, *margins], indicator.missing)
    return replace(indicator, strata=strata, offset=offset)


def _rows_per_draw(indicator: Indicator, binning: Binning) -> float:
    if indicator.units is None or varies_within(indicator.units, binning.bins[indicator.rows]):
        return 1.0
    return len(indicator.units) / np.count_nonzero(np.bincount(indicator.units))


def _is_code(binning: Binning, indicator: Indicator, nuisance: Nuisance, repeat: float) -> bool:
    """Whether each value gets a rate of its own: always where that costs little."""
    if binning.is_named or not binning.discrete:
        return binning.discrete
    company = len(indicator.missing) / repeat / binning.size
    alone = all(each.column is binning.column and not each.part for each in nuisance.binnings)
    if binning.size <= FEW_VALUES or (alone and company >= ROWS_PER_FREE_CODE):
        return True
    return (repeat == 1 or company >= UNITS_PER_CODE) and nuisance.is_rough(
        binning, indicator.missing
    )


def _levels(binning: Binning, indicator: Indicator) -> Array:
    """Unlike a binning's bins, these keep apart the categories that occur once."""
    if binning.column.kind is Kind.CATEGORY:
        return np.asarray(binning.column.codes[indicator.rows] + 1, dtype=np.intp)
    return np.asarray(binning.bins[indicator.rows], dtype=np.intp)


def _cross(factors: Sequence[Array], crowd: float) -> tuple[Array, list[Array]]:
    """Cross the factors for as long as most rows keep company. Also gives those left over."""
    strata, left_over = np.zeros(0, dtype=np.intp), []
    for factor in factors:
        finer = renumber(strata * (int(factor.max()) + 1) + factor if len(strata) else factor)
        sizes = np.bincount(finer)
        if not len(strata) or sizes[sizes >= crowd].sum() >= CROWDED_SHARE * len(finer):
            strata = finer
        else:
            left_over.append(factor.astype(np.intp))
    return strata, left_over


def _halve(strata: Array, coordinates: Sequence[Array], smallest: float) -> Array:
    """Split every stratum at its median on each coordinate in turn, down to `smallest` rows."""
    while True:
        before = int(strata.max())
        for values in coordinates:
            width = int(values.max()) + 1
            keys = strata * width + values
            ascending = np.sort(keys)
            sizes = np.bincount(strata)
            starts = np.cumsum(sizes) - sizes
            medians = ascending[starts + sizes // 2]
            # Equal values stay together, on whichever side leaves the halves more even.
            below = np.searchsorted(ascending, medians) - starts
            above = starts + sizes - np.searchsorted(ascending, medians, side="right")
            splits = np.maximum(below, above) >= smallest
            splits &= sizes - np.maximum(below, above) >= smallest
            halves = strata * 2 + (splits[strata] & (keys >= (medians + (above > below))[strata]))
            strata = renumber(halves)
        if int(strata.max()) == before:
            return strata


def _log_odds(binnings: Sequence[Binning], indicator: Indicator, seed: int) -> Array:
    weights = indicator.weighted_by_unit().weights
    weights = np.ones(len(indicator.missing)) if weights is None else weights
    if len(binnings) > 1 or not binnings[0].ordered or binnings[0].size < 3:
        nuisance = Nuisance(binnings, indicator.rows, indicator.units, weights, seed)
        nuisance.choose_factor([indicator.missing])
        nuisance.part_one_offs(indicator.missing)
        return nuisance.grow([indicator.missing])[0].linear
    # Along one cause the strata take every step and bend, so a smooth curve is enough.
    binning = binnings[0]
    mask = (np.arange(binning.size + 1) == binning.size).astype(np.float32)[None]
    knots = int(np.clip(len(weights) ** 0.25, 2, MOST_KNOTS))
    tables = [np.ones_like(mask), mask, basis.straight(binning), basis.curves(binning, knots)]
    blocks = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    features = np.concatenate(tables).take(binning.bins[indicator.rows], axis=1)
    return glm.fit(glm.Design(features, blocks), indicator.missing, weights).linear


def _telling_pairs(factors: Sequence[Array], missing: Array) -> list[Array]:
    """The crossings of two factors that say more than both alone, as a month and a day do."""
    small = [each for each in factors if each.max() ** 2 < len(missing)][:MOST_PAIRED]
    if len(small) < 2:
        return []
    propensities = expit(rake(np.zeros(len(missing)), factors, missing))
    found = []
    for first, second in combinations(small, 2):
        cells = renumber(first * (second.max() + 1) + second)
        excess = np.bincount(cells, missing - propensities)
        variance = np.bincount(cells, propensities * (1 - propensities))
        spread = ((2 * variance**2 + variance) / (variance + 1) ** 2).sum()
        z = ((excess**2 - variance) / (variance + 1)).sum() / np.sqrt(spread + 1)
        if z > PAIR_Z and len(excess) * CROWD <= len(missing):
            found.append((z, cells))
    return [cells for _, cells in sorted(found, key=lambda each: -each[0])[:MOST_PAIRS]]
