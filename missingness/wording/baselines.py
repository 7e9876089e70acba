"""What a baseline has learnt, and what it has left out."""

from collections import defaultdict
from collections.abc import Sequence

from missingness.model.limits import FEWEST_ROWS
from missingness.model.mechanism import ColumnModel, Mechanism
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.segment import Feature
from missingness.model.table import CLOCK_PARTS
from missingness.model.text import Text, join_names, joined, say
from missingness.wording.notes import write
from missingness.wording.numbers import percent
from missingness.wording.segments import subject


def write_baseline(learnt: Mechanism) -> Text:
    rates = [_write_model(model) for model in learnt.models if model.holes]
    held = [
        Note("held", name=m.column, values=m.placeholders) for m in learnt.models if m.placeholders
    ]
    counted = [write(Note("counted_in_baseline", sightings=held))] * bool(held)
    lines = [
        f"{headline(learnt)}.",
        *(rates or ["No values are missing."]),
        *counted,
        *cautions(learnt),
    ]
    return joined(lines, "\n  ")


def headline(learnt: Mechanism) -> str:
    batches = f" in {learnt.batches} batches" if learnt.batches > 1 else ""
    return f"Baseline of {learnt.rows:,} rows{batches} and {len(learnt.models):,} columns"


def cautions(learnt: Mechanism, skipped: Sequence[int] = ()) -> list[str]:
    """`skipped` has the numbers of the batches that were too short."""
    by_batches: dict[tuple[int, ...], list[Name]] = defaultdict(list)
    by_unit: dict[Name, list[Name]] = defaultdict(list)
    for model in learnt.models:
        if model.left_out:
            by_batches[model.left_out].append(model.column)
        if model.unit is not None:
            by_unit[model.unit].append(model.column)
    clustered = (
        "The holes of {names:names} cluster in {group}, whose values identify a person or a unit "
        "and are not stored. Each counts as one unit; {group=} does that for every column."
    )
    return [
        *[f"Skipped, with under {FEWEST_ROWS} rows: {_batches(skipped)}."] * bool(skipped),
        *(
            f"Left out of the history of {join_names(names)}, as unlike the other batches: "
            f"{_batches(batches)}. A batch like that will fail."
            for batches, names in by_batches.items()
        ),
        *(say(clustered, names=names, group=unit) for unit, names in by_unit.items()),
    ]


def _write_model(model: ColumnModel) -> str:
    causes = dict.fromkeys(
        f"the holes of {axis.column}"
        if axis.form == "presence"
        else subject(Feature(axis.column, axis.reads * (axis.reads in CLOCK_PARTS)))
        for cause in model.causes
        if not cause.faint
        for axis in cause.axes
    )
    depending = f", depending on {join_names(causes)}" if causes else ""
    return f"{model.column} is missing in {percent(model.rate)} of rows{depending}."


def _batches(numbers: Sequence[int]) -> str:
    return join_names((f"batch {number}" for number in numbers), most=20)
