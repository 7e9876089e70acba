"""Choosing, among a column's hits, the few causes that a person should read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from missingness.engines.core.association import standard
from missingness.engines.core.binning import Binning
from missingness.engines.core.indicator import Counts, Indicator
from missingness.engines.core.tails import share_interval
from missingness.engines.core.thresholds import NOTABLE_Z
from missingness.engines.scan.conjunctions import ConjunctionSearch
from missingness.engines.scan.cuts import Surplus
from missingness.engines.scan.partitions import (
    Cells,
    Partition,
    described_by,
    linear_predictor,
    partition,
    segment,
    spanned,
)
from missingness.engines.scan.runs import find_runs
from missingness.engines.scan.shapes import Hit
from missingness.model.evidence import Causes, Interval, Rate, Split
from missingness.model.limits import OUTAGE_GAP
from missingness.model.plain import Name
from missingness.model.segment import Segment
from missingness.model.table import Array

MOST_CANDIDATES = 6
MOST_CAUSES = 3
CAUTION = 2.0
# Two columns, or a number taken value by value, must say this much more to be worth reading.
AWKWARD_COST = 1.4
PREDICTOR_COST = 2.0
FURTHER_CAUSE_GAIN = 0.1
FURTHER_CAUSE_Z = 5.0
MOST_CROSSED_CELLS = 200_000
MOST_SEEDS = 2
# A segment is read in place of finer cells unless they tell this much more.
PLAIN_SHARE = 0.85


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

    def account(self, entropy: float) -> Causes:
        indicator = self.indicator
        splits = tuple(
            split(indicator, each, _measure(indicator, each).information / entropy)
            if len(self.causes) > 1
            else split(indicator, each, self.information / entropy)
            for each in self.causes
        )
        cells = tuple(self._cells(self.causes[0]))
        return Causes(splits, cells, indicator.is_adjusted, find_runs(indicator, self.causes[0]))

    def _cells(self, cause: Partition) -> Iterator[tuple[Segment | None, Interval]]:
        indicator, cells = self.indicator, cause.shown
        counts = indicator.count(cells.of_row, indicator.propensities, cells.size)
        independent = indicator.total(cells.of_row, size=cells.size)
        if indicator.tilt > 0:
            # Where holes were kept at a higher rate, they measure a small share as if in more rows.
            independent *= indicator.keep_rarer * counts.rows / np.maximum(counts.sampled, 1)
        for cell in np.flatnonzero(counts.sampled[: cells.size]).tolist():
            share = share_interval(counts.rate(cell).seen, counts.rows[cell], independent[cell])
            yield cause.segment_of(cell), share


def split(indicator: Indicator, cause: Partition, effect: float) -> Split:
    """The whole table's rates inside a cause's rows, and in the others."""
    counts = _split_counts(indicator, cause.inside, cause.known)
    outside, unknown = counts.rate(0), counts.rate(2)
    rows = outside.rows + unknown.rows
    holes, expected = (float(each[[0, 2]].sum()) for each in (counts.holes, counts.expected))
    rest = Rate(holes / rows, expected / rows, rows)
    # Rows that lack the cause are left out where they would blur the contrast.
    among_known = abs(rest.seen - outside.seen) > max(0.01, 0.1 * outside.seen)
    found = Split(cause.where, counts.rate(1), outside if among_known else rest, among_known)
    return replace(with_room(found, indicator, cause), effect=float(np.clip(effect, 0, 1)))


def with_room(found: Split, indicator: Indicator, cause: Partition) -> Split:
    """With what it takes to know the same cause in another batch."""
    at_hand, loose, gradual = indicator.at_hand, [], []
    for cut in cause.cuts:
        others = [each.holds(at_hand) for each in cause.cuts if each is not cut]
        chosen = np.all([cause.known, *others], axis=0)
        loose.append(cut.loosened(at_hand[chosen]))
        rest = cause.known & ~loose[-1].holds(at_hand) if others else chosen & ~cause.inside
        if cut.bins is None and _thins_out(indicator, cut.binning, rest & ~cause.inside):
            gradual.append(cut.condition().feature)
    return replace(found, loose=segment(loose) if loose else None, gradual=tuple(gradual))


def _thins_out(indicator: Indicator, binning: Binning, rows: Array) -> bool:
    """Whether the holes in these rows still follow a line or a curve along `binning`."""
    if not rows.any():
        return False
    ranks, missing = binning.ranks[binning.bins[indicator.rows][rows]], indicator.missing[rows]
    lines = (standard(ranks), standard((ranks - ranks.mean()) ** 2))
    squares = sum((line @ standard(missing * 1.0)) ** 2 for line in lines) / len(ranks)
    return bool(squares > NOTABLE_Z**2)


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


def explain(
    indicator: Indicator, hits: Sequence[Hit], least_nats: float, binnings: Sequence[Binning] = ()
) -> Explanation:
    """The best of `hits`, narrowed by further conditions on `binnings`.

    Below `least_nats`, an outage is put first, since it decides.
    """
    surest: dict[object, Hit] = {}
    for hit in sorted(hits, key=lambda each: each.log_p):
        surest.setdefault(hit.binnings[0] if len(hit.binnings) == 1 else hit.shape, hit)
    predictor = surest.pop("linear", None)
    simple = [*surest.values()][:MOST_CANDIDATES]
    found = [partition(indicator, hit) for hit in simple]
    candidates = [_measure(indicator, each) for each in found]
    causes, information = list[Partition](), -1.0
    if candidates:
        first = max(candidates, key=lambda each: each.merit)
        best = best_segment(indicator, found, binnings) if binnings else first.cause
        causes, information = _choose(indicator, _narrowed(indicator, first, best), candidates)
        # Fine cells may tell much that the segment of their cause does not show.
        is_hidden = 2 * _shown(indicator, causes[0]) < _shown(indicator, best)
        if is_hidden and not find_runs(indicator, causes[0]):
            others = (each for each in causes if {*each.binnings} - {*best.binnings})
            causes = [best, *others][:MOST_CAUSES]
    if predictor and all(predictor.log_p < PREDICTOR_COST * hit.log_p for hit in simple):
        summed = _measure(indicator, linear_predictor(indicator, predictor))
        if summed.information > PREDICTOR_COST * information:
            causes, information = [summed.cause], summed.information
    gaps = {}
    if information < least_nats:
        gaps = {hit: span_gap(indicator, hit) for hit in hits if hit.span}
    if outages := [hit for hit in gaps if gaps[hit] >= OUTAGE_GAP]:
        outage = spanned(indicator, min(outages, key=lambda hit: hit.log_p))
        causes = [outage, *(cause for cause in causes if cause.binnings != outage.binnings)]
    gap = max(gaps.values(), default=0.0)
    return Explanation(indicator, tuple(causes), max(information, 0.0), gap)


def best_segment(
    indicator: Indicator, seeds: Sequence[Partition], binnings: Sequence[Binning], sign: int = 1
) -> Partition:
    """The conditions that set the rows apart best, starting from the most promising seeds."""
    searches: dict[bytes, ConjunctionSearch] = {}
    started = []
    for seed in seeds:
        if (key := seed.known.tobytes()) not in searches:
            searches[key] = ConjunctionSearch(Surplus.of(indicator, seed.known, sign), binnings)
        started.append((searches[key].scored(seed.cuts).merit, searches[key], seed))
    started.sort(key=lambda each: -each[0])
    best = started[0][1].from_cuts(started[0][2].cuts)
    for _, search, seed in started[1:MOST_SEEDS]:
        if not {cut.binning for cut in best.cuts}.issuperset(seed.binnings):
            best = max(best, search.from_cuts(seed.cuts), key=lambda each: each.merit)
    same = (seed for seed in seeds if seed.cuts == best.cuts)
    return next(same, None) or described_by(indicator, best.cuts)


def _shown(indicator: Indicator, cause: Partition) -> float:
    return indicator.information(np.where(cause.known, cause.inside, 2), cause.known)[0]


def _narrowed(indicator: Indicator, first: _Candidate, cause: Partition) -> _Candidate:
    """The best segment, unless the finer cells of `first` tell clearly more.

    Then the holes follow `first` by degrees, and a further condition would name a bystander.
    """
    if set(cause.binnings) == set(first.cause.binnings):
        if len(cause.cuts) == 1 or cause is first.cause:
            return first
        cause = replace(cause, fine=(*cause.fine, *first.cause.fine))
    found = _measure(indicator, cause)
    is_plainer = first.is_awkward or len(cause.cuts) <= len(first.cause.cuts)
    enough = first.information * (PLAIN_SHARE if is_plainer else 1)
    return found if found.information >= enough else first


def _choose(
    indicator: Indicator, first: _Candidate, candidates: Sequence[_Candidate]
) -> tuple[list[Partition], float]:
    """The best cause, and those that add to it rather than repeat it."""
    chosen = [first]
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
