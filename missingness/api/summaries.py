"""The two classical summaries: the patterns of holes, and Little's test."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from missingness.engines import little as little_engine
from missingness.engines.patterns import summarize
from missingness.errors import MissingnessWarning, unknown_name
from missingness.settings import Name, Settings, parse_settings
from missingness.sources.checking import checked_sample
from missingness.sources.encoding import find_holes
from missingness.sources.names import resolve_names
from missingness.sources.reading import open_source, read_table
from missingness.summary_results import LittleResult, Patterns


class SummaryOptions(TypedDict, total=False):
    """Which columns and rows a summary covers."""

    exclude: Iterable[Name] | Name | None
    missing_values: Iterable[Any] | Mapping[Any, Any] | None
    max_rows: int | Literal["all"] | None
    random_state: int | None


def patterns(
    data: Any,
    *,
    columns: Iterable[Name] | Name | None = None,
    **options: Unpack[SummaryOptions],
) -> Patterns:
    """Count the holes of `data` by column and by pattern, and say whether they are monotone.

    `columns` narrows the summary, and the other options are those of `mi_mcar`. A frame in memory
    is counted whole. A database table or a lazy frame is sampled past `max_rows`.
    """
    settings = _settings("patterns", options, columns=columns)
    if options.get("max_rows") is None and hasattr(type(data), "shape"):
        settings = replace(settings, max_rows="all")
    source = open_source(data)
    settings, names = resolve_names(settings, source.names(), source.layout.parents)
    names = list(settings.columns or names)
    sample = checked_sample(source, names, settings)
    mask = np.column_stack(
        [
            find_holes(sample.frame.iloc[:, place], settings.missing_values_of(name))
            for place, name in enumerate(names)
        ]
    )
    notes = (*source.layout.notes(names, sample.frame), *sample.notes)
    if sample.census is None or sample.draws is None:
        holes = dict(zip(names, mask.sum(axis=0).tolist(), strict=True))
        return summarize(mask, holes, len(mask), notes)
    mask = mask[sample.draws < sample.plan.keep]
    note = (
        f"The patterns are those of a sample of {len(mask):,} of the {sample.census.rows:,} rows; "
        'max_rows="all" uses every row.'
    )
    holes = {name: sample.census.holes[name] for name in names}
    return summarize(mask, holes, sample.census.rows, (*notes, note))


def little(data: Any, **options: Unpack[SummaryOptions]) -> LittleResult:
    """Little's test of MCAR: whether the columns' means differ between patterns of holes.

    The options are those of `mi_mcar`, which finds more and names the cause.
    """
    table, _ = read_table(data, _settings("little", options))
    for message in table.warnings:
        warnings.warn(message, MissingnessWarning, stacklevel=2)
    return little_engine.run(table)


def _settings(function: str, options: Mapping[str, Any], **more: Any) -> Settings:
    for option in options:
        if option not in SummaryOptions.__annotations__:
            raise unknown_name(f"option of {function}", option, SummaryOptions.__annotations__)
    return parse_settings("mi_mcar", {**options, **more})
