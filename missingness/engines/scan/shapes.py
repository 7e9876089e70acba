"""Score tests along single binnings: a trend, a curve, a range of bins, or overdispersion.

Each shape has a fixed share of alpha, so the smallest corrected p-value is valid.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.engines.core.tails import LOG_2, TINY, quadratic_tail, sum_tail, two_by_two_tail
from missingness.engines.core.thresholds import FEWEST_IN_CELL
from missingness.engines.scan.nulls import Tally
from missingness.model.plain import Name
from missingness.model.table import Array

# Any shares that add up to 1 keep the level. These give most to the commonest faults.
ORDERED_SHARES = {"trend": 0.45, "curve": 0.12, "range": 0.33, "overdispersion": 0.10}
NOMINAL_SHARES = {"range": 0.7, "overdispersion": 0.3}
MORE_HOLES_SHARE = 0.75
THRESHOLD_SHARE = 0.25
# An outage is looked for at each of these, so that the hits do not depend on alpha.
LOG_LEVELS = np.log([0.05, 0.01, 1e-4, 1e-8])
# With fewer, the ranges see as much.
FEWEST_BINS_FOR_OVERDISPERSION = 6
# In standard deviations of the whole sum. A cap only lowers the statistic.
LARGEST_BIN_PART = 2.0


@dataclass(frozen=True, eq=False)
class Hit:
    """One statistic on the tested column number `place`, with its own p-value and share of alpha.

    `span` is a range of bins; `scores` gives, for each binning, a score per bin.
    """

    place: int
    log_tail: float
    log_share: float
    shape: str
    binnings: tuple[Binning, ...]
    span: tuple[int, int] | None = None
    scores: tuple[Array, ...] = ()

    @property
    def log_p(self) -> float:
        """Corrected for the whole search."""
        return self.log_tail - self.log_share

    @property
    def column(self) -> Name | None:
        """None for several columns at once."""
        return self.binnings[0].column.name if len(self.binnings) == 1 else None

    def covers(self, rows: Array | slice) -> Array:
        """Which of `rows` lie in its span."""
        assert self.span is not None
        bins = self.binnings[0].bins[rows]
        return np.asarray((bins >= self.span[0]) & (bins < self.span[1]))


class _Layout:
    """Several binnings' bins side by side, so that each statistic is computed once for all."""

    def __init__(self, binnings: Sequence[Binning]) -> None:
        self.binnings, self.sizes = binnings, np.array([each.size for each in binnings])
        self.firsts = np.cumsum(self.sizes) - self.sizes

    def sums(self, by_bin: Array) -> Array:
        return np.add.reduceat(by_bin, self.firsts, axis=-1)

    def spread(self, by_binning: Array) -> Array:
        alone = len(self.sizes) == 1
        return by_binning if alone else np.repeat(by_binning, self.sizes, axis=-1)


def along(tally: Tally, binnings: Sequence[Binning], shares: Sequence[float]) -> Iterator[Hit]:
    """Every shape's best hit, where it stays below 1 when corrected for its share of alpha."""
    layout = _Layout(binnings)
    for shape in ORDERED_SHARES:
        parts = np.array(
            [_shape_shares(each.ordered, each.size).get(shape, 0) for each in binnings]
        )
        if not parts.any():
            continue
        with np.errstate(divide="ignore"):
            log_shares = np.log(parts * shares)
        if shape == "range":
            yield from _ranges(tally, layout, log_shares)
            continue
        lines = [each.scores if shape == "trend" else (each.ranks - 0.5) ** 2 for each in binnings]
        is_line = shape != "overdispersion"
        log_p = (
            _line(tally, layout, np.concatenate(lines)) if is_line else _agreement(tally, layout)
        )
        for place, at in np.argwhere(log_p < log_shares).tolist():
            figures = float(log_p[place, at]), float(log_shares[at])
            yield Hit(place, *figures, shape, (binnings[at],), scores=(lines[at],) * is_line)


def _shape_shares(ordered: bool, size: int) -> dict[str, float]:
    shares = dict(ORDERED_SHARES if ordered and size > 2 else NOMINAL_SHARES)
    if size < FEWEST_BINS_FOR_OVERDISPERSION:
        del shares["overdispersion"]
    return {shape: part / sum(shares.values()) for shape, part in shares.items()}


def side_share(has_more_holes: Array) -> Array:
    """The share of a two-sided p-value, which counts for more where holes have risen."""
    return np.asarray(2 * np.where(has_more_holes, MORE_HOLES_SHARE, 1 - MORE_HOLES_SHARE))


def surest_and_widest(log_p: Array, gaps: Array) -> list[int]:
    """Of some ranges, the surest, and at each level the one with the widest gap in rates."""
    significant = (gaps * (log_p <= level) for level in LOG_LEVELS)
    widest = (each.argmax() for each in significant if each.any())
    return [*dict.fromkeys(map(int, [log_p.argmin(), *widest]))]


