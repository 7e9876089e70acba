"""Reading the batches of a baseline, and a later one to set beside it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from missingness.errors import MissingnessError
from missingness.options import Options, ReadOptions
from missingness.plain import Name
from missingness.sources.clocks import in_zone
from missingness.sources.reading import open_source, read_table
from missingness.table import Column, Kind, Table
from missingness.text import join_names

SMALLEST_SAMPLE_OF_A_BATCH = 10_000


def read_history(batches: Sequence[Any], settings: Options) -> tuple[dict[int, Table], Options]:
    """The batches that have rows, by their numbers from 1. They share `max_rows`."""
    if not batches:
        raise MissingnessError("The list of batches is empty. Pass at least one table.")
    if isinstance(most := settings.max_rows, int):
        each = max(most // len(batches), min(most, SMALLEST_SAMPLE_OF_A_BATCH))
        settings = settings.but(max_rows=each)
    # A day without rows may come without columns too.
    sources = enumerate(map(open_source, batches), start=1)
    read = {number: read_table(source, settings) for number, source in sources if source.names()}
    every = {str(each.name): None for table, _ in read.values() for each in table.every_column}
    tables = {number: _completed(table, every) for number, (table, _) in read.items() if table.rows}
    names = {number: {str(each.name) for each in table.columns} for number, table in tables.items()}
    for first, second in pairwise(names):
        if odd := names[first] ^ names[second]:
            raise MissingnessError(
                f"Batches {first} and {second} differ in their columns: only one has "
                f"{join_names(sorted(odd))}. Pass batches that have the same columns."
            )
    return tables, next((resolved for _, resolved in read.values()), settings)


def read_batch(
    data: Any, settings: Options, stored: ReadOptions, zones: Mapping[str, str]
) -> tuple[Table, Options]:
    """`zones` has each of the baseline's columns, and `stored` its options.

    The settings that come back may name columns that the table lacks: their absence is a finding.
    """
    source = open_source(data)
    known = {*zones, *(str(name) for name in (*stored.exclude, stored.group) if name is not None)}
    if isinstance(stored.missing_values, Mapping):
        known |= set(map(str, stored.missing_values))
    table, _ = read_table(source, _without(settings, known - set(map(str, source.names()))))
    parents = set(map(str, source.layout.parents.values()))

    def with_fields(names: Iterable[Name], but: Iterable[Name]) -> tuple[Name, ...]:
        prefixes = tuple(f"{name}." for name in names if str(name) in parents)
        fields = (name for name in zones if name.startswith(prefixes) and name not in but)
        return tuple(dict.fromkeys([*names, *fields]))

    settings = settings.but(
        columns=settings.columns and with_fields(settings.columns, settings.exclude),
        exclude=with_fields(settings.exclude, settings.columns or ()),
    )
    ignored = {
        *map(str, settings.exclude),
        *([str(settings.group)] * (settings.group != stored.group)),
    }
    table = _completed(table, [name for name in zones if name not in ignored])
    # A stored hour means one in the baseline's zone, in whichever zone the batch arrives.
    columns = (
        each if each.offsets is None else in_zone(each, zones.get(str(each.name)))
        for each in table.columns
    )
    return replace(table, columns=tuple(columns)), settings


def _completed(table: Table, names: Iterable[str]) -> Table:
    """With those of `names` that it has only as holes: its group, and keys that no row holds."""
    present = {str(each.name) for each in table.columns}
    documents = tuple(f"{each.name}." for each in table.columns if each.kind is Kind.OPAQUE)
    added = []
    for name in names:
        if table.group is not None and name == str(table.group.name):
            added.append(table.group.without_values())
        elif name not in present and name.startswith(documents):
            codes = np.full(len(table), -1, dtype=np.int32)
            added.append(
                Column(name, Kind.OPAQUE, codes, np.zeros(0), table.rows, table.keep, table.keep)
            )
    return replace(table, columns=(*table.columns, *added))


def _without(settings: Options, absent: set[str]) -> Options:
    values = settings.missing_values
    return settings.but(
        columns=tuple(name for name in settings.columns or () if str(name) not in absent) or None,
        exclude=tuple(name for name in settings.exclude if str(name) not in absent),
        group=None if str(settings.group) in absent else settings.group,
        missing_values={name: each for name, each in values.items() if str(name) not in absent}
        if isinstance(values, Mapping)
        else values,
    )
