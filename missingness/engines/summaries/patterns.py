"""The patterns of a mask: which occur, which columns share their holes, and whether they nest."""

from collections.abc import Mapping
from itertools import compress

import numpy as np

from missingness.engines.core.together import distinct_rows, nearly_same
from missingness.model.plain import Name
from missingness.model.summaries import Pattern, Patterns
from missingness.model.table import Array


def summarize(mask: Array, holes: Mapping[Name, int], rows: int) -> Patterns:
    """`mask` has a column for each name in `holes`, which counts all `rows` of the table."""
    names = list(holes)
    holed = sorted(
        (at for at, name in enumerate(names) if holes[name]), key=lambda at: holes[names[at]]
    )
    rising = [names[at] for at in holed]
    shapes, _, counts = distinct_rows(mask[:, holed])
    monotone = not (shapes[:, :-1] & ~shapes[:, 1:]).any()
    in_table_order = np.argsort(holed)
    labels = [rising[at] for at in in_table_order]
    commonest = np.lexsort((shapes.sum(axis=1), -counts))
    return Patterns(
        rows=rows,
        rows_counted=len(mask),
        n_missing=dict(sorted(holes.items(), key=lambda item: -item[1])),
        patterns=tuple(
            Pattern(tuple(compress(labels, shapes[at, in_table_order].tolist())), int(counts[at]))
            for at in commonest
        ),
        together=tuple(
            tuple(labels[at] for at in group)
            for group in _together(shapes[:, in_table_order], counts)
        ),
        monotone=monotone,
        dropout_order=tuple(rising) if monotone else (),
        n_complete=int(counts[~shapes.any(axis=1)].sum()),
    )


def _together(shapes: Array, counts: Array) -> list[list[int]]:
    """Groups in which every two columns share their holes, so that no chain joins unlike ones."""
    alone = counts @ shapes
    if not alone.any():
        return []
    close = nearly_same(shapes.T, counts) & (alone > 0)
    free = np.ones(len(close), dtype=bool)
    groups = []
    for first in np.argsort(-alone, kind="stable"):
        group: list[int] = []
        if free[first]:
            for other in [first, *np.flatnonzero(close[first])]:
                if free[other] and close[other, group].all():
                    group.append(int(other))
                    free[other] = False
        if len(group) > 1:
            groups.append(sorted(group))
    return groups
