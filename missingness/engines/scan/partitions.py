"""From a hit to the segment of rows that explains it, and to the cells that measure it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from missingness.columns.matching import feature_of
from missingness.engines.core.binning import Binning
from missingness.engines.core.conditions import labels_in, range_in
from missingness.engines.core.indicator import Indicator
from missingness.engines.scan.cuts import FEW_VALUES, Cut, Surplus, best_cut
from missingness.engines.scan.shapes import Hit
from missingness.model.plain import Name
from missingness.model.segment import Condition, LinearPredictor, Segment, Slope
from missingness.model.table import Array

MOST_BARS = 12
PREDICTOR_CELLS = 5
PREDICTOR_COVER = 0.8


@dataclass(frozen=True, eq=False)
class Cells:
    """A cell number for each row. The last, `size`, is for rows where the cause is missing."""

    of_row: Array
    size: int


@dataclass(frozen=True, eq=False)
class Partition:
    """One explanation: the rows `inside`, against the other known rows.

    They meet all of `cuts`, or score highest on a `predictor`. `fine` lists the cells to try for
    the mutual information. `shown` has those for a plot, and `segment_of` describes each.
    """

    binnings: tuple[Binning, ...]
    cuts: tuple[Cut, ...]
    inside: Array
    known: Array
    fine: tuple[Cells, ...]
    shown: Cells
    segment_of: Callable[[int], Segment | None]
    predictor: LinearPredictor | None = None

    @property
    def where(self) -> Segment | LinearPredictor:
        return self.predictor or segment(self.cuts)

    @property
    def columns(self) -> tuple[Name, ...]:
        return tuple(dict.fromkeys(each.column.name for each in self.binnings))


def segment(cuts: Iterable[Cut]) -> Segment:
    return Segment(tuple(cut.condition() for cut in cuts))


def partition(indicator: Indicator, hit: Hit) -> Partition:
    """The rows with too many holes."""
    if hit.shape == "linear":
        return linear_predictor(indicator, hit)
    surplus = Surplus.of(indicator, known_in(indicator, hit.binnings))
    if hit.shape == "product":
        return _pair(indicator, surplus, hit)
    binning = hit.binnings[0]
    near = tuple(binning.first_steps[[*hit.span]]) if hit.span and binning.ordered else None
    return described_by(indicator, [best_cut(surplus, binning, near) or Cut(binning, np.arange(1))])


def spanned(indicator: Indicator, hit: Hit) -> Partition:
    """Like `partition`, but of the very range that a hit found, and not of a wider trend."""
    assert hit.span is not None
    binning, inside = hit.binnings[0], hit.covers(indicator.rows)
    known = known_in(indicator, hit.binnings)
    excess = (indicator.missing - indicator.propensities_within(known))[inside].sum()
    cut = Cut(binning, np.array(hit.span[:1]), negated=bool(excess < 0))
    if binning.ordered:
        first, last = binning.first_steps[[*hit.span]].tolist()
        cut = replace(cut, bins=None, span=(first, last))
    best = partition(indicator, hit)
    if 2 * (best.inside & cut.holds(indicator.rows)).sum() > best.inside.sum():
        return best
    return described_by(indicator, [cut])


def known_in(indicator: Indicator, binnings: Iterable[Binning]) -> Array:
    return np.asarray(np.all([each.bins[indicator.rows] < each.size for each in binnings], axis=0))


def described_by(indicator: Indicator, cuts: Sequence[Cut]) -> Partition:
    binnings = tuple(cut.binning for cut in cuts)
    known = known_in(indicator, binnings)
    inside = np.all([cut.holds(indicator.rows) for cut in cuts], axis=0)
    both = Cells(np.where(known, ~inside, 2), 2)
    found = Partition(
        binnings,
        tuple(cuts),
        inside,
        known,
        (both,),
        both,
        lambda at: None if at else segment(cuts),
    )
    if len(cuts) > 1:
        return found
    return _in_ranges(indicator, found) if cuts[0].bins is None else _by_label(indicator, found)


def _cells(indicator: Indicator, binning: Binning, cell_of_bin: Array) -> Cells:
    size = int(cell_of_bin.max()) + 1
    return Cells(np.append(cell_of_bin, size)[binning.bins[indicator.rows]], size)


def _in_ranges(indicator: Indicator, found: Partition) -> Partition:
    (cut,), (binning,) = found.cuts, found.binnings
    steps, count = binning.steps

    def cut_into(most: int) -> tuple[Cells, Array]:
        groups = binning.coarse(most)
        edges = binning.first_steps[np.searchsorted(groups, np.arange(groups[-1] + 2))]
        at = np.union1d(edges, [0, *cut.span, count])
        cell_of_step = np.append(np.repeat(np.arange(len(at) - 1), np.diff(at)), len(at) - 1)
        return Cells(cell_of_step[steps[indicator.rows]], len(at) - 1), at

    shown, ends = cut_into(MOST_BARS if binning.discrete else 8)
    fine = [*found.fine, shown]
    fine += [cut_into(32)[0]] if binning.size > shown.size else []
    if binning.size > 32:
        most = binning.size if binning.discrete else 256
        fine.append(_cells(indicator, binning, binning.coarse(most)))
    return replace(
        found,
        fine=tuple(fine),
        shown=shown,
        segment_of=lambda cell: Segment((range_in(binning, *ends[cell : cell + 2].tolist()),)),
    )


def _by_label(indicator: Indicator, found: Partition) -> Partition:
    (cut,), (binning,) = found.cuts, found.binnings
    assert cut.bins is not None
    every = _cells(indicator, binning, np.arange(binning.size))
    rows, holes = (
        np.bincount(every.of_row, each, binning.size + 1)[:-1] for each in (None, indicator.missing)
    )
    common = np.argsort(-rows, kind="stable")[:MOST_BARS]
    listed = np.array([*dict.fromkeys([*cut.bins[: MOST_BARS // 2], *common])][:MOST_BARS])
    listed = listed[np.argsort(-holes[listed] / np.maximum(rows[listed], 1), kind="stable")]
    cell_of_bin = np.full(binning.size, len(listed))
    cell_of_bin[listed] = np.arange(len(listed))
    return replace(
        found,
        # Many labels that were chosen by their rates would overstate the information.
        fine=(every, *found.fine) if len(cut.bins) <= FEW_VALUES else (every,),
        shown=_cells(indicator, binning, cell_of_bin),
        segment_of=lambda at: segment([Cut(binning, listed[[at]])]) if at < len(listed) else None,
    )


def _pair(indicator: Indicator, surplus: Surplus, hit: Hit) -> Partition:
    def sides(most: int) -> list[Array]:
        return [
            binning.coarse(most) if binning.ordered else (scores[:-1] > 0).astype(np.intp)
            for binning, scores in zip(hit.binnings, hit.scores, strict=True)
        ]

    def grid(groups: list[Array]) -> Cells:
        return cross(*map(partial(_cells, indicator), hit.binnings, groups))

    def cut(binning: Binning, groups: Array, group: int) -> Cut:
        if not binning.ordered:
            return Cut(binning, np.flatnonzero(groups), negated=not group)
        bins = np.flatnonzero(groups == group)
        first, last = binning.first_steps[[bins[0], bins[-1] + 1]].tolist()
        return Cut(binning, span=(first, last))

    def cuts(cell: int) -> list[Cut]:
        return [*map(cut, hit.binnings, groups, divmod(cell, int(groups[1].max()) + 1))]

    shown = grid(groups := sides(3))
    sums = surplus.by_cell(
        shown.of_row[np.searchsorted(indicator.at_hand, surplus.rows)], shown.size
    )
    return replace(
        described_by(indicator, cuts(int(surplus.gain(sums).argmax()))),
        fine=(shown, grid(sides(2)), grid(sides(6))),
        shown=shown,
        segment_of=lambda cell: segment(cuts(cell)),
    )


def linear_predictor(indicator: Indicator, hit: Hit) -> Partition:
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

    def term(binning: Binning, scores: Array) -> Slope | Condition:
        if binning.ordered:
            rises = bool(scores[binning.size - 1] > scores[0])
            return Slope(feature_of(binning.column, binning.part), rises)
        value = int(np.abs(scores[:-1] - np.median(scores[:-1])).argmax())
        return labels_in(binning, [value], negated=bool(scores[value] <= 0))

    return Partition(
        binnings=hit.binnings[:count],
        cuts=(),
        inside=cells.of_row == len(cuts),
        known=np.ones(len(predictor), dtype=bool),
        fine=(cells,),
        shown=cells,
        segment_of=lambda _: None,
        predictor=LinearPredictor(tuple(map(term, hit.binnings[:count], hit.scores))),
    )


def cross(first: Cells, second: Cells) -> Cells:
    size = first.size * second.size
    known = (first.of_row < first.size) & (second.of_row < second.size)
    return Cells(np.where(known, first.of_row * second.size + second.of_row, size), size)
