"""Finding the values that stand for a missing one: clear ones, and those in doubt.

The evidence is in the column: a value that repeats where no other lies, a word among numbers, a
code beyond the scale of answers. A conventional form lowers the bar, and never clears it alone.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from missingness.defaults import (
    CERTAIN,
    DOUBTFUL,
    USUAL,
    are_epochs,
    is_code,
    is_missing_word,
)
from missingness.personal import is_contact, is_price_name
from missingness.plain import Name
from missingness.sources.text.labels import DATE_LIKE, is_number
from missingness.table import DAY, Array, Column, Kind, Role, as_written

FEWEST_REPEATS = 3
DOUBTFUL_SHARE = 0.005
MOST_CODES = 4
# A gap is measured in ranges of the other values.
FAR_WITH_FORM, FAR_WITHOUT = 3.0, 10.0
MANY_LEVELS = 20
MOST_STRAY_WORDS = 3
LONGEST_WORD = 24
# Zero is in doubt this many standard deviations below the median, with nothing near it.
ZERO_Z, ZERO_GAP = 3.5, 0.25
MOST_ZEROS = 0.25
# How many times commoner a value must be than the others, or than its neighbours.
SPIKE, STANDS_OUT = 20, 5
NEIGHBOURS = 5
SHORTEST_WORD = 3
# Among these, NA may be Namibia or North America.
PLACE_CODE = re.compile(r"[A-Z]{2}|EMEA|APAC|LATAM")


@dataclass(frozen=True)
class Suspect:
    value: Any
    count: int
    is_clear: bool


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
    sure = {str(each.value) for suspects in found.values() for each in suspects if each.is_clear}
    for name, suspects in found.items():
        found[name] = [
            Suspect(each.value, each.count, True) if str(each.value) in sure else each
            for each in suspects
        ]
    rows = len(columns[0].codes) if columns else 0
    fewest = max(FEWEST_REPEATS, DOUBTFUL_SHARE * rows)
    kept = {
        name: [x for x in each if x.is_clear or x.count >= fewest] for name, each in found.items()
    }
    return {name: each for name, each in kept.items() if each}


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
        # Any word is a placeholder among so many numbers or dates, but "<5" and "12a" are not.
        strays = [at for at, text in enumerate(levels) if not any(map(str.isdigit, text))]
        if len(strays) - len(words) <= MOST_STRAY_WORDS:
            repeated = (at for at in strays if counts[at] >= FEWEST_REPEATS)
            public = (at for at in repeated if not is_contact(levels[at], column.name))
            words |= {levels[at]: int(counts[at]) for at in public}
            return Words(words, False, False)
    # With nothing beside it, "None" may be the one plan that there is.
    return Words(words, not rest or not are_figures, bool(words) and are_places(rest))


def _is_nearly_ordered(column: Column) -> bool:
    return column.in_order and len(column.levels) >= 2 * MANY_LEVELS


def _among_labels(column: Column, words: Words, markers: Collection[str]) -> Iterator[Suspect]:
    for word, count in words.counts.items():
        if not is_missing_word(word):
            # A letter or two may be a figure of its own, as T is a trace of rain.
            yield Suspect(word, count, len(word) >= SHORTEST_WORD or not word.isalpha())
            continue
        is_clear = word in markers
        if is_clear or (
            word.strip().lower() in DOUBTFUL and not (word == "NA" and words.has_places)
        ):
            yield Suspect(word, count, is_clear)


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
    for level, is_clear in judge(values, counts, column):
        value = levels[level]
        if column.kind is Kind.TIME:
            value = column.clock[level].item()
        elif levels.dtype.kind in "iu" or (abs(value) < 2**53 and value % 1 == 0):
            value = int(value)
        else:
            value = float(str(value))
        yield Suspect(value, int(counts[level]), bool(is_clear))


def _judge_numbers(values: Array, counts: Array, column: Column) -> Iterator[tuple[int, bool]]:
    yield from ((int(at), False) for at in np.flatnonzero(np.isinf(values)))
    inner = np.flatnonzero(np.isfinite(values))
    if len(inner) == 1 and values[inner[0]] <= -99 and is_code(values[inner[0]]):
        yield int(inner[0]), True
    # Each end is judged without the codes that may lie at the other.
    ends = [_outlying(values, counts, inner[::side]) for side in (1, -1)]
    rest = inner[len(ends[0]) : len(inner) - len(ends[1])]
    if not len(rest):
        return
    others = _Others(values[rest], counts[rest], column)
    for group in filter(len, ends):
        if (is_clear := others.judge(values[group], counts[group])) is not None:
            yield from ((int(at), is_clear) for at in group)
    yield from ((int(rest[at]), False) for at in others.spikes())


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
        self.is_price = is_price_name(column.name) or np.mean(np.floor(values) % 10 == 9) > 0.5

    def judge(self, own: Array, repeats: Array) -> bool | None:
        """True if these values are clear, False if in doubt, and None if they are true ones."""
        values, span, are_codes = self.values, self.span, all(map(is_code, own))
        gap = max(values[0] - own.max(), own.min() - values[-1])
        if len(values) == 1:
            return True if are_codes and own.max() <= -999 else None
        stands_out = self.is_rich and repeats.max() > STANDS_OUT * np.median(self.counts)
        if own.max() < 0 <= values[0]:
            if own.tolist() == [-1]:
                # Beside 0 and 1 it is the third of three answers.
                return (
                    None
                    if values.tolist() == [0, 1]
                    else self.is_rich and bool(values[0] > 1 + span / 10)
                )
            is_centred = own.min() >= -values[-1] and gap <= 1 and not self.is_rich
            return None if is_centred else bool(are_codes or gap > span or stands_out)
        if own.min() > 0 and (self.is_price or (self.column.role is Role.CLOCK and not are_codes)):
            return True if are_codes and gap > FAR_WITHOUT**2 * span else None
        if not are_codes:
            is_far = (
                stands_out or (self.is_rich and own.max() < 0)
            ) and gap >= FAR_WITH_FORM * span
            return bool(own.max() < 0 or gap >= FAR_WITHOUT * span) if is_far else None
        # Whole numbers without a gap, the last of which is no rarity: the answers to a question.
        is_scale = len(values) == span + 1 and self.counts[-1] >= max(10, 0.01 * self.counts.sum())
        if gap >= (1 if own.max() < 0 else FAR_WITH_FORM) * span or (is_scale and gap > 2):
            return True
        is_many = repeats.max() > STANDS_OUT * np.median(self.counts[-NEIGHBOURS:])
        return False if gap >= span / 2 or (is_many and np.abs(own).min() > 9) else None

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


def _judge_times(times: Array, counts: Array, _: Column) -> Iterator[tuple[int, bool]]:
    repeated = np.flatnonzero(counts >= FEWEST_REPEATS)
    epochs = repeated[are_epochs(times[repeated])]
    ticks = times.view(np.int64).astype(float)
    for level in np.union1d(epochs, np.intersect1d(repeated, [0, len(times) - 1])).tolist():
        if not len(rest := np.delete(ticks, [level, *epochs])):
            continue
        gap, span = max(rest[0] - ticks[level], ticks[level] - rest[-1]), rest[-1] - rest[0]
        years, is_spike = gap / (365 * DAY), counts[level] > SPIKE * np.median(counts)
        is_far = years > 20 and gap > FAR_WITH_FORM * span and len(rest) >= MANY_LEVELS
        if is_far or (level in epochs and years > 1 and (gap > span / 4 or is_spike)):
            # A date far ahead often means "no end", which is known and not missing.
            yield level, bool(ticks[level] < rest[0] < rest[-1])
        elif level in epochs and is_spike:
            yield level, False
