"""Score tests along one binning: a trend, a curve, a range of bins, or overdispersion.

Each shape has a fixed share of alpha, so the smallest corrected p-value is valid.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.engines.core.tails import LOG_2, TINY, quadratic_tail, sum_tail, two_by_two_tail
from missingness.engines.scan.nulls import Tally
from missingness.plain import Name
from missingness.table import Array

# Any shares that add up to 1 keep the level. These give most to the commonest faults.
ORDERED_SHARES = {"trend": 0.45, "curve": 0.12, "range": 0.33, "overdispersion": 0.10}
NOMINAL_SHARES = {"range": 0.7, "overdispersion": 0.3}
MORE_HOLES_SHARE = 0.75
THRESHOLD_SHARE = 0.25
# An outage is looked for at each of these, so that the hits do not depend on alpha.
LOG_LEVELS = np.log([0.05, 0.01, 1e-4, 1e-8])
FEWEST_BINS_FOR_OVERDISPERSION = 6
FEWEST_ROWS_IN_RANGE = 3
# In standard deviations of the whole sum. A cap only lowers the statistic.
LARGEST_BIN_PART = 2.0


@dataclass(frozen=True, eq=False)
class Hit:
    """One statistic on the tested column number `place`, with its own p-value and share of alpha.

    `span` is a range of bins; `scores` gives, for each binning, a score per bin. `part` is the
    share of the search that all statistics on the same binning, or on combinations, had.
    """

    place: int
    log_tail: float
    log_share: float
    shape: str
    binnings: tuple[Binning, ...]
    span: tuple[int, int] | None = None
    scores: tuple[Array, ...] = ()
    part: float = 1.0

    @property
    def log_p(self) -> float:
        """Corrected for the whole search."""
        return self.log_tail - self.log_share

    @property
    def log_p_in_part(self) -> float:
        return self.log_p + math.log(self.part)

    @property
    def column(self) -> Name | None:
        """None for several columns at once."""
        return self.binnings[0].column.name if len(self.binnings) == 1 else None

    def covers(self, rows: Array | slice) -> Array:
        """Which of `rows` lie in its span."""
        assert self.span is not None
        bins = self.binnings[0].bins[rows]
        return np.asarray((bins >= self.span[0]) & (bins < self.span[1]))


def along(tally: Tally, binning: Binning, share: float) -> Iterator[Hit]:
    """Every shape's best hit, where it stays below 1 when corrected for having `share` of alpha."""
    shares = dict(ORDERED_SHARES if binning.ordered and binning.size > 2 else NOMINAL_SHARES)
    if binning.size < FEWEST_BINS_FOR_OVERDISPERSION:
        del shares["overdispersion"]
    for shape, part in shares.items():
        log_share = float(np.log(share * part / sum(shares.values())))
        if shape == "range":
            yield from _ranges(tally, binning, log_share)
            continue
        scores: tuple[Array, ...] = ()
        if shape == "overdispersion":
            log_p = _overdispersion(tally)
        else:
            line = binning.scores if shape == "trend" else (binning.ranks - 0.5) ** 2
            log_p, scores = _line(tally, line), (line,)
        for place in np.flatnonzero(log_p < log_share):
            yield Hit(int(place), float(log_p[place]), log_share, shape, (binning,), scores=scores)


def count_ranges(binning: Binning) -> int:
    return len((_windows(binning.size) if binning.ordered else _singles(binning))[0])


def side_share(has_more_holes: Array) -> Array:
    """The share of a two-sided p-value, which counts for more where holes have risen."""
    return np.asarray(2 * np.where(has_more_holes, MORE_HOLES_SHARE, 1 - MORE_HOLES_SHARE))


def surest_and_widest(log_p: Array, gaps: Array) -> list[int]:
    """Of some ranges, the surest, and at each level the one with the widest gap in rates."""
    significant = (gaps * (log_p <= level) for level in LOG_LEVELS)
    widest = (each.argmax() for each in significant if each.any())
    return [*dict.fromkeys(map(int, [log_p.argmin(), *widest]))]


def _line(tally: Tally, scores: Array) -> Array:
    (second, third, fourth), (by_second, by_third, by_fourth) = tally.masses, tally.scales
    mass = np.maximum(second.sum(axis=1), TINY)
    centred = scores - (second @ scores / mass)[:, None]
    squares = centred**2
    # The last term is there because the number of holes is fixed.
    fixed = 3 * (by_third * (third * squares).sum(axis=1)) ** 2 / np.maximum(by_second * mass, TINY)
    return LOG_2 + sum_tail(
        (tally.excess * centred).sum(axis=1) * (by_second * mass > 1e-6),
        by_second * (second * squares).sum(axis=1) + 1e-6 * np.ptp(scores) ** 2,
        by_third * (third * squares * centred).sum(axis=1),
        by_fourth * (fourth * squares**2).sum(axis=1) - fixed,
    )


