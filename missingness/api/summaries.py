"""The two classical summaries: the patterns of missing values, and Little's test."""

from typing import Any

from missingness.api.calls import taking, warn
from missingness.engines.summaries import little as little_engine
from missingness.engines.summaries.patterns import summarize
from missingness.model.summaries import LittleResult, Patterns
from missingness.options import LittleOptions, PatternOptions
from missingness.sources.reading.masks import read_mask
from missingness.sources.reading.tables import read_table
from missingness.wording.notes import worded_refusals, write_all
from missingness.wording.summaries import present_little, present_patterns


@taking(PatternOptions)
def patterns(data: Any, **options: Any) -> Patterns:
    """Count missing values by column and by pattern, and say whether they are monotone.

    A frame in memory is counted whole. A database table or a lazy frame is sampled past `max_rows`.

    >>> missingness.patterns(credit).n_missing["Income"]
    381
    """
    settings = PatternOptions.parse(options)
    if options.get("max_rows") is None and hasattr(type(data), "shape"):
        settings = settings.but(max_rows="all")
    mask = read_mask(data, settings)
    return present_patterns(summarize(mask.missing, mask.holes, mask.rows), mask.notes)


@taking(LittleOptions)
def little(data: Any, **options: Any) -> LittleResult:
    """Little's test of MCAR: whether the columns' means differ between patterns of missing values.

    `mi_mcar` finds more, and names the cause.

    >>> missingness.little(credit).p_value < 0.01
    True
    """
    table, _ = read_table(data, LittleOptions.parse(options))
    warn(write_all(table.warnings))
    with worded_refusals():
        found, left_out, notes = little_engine.run(table)
    return present_little(found, left_out, [*table.notes, *notes], table.warnings)
