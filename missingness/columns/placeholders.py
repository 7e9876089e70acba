"""Finding the values that stand for a missing one: clear ones, and those in doubt.

Only a conventional code far outside a real measure is clear, or one far value that several columns
share. A voucher, a top plan and a timeout lie apart too, so whatever else does is in doubt.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

from missingness.columns.conventions import (
    CERTAIN,
    DOUBTFUL,
    USUAL,
    are_epochs,
    is_code,
    is_missing_word,
)
from missingness.columns.names import MONEY, is_id_name, is_thing, words_of
from missingness.columns.personal import withholds
from missingness.columns.text.labels import DATE_LIKE, is_number
from missingness.model.plain import Name
from missingness.model.table import DAY, Array, Column, Kind, as_written

FEWEST_REPEATS = 3
DOUBTFUL_SHARE = 0.005
MOST_CODES = 4
# A gap is measured in ranges of the other values.
FAR, FAR_FOR_A_PRICE = 3.0, 30.0
SEVERAL_COLUMNS = 3
MANY_LEVELS = 20
MOST_STRAY_WORDS = 3
LONGEST_WORD = 24
# Zero is in doubt this many standard deviations below the median, with nothing near it.
ZERO_Z, ZERO_GAP = 3.5, 0.25
MOST_ZEROS = 0.25
# How many times commoner a value must be than the others, or than its neighbours.
SPIKE, STANDS_OUT = 20, 5
NEIGHBOURS = 5
# Among these, NA may be Namibia or North America.
PLACE_CODE = re.compile(r"[A-Z]{2}|EMEA|APAC|LATAM")


class Sign(Enum):
    FAINT = auto()
    FAR = auto()
    CLEAR = auto()


@dataclass(frozen=True)
class Suspect:
    value: Any
    count: int
    sign: Sign

    @property
    def is_clear(self) -> bool:
        return self.sign is Sign.CLEAR


@dataclass(frozen=True)
class Words:
    """The words for a missing value that a text column holds, and what its other values are."""

    counts: Mapping[str, int]
    has_labels: bool
    has_places: bool


def find_placeholders(columns: Sequence[Column]) -> dict[Name, list[Suspect]]:
    """A value that is clear in one column is clear wherever else it is suspect."""
    texts = {each: _words(each) for each in columns if each.kind is Kind.CATEGORY}
    markers = marking_words(texts.values())
    found = {
        each.name: [
            *(_among_labels(each, texts[each], markers) if each in texts else _at_ends(each))
        ]
        for each in columns
    }
    every = [each for suspects in found.values() for each in suspects]
    shared = Counter(each.value for each in every if each.sign is Sign.FAR)
    sure = {str(x.value) for x in every if x.is_clear or shared[x.value] >= SEVERAL_COLUMNS}

    def worth_telling(column: Column) -> Iterator[Suspect]:
        fewest = max(FEWEST_REPEATS, DOUBTFUL_SHARE * len(column.codes))
        for each in found[column.name]:
            # An odd value may be somebody's own, and a warning would write it out.
            may_show = is_missing_word(str(each.value)) or not withholds(column, each.value)
            if str(each.value) in sure:
                yield Suspect(each.value, each.count, Sign.CLEAR)
            elif may_show and (each.sign is Sign.FAR or each.count >= fewest):
                yield each

    return {each.name: kept for each in columns if (kept := [*worth_telling(each)])}


def marking_words(columns: Iterable[Words]) -> set[str]:
    """A word that marks a hole where it cannot be a label marks one throughout the table."""
    return {
        word
        for each in columns
        for word in each.counts
        if word in CERTAIN
        or not each.has_labels
        or (word in USUAL and not (word == "NA" and each.has_places))
    }


def are_places(labels: Collection[str]) -> bool:
    return 2 * sum(bool(PLACE_CODE.fullmatch(each)) for each in labels) >= max(len(labels), 1)


def _words(column: Column) -> Words:
    levels, counts = column.levels.tolist(), column.counts
    words = {
        text: int(counts[at])
        for at, text in enumerate(levels)
        if len(text) <= LONGEST_WORD and is_missing_word(text)
    }
    rest = [text for text in levels[:: len(levels) // 200 + 1] if text not in words]
    are_figures = all(is_number(text) or DATE_LIKE.match(text) for text in rest)
    if (are_figures and len(levels) >= MANY_LEVELS) or _is_nearly_ordered(column):
        # A word among so many numbers or dates is odd, but "<5" and "12a" are not.
        strays = [at for at, text in enumerate(levels) if not any(map(str.isdigit, text))]
        if len(strays) - len(words) <= MOST_STRAY_WORDS:
            words |= {levels[at]: int(counts[at]) for at in strays if counts[at] >= FEWEST_REPEATS}
            return Words(words, False, False)
    # With nothing beside it, "None" may be the one plan that there is.
    return Words(words, not rest or not are_figures, bool(words) and are_places(rest))


def _is_nearly_ordered(column: Column) -> bool:
    return column.in_order and len(column.levels) >= 2 * MANY_LEVELS


def _among_labels(column: Column, words: Words, markers: Collection[str]) -> Iterator[Suspect]:
    for word, count in words.counts.items():
        is_label = word.strip().lower() not in DOUBTFUL or (word == "NA" and words.has_places)
        if word in markers and is_missing_word(word):
            yield Suspect(word, count, Sign.CLEAR)
        elif not (is_label and words.has_labels):
            yield Suspect(word, count, Sign.FAINT)


def _at_ends(column: Column) -> Iterator[Suspect]:
    levels = column.levels
    if column.kind is Kind.OPAQUE or levels.dtype.kind == "m" or not column.repeats:
        return
    counts = column.counts
    if counts.max() < FEWEST_REPEATS:
        return
    judge = _judge_times if column.kind is Kind.TIME else _judge_numbers
    values = column.clock if column.kind is Kind.TIME else levels.astype(float)
    if levels.dtype == np.float32:
        for end in (slice(MOST_CODES), slice(-MOST_CODES, None)):
            values[end] = as_written(levels[end])
    for level, sign in judge(values, counts, column):
        value = levels[level]
        if column.kind is Kind.TIME:
            value = column.clock[level].item()
        elif levels.dtype.kind in "iu" or (abs(value) < 2**53 and value % 1 == 0):
            value = int(value)
        else:
            value = float(str(value))
        yield Suspect(value, int(counts[level]), sign)


def _judge_numbers(values: Array, counts: Array, column: Column) -> Iterator[tuple[int, Sign]]:
    yield from ((int(at), Sign.FAINT) for at in np.flatnonzero(np.isinf(values)))
    inner = np.flatnonzero(np.isfinite(values))
    if len(inner) == 1 and values[inner[0]] <= -99 and is_code(values[inner[0]]):
        yield int(inner[0]), Sign.CLEAR
    # Each end is judged without the codes that may lie at the other.
    ends = [_outlying(values, counts, inner[::side]) for side in (1, -1)]
    rest = inner[len(ends[0]) : len(inner) - len(ends[1])]
    if not len(rest):
        return
    others = _Others(values[rest], counts[rest], column)
    for group in filter(len, ends):
        if sign := others.judge(values[group], counts[group]):
            yield from ((int(at), sign) for at in group)
    yield from ((int(rest[at]), Sign.FAINT) for at in others.spikes())


def _outlying(values: Array, counts: Array, inwards: Array) -> Array:
    """The repeated values at one end, up to the last wide gap or the last that is below zero."""
    is_low = len(inwards) > 1 and inwards[0] < inwards[1]
    for size in range(min(MOST_CODES, len(inwards) - 1), 0, -1):
        group, (edge, *inside) = inwards[:size], values[inwards[size : size + 2]]
        own = values[group]
        if counts[group].max() < FEWEST_REPEATS:
            continue
        are_codes = all(map(is_code, own)) and not (is_code(edge) and abs(edge) > 9)
        is_round = (
            size == 1 and own[0] != 0 and float(f"{own[0]:.2g}") == own[0] and own[0] % 1 == 0
        )
        is_below_zero = is_low and own.max() < 0 <= edge and (own % 1 == 0).all()
        is_apart = (
            abs(own[-1] - edge) > 1.5 * abs(edge - inside[0]) if inside else abs(own[-1]) >= 99
        )
        if (is_below_zero and inside) or (is_apart and (are_codes or is_round)):
            return group
    return inwards[:0]


class _Others:
    """A column's values without those at its ends that may be codes."""

    def __init__(self, values: Array, counts: Array, column: Column) -> None:
        self.values, self.counts, self.column = values, counts, column
        self.span, self.is_rich = max(values[-1] - values[0], 1e-300), len(values) >= MANY_LEVELS
        are_charming = np.mean(np.floor(values) % 10 == 9) > 0.5
        self.is_price = are_charming or not MONEY.isdisjoint(words_of(column.name))
        # Store 999 is a store.
        self.is_measure = self.is_rich and not (is_thing(column.name) or is_id_name(column.name))

    def judge(self, own: Array, repeats: Array) -> Sign | None:
        """None if these are true values."""
        values, are_codes = self.values, all(map(is_code, own))
        with np.errstate(over="ignore"):
            gap = max(values[0] - own.max(), own.min() - values[-1])
            spans, is_negative = gap / self.span, own.max() < 0 <= values[0]
        if are_codes and own.max() <= -999 and (is_negative or len(values) == 1):
            return Sign.CLEAR
        # Next to a few values from zero up, negative ones are the other side of a scale.
        is_centred = is_negative and own.min() >= -values[-1] and gap <= 1 and not self.is_rich
        if len(values) == 1 or is_centred:
            return None
        fewest = FAR_FOR_A_PRICE if self.is_price else 1 if own.max() < 0 else FAR
        if are_codes and spans >= fewest and (own.max() < 0 or self.is_measure):
            return Sign.CLEAR
        if own.max() < 0 and (is_negative or (spans >= 1 and self.is_rich)):
            is_far = are_codes or spans > 1 or not -100 < own.max() < -1
            return Sign.FAR if is_far else Sign.FAINT
        if not are_codes:
            is_odd = self.is_measure and repeats.max() > STANDS_OUT * np.median(self.counts)
            return Sign.FAR if is_odd and spans >= FAR and not self.column.role else None
        if self.is_price:
            return Sign.FAINT if spans >= FAR else None
        # Whole numbers without a gap, the last of which is no rarity: the answers to a question.
        is_scale = len(values) == self.span + 1
        is_common = self.counts[-1] >= max(10, 0.01 * self.counts.sum())
        if is_scale and (spans >= FAR or (is_common and gap > 2)):
            return Sign.FAR
        is_many = repeats.max() > STANDS_OUT * np.median(self.counts[-NEIGHBOURS:])
        return Sign.FAINT if spans >= 1 / 2 or (is_many and np.abs(own).min() > 9) else None

    def spikes(self) -> Iterator[int]:
        """Zeros where none can be, and codes that are far commoner than the values beside them."""
        values, counts = self.values, self.counts
        if not self.is_rich:
            return
        if values[0] == 0 and self._has_no_room_for_zero():
            yield 0
        likely = np.flatnonzero((counts >= SPIKE) & (np.abs(values) >= 97))
        # Padded, so that each value has its neighbours on both sides.
        around = np.pad(counts, NEIGHBOURS)[likely[:, None] + np.arange(2 * NEIGHBOURS + 1)]
        around[:, NEIGHBOURS] = 0
        for at in likely[counts[likely] > STANDS_OUT * around.max(axis=1)].tolist():
            # The last of an unbroken run is where the values were capped, as ages are.
            is_cap = at == len(values) - 1 and values[at] - values[at - 1] <= 1
            if not is_cap and is_code(values[at]) and not (self.is_price and values[at] > 0):
                yield at

    def _has_no_room_for_zero(self) -> bool:
        """As in a blood pressure. A count or a claim has small values beside its zeros."""
        counts = self.counts
        is_logarithm = str(self.column.name).lower().startswith(("ln", "log"))
        if is_logarithm or not FEWEST_REPEATS <= counts[0] <= MOST_ZEROS * counts.sum():
            return False
        shares = np.cumsum(counts[1:]) / counts[1:].sum()
        lowest, low, median = self.values[1:][np.searchsorted(shares, [0.005, 0.16, 0.5])]
        return bool(median > ZERO_Z * (median - low) and lowest > ZERO_GAP * median)


def _judge_times(times: Array, counts: Array, _: Column) -> Iterator[tuple[int, Sign]]:
    repeated = np.flatnonzero(counts >= FEWEST_REPEATS)
    epochs = repeated[are_epochs(times[repeated])]
    ticks = times.view(np.int64).astype(float)
    for level in np.union1d(epochs, np.intersect1d(repeated, [0, len(times) - 1])).tolist():
        if not len(rest := np.delete(ticks, [level, *epochs])):
            continue
        gap, span = max(rest[0] - ticks[level], ticks[level] - rest[-1]), rest[-1] - rest[0]
        years, is_spike = gap / (365 * DAY), counts[level] > SPIKE * np.median(counts)
        if level in epochs and years > 1 and (gap > span / 4 or is_spike):
            # A date far ahead often means "no end", which is known and not missing.
            yield level, Sign.CLEAR if ticks[level] < rest[0] < rest[-1] else Sign.FAINT
        elif (level in epochs and is_spike) or (
            years > 20 and gap > FAR * span and len(rest) >= MANY_LEVELS
        ):
            yield level, Sign.FAINT
