"""Values, ranges and rates in the table's own words and units."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from missingness.engines.views import View, clock_part
from missingness.personal import is_contact
from missingness.results import Bar
from missingness.table import Array, Column, Kind
from missingness.verdict import join_names

LONGEST_LABEL = 40
LONGEST_EXACT_NUMBER = 8
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
Z_95 = 1.96
WITHHELD = "(not shown)"


def percents(*shares: float) -> list[str]:
    """Shares with just enough digits to tell them from each other, and from 0% and 100%."""

    def write(share: float, digits: int) -> str:
        while digits < 6 and 1e-9 < share < 1 - 1e-9 and round(100 * share, digits) in (0, 100):
            digits += 1
        return f"{round(100 * share, digits):f}".rstrip("0").rstrip(".") + "%"

    for digits in range(3):
        texts = [write(share, digits) for share in shares]
        if len(set(texts)) == len(set(np.round(shares, 5))):
            break
    return texts


def write_numbers(*numbers: Any) -> list[str]:
    """Numbers with just enough digits to tell them from each other."""

    def write(number: Any, digits: int) -> str:
        if isinstance(number, np.integer | int):
            return str(number)
        if 10**digits <= abs(number) + 0.5 and abs(number) < 1e15:
            return f"{number:.0f}"
        return f"{number:.{digits}g}"

    for digits in range(3, 16):
        texts = [write(number, digits) for number in numbers]
        if len(set(texts)) == len(set(numbers)):
            break
    return texts


def write_values(column: Column, values: Sequence[Any] | Array) -> list[str]:
    """Values of `column` as its owner would write them, unless they identify someone."""
    if column.personal or column.kind is Kind.CATEGORY:
        return [
            f"value {place} {WITHHELD}"
            if column.personal or is_contact(text, column.name)
            else repr(text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 3] + "...")
            for place, text in enumerate(values, start=1)
        ]
    if column.kind is Kind.TIME:
        ends = column.clock[:: max(1, len(column.levels) // 50)]
        unit = next((u for u in "Dm" if (ends.astype(f"M8[{u}]") == ends).all()), "s")
        zone = f" {zone_of(column)}".rstrip() if unit != "D" else ""
        times = np.array(values, dtype="M8[us]")
        if column.offsets is not None:
            times += column.offsets.take(np.searchsorted(column.levels, times), mode="clip")
        return [str(time).replace("T", " ") + zone for time in times.astype(f"M8[{unit}]")]
    if column.levels.dtype.kind == "m":
        return [str(value.item()) for value in values]
    if column.levels.dtype.kind == "f" and all(
        float(each).is_integer() and abs(float(each)) < 1e15 for each in values
    ):
        values = [int(each) for each in values]
    if all(len(str(each)) <= LONGEST_EXACT_NUMBER for each in values):
        return [str(each) for each in values]
    return write_numbers(*values)


def zone_of(column: Column) -> str:
    if column.offsets is None:
        return ""
    return column.zone or ("local time" if column.offsets.any() else "UTC")


def clock_subject(name: object, part: str, zone: str) -> str:
    return f"the {part} of {name}{f' ({zone})' if zone else ''}" if part else str(name)


def subject(view: View) -> str:
    """What a view is called in a sentence."""
    return clock_subject(view.column.name, view.part, zone_of(view.column))


def write_bins(view: View, bins: Sequence[int] | Array) -> list[str]:
    """The value that each of these bins stands for."""
    levels = [np.flatnonzero(view.bin_of_level == each) for each in bins]
    firsts = [each[0] for each in levels]
    if view.part:
        parts = clock_part(view.column.clock[firsts], view.part)
        return [WEEKDAYS[part] if view.part == "weekday" else f"{part:02d}:00" for part in parts]
    texts = write_values(view.column, view.column.levels[firsts])
    return [
        text if len(each) == 1 else "any one-off value"
        for text, each in zip(texts, levels, strict=True)
    ]


def write_choice(view: View, bins: Sequence[int] | Array, most: int = 3) -> str:
    """ "'a' or 'b'", or a count and some examples."""
    if view.column.personal:
        return f"{f'one of {len(bins):,} values' if len(bins) > 1 else 'one value'} {WITHHELD}"
    texts = write_bins(view, bins[:most])
    if len(bins) > most:
        return f"one of {len(bins):,} values (such as {join_names(texts)})"
    return " or ".join([", ".join(texts[:-1]), texts[-1]] if len(texts) > 1 else texts)


def steps_of(view: View) -> tuple[Array, int]:
    """The finest order of an ordered view: each row's step (-1 for a hole), and their number."""
    if view.part:
        return np.where(view.column.missing, -1, view.bins.astype(np.intp)), view.size
    return view.column.codes, len(view.column.levels)


def write_range(view: View, start: int, stop: int, outside: bool = False) -> str:
    """The steps from `start` up to `stop`, or those outside them."""
    steps = view.size if view.part else len(view.column.levels)
    if outside and (start == 0 or stop == steps):
        return write_range(view, *((stop, steps) if start == 0 else (0, start)))
    if view.part:
        first, last = write_bins(view, [start, stop - 1])
        return f"{'outside' if outside else 'from'} {first} to {last[:2]}:59"
    if view.column.personal:
        low, high = percents(start / steps, stop / steps)
        return f"{'outside' if outside else 'in'} the stretch from {low} to {high} of its values"
    low, high = write_values(view.column, view.column.levels[[start, stop - 1]])
    less, more = ("earlier", "later") if view.column.kind is Kind.TIME else ("less", "more")
    if stop - start == 1:
        return f"not {low}" if outside else low
    if outside:
        return f"{less} than {low} or {more} than {high}"
    if start == 0:
        return f"{high} or {less}"
    return f"{low} or {more}" if stop == steps else f"from {low} to {high}"


def share_bar(label: str, share: float, rows: float, seen: float) -> Bar:
    """A share of `rows` rows, with Wilson's interval for the `seen` rows that it rests on."""
    pull = Z_95**2 / max(seen, 1e-9)
    centre = (share + pull / 2) / (1 + pull)
    reach = float(np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull))
    low, high = max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach))
    return Bar(label, round(rows), float(share), float(low), float(high))


def missing_subject(names: Sequence[object]) -> str:
    """ "a", or "a (with b and c)"."""
    return f"{names[0]} (with {join_names(names[1:], most=5)})" if len(names) > 1 else str(names[0])
