"""From whatever the caller passed to a `Table`."""

import sys
from dataclasses import replace
from importlib import import_module
from zoneinfo import ZoneInfo

import pandas as pd

from missingness.errors import MissingnessError
from missingness.notes import Note
from missingness.options import Options
from missingness.parallel import map_threads
from missingness.plain import Name
from missingness.sources.checking import checked_sample
from missingness.sources.clocks import in_zone
from missingness.sources.copies import without_copies
from missingness.sources.declared import Declared
from missingness.sources.encoding import encode
from missingness.sources.frames.pandas import PandasSource
from missingness.sources.names import resolve_names
from missingness.sources.placeholders import placeholder_warnings
from missingness.sources.roles import with_role
from missingness.sources.source import Source
from missingness.table import Column, Kind, Table

# The library, its kinds of frame, and the module and class that read them.
OTHER_FRAMES = (
    ("polars", ("DataFrame", "LazyFrame"), "polars", "PolarsSource"),
    ("pyarrow", ("Table", "RecordBatch"), "pandas", "ArrowSource"),
    ("pyspark.sql", ("DataFrame",), "spark", "SparkSource"),
    ("pyspark.sql.connect.dataframe", ("DataFrame",), "spark", "SparkSource"),
    ("ibis", ("Table",), "ibis", "IbisSource"),
)


def open_source(data: object) -> Source:
    if isinstance(data, Source):
        return data
    if isinstance(data, pd.DataFrame):
        return PandasSource(data)
    if _is_a(data, "narwhals", "DataFrame", "LazyFrame"):
        return open_source(data.to_native())  # type: ignore[attr-defined]
    for library, kinds, module, source in OTHER_FRAMES:
        if _is_a(data, library, *kinds):
            opened: Source = getattr(import_module(f"missingness.sources.frames.{module}"), source)(
                data
            )
            return opened
    if _is_a(data, "dask.dataframe", "DataFrame"):
        raise MissingnessError(
            "A Dask frame must be tested whole, and not partition by partition. "
            "Pass data.compute(), or scan its files with polars if it does not fit in memory."
        )
    raise MissingnessError(
        "data must be a data frame of pandas, polars, Arrow, Spark or ibis, "
        f"not {type(data).__name__}."
    )


def _is_a(data: object, library: str, *kinds: str) -> bool:
    """Whoever holds a library's frame has imported it, so nothing need be imported to tell."""
    module = sys.modules.get(library)
    return any(isinstance(data, getattr(module, kind, ())) for kind in kinds)


def _with_zone(settings: Options, names: list[Name]) -> Options:
    """A declared time also means that time in `timezone`, whatever zone a source has kept."""
    if not (settings.timezone and settings.missing_values):
        return settings
    zone, declared = ZoneInfo(settings.timezone), map(settings.missing_values_of, names)
    lists = ((*each, *Declared(each).moments_in(zone)) for each in declared)
    return settings.but(missing_values=dict(zip(names, lists, strict=True)))


def read_table(data: object, settings: Options) -> tuple[Table, Options]:
    """The table, and `settings` with its column names as the table spells them."""
    source = open_source(data)
    settings, names = resolve_names(settings, source.names(), source.layout.parents)
    reading = _with_zone(settings, names)
    sample = checked_sample(source, names, reading)
    plan, census = sample.plan, sample.census
    rows = len(sample.frame) if census is None else census.rows

    def read_column(place: int) -> Column:
        name = names[place]
        column = encode(name, sample.frame.iloc[:, place], reading.missing_values_of(name))
        zone = settings.timezone or ("UTC" if name in sample.zoneless else None)
        column = with_role(in_zone(column, zone), rows)
        if name == settings.target:
            return replace(column, holes=sample.without_target)
        if census is None:
            return column
        return replace(
            column,
            holes=census.holes[name],
            keep_missing=plan.missing.get(name, plan.keep),
            keep_filled=plan.filled.get(name, plan.keep),
        )

    read = map_threads(read_column, range(len(names)), rows=len(sample.frame))
    by_name = {column.name: column for column in read}
    target = None if settings.target is None else by_name.pop(settings.target)
    group = None if settings.group is None else by_name.pop(settings.group)
    for role, column in (("target", target), ("group", group)):
        if column is not None and column.kind is Kind.OPAQUE:
            raise MissingnessError(
                f"The {role} {column.name!r} holds lists or documents. "
                "Use a plain column, or a field such as 'order.amount'."
            )
    notes = [*source.layout.notes(names, sample.frame), *sample.notes]
    if sample.without_target:
        notes.append(Note("rows_without_target", name=settings.target, count=sample.without_target))
    if census is not None:
        notes.append(Note("sampled", count=len(sample.frame), rows=rows, use="tested"))
    table = Table(
        columns=tuple(by_name.values()),
        rows=rows,
        target=target,
        group=group,
        draws=sample.draws,
        keep=plan.keep,
        notes=tuple(notes),
        warnings=tuple(placeholder_warnings(read, settings)),
    )
    return without_copies(table), settings
