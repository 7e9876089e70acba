"""Reading the columns of one regression."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from missingness.errors import unknown_name
from missingness.model.plain import Name
from missingness.model.table import Column
from missingness.options import ImpactOptions
from missingness.sources.reading.naming import resolve_names
from missingness.sources.reading.reader import Reader
from missingness.sources.source import Source


def as_spelled(settings: ImpactOptions, source: Source) -> ImpactOptions:
    """`settings` with each name as the source spells it."""

    def find(option: str, names: Any, among: Any) -> tuple[Name, ...]:
        by_text = {str(name): name for name in among}
        for name in names:
            if str(name) not in by_text:
                raise unknown_name(f"column in {option}", name, by_text.values())
        return tuple(dict.fromkeys(by_text[str(name)] for name in names))

    names = source.names()
    (target,) = find("target", [settings.target], names)
    predictors = find("predictors", settings.predictors, names)
    sweep = settings.sweep and find("sweep", settings.sweep, (target, *predictors))
    others = tuple(name for name in names if name not in (target, *predictors))
    reading, _ = resolve_names(settings.but(exclude=others), replace(source.layout, parents={}))
    return settings.but(
        target=target,
        predictors=predictors,
        sweep=sweep,
        missing_values=reading.missing_values,
    )


def read_rows(source: Source, settings: ImpactOptions) -> tuple[pd.DataFrame, list[Column], Reader]:
    """The rows to use, their columns with the target first, and what read them.

    Unlike a test, a regression keeps the rows that lack the target and the rows that repeat.
    """
    assert settings.target is not None
    names = [settings.target, *settings.predictors]
    reader = Reader(source, names, settings.but(target=None))
    sample, rows = reader.sample, np.arange(len(reader.sample.frame))
    if sample.draws is not None:
        # The extra rows that a sample keeps for rare holes would bias the coefficients.
        rows = rows[sample.draws < sample.plan.keep]
    frame = sample.frame.set_axis(names, axis="columns").iloc[rows].reset_index(drop=True).copy()
    columns = (reader.columns[name].take(rows) for name in names)
    return frame, [replace(each, holes=len(rows) - each.filled) for each in columns], reader
