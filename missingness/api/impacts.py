"""What the holes do to one regression."""

import sys
import warnings
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from missingness.engines.impact.analysis import analyse
from missingness.engines.impact.design import make_design
from missingness.errors import MissingnessWarning, unknown_name
from missingness.impact_result import ImpactResult
from missingness.impact_settings import ImpactOptions, ImpactSettings, parse_impact_settings
from missingness.impact_verdict import conclude
from missingness.settings import Name
from missingness.sources.encoding import encode
from missingness.sources.names import resolve_names
from missingness.sources.placeholders import placeholder_warnings
from missingness.sources.reading import open_source
from missingness.sources.roles import with_role
from missingness.sources.source import Source
from missingness.table import Column


def impact(
    data: Any,
    target: Name,
    predictors: Any,
    interval: float | None = 0.9,
    **options: Unpack[ImpactOptions],
) -> ImpactResult:
    """Say whether the regression of `target` on `predictors` depends on their missing values.

    It is fitted to the complete cases, jointly with the missing values, and under holes that
    depend on the hidden values themselves. It needs the bayes extra.

    Options, all by keyword; None means the default:

    - assume: "mar" regresses an incomplete predictor on the others; "mcar" models it alone.
    - sweep: the columns whose holes may follow their own values (those at least 1% missing).
    - odds: the odds ratios of a hole to try, per standard deviation (1/4, 1/2, 2 and 4).
    - coefficient_prior: the standard deviation of each standardised coefficient's prior (1).
    - sigma_prior: the scale of the half-Cauchy prior of each residual standard deviation (1).
    - draws: the draws in each of two chains (1,000).
    - missing_values: more values that mean missing: a list, or a list per column.
    - max_rows: larger tables are sampled (5,000), or "all".
    - random_state: the seed (0). The same rows give the same result, in any order.
    - progress: whether to write a line to stderr before each fit (True).
    """
    source = open_source(data)
    settings = _as_spelled(parse_impact_settings(target, predictors, interval, options), source)
    frame, columns, rows = _read(source, settings)
    suspects = placeholder_warnings(columns, settings.for_reading())
    _warn(suspects)

    def announce(step: str) -> None:
        if settings.progress:
            print(f"impact: {step}", file=sys.stderr, flush=True)

    design = make_design(columns[0], columns[1:])
    found = analyse(design, settings, announce)
    _warn(found.warnings)
    depends, summary = conclude(
        found.complete_cases,
        found.joint,
        found.sweeps,
        found.changes,
        found.tipping_points,
        settings.interval,
    )
    sampled = (
        f'A sample of {len(frame):,} of the {rows:,} rows was used; max_rows="all" uses every row.'
    )
    return ImpactResult(
        summary=summary,
        depends=depends,
        rows=rows,
        rows_used=len(frame),
        rows_lost=int(np.count_nonzero(~design.complete)),
        changes=found.changes,
        tipping_points=found.tipping_points,
        notes=(*([sampled] if len(frame) < rows else ()), *found.notes, *suspects, *found.warnings),
        warnings=(*suspects, *found.warnings),
        complete_cases=found.complete_cases,
        joint=found.joint,
        sweeps=found.sweeps,
        imputations=found.imputations,
        settings=settings,
        data=frame,
    )


def _as_spelled(settings: ImpactSettings, source: Source) -> ImpactSettings:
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
    reading, _ = resolve_names(replace(settings.for_reading(), exclude=others), names)
    return replace(
        settings,
        target=target,
        predictors=predictors,
        sweep=sweep,
        missing_values=reading.missing_values,
    )


def _read(source: Source, settings: ImpactSettings) -> tuple[pd.DataFrame, list[Column], int]:
    """The rows to use, their columns with the target first, and the rows of the whole table.

    Unlike a test, a regression keeps the rows that lack the target and the rows that repeat.
    """
    names, reading = [settings.target, *settings.predictors], settings.for_reading()
    sample = source.sample(names, reading)
    frame = sample.frame.set_axis(names, axis="columns")
    if sample.draws is not None:
        # The extra rows that a sample keeps for rare holes would bias the coefficients.
        frame = frame[sample.draws < sample.plan.keep]
    frame = frame.reset_index(drop=True).copy()
    columns = [
        with_role(encode(name, frame.iloc[:, place], reading.missing_values_of(name)))
        for place, name in enumerate(names)
    ]
    return frame, columns, len(frame) if sample.census is None else sample.census.rows


def _warn(messages: Any) -> None:
    for message in messages:
        warnings.warn(message, MissingnessWarning, stacklevel=3)
