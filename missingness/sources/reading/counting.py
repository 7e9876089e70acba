"""Counting a table's marks: in the rows at hand or, where those are a sample, in its source."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from missingness.columns.cells import Groups, gathered, groups_in
from missingness.model.counts import Axis, Counts, Mark
from missingness.model.table import Array, Form, Kind, Table
from missingness.sources.tally import Tally


def is_countable(axis: Axis, table: Table) -> bool:
    """Whether every source finds its cells as Python does."""
    if axis.column is None:
        return True
    column = table[axis.column]
    if axis.is_labelled:
        return column.stored.form is not Form.BYTES
    is_plain = column.stored.form in (Form.PLAIN, Form.FLOAT, Form.SINGLE)
    return column.kind is Kind.NUMBER and column.levels.dtype.kind != "m" and is_plain


def tally_for(table: Table, axes: Sequence[Axis], marks: Sequence[Mark]) -> Tally:
    return Tally(axes, marks, {each.name: each.stored.holes for each in table.every_column})


def counted(
    table: Table,
    axes: Sequence[Axis],
    marks: Sequence[Mark],
    count: Callable[[Tally], list[Groups]],
    periods: Array | int = 0,
) -> Counts:
    """`periods` has the number of each row at hand. Each axis is complete in itself."""
    found = dict(zip(axes, groups_in(table, axes, marks, periods), strict=True))
    if table.draws is not None:
        # A key that no row holds has no column in the source.
        own = [x for x in marks if table[x.column].stored.path]
        exact = [each for each in axes if is_countable(each, table)]
        for axis, groups in zip(exact, count(tally_for(table, exact, own)), strict=True):
            numbers = groups.numbers[:, [0, *(own.index(x) + 1 if x in own else 0 for x in marks)]]
            found[axis] = replace(groups, periods=np.asarray(groups.periods, int), numbers=numbers)
    return gathered(axes, marks, [*found.values()])
