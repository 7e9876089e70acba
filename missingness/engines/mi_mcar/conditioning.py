"""The null hypothesis under `given`: holes may follow the accepted causes in any way.

Three guards work together. A flexible model gives each row its chance of a hole. The chances are
then raked until they add up to the holes along every single cause. Last, rows are compared only
within small strata that are alike in all the causes. A column that is merely correlated with a
cause can raise an alarm only where all three fail.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import expit

from missingness.engines import basis, regression
from missingness.engines.holes import Holes, varies_within
from missingness.engines.learning import Learner
from missingness.engines.trees import rule_leaves
from missingness.engines.views import View, in_content_order, renumber
from missingness.table import Array, Column, Kind

SMALLEST_STRATUM = 10
CROWDED_SHARE = 0.8
CROWD = 4
FEW_VALUES = 8
ROWS_PER_FREE_CODE = 8
ROWS_PER_CROSSED_CODE = 32
UNITS_PER_CODE = 3
HOLES_PER_MARGIN_CELL = 5
CALIBRATION_CELLS = 10
MOST_SWEEPS = 15
MOST_KNOTS = 12
MOST_PAIRED = 8
MOST_PAIRS = 2
PAIR_Z = 3.0


def given_causes(
    holes: Holes, accepted: Sequence[View], seed: int, masked: Sequence[Column] = ()
) -> Holes:
    """`holes` under the null that they follow `accepted`, its holes, and those of `masked`."""
    columns = list(dict.fromkeys([*(view.column for view in accepted), *masked]))
    masks = [mask for column in columns if (mask := column.missing[holes.rows]).any()]
    if not accepted and not masks:
        return holes
    views = in_content_order(accepted) if len(accepted) > 1 else list(accepted)
    # Rows of one unit are no company for each other where the cause is the same for them all.
    repeats = {view: _rows_per_draw(holes, view) for view in views}
    learner = Learner(views, holes.rows, holes.units, seed)
    codes = [view for view in views if _is_code(view, holes, learner, repeats[view])]
    events = min(holes.missing.sum(), (~holes.missing).sum()) / min(repeats.values(), default=1.0)
    # Other repeated numbers may be codes too faint to see, and are raked where holes abound.
    faint = [
        _levels(view, holes)
        for view in views
        if view.discrete and view not in codes and view.size * 2 * repeats[view] <= events
    ]
    views = [view for view in views if view.ordered or view in codes]
    # The largest come first, unless one would leave no room to cross several others.
    largest = len(holes.missing) / ROWS_PER_CROSSED_CODE if len(codes) > 2 else np.inf
    codes.sort(key=lambda each: (each.size > largest, -each.size))
    levels = [_levels(view, holes) for view in codes]
    repeat = min(repeats.values(), default=1.0)
    masks.sort(key=lambda mask: -int(mask.sum()))
    strata, left_over = _cross([*masks, *levels], CROWD * repeat)
    if len(strata) == 0:
        strata = np.zeros(len(holes.missing), dtype=np.intp)
    coded = {view.column for view in codes if not view.part}
    ordered = [view for view in views if view not in codes and view.column not in coded]
    if not views or not (ordered or left_over):
        return replace(holes, strata=strata)

    margins = [*left_over, *faint]
    if margins:
        margins += _telling_pairs([*levels, *faint], holes.missing)
    if ordered:
        leaves = renumber(rule_leaves(ordered, holes.rows, holes.missing))
        smallest = max(SMALLEST_STRATUM * repeat, np.sqrt(len(strata) * repeat) / 2)
        coordinates = [view.bins[holes.rows] for view in ordered]
        strata = _halve(renumber(strata * len(strata) + leaves), coordinates, smallest)
    plain = [view if view in codes else replace(view, discrete=False) for view in views]
    offset = _log_odds(plain, holes, seed)
    if margins or len(views) > 1:
        room = events / HOLES_PER_MARGIN_CELL / (len(ordered) + 1)
        most = int(np.clip(room, 2, 2 * np.sqrt(len(strata))))
        margins += [np.append(view.coarse(most), most)[view.bins[holes.rows]] for view in ordered]
        cuts = np.quantile(offset, np.linspace(0, 1, min(most, CALIBRATION_CELLS) + 1)[1:-1])
        margins.append(np.searchsorted(np.round(cuts, 3), np.round(offset, 3)))
        offset = _rake(offset, [strata, *margins], holes.missing)
    return replace(holes, strata=strata, offset=offset)


def _rows_per_draw(holes: Holes, view: View) -> float:
    if holes.units is None or varies_within(holes.units, view.bins[holes.rows]):
        return 1.0
    return len(holes.units) / np.count_nonzero(np.bincount(holes.units))


def _is_code(view: View, holes: Holes, learner: Learner, repeat: float) -> bool:
    """Whether each value gets a rate of its own: always where that costs little."""
    if view.is_named or not view.discrete:
        return view.discrete
    company = len(holes.missing) / repeat / view.size
    alone = all(each.column is view.column and not each.part for each in learner.views)
    if view.size <= FEW_VALUES or (alone and company >= ROWS_PER_FREE_CODE):
        return True
    return (repeat == 1 or company >= UNITS_PER_CODE) and learner.is_rough(view, holes.missing)


def _levels(view: View, holes: Holes) -> Array:
    """Unlike a view's bins, these keep apart the categories that occur once."""
    if view.column.kind is Kind.CATEGORY:
        return np.asarray(view.column.codes[holes.rows] + 1, dtype=np.intp)
    return np.asarray(view.bins[holes.rows], dtype=np.intp)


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


