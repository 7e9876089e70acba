"""From a hit to the segment of rows that explains it, and to the cells that measure it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.engines.core.conditions import feature_of, labels_in, range_in
from missingness.engines.core.indicator import Indicator
from missingness.engines.core.information import divergence
from missingness.engines.scan.shapes import Hit, running_sums
from missingness.plain import Name
from missingness.results.segment import Condition, Labels, LinearPredictor, Segment, Slope
from missingness.table import Array

COARSE_EDGES = 48
SECOND_EDGE_COST = 4.0
MOST_BARS = 12
FEW_VALUES = 3
PREDICTOR_CELLS = 5
PREDICTOR_COVER = 0.8


@dataclass(frozen=True, eq=False)
class Cells:
    """A cell number for each row. The last, `size`, is for rows where the cause is missing."""

    of_row: Array
    size: int


@dataclass(frozen=True, eq=False)
class Partition:
    """One explanation: the rows `inside`, which `where` describes, against the other known rows.

    `fine` lists the cells to try for the mutual information. `shown` has those for a plot, and
    `segment_of` describes each.
    """

    binnings: tuple[Binning, ...]
    where: Segment | LinearPredictor
    inside: Array
    known: Array
    fine: tuple[Cells, ...]
    shown: Cells
    segment_of: Callable[[int], Segment | None]

    @property
    def columns(self) -> tuple[Name, ...]:
        return tuple(dict.fromkeys(each.column.name for each in self.binnings))


def partition(indicator: Indicator, hit: Hit) -> Partition:
    if hit.shape == "product":
        return _pair(indicator, hit)
    if hit.shape == "linear":
        return _linear_predictor(indicator, hit)
    binning = hit.binnings[0]
    return (
        _range(indicator, binning, hit.span)
        if binning.ordered
        else _choice(indicator, binning, hit.span)
    )


def _cells(indicator: Indicator, binning: Binning, cell_of_bin: Array) -> Cells:
    size = int(cell_of_bin.max()) + 1
    return Cells(np.append(cell_of_bin, size)[binning.bins[indicator.rows]], size)


def _gains(holes: Array, expected: Array, rows: Array, whole: tuple[float, float, float]) -> Array:
    """The log-likelihood of giving these rows one rate and the rest another."""
    rest = divergence(whole[0] - holes, whole[1] - expected, np.maximum(whole[2] - rows, 0))
    return np.asarray(divergence(holes, expected, np.maximum(rows, 0)) + rest)


def _in_sample(indicator: Indicator, cells: Array, size: int, known: Array) -> Array:
    """Holes, expected holes and rows in each cell, among the rows at hand."""
    values = (indicator.missing, indicator.propensities_within(known), None)
    return np.array([np.bincount(cells, each, size + 1)[:size] for each in values], dtype=float)


def _range(indicator: Indicator, binning: Binning, span: tuple[int, int] | None) -> Partition:
    all_steps, count = binning.steps
    steps = all_steps[indicator.rows]
    known = steps >= 0
    running = running_sums(_in_sample(indicator, np.where(known, steps, count), count, known))
    whole = running[0, -1], running[1, -1], running[2, -1]
    first_steps = binning.first_steps

    def best(starts: Array, stops: Array) -> tuple[int, int]:
        starts, stops = (each.ravel() for each in np.meshgrid(starts, stops))
        proper = (starts < stops) & (stops - starts < count)
        starts, stops = starts[proper], stops[proper]
        holes_in, expected, rows = running[:, stops] - running[:, starts]
        gains = _gains(holes_in, expected, rows, whole)
        chosen = (gains - SECOND_EDGE_COST * ((starts > 0) & (stops < count))).argmax()
        return int(starts[chosen]), int(stops[chosen])

    def edges(most: int) -> Array:
        groups = binning.coarse(most)
        return np.asarray(first_steps[np.searchsorted(groups, np.arange(groups[-1] + 2))])

    if span is None:
        start, stop = best(edges(COARSE_EDGES), edges(COARSE_EDGES))
    else:
        start, stop = int(first_steps[span[0]]), int(first_steps[span[1]])
    # Move each end to the very value where the rate changes, in ever finer steps.
    reach = stop - start if span else count // COARSE_EDGES + 1
    while reach:
        moves = np.unique(np.linspace(-reach, reach, 33).astype(int))
        start, stop = best(*(np.unique(np.clip(end + moves, 0, count)) for end in (start, stop)))
        reach = reach // 8 if reach > 16 else 0

    def cut(at: Array) -> tuple[Cells, Array]:
        at = np.union1d(at, [0, start, stop, count])
        cell_of_step = np.append(np.repeat(np.arange(len(at) - 1), np.diff(at)), len(at) - 1)
        return Cells(cell_of_step[steps], len(at) - 1), at

    surplus = running[0] - running[1]
    outside = bool(surplus[stop] - surplus[start] < 0)
    within = (steps >= start) & (steps < stop)
    shown, shown_at = cut(edges(MOST_BARS if binning.discrete else 8))
    fine = [cut(edges(1))[0], shown, cut(edges(32))[0]]
    if binning.size > 32:
        fine.append(
            _cells(indicator, binning, binning.coarse(binning.size if binning.discrete else 256))
        )
    return Partition(
        binnings=(binning,),
        where=Segment((range_in(binning, start, stop, outside),)),
        inside=known & (within != outside),
        known=known,
        fine=tuple(fine),
        shown=shown,
        segment_of=lambda cell: Segment((range_in(binning, *shown_at[cell : cell + 2].tolist()),)),
    )


def _choice(indicator: Indicator, binning: Binning, span: tuple[int, int] | None) -> Partition:
    every = _cells(indicator, binning, np.arange(binning.size))
    known = every.of_row < binning.size
    counts = _in_sample(indicator, every.of_row, binning.size, known)
    surplus = counts[0] - counts[1]
    whole = counts[0].sum(), counts[1].sum(), counts[2].sum()
    # Each value named must earn its place, or noise would fill the list.
    cost = np.log(binning.size) + 1
    options = []
    for sign in (1, -1):
        order = np.argsort(-sign * surplus / (counts[2] + 1), kind="stable")
        clear = (divergence(*counts) > min(cost, divergence(*counts).max() / 2)) & (
            sign * surplus > 0
        )
        order = order[clear[order]][: binning.size - 1]
        if len(order):
            holes_in, expected, rows = np.cumsum(counts[:, order], axis=1)
            gains = _gains(holes_in, expected, rows, whole) - cost * np.arange(len(order)) / 2
            options.append((gains.max() * (1.5 if sign > 0 else 1), order[: gains.argmax() + 1]))
    chosen = max(options, key=lambda option: option[0])[1] if options else np.arange(1)
    if span is not None and span[0] not in chosen and surplus[span[0]] > 0:
        chosen = np.array([span[0]])
    chosen = chosen[np.argsort(-np.abs(surplus[chosen]), kind="stable")]
    is_chosen = np.isin(np.arange(binning.size + 1), chosen)

    common = np.argsort(-counts[2], kind="stable")
    listed = np.array(
        [*dict.fromkeys([*chosen[: MOST_BARS // 2], *common[:MOST_BARS]])][:MOST_BARS]
    )
    listed = listed[
        np.argsort(-counts[0, listed] / np.maximum(counts[2, listed], 1), kind="stable")
    ]
    cell_of_bin = np.full(binning.size, len(listed))
    cell_of_bin[listed] = np.arange(len(listed))
    segments = [*(Segment((labels_in(binning, [each]),)) for each in listed), None]
    return Partition(
        binnings=(binning,),
        where=Segment((labels_in(binning, chosen),)),
        inside=is_chosen[every.of_row],
        known=known,
        fine=(every, _cells(indicator, binning, is_chosen[:-1].astype(np.intp)))
        if len(chosen) <= FEW_VALUES
        else (every,),
        shown=_cells(indicator, binning, cell_of_bin),
        segment_of=segments.__getitem__,
    )


def _pair(indicator: Indicator, hit: Hit) -> Partition:
    def sides(most: int) -> list[Array]:
        return [
            binning.coarse(most) if binning.ordered else (scores[:-1] > 0).astype(np.intp)
            for binning, scores in zip(hit.binnings, hit.scores, strict=True)
        ]

    def grid(groups: list[Array]) -> Cells:
        first, second = (
            _cells(indicator, binning, each)
            for binning, each in zip(hit.binnings, groups, strict=True)
        )
        return cross(first, second)

    def condition(binning: Binning, groups: Array, group: int) -> Condition:
        if not binning.ordered:
            return labels_in(binning, np.flatnonzero(groups), negated=not group)
        bins = np.flatnonzero(groups == group)
        return range_in(binning, *binning.first_steps[[bins[0], bins[-1] + 1]].tolist())

    groups = sides(3)
    shown = grid(groups)

    def segment(cell: int) -> Segment:
        places = divmod(cell, int(groups[1].max()) + 1)
        return Segment(tuple(map(condition, hit.binnings, groups, places)))

    known = shown.of_row < shown.size
    counts = _in_sample(indicator, shown.of_row, shown.size, known)
    worst = int((divergence(*counts) * (counts[0] > counts[1])).argmax())
    fine = (shown, grid(sides(2)), grid(sides(6)))
    return Partition(
        hit.binnings, segment(worst), shown.of_row == worst, known, fine, shown, segment
    )


def _linear_predictor(indicator: Indicator, hit: Hit) -> Partition:
    parts = [
        scores[binning.bins[indicator.rows]]
        for binning, scores in zip(hit.binnings, hit.scores, strict=True)
    ]
    cover = np.cumsum([part.var() for part in parts])
    count = max(2, int(np.searchsorted(cover, PREDICTOR_COVER * cover[-1])) + 1)
    predictor = np.round(np.sum(parts[:count], axis=0, dtype=float), 6)
    cuts = np.unique(
        np.quantile(predictor, np.arange(1, PREDICTOR_CELLS) / PREDICTOR_CELLS, method="lower")
    )
    cuts = cuts[cuts < predictor.max()]
    cells = Cells(np.searchsorted(cuts, predictor), len(cuts) + 1)

    def term(binning: Binning, scores: Array) -> Slope | Labels:
        if binning.ordered:
            rises = bool(scores[binning.size - 1] > scores[0])
            return Slope(feature_of(binning.column, binning.part), rises)
        value = int(np.abs(scores[:-1] - np.median(scores[:-1])).argmax())
        return labels_in(binning, [value], negated=bool(scores[value] <= 0))

    return Partition(
        binnings=hit.binnings[:count],
        where=LinearPredictor(tuple(map(term, hit.binnings[:count], hit.scores))),
        inside=cells.of_row == len(cuts),
        known=np.ones(len(predictor), dtype=bool),
        fine=(cells,),
        shown=cells,
        segment_of=lambda _: None,
    )


def cross(first: Cells, second: Cells) -> Cells:
    size = first.size * second.size
    known = (first.of_row < first.size) & (second.of_row < second.size)
    return Cells(np.where(known, first.of_row * second.size + second.of_row, size), size)
