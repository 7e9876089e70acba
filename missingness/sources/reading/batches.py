"""Reading the batches of a baseline, and a later one to set beside it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from missingness.columns.clocks import in_zone
from missingness.columns.matching import is_among
from missingness.columns.placeholders import find_placeholders
from missingness.columns.stacking import stacked
from missingness.errors import MissingnessError
from missingness.model.counts import Traits
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.table import Array, Column, Kind, Table
from missingness.model.text import join_names
from missingness.options import Options, ReadOptions
from missingness.sources.opening import open_source
from missingness.sources.reading.naming import resolve_names
from missingness.sources.reading.tables import read_table
from missingness.sources.source import Source

SMALLEST_SAMPLE_OF_A_BATCH = 10_000


def read_history(batches: Sequence[Any], settings: Options) -> tuple[dict[int, Table], Options]:
    """The batches that have rows, by their numbers from 1. They share `max_rows`."""
    if not batches:
        raise MissingnessError("The list of batches is empty. Pass at least one table.")
    if isinstance(most := settings.max_rows, int):
        each = max(most // len(batches), min(most, SMALLEST_SAMPLE_OF_A_BATCH))
        settings = settings.but(max_rows=each)
    # A day without rows may come without columns too.
    sources = {n: each for n, each in enumerate(map(open_source, batches), start=1) if each.names()}
    read = {number: read_table(source, settings) for number, source in sources.items()}
    counted: dict[Name, list[Any]] = {}
    for name, values in (each for table, _ in read.values() for each in table.counted.items()):
        counted[name] = [*dict.fromkeys([*counted.get(name, ()), *values])]
    for number, (table, resolved) in read.items():
        if table.counted != counted:
            # What is a placeholder in one batch is one in all.
            again, _ = read_table(sources[number], counting(settings, counted, sources[number]))
            read[number] = replace(again, counted=counted, warnings=table.warnings), resolved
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


def pooled(tables: Mapping[int, Table]) -> tuple[Table, Array]:
    """The rows at hand of all batches as one table, and each one's batch."""
    first, *others = tables.values()
    if not others:
        return first, np.full(len(first), next(iter(tables)))
    parts = [each.take(np.flatnonzero(each.uniform)) for each in tables.values()]
    columns = tuple(stacked([each[x.name] for each in parts]) for x in first.columns)
    groups = [each.group for each in parts if each.group is not None]
    rows, batches = sum(x.rows for x in parts), np.repeat([*tables], [*map(len, parts)])
    return Table(
        columns, rows, group=stacked(groups) if groups else None, counted=first.counted
    ), batches


def counting(settings: Options, counted: Mapping[Name, Sequence[Any]], source: Source) -> Options:
    """To read a source with just these placeholders as holes, beside the declared values."""
    by_text = {str(name): values for name, values in counted.items()}
    if not by_text:
        return settings.but(not_missing="all")
    resolved, names = resolve_names(settings, source.layout)

    def placeholders(name: Name) -> Iterable[Any]:
        kept = settings.not_missing_of(name)
        values = () if kept == "all" else by_text.get(str(name), ())
        return (each for each in values if not is_among(each, kept))

    lists = {name: (*resolved.missing_values_of(name), *placeholders(name)) for name in names}
    return settings.but(missing_values=lists, not_missing="all")


def read_batch(
    data: Any, settings: Options, stored: ReadOptions, traits: Mapping[Name, Traits]
) -> tuple[Table, Options]:
    """`stored` has the baseline's options. Only its placeholders are holes: a new one is a change.

    The settings that come back may name columns that the table lacks: their absence is a finding.
    """
    source, zones = open_source(data), {str(name): each.zone for name, each in traits.items()}
    counted = {name: each.placeholders for name, each in traits.items() if each.placeholders}
    known = {*zones, *(str(name) for name in (*stored.exclude, stored.group) if name is not None)}
    if isinstance(stored.missing_values, Mapping):
        known |= set(map(str, stored.missing_values))
    # A batch may be too small to show what its baseline saw.
    hidden = {name for name, each in traits.items() if each.withheld} - {*settings.not_personal}
    present = settings.but(personal=(*settings.personal, *hidden))
    present = without(present, known - set(map(str, source.names())))
    table, _ = read_table(source, counting(present, counted, source))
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
    sightings = [Note("held", name=name, values=values) for name, values in counted.items()]
    notes = (*table.notes, *[Note("counted_before", sightings=sightings)] * bool(sightings))
    return replace(table, columns=tuple(columns), notes=notes), settings


def unwatched(table: Table, settings: Options, traits: Mapping[Name, Traits]) -> list[Note]:
    """The clear placeholders of a batch, where the baseline knows nothing of values."""
    if any(each.commonest is not None for each in traits.values()):
        return []
    columns = [each for each in table.columns if settings.not_missing_of(each.name) != "all"]
    sightings = [
        Note("held", name=name, values=[each.value])
        for name, suspects in find_placeholders(columns).items()
        for each in suspects
        if each.is_clear and not is_among(each.value, settings.not_missing_of(name))
    ]
    return [Note("unwatched", sightings=sightings)] * bool(sightings)


def _completed(table: Table, names: Iterable[str]) -> Table:
    """With those of `names` that it has only as holes: its group, and keys that no row holds."""
    present = {str(each.name) for each in table.columns}
    documents = tuple(f"{each.name}." for each in table.columns if each.kind is Kind.OPAQUE)
    names = [*names]
    group = [x.without_values() for x in [table.group] if x is not None and str(x.name) in names]
    keys = [name for name in names if name not in present and name.startswith(documents)]
    return with_empty(replace(table, columns=(*table.columns, *group)), keys)


def with_empty(table: Table, names: Iterable[Name]) -> Table:
    """With more columns, which have a hole in every row."""
    codes, present = np.full(len(table), -1, dtype=np.int32), {x.name for x in table.columns}
    added = (
        Column(name, Kind.OPAQUE, codes, np.zeros(0), table.rows, table.keep, table.keep)
        for name in names
        if name not in present
    )
    return replace(table, columns=(*table.columns, *added))


def without(settings: Options, absent: set[str]) -> Options:
    values = settings.missing_values
    return settings.but(
        columns=tuple(name for name in settings.columns or () if str(name) not in absent) or None,
        **{
            option: tuple(name for name in getattr(settings, option) if str(name) not in absent)
            for option in ("exclude", "personal", "not_personal")
        },
        group=None if str(settings.group) in absent else settings.group,
        missing_values={name: each for name, each in values.items() if str(name) not in absent}
        if isinstance(values, Mapping)
        else values,
    )
