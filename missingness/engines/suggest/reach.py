"""What else an accepted cause accepts: the categories that follow from it."""

from collections.abc import Mapping, Sequence

import numpy as np

from missingness.engines.views import View
from missingness.settings import Name
from missingness.table import Array
from missingness.verdict import join_names

LEFT_OPEN = 0.15


def reach_notes(views: Sequence[View], given: Mapping[Name, Sequence[Name]]) -> list[str]:
    """A note for each accepted cause that fixes a category, as a route's length fixes its ends."""
    notes = []
    for cause in views:
        name = cause.column.name
        holed = [column for column, causes in given.items() if name in causes]
        if not holed or cause.part or not cause.discrete:
            continue
        hidden = [
            view.column.name
            for view in views
            if view.is_named
            and not view.part
            and any(view.column.name not in (each, *given[each]) for each in holed)
            and _fixes(cause, view)
        ]
        if hidden:
            notes.append(
                f"{name} all but fixes {join_names(hidden)}, so accepting it for "
                f"{join_names(holed)} also accepts a later fault along those. A baseline finds one."
            )
    return notes


def _fixes(cause: View, other: View) -> bool:
    """Whether two rows that share the cause seldom differ in the other, compared with any two."""

    def pairs(keys: Array) -> float:
        counts = np.unique(keys, return_counts=True)[1]
        return float(counts @ (counts - 1.0))

    both = cause.bins.astype(np.intp) * (other.size + 1) + other.bins
    rows = len(both)
    differ = 1 - pairs(both) / max(pairs(cause.bins), 1.0)
    return differ < LEFT_OPEN * (1 - pairs(other.bins) / (rows * (rows - 1.0)))
