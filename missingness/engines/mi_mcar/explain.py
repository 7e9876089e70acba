"""Choosing, among a column's hits, the few causes that a person should read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines.holes import Holes
from missingness.engines.mi_mcar.partitions import (
    Cells,
    Partition,
    chances_where,
    partition,
    split_counts,
)
from missingness.engines.phrases import missing_subject, percents, share_bar
from missingness.engines.shapes import Hit
from missingness.engines.views import View
from missingness.results import Breakdown
from missingness.settings import Name
from missingness.table import Array
from missingness.verdict import OUTAGE_GAP, join_names

MOST_CANDIDATES = 6
MOST_CAUSES = 3
CAUTION = 2.0
# Two columns, or a number taken value by value, must say this much more to be worth reading.
AWKWARD_COST = 1.4
BLEND_COST = 2.0
FURTHER_CAUSE_GAIN = 0.1
FURTHER_CAUSE_Z = 5.0
MOST_CROSSED_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why one column is missing: its causes, the strongest first, and what they tell in all."""

    holes: Holes
    causes: tuple[Partition, ...]
    information: float
    gap: float

    @property
    def views(self) -> tuple[View, ...]:
        return tuple(dict.fromkeys(view for cause in self.causes for view in cause.views))

    @property
    def related_to(self) -> tuple[Name, ...]:
        return tuple(dict.fromkeys(view.column.name for view in self.views))

    def describe(self, missing_with: Sequence[Name] = ()) -> str:
        who = missing_subject([self.holes.column.name, *missing_with])
        sentences: list[str] = []
        for cause in self.causes:
            counts = split_counts(self.holes, cause)
            rows = np.maximum(counts.rows, 1e-9)
            seen, expected = (counts.holes / rows)[:2], (counts.expected / rows)[:2]
            if self.holes.is_adjusted:
                rate, usual = percents(seen[1], expected[1])
                others, usual_others = (percents(each[0])[0] for each in (seen, expected))
                contrast = f"; the accepted causes alone would give {usual} and {usual_others}"
            else:
                (others, rate), contrast = percents(*seen), ""
            unknown = ""
            # Leaving out the rows that lack the cause must not change the rate unsaid.
            rest = (counts.holes[0] + counts.holes[2]) / (rows[0] + rows[2])
            if abs(rest - seen[0]) > max(0.01, 0.1 * seen[0]):
                names = dict.fromkeys(view.column.name for view in cause.views)
                unknown = f" that have {join_names(names)}"
            start = "It is also" if sentences else f"{who} is"
            sentences.append(
                f"{start} missing in {rate} of rows where {cause.condition}, "
                f"and in {others} of the others{unknown}{contrast}."
            )
        return " ".join(sentences)

    def breakdown(self) -> Breakdown:
        cause, holes = self.causes[0], self.holes
        counts = holes.count(
            cause.shown.of_row, chances_where(holes, cause.known), cause.shown.size
        )
        independent = holes.total(cause.shown.of_row, size=cause.shown.size)
        # Where holes were kept at a higher rate, they measure a small share as if in more rows.
        independent *= (
            holes.column.keep_missing * counts.rows / np.maximum(counts.seen, 1)
            if holes.column.keep_missing > holes.column.keep_filled
            else 1
        )
        bars = tuple(
            share_bar(
                cause.label(cell),
                counts.holes[cell] / counts.rows[cell],
                counts.rows[cell],
                independent[cell],
            )
            for cell in range(cause.shown.size)
            if counts.seen[cell]
        )
        return Breakdown(f"share of {holes.column.name} missing", cause.by, bars)


@dataclass(frozen=True, eq=False)
class _Candidate:
    cause: Partition
    cells: Cells
    information: float
    noise: float

    @property
    def is_awkward(self) -> bool:
        view, *more = self.cause.views
        return bool(more) or not (view.ordered or view.is_named)

    @property
    def merit(self) -> float:
        cost = AWKWARD_COST if self.is_awkward else 1.0
        return (self.information - CAUTION * self.noise) / cost


