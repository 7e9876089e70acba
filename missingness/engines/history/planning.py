"""What to count: the marks that could be an outage, and the axes along which they gather."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from missingness.columns.cells import MOST_LABELS, Groups, cells_of, marked, numbers_of, tabulate
from missingness.columns.conventions import default_levels, is_code
from missingness.columns.matching import is_among
from missingness.columns.names import is_id_name, is_price_name, is_thing
from missingness.engines.core.conditions import roundest, values_of
from missingness.engines.core.information import divergence
from missingness.engines.core.thresholds import NOTABLE_Z
from missingness.engines.core.together import overlaps, phi
from missingness.engines.history.replay import FILLS
from missingness.engines.history.series import MOST_MIX
from missingness.model.counts import Axis, Mark
from missingness.model.limits import FEWEST_HOLES, FEWEST_ROWS
from missingness.model.plain import Name
from missingness.model.segment import revealed
from missingness.model.table import DAY, Array, Column, Kind, Role, Table
from missingness.options import ReadOptions

MOST_AXES = 24
# A number with more values than this is a measure, and is cut at these shares of its rows.
FEW_VALUES, SHARES = 12, (0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97)
# The correlation from which one column's holes are the companion of another's.
COMPANION = 0.5
# The share of a period from which any value of a measure is counted.
SPIKE = 0.05
CHARM_PRICE = re.compile(r"\.(49|9[059]?)$|^[1-8]\d*9$")


def choose_marks(table: Table, periods: Array, tested: Array, settings: ReadOptions) -> list[Mark]:
    """`periods` has each row's. Values are looked for in the rows `tested`."""
    columns = [x for x in table.columns if settings.columns is None or x.name in settings.columns]
    values = [
        Mark(column.name, value, is_default=is_default)
        for column in columns
        for value, is_default in _suspect_values(column, periods, tested)
        if (kept := settings.not_missing_of(column.name)) != "all" and not is_among(value, kept)
    ]
    alone = [
        Mark(x, without=y) for x, y in _companions(columns, ~tested if not tested.all() else tested)
    ]
    return [*(Mark(each.name) for each in columns), *values, *alone]


def possible_axes(table: Table, by_clock: bool = False) -> list[Axis]:
    return [axis for column in table.columns for axis in _axes_of(column, by_clock)]


def choose_axes(
    table: Table, axes: Sequence[Axis], marks: Sequence[Mark], ages: Array | None = None
) -> list[Axis]:
    """All rows, and then the axes along which the marks are most uneven.

    With `ages`, the table has all of the judged rows and some earlier ones. An axis is then left
    out if no cell stands out in any number of the newest periods, since none could fail. One of
    very many labels must always stand out, in a large one.
    """
    is_plain = {
        x: not x.is_labelled or len(table[cast(Name, x.column)].levels) <= 2 * MOST_LABELS
        for x in axes
    }
    if ages is None and len(axes) <= MOST_AXES and all(is_plain.values()):
        return [Axis(), *axes]
    rows = [each for mark in marks if len(each := np.flatnonzero(marked(table, mark)))]
    stages, places = np.unique(np.zeros(len(table)) if ages is None else ages, return_inverse=True)

    def surprise(axis: Axis) -> float:
        assert axis.column is not None
        groups = tabulate(places, cells_of(table[axis.column], axis)[0], rows)
        sums = np.zeros((len(stages), groups.cells.max() + 2, 1 + len(rows)))
        sums[groups.periods, groups.cells] = groups.numbers
        sizes, hits = np.split(np.cumsum(sums[:, :-1], axis=0), [1], axis=2)
        rates = hits.sum(axis=1, keepdims=True) / sizes.sum(axis=1, keepdims=True).clip(1)
        others = hits.sum(axis=1, keepdims=True) - hits, sizes.sum(axis=1, keepdims=True) - sizes
        gains = divergence(hits, sizes * rates, sizes) + divergence(
            others[0], others[1] * rates, others[1]
        )
        gains *= is_plain[axis] | (sizes[0] >= max(FEWEST_ROWS, sizes[0].sum() / MOST_LABELS))
        nats = gains.max(initial=0) - np.log(1 + hits[0].size * len(axes))
        # With a row or two for each label, it takes more periods than these to see an outage.
        return float(
            max(nats, 0)
            if sizes[0].mean() < NOTABLE_Z and axis.is_labelled and is_plain[axis]
            else nats
        )

    scores = {axis: surprise(axis) for axis in axes}
    # Of those that show nothing in these rows, it is labels that may hold a small outage.
    ranked = sorted(
        axes, key=lambda x: (scores[x] <= 0 and not x.is_labelled, -scores[x], str(x.column))
    )
    return [
        Axis(),
        *[x for x in ranked if (ages is None and is_plain[x]) or scores[x] >= 0][:MOST_AXES],
    ]


