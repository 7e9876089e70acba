"""What a model can bear, as a table."""

from collections.abc import Sequence
from typing import Any

from missingness.model.text import join_names
from missingness.model.tolerance import Limit
from missingness.wording import notebook
from missingness.wording.numbers import tabular_percent

HEAD = "Column", "Lead lost", "Predictions changed", "Missing now", "May be missing"
COLUMNS_SHOWN = 20


def present(
    limits: Sequence[Limit], score: float, null: float, max_loss: float, rows: int
) -> dict[str, Any]:
    """The words of the result."""
    summary = (
        f"On {rows:,} rows the model scores {score:.3g}, against {null:.3g} without its inputs. "
        "This is what a column's total loss costs, and how much may be missing within "
        f"{100 * max_loss:g}% of that lead."
    )
    lines = [
        (
            str(x.column),
            *(tabular_percent(max(y, 0)) for y in (x.loss, x.changed, x.rate, x.max_rate)),
        )
        for x in limits[:COLUMNS_SHOWN]
    ]
    notes = [f"to_frame() has all {len(limits):,} columns."] * (len(limits) > COLUMNS_SHOWN)
    if raising := [each.column for each in limits if each.error]:
        notes.append(
            f"The model raises an error if {join_names(raising)} is missing, so it bears none."
        )
    width = max(len(each[0]) for each in (HEAD, *lines))
    table = (
        x[0].ljust(width)
        + "".join(y.rjust(len(z) + 2) for y, z in zip(x[1:], HEAD[1:], strict=True))
        for x in (HEAD, *lines)
    )
    page = notebook.page(summary, notebook.table(HEAD, lines), notebook.each_in("p", notes))
    return {"message": "\n".join([summary, *table, *notes]), "notes": tuple(notes), "html": page}
