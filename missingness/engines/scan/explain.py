"""Choosing, among a column's hits, the few causes that a person should read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.engines.core.indicator import Counts, Indicator
from missingness.engines.core.tails import share_interval
from missingness.engines.scan.partitions import Cells, Partition, partition
from missingness.engines.scan.shapes import Hit
from missingness.limits import OUTAGE_GAP
from missingness.plain import Name
from missingness.results.evidence import Causes, Interval, Split
from missingness.results.segment import LinearPredictor, Segment
from missingness.table import Array

MOST_CANDIDATES = 6
MOST_CAUSES = 3
CAUTION = 2.0
# Two columns, or a number taken value by value, must say this much more to be worth reading.
AWKWARD_COST = 1.4
PREDICTOR_COST = 2.0
FURTHER_CAUSE_GAIN = 0.1
FURTHER_CAUSE_Z = 5.0
MOST_CROSSED_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why one column is missing: its causes, the strongest first, and what they tell in all."""

    indicator: Indicator
    causes: tuple[Partition, ...]
    information: float
    gap: float

    @property
    def binnings(self) -> tuple[Binning, ...]:
        return tuple(dict.fromkeys(binning for cause in self.causes for binning in cause.binnings))

    @property
    def related_to(self) -> tuple[Name, ...]:
        return tuple(dict.fromkeys(binning.column.name for binning in self.binnings))

    def account(self) -> Causes:
        indicator = self.indicator
        splits = tuple(
            split(indicator, each.where, each.inside, each.known) for each in self.causes
        )
        return Causes(splits, tuple(self._cells(self.causes[0])), indicator.is_adjusted)

    def _cells(self, cause: Partition) -> Iterator[tuple[Segment | None, Interval]]:
        indicator, cells = self.indicator, cause.shown
        counts = indicator.count(cells.of_row, indicator.propensities, cells.size)
        independent = indicator.total(cells.of_row, size=cells.size)
        if indicator.tilt > 0:
            # Where holes were kept at a higher rate, they measure a small share as if in more rows.
            independent *= indicator.keep_rarer * counts.rows / np.maximum(counts.seen, 1)
        for cell in np.flatnonzero(counts.seen[: cells.size]).tolist():
            share = share_interval(counts.rate(cell).seen, counts.rows[cell], independent[cell])
            yield cause.segment_of(cell), share


def split(
    indicator: Indicator, where: Segment | LinearPredictor, inside: Array, known: Array
) -> Split:
    """The whole table's rates `inside`, and in the other `known` rows."""
    counts = _split_counts(indicator, inside, known)
    outside = counts.rate(0)
    # Leaving out the rows that lack the cause must not change the rate unsaid.
    rest = counts.holes[[0, 2]].sum() / max(counts.rows[[0, 2]].sum(), 1e-9)
    among_known = bool(abs(rest - outside.seen) > max(0.01, 0.1 * outside.seen))
    return Split(where, counts.rate(1), outside, among_known)


def _split_counts(indicator: Indicator, inside: Array, known: Array) -> Counts:
    """For the other known rows, the rows inside, and the rest, in that order."""
    return indicator.count(np.where(known, inside, 2), indicator.propensities_within(known), 3)


@dataclass(frozen=True, eq=False)
class _Candidate:
    cause: Partition
    cells: Cells
    information: float
    noise: float

    @property
    def is_awkward(self) -> bool:
        binning, *more = self.cause.binnings
        return bool(more) or not (binning.ordered or binning.is_named)

    @property
    def merit(self) -> float:
        cost = AWKWARD_COST if self.is_awkward else 1.0
        return (self.information - CAUTION * self.noise) / cost


def explain(indicator: Indicator, hits: Sequence[Hit], least_nats: float) -> Explanation:
    """The best of `hits`. Below `least_nats`, an outage is put first, since it decides."""
    surest: dict[object, Hit] = {}
    for hit in sorted(hits, key=lambda each: each.log_p):
        surest.setdefault(hit.binnings[0] if len(hit.binnings) == 1 else hit.shape, hit)
    predictor = surest.pop("linear", None)
    simple = [*surest.values()][:MOST_CANDIDATES]
    candidates = [_measure(indicator, partition(indicator, hit)) for hit in simple]
    causes, information = _choose(indicator, candidates) if candidates else ([], -1.0)
    if predictor is not None and all(
        predictor.log_p < PREDICTOR_COST * hit.log_p for hit in simple
    ):
        summed = _measure(indicator, partition(indicator, predictor))
        if summed.information > PREDICTOR_COST * information:
            causes, information = [summed.cause], summed.information
    gap = 0.0
    if information < least_nats:
        gaps = {hit: span_gap(indicator, hit) for hit in hits if hit.span}
        gap = max(gaps.values(), default=0.0)
        if gap >= OUTAGE_GAP:
            outage = partition(
                indicator,
                min((hit for hit in gaps if gaps[hit] >= OUTAGE_GAP), key=lambda hit: hit.log_p),
            )
            causes = [outage, *(cause for cause in causes if cause.binnings != outage.binnings)]
    return Explanation(indicator, tuple(causes), max(information, 0.0), gap)


def _choose(
    indicator: Indicator, candidates: Sequence[_Candidate]
) -> tuple[list[Partition], float]:
    """The best cause, and those that add to it rather than repeat it."""
    chosen = [max(candidates, key=lambda each: each.merit)]
    cells, information = chosen[0].cells, chosen[0].information
    pattern = chosen[0].cause.known.astype(np.intp)
    while len(chosen) < MOST_CAUSES:
        named = {
            (binning.column, binning.part) for each in chosen for binning in each.cause.binnings
        }
        further = [
            (*_jointly(indicator, cells, pattern, each.cause), each)
            for each in candidates
            if not each.is_awkward
            and (each.cause.binnings[0].column, each.cause.binnings[0].part) not in named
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


def span_gap(indicator: Indicator, hit: Hit) -> float:
    """By how much the whole table's rate inside a hit's range differs from the rest."""
    known = ~hit.binnings[0].column.missing[indicator.rows]
    counts = _split_counts(indicator, hit.covers(indicator.rows), known)
    others, within, _ = (counts.holes - counts.expected) / np.maximum(counts.rows, 1e-9)
    return float(abs(within - others))


def _measure(indicator: Indicator, cause: Partition) -> _Candidate:
    options = [
        _Candidate(cause, each, *indicator.information(each.of_row, cause.known))
        for each in cause.fine
    ]
    return max(options, key=lambda each: each.merit)


def _jointly(
    indicator: Indicator, cells: Cells, pattern: Array, cause: Partition
) -> tuple[float, float, Cells, Array]:
    """The information of `cells` and a further cause together, its noise, and their cells."""
    further = np.where(cause.known, cause.inside, 2) if cause.shown.size > 4 else cause.shown.of_row
    width = int(further.max()) + 1
    if cells.size * width > MOST_CROSSED_CELLS:
        return 0.0, 0.0, cells, pattern
    both = Cells(cells.of_row * width + further, (cells.size + 1) * width)
    pattern = pattern * 2 + cause.known
    return *indicator.information(both.of_row, pattern), both, pattern
