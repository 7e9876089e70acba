"""What the missing values do to one regression."""

import sys
from dataclasses import replace
from typing import Any

from missingness.api.calls import taking, warn
from missingness.engines.impact.analysis import analyse
from missingness.engines.impact.design import make_design
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.options import ImpactOptions
from missingness.results.impact import ImpactResult
from missingness.sources.opening import open_source
from missingness.sources.reading.regression_rows import as_spelled, read_rows
from missingness.wording.impact import present
from missingness.wording.notes import worded_refusals, write, write_all


@taking(ImpactOptions)
def impact(
    data: Any, target: Name, predictors: Any, interval: float | None = 0.9, **options: Any
) -> ImpactResult:
    """Say whether the regression of `target` on `predictors` depends on their missing values.

    It is fitted to the complete cases, jointly with the missing values, and as if values went
    missing because of their own size. It needs the bayes extra.

    >>> missingness.impact(credit[:300], "Amount", ["Income", "Age"], sweep=[]).rows_lost
    11
    """
    source = open_source(data)
    options |= {"target": target, "predictors": predictors, "interval": interval}
    settings = as_spelled(ImpactOptions.parse(options), source)
    frame, columns, reader = read_rows(source, settings)
    rows, suspects = reader.rows, reader.warnings()
    warn(write_all(suspects))

    def announce(step: Note) -> None:
        if settings.progress:
            print(f"impact: {write(step)}", file=sys.stderr, flush=True)

    with worded_refusals():
        design = make_design(columns[0], columns[1:])
        found = analyse(design, settings, announce)
    warn(write_all(found.warnings))
    sampled = [Note("sampled", count=len(frame), rows=rows, use="used")] * (len(frame) < rows)
    notes = (*reader.notes(), *sampled, *found.notes)
    found = replace(found, notes=notes, warnings=(*suspects, *found.warnings))
    return present(found, settings, frame, rows, rows_lost=int((~design.complete).sum()))
