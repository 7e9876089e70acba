"""From a table's columns to the numbers that models read. Holes stay NaN until they are imputed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from missingness.engines.core.binning import binnings_of, mid_ranks
from missingness.model.notes import Note, Refusal
from missingness.model.table import Array, Column, Kind

MOST_LEVELS = 1000
MOST_INDICATOR_CELLS = 20_000_000
MOST_CLASSES = 20
MOST_INTEGER_CLASSES = 10


@dataclass(frozen=True)
class Matrix:
    """Standardised numbers and category codes. `levels` counts the codes, and is 0 for a number."""

    values: Array
    levels: tuple[int, ...]


def as_matrix(columns: Sequence[Column], rows: int, ranked: bool) -> Matrix:
    """The columns whose values can explain something. `ranked` makes numbers normal scores."""
    values, levels = [np.empty((rows, 0))], []
    for column in filter(can_explain, columns):
        if column.kind is Kind.CATEGORY:
            codes = _common_codes(column, most_levels(rows))
            values.append(np.where(column.missing, np.nan, codes))
            levels.append(int(codes.max()) + 1)
        else:
            values.append(_numbers(column, ranked))
            levels.append(0)
    return Matrix(np.column_stack(values), tuple(levels))


def with_clocks(columns: Sequence[Column]) -> list[Column]:
    """The columns, and the hour and weekday of each timestamp that spans such a cycle."""
    clocks = []
    for binning in (
        binning for each in columns if each.kind is Kind.TIME for binning in binnings_of(each)
    ):
        if binning.part:
            codes = np.where(binning.column.missing, -1, binning.bins.astype(np.int32))
            levels = np.arange(binning.size)
            clocks.append(
                replace(
                    binning.column, kind=Kind.CATEGORY, codes=codes, levels=levels, offsets=None
                )
            )
    return [*columns, *clocks]


def as_image(columns: Sequence[Column]) -> Matrix:
    """Every column as a pixel, row by row, on one common scale."""
    others = [column.name for column in columns if column.kind is not Kind.NUMBER]
    if others:
        raise Refusal(Note("no_image", why=Note("not_a_pixel", name=others[0])))
    if math.isqrt(len(columns)) ** 2 != len(columns):
        raise Refusal(Note("no_image", why=Note("not_a_square", count=len(columns))))
    pixels = np.column_stack(
        [np.append(each.finite_levels, np.nan)[each.codes] for each in columns]
    )
    pixels[:, np.isnan(pixels).all(axis=0)] = 0
    return Matrix(pixels / (np.nanstd(pixels) or 1.0), (0,) * len(columns))


def as_outcome(target: Column, classes: bool, ranked: bool) -> Array:
    return _common_codes(target, MOST_CLASSES) if classes else _numbers(target, ranked)


def is_classes(target: Column) -> bool:
    """Labels, flags and a few whole numbers are classes. All else is a number."""
    if target.kind is not Kind.NUMBER:
        return target.kind is not Kind.TIME
    count = len(target.levels)
    return count <= 2 or (count <= MOST_INTEGER_CLASSES and not np.any(target.finite_levels % 1))


def can_explain(column: Column) -> bool:
    """False of constants, and of ids and free text, where hardly a value repeats."""
    return not column.is_free_text and len(column.levels) > 1


def most_levels(rows: int) -> int:
    return int(np.clip(MOST_INDICATOR_CELLS // rows, MOST_CLASSES, MOST_LEVELS))


def one_hot(values: Array, levels: Sequence[int]) -> Array:
    """Categories as indicators of all but their commonest level. A hole stays a hole."""
    if not any(levels):
        return values
    parts = [
        np.where(np.isnan(column), np.nan, column == np.arange(1, count)) if count else column
        for column, count in zip(values.T[:, :, None], levels, strict=True)
    ]
    return np.hstack(parts)


def commonest_levels(indicators: Array, levels: Sequence[int]) -> Array:
    """The indicators that `one_hot` leaves out. A tree cannot piece them together from the rest."""
    widths = [count - 1 if count else 1 for count in levels]
    blocks = np.split(indicators, np.cumsum(widths, dtype=int), axis=1)[:-1]
    left_out = [1 - block.sum(axis=1) for block in blocks if block.shape[1] > 1]
    return np.column_stack([indicators[:, :0], *left_out])


def _common_codes(column: Column, most: int) -> Array:
    """Codes from the commonest level down. Levels seen once, or past `most`, share the last."""
    counts = column.counts
    rank = np.argsort(np.argsort(-counts, kind="stable"))
    return np.asarray(np.minimum(rank, np.clip(np.sum(counts > 1), 1, most - 1))[column.codes])


def _numbers(column: Column, ranked: bool) -> Array:
    counts = column.counts
    levels = ndtri(mid_ranks(counts)) if ranked else column.finite_levels
    levels = levels / (np.abs(levels).max() or 1.0)
    levels = levels - np.average(levels, weights=counts)
    levels = levels / (np.sqrt(np.average(levels**2, weights=counts)) or 1.0)
    return np.asarray(np.append(levels, np.nan)[column.codes])