def _axes_of(column: Column, by_clock: bool) -> Iterator[Axis]:
    levels = len(column.levels)
    if column.kind is Kind.TIME and by_clock and levels:
        ticks = column.clock.view(np.int64)
        yield from [Axis(column.name, part="hour")] * bool((ticks % DAY).any())
        yield from [Axis(column.name, part="weekday")] * bool(np.ptp(ticks) > 7 * DAY)
    if column.kind in (Kind.OPAQUE, Kind.TIME) or column.role is Role.ROW_ID:
        return
    if column.role is Role.CLOCK and (column.kind is not Kind.CATEGORY or column.in_order):
        return
    is_named = is_thing(column.name) or is_id_name(column.name) or column.role is not None
    if not _is_measure(column) or (column.is_code and is_named):
        if column.is_code and 0 < levels <= min(10 * MOST_LABELS, column.filled / 2):
            yield Axis(column.name)
        if column.is_code:
            return
    numbers = column.order if column.order is not None else numbers_of(column)
    if numbers.dtype.kind == "f" and levels > 1:
        places = np.searchsorted(np.cumsum(column.counts), np.multiply(SHARES, column.filled))
        # Round ones, which hold no row's own value and change little from night to night.
        reach = 1 + levels // 200
        ends = zip(numbers[np.maximum(places - reach, 0)], numbers[places], strict=True)
        cuts = {roundest(np.nextafter(a, b), b) for a, b in ends if -np.inf < a < b < np.inf}
        yield from [Axis(column.name, tuple(sorted(map(float, cuts))))] * bool(cuts)


def _is_measure(column: Column) -> bool:
    return (column.kind is Kind.NUMBER or column.in_order) and len(column.levels) > FEW_VALUES


def _companions(columns: Sequence[Column], rows: Array) -> Iterator[tuple[Name, Name]]:
    holed = [each for each in columns if FEWEST_HOLES <= each.missing[rows].sum() < rows.sum()]
    if len(holed) > 1:
        likeness = phi(overlaps([each.missing[rows] for each in holed])) - 2 * np.eye(len(holed))
        for column, line in zip(holed, likeness, strict=True):
            if line.max() > COMPANION:
                yield column.name, holed[line.argmax()].name


def _defaults(column: Column) -> Array:
    """The levels that have the form of one, or are words among numbers. A flag's zero is none."""
    levels = len(column.levels)
    repeated = np.flatnonzero(column.counts > 1)
    chosen = default_levels(column, repeated)
    if column.kind is Kind.NUMBER and column.levels.dtype.kind != "m" and levels:
        if levels == 2 and set(column.levels) == {0, 1}:
            return np.zeros(0, dtype=int)
        top, below = column.levels[[-1, max(levels - 2, 0)]].astype(float)
        chosen += [levels - 1] * bool(is_code(top) and top > 3 * abs(below) and top >= 99)
    elif column.order is not None and column.order.dtype.kind == "f" and not column.personal:
        chosen += [int(at) for at in repeated if not any(map(str.isdigit, column.levels[at]))]
    return np.unique(chosen).astype(int)


def is_steady(column: Column, periods: Array) -> bool:
    """Whether one value fills a usual period, as a month or a file's name does."""
    return column.filled > 0 and _usual_top(*_by_period(column, periods)) >= FILLS


def _by_period(column: Column, periods: Array) -> tuple[Groups, Array]:
    """With each value's share of its period."""
    groups = tabulate(periods - periods.min(), column.codes, [])
    groups = groups.take(groups.cells >= 0)
    sizes = groups.numbers[:, 0]
    return groups, sizes / np.bincount(groups.periods, sizes)[groups.periods]


def _usual_top(groups: Groups, shares: Array) -> float:
    firsts = np.unique(groups.periods, return_index=True)[1]
    return float(np.median(np.maximum.reduceat(shares, firsts)))


def _suspect_values(column: Column, periods: Array, tested: Array) -> list[tuple[object, bool]]:
    """Any default, any value that fills much of a measure, and any that fills a whole period."""
    if column.kind is Kind.OPAQUE or column.levels.dtype.kind == "m" or not column.repeats:
        return []
    groups, shares = _by_period(column, periods)
    sizes = groups.numbers[:, 0]
    is_judged = np.isin(groups.periods, np.unique(periods[tested]) - periods.min())
    is_common = np.bincount(groups.cells, sizes * is_judged) >= FEWEST_HOLES
    found = np.intersect1d(_defaults(column), np.flatnonzero(is_common))
    if column.role is Role.CLOCK and column.kind is Kind.NUMBER:
        # A counter such as the hour is the same throughout a period, and comes round to zero.
        found = np.setdiff1d(found, groups.cells[shares == 1])
    # Any other value must be far commoner than a period's commonest usually is, or fill it. That
    # rules out a month or a file's name.
    usual = _usual_top(groups, shares) * (np.ptp(groups.periods) > 0)
    least = min(max(SPIKE, MOST_MIX * usual), FILLS)
    least = least if _is_measure(column) and not is_price_name(column.name) else FILLS
    is_spike = (
        is_judged
        & (shares >= least)
        & (sizes >= FEWEST_ROWS / 2)
        & (column.role is None and usual < FILLS)
    )
    spikes = [*dict.fromkeys(groups.cells[is_spike][np.argsort(-shares[is_spike], kind="stable")])][
        :3
    ]
    others = (
        x for x in _values(column, np.setdiff1d(spikes, found)) if not CHARM_PRICE.search(str(x))
    )
    return [*((x, True) for x in _values(column, found)), *((x, False) for x in others)]


def _values(column: Column, levels: Array) -> list[object]:
    return [*map(revealed, values_of(column, column.levels[levels.astype(int)]))]
