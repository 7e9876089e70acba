"""How the holes of two columns stand to each other: nearly the same, or one within the other."""

from collections.abc import Sequence

import numpy as np

from missingness.engines.core.thresholds import ROWS_AT_ONCE, SURE_Z
from missingness.model.table import Array, Column, Table

# Conventions, which the holes alone settle. From this correlation, columns are missing together.
TOGETHER = 0.8
# To lie within another column's holes is to raise its rate this much of the way to 100%.
WITHIN, WITHIN_IF_SELDOM = 0.8, 0.5
SELDOM = 0.1
SURE_Z_IF_ALWAYS = 2.5


def go_together(table: Table, columns: Sequence[Column]) -> Array:
    """For each two columns, whether their holes are nearly the same in the whole table."""
    weights = None
    if table.draws is not None:
        kept = np.full(len(table), table.keep)
        for column in table.columns:
            if column.keep_missing != column.keep_filled:
                kept = np.maximum(
                    kept, np.where(column.missing, column.keep_missing, column.keep_filled)
                )
        weights = 1 / kept
    return nearly_same([column.missing for column in columns], weights)


def nearly_same(masks: Sequence[Array] | Array, weights: Array | None) -> Array:
    """For each two masks, whether they are equal or closely correlated."""
    both = overlaps(masks, weights)
    shares = np.diag(both)
    return np.asarray((phi(both) >= TOGETHER) | (np.add.outer(shares, shares) - 2 * both < 1e-12))


def overlaps(masks: Sequence[Array] | Array, weights: Array | None = None) -> Array:
    """For each two masks, the share of rows that are in both."""
    count, both = len(masks[0]), np.zeros((len(masks), len(masks)))
    for start in range(0, count, ROWS_AT_ONCE):
        span = slice(start, start + ROWS_AT_ONCE)
        block = np.array([mask[span] for mask in masks], dtype=np.float32)
        both += (block if weights is None else block * weights[span]) @ block.T
    return np.asarray(both / (count if weights is None else weights.sum()))


def phi(both: Array) -> Array:
    """The correlations of masks, from their `overlaps`."""
    shares = np.diag(both)
    spread = np.sqrt(np.maximum(shares * (1 - shares), 1e-18))
    return np.asarray((both - np.outer(shares, shares)) / np.outer(spread, spread))


def lie_within(
    rates: Array, shares: Array, own_share: float, holes: int, leniently: bool = False
) -> Array:
    """Which columns are mostly missing where one is, and not just because they often are.

    They are missing at `rates` among its `holes`, and at `shares` overall.
    """
    elsewhere = np.clip((shares - rates * own_share) / max(1 - own_share, 1e-9), 0, 1)
    lift = (rates - elsewhere) / np.maximum(1 - elsewhere, 1e-9)
    variance = np.maximum(shares * (1 - shares) * (1 - own_share), 1e-9)
    z = (rates - shares) * np.sqrt(holes / variance)
    return np.asarray(
        (lift >= np.where(leniently & (elsewhere < SELDOM), WITHIN_IF_SELDOM, WITHIN))
        & (z > np.where(rates == 1, SURE_Z_IF_ALWAYS, SURE_Z))
    )


def with_twins(columns: Sequence[Column]) -> dict[Column, list[Column]]:
    """One column for each distinct set of holes, with the others that have exactly those."""
    alike: dict[tuple[int, bytes], list[Column]] = {}
    for column in columns:
        alike.setdefault((column.holes, np.packbits(column.missing).tobytes()), []).append(column)
    return {first: rest for first, *rest in alike.values()}


def distinct_rows(mask: Array) -> tuple[Array, Array, Array]:
    """The distinct rows of `mask`, each row's place among them, and their counts."""
    packed = np.packbits(mask, axis=1)
    padded = np.zeros((len(mask), max(8, packed.shape[1])), dtype=np.uint8)
    padded[:, : packed.shape[1]] = packed
    keys = padded.view(">u8" if padded.shape[1] == 8 else f"V{padded.shape[1]}").ravel()
    _, first, places, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    return mask[first], places, counts
