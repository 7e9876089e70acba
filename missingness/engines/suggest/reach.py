"""What else an accepted cause accepts: the categories that follow from it."""

from collections.abc import Mapping, Sequence

import numpy as np

from missingness.engines.core.binning import Binning
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.table import Array

LEFT_OPEN = 0.15


def reach_notes(binnings: Sequence[Binning], given: Mapping[Name, Sequence[Name]]) -> list[Note]:
    """A note for each accepted cause that fixes a category, as a route's length fixes its ends."""
    notes = []
    for cause in binnings:
        name = cause.column.name
        holed = [column for column, causes in given.items() if name in causes]
        if not holed or cause.part or not cause.discrete:
            continue
        hidden = [
            binning.column.name
            for binning in binnings
            if binning.is_named
            and not binning.part
            and any(binning.column.name not in (each, *given[each]) for each in holed)
            and _fixes(cause, binning)
        ]
        if hidden:
            notes.append(Note("cause_fixes_others", name=name, others=hidden, holed=holed))
    return notes


def _fixes(cause: Binning, other: Binning) -> bool:
    """Whether two rows that share the cause seldom differ in the other, compared with any two."""

    def pairs(keys: Array) -> float:
        counts = np.unique(keys, return_counts=True)[1]
        return float(counts @ (counts - 1.0))

    both = cause.bins.astype(np.intp) * (other.size + 1) + other.bins
    rows = len(both)
    differ = 1 - pairs(both) / max(pairs(cause.bins), 1.0)
    return differ < LEFT_OPEN * (1 - pairs(other.bins) / (rows * (rows - 1.0)))
