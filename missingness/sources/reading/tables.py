"""From whatever the caller passed to a `Table`."""

from dataclasses import replace

from missingness.errors import MissingnessError
from missingness.model.notes import Note
from missingness.model.table import Kind, Table
from missingness.options import Options
from missingness.sources.opening import open_source
from missingness.sources.reading.copies import without_copies
from missingness.sources.reading.naming import resolve_names
from missingness.sources.reading.reader import Reader, values_in
from missingness.sources.reading.spots import find_spots


def read_table(data: object, settings: Options) -> tuple[Table, Options]:
    """The table, and `settings` with its column names as the table spells them."""
    source = open_source(data)
    settings, names = resolve_names(settings, source.layout)
    reader = Reader(source, names, settings)
    by_name = dict(reader.columns)
    target = None if settings.target is None else by_name.pop(settings.target)
    group = None if settings.group is None else by_name.pop(settings.group)
    for role, column in (("target", target), ("group", group)):
        if column is not None and column.kind is Kind.OPAQUE:
            raise MissingnessError(
                f"The {role} {column.name!r} holds lists or documents. "
                "Use a plain column, or a field such as 'order.amount'."
            )

    sample = reader.sample
    notes = [*source.layout.notes(names, sample.frame), *sample.notes, *reader.notes()]
    if sample.without_target:
        notes.append(Note("rows_without_target", name=settings.target, count=sample.without_target))
    if sample.census is not None:
        notes.append(Note("sampled", count=len(sample.frame), rows=reader.rows, use="tested"))
    table = Table(
        columns=tuple(by_name.values()),
        rows=reader.rows,
        target=target,
        group=group,
        draws=sample.draws,
        keep=sample.plan.keep,
        notes=tuple(notes),
        warnings=tuple(reader.warnings()),
        counted=values_in(reader.counted),
        doubted=values_in(reader.doubted),
    )
    if sample.census is not None and settings.counts_by_label:
        table = replace(table, spots=find_spots(reader, table))
    return without_copies(table), settings
