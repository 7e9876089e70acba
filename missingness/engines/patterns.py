"""The patterns of a mask: which occur, which columns share their holes, and whether they nest."""

from collections.abc import Mapping
from itertools import compress

import numpy as np

from missingness.settings import Name
from missingness.summary_results import Pattern, Patterns
from missingness.table import Array

# Of the rows that lack either of two columns, this share must lack both.
TOGETHER = 0.9
PATTERNS_PER_BATCH = 20_000


def distinct_rows(mask: Array) -> tuple[Array, Array, Array]:
    """The distinct rows of `mask`, each row's place among them, and their counts."""
    packed = np.packbits(mask, axis=1)
    padded = np.zeros((len(mask), max(8, packed.shape[1])), dtype=np.uint8)
    padded[:, : packed.shape[1]] = packed
    keys = padded.view(">u8" if padded.shape[1] == 8 else f"V{padded.shape[1]}").ravel()
    _, first, places, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    return mask[first], places, counts


def summarize(
    mask: Array, holes: Mapping[Name, int], rows: int, notes: tuple[str, ...] = ()
) -> Patterns:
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
        notes=notes,
    )


def _together(shapes: Array, counts: Array) -> list[list[int]]:
    """Groups in which every two columns share their holes, so that no chain joins unlike ones."""
    both = np.zeros((shapes.shape[1],) * 2)
    for start in range(0, len(shapes), PATTERNS_PER_BATCH):
        batch = slice(start, start + PATTERNS_PER_BATCH)
        weighted = shapes[batch] * np.sqrt(counts[batch])[:, None]
        both += weighted.T @ weighted
    both = both.round()
    alone = both.diagonal()
    close = (both > 0) & (both >= TOGETHER * (alone[:, None] + alone - both))
    free = np.ones(len(both), dtype=bool)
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
