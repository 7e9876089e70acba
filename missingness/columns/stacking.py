"""One column of several batches, as one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.columns.cells import label_text
from missingness.model.table import Column, Kind


def stacked(parts: Sequence[Column]) -> Column:
    """Where the parts differ in their kinds, the values become labels."""
    filled = [part for part in parts if part.filled] or [parts[0]]
    kinds = {(part.kind, part.levels.dtype.kind == "m") for part in filled}
    kind, levels = filled[0].kind, [part.levels for part in filled]
    if any(part.kind is Kind.OPAQUE for part in filled):
        kind, levels = Kind.OPAQUE, [np.zeros(len(each)) for each in levels]
    elif len(kinds) > 1:
        kind = Kind.CATEGORY
        levels = [np.array([*map(label_text, each.tolist())], dtype=object) for each in levels]
    joined, ranks = np.unique(np.concatenate(levels), return_inverse=True)
    recodes = dict(zip(filled, np.split(ranks, np.cumsum([*map(len, levels)])[:-1]), strict=True))
    codes = [np.append(recodes.get(part, []), -1).astype(np.int32)[part.codes] for part in parts]
    holes = sum(part.holes for part in parts)
    personal = any(part.personal for part in parts)
    column = Column(parts[0].name, kind, np.concatenate(codes), joined, holes, personal=personal)
    column = replace(column, role=filled[0].role, public=filled[0].public, stored=filled[0].stored)
    if kind is not Kind.TIME or all(part.offsets is None for part in filled):
        return column
    offsets = np.zeros(len(joined), dtype="m8[us]")
    offsets[ranks] = np.concatenate([part.clock - part.levels for part in filled])
    return replace(column, zone=filled[0].zone, offsets=offsets)
