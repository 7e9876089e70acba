"""Reading only where a table's holes are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from missingness.columns.encoding import find_holes
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.table import Array
from missingness.options import ReadOptions
from missingness.sources.opening import open_source
from missingness.sources.reading.naming import resolve_names
from missingness.sources.reading.reader import Reader


@dataclass(frozen=True)
class Mask:
    """`missing` is of a uniform sample, by row and column. `holes` counts all `rows`."""

    missing: Array
    holes: Mapping[Name, int]
    rows: int
    notes: Sequence[Note]


def read_mask(data: object, settings: ReadOptions) -> Mask:
    source = open_source(data)
    settings, names = resolve_names(settings, source.layout)
    names, is_all = list(settings.columns or names), settings.max_rows == "all"
    reader = Reader(
        source, names, settings.but(max_rows=ReadOptions().max_rows) if is_all else settings
    )
    sample, masks = reader.sample, [reader.columns[name].missing for name in names]
    if is_all and sample.census is not None:
        # Placeholders show in a sample, and the holes of all rows need no ranks.
        sample = reader.sampled("all")
        every = zip(names, (values for _, values in sample.frame.items()), strict=True)
        masks = [find_holes(values, reader.declared(name)) for name, values in every]
    missing = np.column_stack(masks)
    notes = [*source.layout.notes(names, sample.frame), *sample.notes, *reader.notes()]
    if sample.census is None or sample.draws is None:
        holes = dict(zip(names, missing.sum(axis=0).tolist(), strict=True))
        return Mask(missing, holes, len(missing), notes)
    missing, rows = missing[sample.draws < sample.plan.keep], sample.census.rows
    notes.append(Note("sampled", count=len(missing), rows=rows, use="used for the patterns"))
    return Mask(missing, {name: sample.census.holes[name] for name in names}, rows, notes)