def _log_odds(views: Sequence[View], holes: Holes, seed: int) -> Array:
    weights = holes.weighted_by_unit().weights
    weights = np.ones(len(holes.missing)) if weights is None else weights
    if len(views) > 1 or not views[0].ordered or views[0].size < 3:
        learner = Learner(views, holes.rows, holes.units, seed)
        return learner.fit_thoroughly([holes.missing], weights)[0].linear
    # Along one cause the strata take every step and bend, so a smooth curve is enough.
    view = views[0]
    mask = (np.arange(view.size + 1) == view.size).astype(np.float32)[None]
    knots = int(np.clip(len(weights) ** 0.25, 2, MOST_KNOTS))
    tables = [np.ones_like(mask), mask, basis.straight(view), basis.curves(view, knots)]
    blocks = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    features = np.concatenate(tables).take(view.bins[holes.rows], axis=1)
    return regression.fit(regression.Design(features, blocks), holes.missing, weights).linear


def _telling_pairs(factors: Sequence[Array], missing: Array) -> list[Array]:
    """The crossings of two factors that say more than both alone, as a month and a day do."""
    small = [each for each in factors if each.max() ** 2 < len(missing)][:MOST_PAIRED]
    if len(small) < 2:
        return []
    chances = expit(_rake(np.zeros(len(missing)), factors, missing))
    found = []
    for first, second in combinations(small, 2):
        cells = renumber(first * (second.max() + 1) + second)
        excess = np.bincount(cells, missing - chances)
        variance = np.bincount(cells, chances * (1 - chances))
        spread = ((2 * variance**2 + variance) / (variance + 1) ** 2).sum()
        z = ((excess**2 - variance) / (variance + 1)).sum() / np.sqrt(spread + 1)
        if z > PAIR_Z and len(excess) * CROWD <= len(missing):
            found.append((z, cells))
    return [cells for _, cells in sorted(found, key=lambda each: -each[0])[:MOST_PAIRS]]


def _rake(offset: Array, margins: Sequence[Array], missing: Array) -> Array:
    """Shift the log odds until each cell of each margin expects the holes that it has.

    The model shrinks faint effects, and many of them would add up in a column that follows them.
    """
    holes = [np.bincount(cells, missing) for cells in margins]
    for _ in range(MOST_SWEEPS):
        misfit = 0.0
        for cells, wanted in zip(margins, holes, strict=True):
            chances = expit(offset)
            excess = wanted - np.bincount(cells, chances)
            variance = np.bincount(cells, chances * (1 - chances)) + 0.01
            offset = offset + np.clip(excess / variance, -1.5, 1.5)[cells]
            misfit += float((excess**2 / (variance + 1)).sum())
        if misfit < 0.02:
            break
    return offset