def _line(tally: Tally, layout: _Layout, scores: Array) -> Array:
    (second, third, fourth), (by_second, by_third, by_fourth) = tally.masses, tally.scales
    sums = layout.sums
    mass = np.maximum(sums(second), TINY)
    centred = scores - layout.spread(sums(second * scores) / mass)
    squares = centred**2
    # The last term is there because the number of holes is fixed.
    fixed = 3 * (by_third * sums(third * squares)) ** 2 / np.maximum(by_second * mass, TINY)
    return LOG_2 + sum_tail(
        sums(tally.excess * centred) * (by_second * mass > 1e-6),
        by_second * sums(second * squares) + 1e-6 * np.maximum.reduceat(scores**2, layout.firsts),
        by_third * sums(third * squares * centred),
        by_fourth * sums(fourth * squares**2) - fixed,
    )


def _agreement(tally: Tally, layout: _Layout) -> Array:
    """Overdispersion, or whether rows of one bin agree: many small bins, each a little off."""
    sums, spread = layout.sums, layout.spread
    # Single precision is ample for a sum that is capped, and halves the time.
    excess = tally.excess.astype(np.float32)
    second, third, fourth = (
        mass.astype(np.float32) * spread(scale.astype(np.float32))
        for mass, scale in zip(tally.masses, tally.scales, strict=True)
    )
    lean = third / np.maximum(second, TINY)
    free = 1 - second / spread(np.maximum(sums(second), TINY))
    weights = 1 / (second + 1)
    # Products of distinct rows only, so that a bin with one hole says nothing.
    agreement = weights * (excess * (excess - lean * free) - second * free)
    weighted = weights * second
    squares = 2 * weighted**2
    variance = sums(np.maximum(squares + weights**2 * (fourth - lean * third), squares / 4))
    skew = sums(4 * weighted * (squares + weights * weighted * lean**2))
    # One odd bin is the range test's business, and would make this tail too heavy.
    capped = sums(np.minimum(agreement, spread(LARGEST_BIN_PART * np.sqrt(variance))))
    cumulants = np.array([capped, variance, skew], dtype=float)
    return np.where(variance > 1e-6, quadratic_tail(*cumulants), 0.0)


def _ranges(tally: Tally, layout: _Layout, log_shares: Array) -> Iterator[Hit]:
    each_own = [_windows(each.size) if each.ordered else _singles(each) for each in layout.binnings]
    starts, stops, log_parts = map(np.concatenate, zip(*each_own, strict=True))
    owners = np.repeat(np.arange(len(each_own)), [len(each[0]) for each in each_own])
    firsts = layout.firsts[owners]
    starts, stops, log_shares = starts + firsts, stops + firsts, log_shares[owners] + log_parts
    spread = running_sums(tally.masses[0])
    inside = spread.take(stops, axis=1) - spread.take(starts, axis=1)
    mass = np.maximum(layout.sums(tally.masses[0]), TINY).take(owners, axis=1)
    # A bound on z that no range can miss and still matter, so most need no tail.
    bound = np.maximum(inside * (1 - inside / mass), 0) * np.maximum(-log_shares - 2, 0.5)
    excess, scale = running_sums(tally.excess), np.maximum(tally.scales[0], TINY)
    # With the tested columns side by side, one look-up fetches a range for them all.
    quick = np.ascontiguousarray(excess.T, dtype=np.float32)
    sums = quick.take(stops, axis=0)
    sums -= quick.take(starts, axis=0)
    sums *= sums
    sums -= 0.25
    per_variance = ((scale > TINY) / scale).T.astype(np.float32)
    sums *= per_variance if len(each_own) == 1 else per_variance.take(owners, axis=0)
    windows, places = np.divmod(np.flatnonzero(sums > bound.T.astype(np.float32)), len(excess))
    if not len(places):
        return
    starts, stops, owners = starts[windows], stops[windows], owners[windows]

    def within(by_bin: Array) -> tuple[Array, Array]:
        lines, running = places * (len(by_bin) > 1), running_sums(by_bin)
        return running[lines, stops] - running[lines, starts], layout.sums(by_bin)[lines, owners]

    surplus = excess[places, stops] - excess[places, starts]
    rows, all_rows = within(tally.rows)
    if tally.rates is not None:
        rates = tally.rates[places, owners]
        log_p = two_by_two_tail(surplus + rates * rows, rows, rates * all_rows, all_rows)
    else:
        log_p = _range_tail(surplus, *map(within, tally.masses))
    log_tails, log_shares = LOG_2 + log_p, log_shares[windows] + np.log(side_share(surplus > 0))
    log_p = log_tails - log_shares
    gaps = np.abs(surplus) / np.maximum(rows * (1 - rows / all_rows), TINY)
    kept, keys = np.flatnonzero(log_p < 0), places * len(each_own) + owners
    kept = kept[np.argsort(keys[kept], kind="stable")]
    for mine in np.split(kept, np.flatnonzero(np.diff(keys[kept])) + 1) if len(kept) else ():
        binning, first = layout.binnings[owners[mine[0]]], layout.firsts[owners[mine[0]]]
        for at in mine[surest_and_widest(log_p[mine], gaps[mine])]:
            figures = int(places[at]), float(log_tails[at]), float(log_shares[at])
            yield Hit(
                *figures, "range", (binning,), (int(starts[at] - first), int(stops[at] - first))
            )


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
    bins = np.flatnonzero(binning.counts >= FEWEST_IN_CELL)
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