def _overdispersion(tally: Tally) -> Array:
    """Whether rows of one bin agree with each other: many small bins, each a little off."""
    # Single precision is ample for a sum that is capped, and halves the time.
    excess = tally.excess.astype(np.float32)
    second, third, fourth = (
        mass.astype(np.float32) * scale.astype(np.float32)[:, None]
        for mass, scale in zip(tally.masses, tally.scales, strict=True)
    )
    lean = third / np.maximum(second, TINY)
    free = 1 - second / np.maximum(second.sum(axis=1, keepdims=True), TINY)
    weights = 1 / (second + 1)
    # Products of distinct rows only, so that a bin with one hole says nothing.
    agreement = weights * (excess * (excess - lean * free) - second * free)
    weighted = weights * second
    squares = 2 * weighted**2
    variance = np.maximum(squares + weights**2 * (fourth - lean * third), squares / 4).sum(axis=1)
    skew = (4 * weighted * (squares + weights * weighted * lean**2)).sum(axis=1)
    # One odd bin is the range test's business, and would make this tail too heavy.
    capped = np.minimum(agreement, LARGEST_BIN_PART * np.sqrt(variance)[:, None]).sum(axis=1)
    sums = np.array([capped, variance, skew], dtype=float)
    return np.where(variance > 1e-6, quadratic_tail(*sums), 0.0)


def _ranges(tally: Tally, binning: Binning, log_share: float) -> Iterator[Hit]:
    starts, stops, log_parts = _windows(binning.size) if binning.ordered else _singles(binning)
    if not len(starts):
        return
    log_shares = log_share + log_parts
    excess, spread = running_sums(tally.excess), running_sums(tally.masses[0])
    inside = spread.take(stops, axis=1) - spread.take(starts, axis=1)
    mass = np.maximum(spread[:, -1:], TINY)
    variance = inside * (1 - inside / mass)
    # A bound on z that no range can miss and still matter, so most need no tail.
    bound = (np.maximum(variance, 0) * np.maximum(-log_shares - 2, 0.5)).astype(np.float32)
    # With the tested columns side by side, one look-up fetches a range for them all.
    quick = np.ascontiguousarray(excess.T, dtype=np.float32)
    sums = quick.take(stops, axis=0)
    sums -= quick.take(starts, axis=0)
    sums *= sums
    sums -= 0.25
    sums *= (tally.scales[0] > 0) / np.maximum(tally.scales[0], TINY).astype(np.float32)
    windows, places = np.divmod(np.flatnonzero(sums > bound.T), len(excess))
    by_place = np.argsort(places, kind="stable")
    windows, places = windows[by_place], places[by_place]
    if not len(places):
        return

    def within(running: Array) -> tuple[Array, Array]:
        lines = places if len(running) > 1 else np.zeros_like(places)
        return running[lines, stops[windows]] - running[lines, starts[windows]], running[lines, -1]

    surplus = within(excess)[0]
    rows, all_rows = within(running_sums(tally.rows))
    if tally.rates is not None:
        rates = tally.rates[places]
        log_p = two_by_two_tail(surplus + rates * rows, rows, rates * all_rows, all_rows)
    else:
        log_p = _range_tail(surplus, *(within(running_sums(mass)) for mass in tally.masses))
    log_tails, log_shares = LOG_2 + log_p, log_shares[windows] + np.log(side_share(surplus > 0))
    log_p = log_tails - log_shares
    gaps = np.abs(surplus) / np.maximum(rows * (1 - rows / all_rows), TINY)
    for place in np.unique(places[log_p < 0]).tolist():
        mine = np.arange(*np.searchsorted(places, [place, place + 1]))
        for at in mine[surest_and_widest(log_p[mine], gaps[mine])]:
            span = int(starts[windows[at]]), int(stops[windows[at]])
            yield Hit(place, float(log_tails[at]), float(log_shares[at]), "range", (binning,), span)


def _range_tail(surplus: Array, *cumulants: tuple[Array, Array]) -> Array:
    inside, whole = cumulants[0]
    part = inside / np.maximum(whole, TINY)
    second, third, fourth = (
        within * (1 - part) ** power + (total - within) * (-part) ** power
        for power, (within, total) in enumerate(cumulants, start=2)
    )
    return sum_tail(surplus, second + 1e-6, third, fourth)


def running_sums(values: Array) -> Array:
    sums = np.zeros((len(values), values.shape[1] + 1))
    np.cumsum(values, axis=1, out=sums[:, 1:])
    return sums


def _singles(binning: Binning) -> tuple[Array, Array, Array]:
    bins = np.flatnonzero(binning.counts >= FEWEST_ROWS_IN_RANGE)
    return bins, bins + 1, np.full(len(bins), -np.log(max(len(bins), 1)))


@lru_cache(maxsize=64)
def _windows(size: int) -> tuple[Array, Array, Array]:
    """Overlapping ranges of every scale, each scale with the same share, and the thresholds."""
    widths = sorted({base << power for base in (1, 3) for power in range(12)})
    scales = [
        (starts := np.arange(0, size - width + 1, max(1, width // 3)), starts + width)
        for width in widths
        if width == 1 or width < 0.8 * size
    ]
    near_ends = 2 ** np.arange(size.bit_length() - 1)
    cuts = np.unique([*np.linspace(1, size - 1, 24).astype(int), *near_ends, *(size - near_ends)])
    low = cuts <= size / 2
    scales.append((np.where(low, 0, cuts), np.where(low, cuts, size)))
    parts = [(1 - THRESHOLD_SHARE) / (len(scales) - 1)] * (len(scales) - 1) + [THRESHOLD_SHARE]
    shares = [
        np.full(len(each), part / len(each)) for (each, _), part in zip(scales, parts, strict=True)
    ]
    keys, window = np.unique(
        np.concatenate([a * (size + 1) + b for a, b in scales]), return_inverse=True
    )
    return (
        keys // (size + 1),
        keys % (size + 1),
        np.log(np.bincount(window, np.concatenate(shares))),
    )
