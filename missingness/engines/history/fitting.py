"""What a baseline keeps beside its counts, and what its counts say of each column."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from missingness.columns.cells import narrowed, tabulate
from missingness.engines.core.binning import cell_means
from missingness.engines.core.thresholds import NOTABLE_Z
from missingness.engines.history.replay import Past
from missingness.engines.history.series import are_last, unevenness
from missingness.engines.history.watch import Watch
from missingness.engines.scan.explain import MOST_CAUSES
from missingness.model.counts import Counts, History, Mark, Traits
from missingness.model.limits import FEWEST_ROWS, OUTAGE_GAP
from missingness.model.plain import Name
from missingness.model.table import Array, Column, Kind, Role, Table


def traits_of(table: Table, periods: Array, rows: Array) -> dict[Name, Traits]:
    """As these `rows` show them. `periods` has each row's."""
    found = {x.name: Traits(zone=x.zone, withheld=x.personal) for x in table.columns}
    places = np.unique(periods[rows], return_inverse=True)[1]
    for unit, keys in _units(table, places, rows) if rows.any() else ():
        sizes = np.bincount(keys)
        for column in (
            x for x in table.columns if x is not unit and (x.holes or unit is table.group)
        ):
            excess: Array = column.missing[rows] - cell_means(places, column.missing[rows])
            clump = (np.bincount(keys, excess) ** 2).sum() / max(excess @ excess, 1e-9)
            clump = np.median(sizes[keys]) if unit is table.group and not excess.any() else clump
            if clump > max(found[column.name].clump, 1 + NOTABLE_Z * np.sqrt(2 / len(sizes))):
                name = unit.name if unit.personal and unit is not table.group else None
                found[column.name] = replace(
                    found[column.name], clump=round(float(clump), 2), unit=name
                )
    return found


def _units(table: Table, places: Array, rows: Array) -> Iterator[tuple[Column, Array]]:
    """The group, and ids such as an order's, which have a few rows in one period and so no past.

    Each comes with the unit of each row.
    """
    ids = (x for x in table.columns if x.role is not None or x.personal)
    for column in (table.group, *sorted(ids, key=lambda x: -len(x.levels))[:MOST_CAUSES]):
        if column is not None and column.repeats and len(column.levels) >= FEWEST_ROWS:
            codes = np.where(
                column.missing, len(column.levels) + np.arange(len(table)), column.codes
            )[rows]
            units, keys = np.unique(codes * len(places) + places, return_inverse=True)
            is_brief = len(np.unique(codes)) > 0.9 * len(units) > len(keys) / FEWEST_ROWS
            if column is table.group or is_brief:
                yield column, keys


def commonest_share(column: Column, rows: Array, periods: Array) -> float | None:
    """The most that one value of some `rows` fills of a period's values."""
    if column.kind is Kind.OPAQUE:
        return None
    groups = tabulate(periods, np.where(rows, column.codes, -1), [])
    sizes = np.bincount(periods, ~column.missing)[groups.periods]
    shares = groups.numbers[:, 0] / np.maximum(sizes, 1) * (groups.cells >= 0)
    return round(float(shares.max(initial=0)), 4)


def calm_of(column: Column, table: Table) -> float:
    """Its rate in a middling stretch along a clock, over its rate in all rows."""
    missing, calm = column.missing[table.uniform], 1.0
    for clock in (
        x for x in table.columns if x.role in (Role.CLOCK, Role.ROW_ID) and x is not column
    ):
        if missing.any() and len(missing) >= FEWEST_ROWS and len(clock.levels) > 1:
            ends = np.searchsorted(np.cumsum(clock.counts), np.arange(1, 9) / 9 * clock.filled)
            stretch = np.searchsorted(ends, clock.codes[table.uniform])
            rows = np.bincount(stretch)
            rates = (np.bincount(stretch, missing) / np.maximum(rows, 1))[rows > 0]
            if np.ptp(rates) > 2 * NOTABLE_Z * np.sqrt(missing.mean() / np.median(rows[rows > 0])):
                calm = min(calm, round(float(np.median(rates) / missing.mean()), 2))
    return calm


def _totals(counts: Counts, mark: Mark) -> tuple[Array, Array]:
    """The rows and the hits of all periods, in each cell that has a value."""
    rows, hits = (each.sum(axis=0) * ~are_last(counts) for each in counts.trials(mark))
    return rows, hits


def unevenness_of(counts: Counts, mark: Mark) -> Array:
    """For each axis, the correlation of the mark within the cells that have a value."""
    rows, hits = _totals(counts, mark)
    found = unevenness(counts, rows, hits)[1][counts.starts[:-1]]
    found[[at for at, axis in enumerate(counts.axes) if axis.column == mark.column]] = 0
    return np.asarray(found)


def causes_of(history: History, name: Name) -> list[Name]:
    """The columns along which its holes were clearly uneven, the strongest first."""
    counts = history.usual(name)
    rows, hits = _totals(counts, Mark(name))
    sums = (np.bincount(counts.axis_of, each)[counts.axis_of] for each in (hits, rows))
    rate = next(sums) / next(sums).clip(1)
    squares = (hits - rows * rate) ** 2 / np.maximum(rows * rate * (1 - rate), 1)
    chi_squares, cells = (np.bincount(counts.axis_of, each) for each in (squares, rows > 0))
    is_clear = chi_squares > cells + 2 * NOTABLE_Z * np.sqrt(2 * cells)
    strength = unevenness_of(counts, Mark(name)) * is_clear
    strong = (at for at in np.argsort(-strength)[:MOST_CAUSES] if strength[at] > strength.max() / 4)
    return [*dict.fromkeys(x for at in strong if (x := counts.axes[at].column) is not None)]


def left_out_of(history: History, phases: Sequence[Array]) -> dict[Name, tuple[int, ...]]:
    """For each column, the batches that the test will take for odd, in all rows or in a label."""
    counts, count = history.counts, len(history.counts.periods)
    if count < 2:
        return {}
    holes, later = [*map(Mark, history.columns)], [np.append(each, -1) for each in phases]
    axes = [each for each in counts.axes if not (each.cuts or each.part)]
    ahead = narrowed(counts, axes).take([*range(count), -1])
    watch = Watch(ahead, holes, history.columns, np.arange(1, count), 0, count, 0, later)
    if not watch.active:
        return {}
    series, places = watch.series, np.arange(watch.series.rows.shape[1])
    past, ends = Past(series, np.zeros(series.rows.shape, bool), watch.rules), places * 0 + count
    usual, periods = past.usual(places, ends), past.periods(places, ends)
    # Of a label, only an outage is worth a word.
    is_told = (series.cell[0] == 0)[:, None] | (usual.rates - usual.rate[:, None] >= 2 * OUTAGE_GAP)
    return {
        mark.column: tuple(
            counts.periods[
                np.unique(periods[usual.odd & is_told & (series.mark[0] == at)[:, None]])
            ].tolist()
        )
        for at, mark in enumerate(watch.active)
    }
