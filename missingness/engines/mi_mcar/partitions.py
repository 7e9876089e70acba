"""From a hit to the cells of rows that explain it, with their names."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from missingness.engines.holes import Counts, Holes
from missingness.engines.information import divergence
from missingness.engines.phrases import (
    steps_of,
    subject,
    write_bins,
    write_choice,
    write_range,
)
from missingness.engines.shapes import Hit
from missingness.engines.views import View
from missingness.table import Array
from missingness.verdict import join_names

COARSE_EDGES = 48
SECOND_EDGE_COST = 4.0
MOST_BARS = 12
LISTED_VALUES = 3
BLEND_CELLS = 5
BLEND_COVER = 0.8


@dataclass(frozen=True, eq=False)
class Cells:
    """A cell number for each row. The last, `size`, is for rows where the cause is missing."""

    of_row: Array
    size: int


@dataclass(frozen=True, eq=False)
class Partition:
    """One explanation: the rows `inside` a `condition` against the other known rows.

    `fine` lists the cells to try for the mutual information, and `shown` those for a plot.
    """

    views: tuple[View, ...]
    condition: str
    inside: Array
    known: Array
    fine: tuple[Cells, ...]
    shown: Cells
    label: Callable[[int], str]
    by: str


def partition(holes: Holes, hit: Hit) -> Partition:
    if hit.shape == "product":
        return _pair(holes, hit)
    if hit.shape == "blend":
        return _blend(holes, hit)
    view = hit.views[0]
    return _range(holes, view, hit.span) if view.ordered else _choice(holes, view, hit.span)


def chances_where(holes: Holes, known: Array) -> Array:
    return holes.chances if known.all() else holes.chances_within(known)


def _cells(holes: Holes, view: View, cell_of_bin: Array) -> Cells:
    size = int(cell_of_bin.max()) + 1
    return Cells(np.append(cell_of_bin, size)[view.bins[holes.rows]], size)


def _gains(holes: Array, expected: Array, rows: Array, whole: tuple[float, float, float]) -> Array:
    """The log-likelihood of giving these rows one rate and the rest another."""
    rest = divergence(whole[0] - holes, whole[1] - expected, np.maximum(whole[2] - rows, 0))
    return np.asarray(divergence(holes, expected, np.maximum(rows, 0)) + rest)


def _in_sample(holes: Holes, cells: Array, size: int, known: Array) -> Array:
    """Holes, expected holes and rows in each cell, among the rows at hand."""
    values = (holes.missing, chances_where(holes, known), None)
    return np.array([np.bincount(cells, each, size + 1)[:size] for each in values], dtype=float)


def _range(holes: Holes, view: View, span: tuple[int, int] | None) -> Partition:
    all_steps, count = steps_of(view)
    steps = all_steps[holes.rows]
    known = steps >= 0
    running = np.zeros((3, count + 1))
    np.cumsum(
        _in_sample(holes, np.where(known, steps, count), count, known), axis=1, out=running[:, 1:]
    )
    whole = running[0, -1], running[1, -1], running[2, -1]
    first_steps = (
        np.arange(count + 1)
        if view.part
        else np.searchsorted(view.bin_of_level, np.arange(view.size + 1))
    )

    def best(starts: Array, stops: Array) -> tuple[int, int]:
        starts, stops = (each.ravel() for each in np.meshgrid(starts, stops))
        proper = (starts < stops) & (stops - starts < count)
        starts, stops = starts[proper], stops[proper]
        holes_in, expected, rows = running[:, stops] - running[:, starts]
        gains = _gains(holes_in, expected, rows, whole)
        chosen = (gains - SECOND_EDGE_COST * ((starts > 0) & (stops < count))).argmax()
        return int(starts[chosen]), int(stops[chosen])

    def edges(most: int) -> Array:
        groups = view.coarse(most)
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
    shown, shown_at = cut(edges(MOST_BARS if view.discrete else 8))
    fine = [cut(edges(1))[0], shown, cut(edges(32))[0]]
    if view.size > 32:
        fine.append(_cells(holes, view, view.coarse(view.size if view.discrete else 256)))
    return Partition(
        views=(view,),
        condition=f"{subject(view)} is {write_range(view, start, stop, outside)}",
        inside=known & (within != outside),
        known=known,
        fine=tuple(fine),
        shown=shown,
        label=lambda cell: write_range(view, int(shown_at[cell]), int(shown_at[cell + 1])),
        by=subject(view),
    )


def _choice(holes: Holes, view: View, span: tuple[int, int] | None) -> Partition:
    every = _cells(holes, view, np.arange(view.size))
    known = every.of_row < view.size
    counts = _in_sample(holes, every.of_row, view.size, known)
    surplus = counts[0] - counts[1]
    whole = counts[0].sum(), counts[1].sum(), counts[2].sum()
    # Each value named must earn its place, or noise would fill the list.
    cost = np.log(view.size) + 1
    options = []
    for sign in (1, -1):
        order = np.argsort(-sign * surplus / (counts[2] + 1), kind="stable")
        clear = (divergence(*counts) > min(cost, divergence(*counts).max() / 2)) & (
            sign * surplus > 0
        )
        order = order[clear[order]][: view.size - 1]
        if len(order):
            holes_in, expected, rows = np.cumsum(counts[:, order], axis=1)
            gains = _gains(holes_in, expected, rows, whole) - cost * np.arange(len(order)) / 2
            options.append((gains.max() * (1.5 if sign > 0 else 1), order[: gains.argmax() + 1]))
    chosen = max(options, key=lambda option: option[0])[1] if options else np.arange(1)
    if span is not None and span[0] not in chosen and surplus[span[0]] > 0:
        chosen = np.array([span[0]])
    chosen = chosen[np.argsort(-np.abs(surplus[chosen]), kind="stable")]
    is_chosen = np.isin(np.arange(view.size + 1), chosen)

    common = np.argsort(-counts[2], kind="stable")
    listed = np.array(
        [*dict.fromkeys([*chosen[: MOST_BARS // 2], *common[:MOST_BARS]])][:MOST_BARS]
    )
    listed = listed[
        np.argsort(-counts[0, listed] / np.maximum(counts[2, listed], 1), kind="stable")
    ]
    cell_of_bin = np.full(view.size, len(listed))
    cell_of_bin[listed] = np.arange(len(listed))
    labels = [*write_bins(view, listed), "all others"]
    return Partition(
        views=(view,),
        condition=f"{subject(view)} is {write_choice(view, chosen, LISTED_VALUES)}",
        inside=is_chosen[every.of_row],
        known=known,
        fine=(every, _cells(holes, view, is_chosen[:-1].astype(np.intp)))
        if len(chosen) <= LISTED_VALUES
        else (every,),
        shown=_cells(holes, view, cell_of_bin),
        label=labels.__getitem__,
        by=subject(view),
    )


def _pair(holes: Holes, hit: Hit) -> Partition:
    def sides(most: int) -> list[Array]:
        return [
            view.coarse(most) if view.ordered else (scores[:-1] > 0).astype(np.intp)
            for view, scores in zip(hit.views, hit.scores, strict=True)
        ]

    def grid(groups: list[Array]) -> Cells:
        first, second = (
            _cells(holes, view, each) for view, each in zip(hit.views, groups, strict=True)
        )
        return cross(first, second)

    def name(view: View, groups: Array, group: int) -> str:
        bins = np.flatnonzero(groups == group)
        if not view.ordered:
            value = write_choice(view, np.flatnonzero(groups))
            return f"{subject(view)} is {'' if group else 'not '}{value}"
        ends = [bins[0], bins[-1] + 1]
        start, stop = ends if view.part else np.searchsorted(view.bin_of_level, ends)
        return f"{subject(view)} is {write_range(view, int(start), int(stop))}"

    groups = sides(3)
    shown = grid(groups)

    def label(cell: int) -> str:
        places = divmod(cell, int(groups[1].max()) + 1)
        return " and ".join(map(name, hit.views, groups, places))

    known = shown.of_row < shown.size
    counts = _in_sample(holes, shown.of_row, shown.size, known)
    worst = int((divergence(*counts) * (counts[0] > counts[1])).argmax())
    by = join_names(map(subject, hit.views))
    fine = (shown, grid(sides(2)), grid(sides(6)))
    return Partition(hit.views, label(worst), shown.of_row == worst, known, fine, shown, label, by)


def _blend(holes: Holes, hit: Hit) -> Partition:
    parts = [
        scores[view.bins[holes.rows]] for view, scores in zip(hit.views, hit.scores, strict=True)
    ]
    cover = np.cumsum([part.var() for part in parts])
    count = max(2, int(np.searchsorted(cover, BLEND_COVER * cover[-1])) + 1)
    blend = np.round(np.sum(parts[:count], axis=0, dtype=float), 6)
    cuts = np.unique(np.quantile(blend, np.arange(1, BLEND_CELLS) / BLEND_CELLS, method="lower"))
    cuts = cuts[cuts < blend.max()]
    cells = Cells(np.searchsorted(cuts, blend), len(cuts) + 1)

    def lean(view: View, scores: Array) -> str:
        if view.ordered:
            return f"{'high' if scores[view.size - 1] > scores[0] else 'low'} {subject(view)}"
        value = int(np.abs(scores[:-1] - np.median(scores[:-1])).argmax())
        negation = "" if scores[value] > 0 else "not "
        return f"{subject(view)} {negation}{write_choice(view, [value])}"

    ends = {0: "fewest signs", len(cuts): "most signs"}
    leanings = join_names(map(lean, hit.views[:count], hit.scores), most=6)
    return Partition(
        views=hit.views[:count],
        condition=f"several weak signs add up ({leanings})",
        inside=cells.of_row == len(cuts),
        known=np.ones(len(blend), dtype=bool),
        fine=(cells,),
        shown=cells,
        label=lambda cell: ends.get(cell, f"step {cell + 1} of {cells.size}"),
        by=f"signs: {leanings}",
    )


def cross(first: Cells, second: Cells) -> Cells:
    size = first.size * second.size
    known = (first.of_row < first.size) & (second.of_row < second.size)
    return Cells(np.where(known, first.of_row * second.size + second.of_row, size), size)


def split_counts(holes: Holes, found: Partition) -> Counts:
    """Counts for the other known rows, the rows inside, and the rest, in that order."""
    cells = np.where(found.known, found.inside, 2)
    return holes.count(cells, chances_where(holes, found.known), 3)
