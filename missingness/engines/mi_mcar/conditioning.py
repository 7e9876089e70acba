"""The null hypothesis under `given`: the log odds of a hole are f(causes) + a term for its stratum.

A stratum has rows that are alike in all the causes, and the flexible model f takes up what still
differs within one. A column that merely follows a cause raises an alarm only where both fail.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import expit

from missingness.engines.core.association import between, standard
from missingness.engines.core.binning import Binning, in_content_order, renumber
from missingness.engines.core.indicator import Indicator, varies_within
from missingness.engines.core.shifts import rake
from missingness.engines.core.thresholds import CLEAR
from missingness.engines.nuisance import trees
from missingness.engines.nuisance.model import Nuisance
from missingness.model.limits import FEWEST_HOLES
from missingness.model.table import Array, Column

# Finer strata guard the level better, and cost power: one of m rows keeps (m - 1) / m of what it
# says. So most rows stay in a crowd of four, and a measure is halved down to ten rows.
CROWD, CROWDED_SHARE, SMALLEST_STRATUM = 4, 0.8, 10
# A number with so few values, or so many rows for each, is a code, since that costs little.
FEW_VALUES = 8


def given_causes(
    indicator: Indicator, accepted: Sequence[Binning], seed: int, masked: Sequence[Column] = ()
) -> Indicator:
    """`indicator` under the null that it follows `accepted`, its holes, and those of `masked`."""
    rows, columns = indicator.rows, dict.fromkeys([*(x.column for x in accepted), *masked])
    masks = [mask for column in columns if (mask := column.missing[rows]).any()]
    if not accepted and not masks:
        return indicator
    missing = indicator.missing
    binnings = in_content_order(accepted) if len(accepted) > 1 else accepted
    weights = indicator.weighted_by_unit().weights
    weights = np.ones(len(missing)) if weights is None else weights
    model = Nuisance(binnings, rows, indicator.units, weights, seed)
    codes = sorted((x for x in binnings if _is_code(x, indicator, model)), key=lambda x: -x.size)
    coded = {each.column for each in codes if not each.part}
    measures = [x for x in binnings if x.ordered and x not in codes and x.column not in coded]
    repeat = min((_rows_per_draw(indicator, each) for each in binnings), default=1.0)

    factors = [
        *sorted(masks, key=lambda mask: -int(mask.sum())),
        *(x.steps[0][rows] + 1 for x in codes),
    ]
    strata, left_over = _crossed(factors, len(weights), CROWD * repeat)
    if measures:
        strata = _halved(strata, measures, indicator, repeat)
    if not binnings or not (left_over or measures):
        return replace(indicator, strata=strata)
    model.choose_factor([missing])
    model.part_one_offs(missing)
    offset = model.grow([missing])[0].linear
    if len(factors) + len(measures) > 1:
        # The model shrinks faint effects, and many would add up in a column that follows them.
        rarer = min(missing.sum(), (~missing).sum()) / repeat
        most = int(np.clip(rarer / FEWEST_HOLES / (len(measures) + 1), 2, 2 * len(missing) ** 0.5))
        margins = [*left_over, *(model.groups(each, most) for each in measures)]
        margins += _telling_pairs(factors, missing) if left_over else []
        offset = rake(offset, [*margins, strata], missing)
    return replace(indicator, strata=strata, offset=offset)


def _rows_per_draw(indicator: Indicator, binning: Binning) -> float:
    """Rows of one unit are no company for each other where the cause is the same for them all."""
    if indicator.units is None or varies_within(indicator.units, binning.bins[indicator.rows]):
        return 1.0
    return len(indicator.units) / np.count_nonzero(np.bincount(indicator.units))


def _is_code(binning: Binning, indicator: Indicator, model: Nuisance) -> bool:
    """Whether each value gets a rate of its own."""
    if binning.is_named or not binning.discrete:
        return binning.discrete
    repeat = _rows_per_draw(indicator, binning)
    company = len(indicator.missing) / repeat / binning.size
    is_alone = all(each.column is binning.column and not each.part for each in model.binnings)
    if binning.size <= FEW_VALUES or (is_alone and company >= FEW_VALUES):
        return True
    return (repeat == 1 or company >= CROWD - 1) and model.is_rough(binning, indicator.missing)


def _crossed(factors: Sequence[Array], rows: int, crowd: float) -> tuple[Array, list[Array]]:
    """The first factor with each other that leaves most rows company, and those left over."""
    strata, left_over = np.zeros(rows, dtype=np.intp), []
    for place, factor in enumerate(factors):
        finer = renumber(strata * (int(factor.max()) + 1) + factor)
        sizes = np.bincount(finer)
        if not place or sizes[sizes >= crowd].sum() >= CROWDED_SHARE * rows:
            strata = finer
        else:
            left_over.append(factor.astype(np.intp))
    return strata, left_over


def _telling_pairs(factors: Sequence[Array], missing: Array) -> list[Array]:
    """The crossings of two factors that say more than both alone, as a month and a day do."""
    small = [each.astype(np.intp) for each in factors if int(each.max()) ** 2 < len(missing)]
    left = [standard(missing - expit(rake(np.zeros(len(missing)), small, missing)))]
    pairs = (first * (second.max() + 1) + second for first, second in combinations(small, 2))
    return [cells for cells in pairs if between(cells, left)[0] < CLEAR]


def _halved(
    strata: Array, measures: Sequence[Binning], indicator: Indicator, repeat: float
) -> Array:
    """Cut at each exact rule, and then at the median of each measure in turn."""
    rows = indicator.rows
    leaves = renumber(trees.leaves(measures, rows, indicator.missing)(rows))
    strata, count = renumber(strata * len(strata) + leaves), 0
    smallest = max(SMALLEST_STRATUM * repeat, np.sqrt(len(strata) * repeat) / 2)
    while count < (count := int(strata.max()) + 1):
        for measure in measures:
            strata = _at_medians(strata, measure.bins[rows], smallest)
    return strata


def _at_medians(strata: Array, values: Array, smallest: float) -> Array:
    """Equal values stay together, on whichever side leaves the halves more even."""
    keys, sizes = strata * (int(values.max()) + 1) + values, np.bincount(strata)
    ascending, starts = np.sort(keys), np.cumsum(sizes) - sizes
    medians = ascending[starts + sizes // 2]
    below = np.searchsorted(ascending, medians) - starts
    above = starts + sizes - np.searchsorted(ascending, medians, side="right")
    splits = np.minimum(part := np.maximum(below, above), sizes - part) >= smallest
    return renumber(strata * 2 + (splits[strata] & (keys >= (medians + (above > below))[strata])))
