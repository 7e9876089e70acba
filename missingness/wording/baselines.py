"""What a baseline has learnt, and what it has left out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from missingness.model.counts import History
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.text import Text, join_names, joined, say
from missingness.wording.notes import write
from missingness.wording.numbers import percent


def write_baseline(history: History, causes: Mapping[Name, Sequence[Name]]) -> Text:
    rates = [
        f"{name} is missing in {percent(rate)} of rows"
        + (f", depending on {join_names(causes[name])}." if causes[name] else ".")
        for name in history.columns
        if (rate := history.rate(name))
    ]
    held = [
        Note("held", name=name, values=each.placeholders)
        for name, each in history.columns.items()
        if each.placeholders
    ]
    counted = [write(Note("counted_in_baseline", sightings=held))] * bool(held)
    lines = [f"{headline(history)}.", *(rates or ["No values are missing."]), *counted]
    return joined([*lines, *cautions(history)], "\n  ")


def headline(history: History) -> str:
    batches = f" in {history.batches} batches" if history.batches > 1 else ""
    rows = history.counts.rows[:, 0].sum()
    return f"Baseline of {rows:,.0f} rows{batches} and {len(history.columns):,} columns"


def cautions(history: History, skipped: Sequence[int] = ()) -> list[str]:
    """`skipped` has the numbers of the batches that had no rows."""
    by_batches: dict[tuple[int, ...], list[Name]] = defaultdict(list)
    by_unit: dict[Name, list[Name]] = defaultdict(list)
    for name, traits in history.columns.items():
        if traits.left_out:
            by_batches[traits.left_out].append(name)
        if traits.unit is not None:
            by_unit[traits.unit].append(name)
    clustered = (
        "The missing values of {names:names} cluster in {group}, whose values identify a person or "
        "a unit and are not stored. Each counts as one unit; {group=} does that for every column."
    )
    return [
        *[f"Skipped, with no rows: {_batches(skipped)}."] * bool(skipped),
        *(
            f"Left out of the history of {join_names(names)}, as unlike the other batches: "
            f"{_batches(batches)}. A batch like that will fail."
            for batches, names in by_batches.items()
        ),
        *(say(clustered, names=names, group=unit) for unit, names in by_unit.items()),
    ]


def _batches(numbers: Sequence[int]) -> str:
    return join_names((f"batch {number}" for number in numbers), most=20)