def explain(holes: Holes, hits: Sequence[Hit], trifle: float) -> Explanation:
    """The best of `hits`. Below `trifle` nats, an outage is put first, since it decides."""
    surest: dict[object, Hit] = {}
    for hit in sorted(hits, key=lambda each: each.log_p):
        surest.setdefault(hit.views[0] if len(hit.views) == 1 else hit.shape, hit)
    blend = surest.pop("blend", None)
    simple = [*surest.values()][:MOST_CANDIDATES]
    candidates = [_measure(holes, partition(holes, hit)) for hit in simple]
    causes, information = _choose(holes, candidates) if candidates else ([], -1.0)
    if blend is not None and all(blend.log_p < BLEND_COST * hit.log_p for hit in simple):
        blended = _measure(holes, partition(holes, blend))
        if blended.information > BLEND_COST * information:
            causes, information = [blended.cause], blended.information
    gap = 0.0
    if information < trifle:
        gaps = {hit: span_gap(holes, hit) for hit in hits if hit.span}
        gap = max(gaps.values(), default=0.0)
        if gap >= OUTAGE_GAP:
            outage = partition(
                holes,
                min((hit for hit in gaps if gaps[hit] >= OUTAGE_GAP), key=lambda hit: hit.log_p),
            )
            causes = [outage, *(cause for cause in causes if cause.views != outage.views)]
    return Explanation(holes, tuple(causes), max(information, 0.0), gap)


def _choose(holes: Holes, candidates: Sequence[_Candidate]) -> tuple[list[Partition], float]:
    """The best cause, and those that add to it rather than repeat it."""
    chosen = [max(candidates, key=lambda each: each.merit)]
    cells, information = chosen[0].cells, chosen[0].information
    pattern = chosen[0].cause.known.astype(np.intp)
    while len(chosen) < MOST_CAUSES:
        named = {(view.column, view.part) for each in chosen for view in each.cause.views}
        further = [
            (*_jointly(holes, cells, pattern, each.cause), each)
            for each in candidates
            if not each.is_awkward
            and (each.cause.views[0].column, each.cause.views[0].part) not in named
        ]
        further = [
            each
            for each in further
            if each[0] - information
            > max(FURTHER_CAUSE_GAIN * information, FURTHER_CAUSE_Z * each[1])
        ]
        if not further:
            break
        information, _, cells, pattern, added = max(further, key=lambda each: each[0])
        chosen.append(added)
    return [each.cause for each in chosen], information


def span_gap(holes: Holes, hit: Hit) -> float:
    """By how much the whole table's rate inside a hit's range differs from the rest."""
    assert hit.span is not None
    bins = hit.views[0].bins[holes.rows]
    known = bins < hit.views[0].size
    inside = (bins >= hit.span[0]) & (bins < hit.span[1])
    counts = holes.count(np.where(known, inside, 2), chances_where(holes, known), 3)
    others, within, _ = (counts.holes - counts.expected) / np.maximum(counts.rows, 1e-9)
    return float(abs(within - others))


def _measure(holes: Holes, cause: Partition) -> _Candidate:
    pattern = None if cause.known.all() else cause.known
    options = [
        _Candidate(cause, each, *holes.information(each.of_row, pattern)) for each in cause.fine
    ]
    return max(options, key=lambda each: each.merit)


def _jointly(
    holes: Holes, cells: Cells, pattern: Array, cause: Partition
) -> tuple[float, float, Cells, Array]:
    """The information of `cells` and a further cause together, its noise, and their cells."""
    further = np.where(cause.known, cause.inside, 2) if cause.shown.size > 4 else cause.shown.of_row
    width = int(further.max()) + 1
    if cells.size * width > MOST_CROSSED_CELLS:
        return 0.0, 0.0, cells, pattern
    both = Cells(cells.of_row * width + further, (cells.size + 1) * width)
    pattern = pattern * 2 + cause.known
    return *holes.information(both.of_row, pattern), both, pattern
