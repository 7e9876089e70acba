"""The report, and its plots."""

import os
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from missingness.api.calls import taking, warn
from missingness.api.gates import run_tests
from missingness.api.summaries import patterns
from missingness.errors import MissingnessError
from missingness.model.plain import Name
from missingness.options import LittleOptions, McarOptions
from missingness.report.page import Content, render
from missingness.results.impact import ImpactResult
from missingness.stored.atomic import write_text


@taking(McarOptions)
def write_report(
    data: Any,
    path: str | os.PathLike[str],
    target: Name | None = None,
    *,
    impact: ImpactResult | None = None,
    title: str | None = None,
    **options: Any,
) -> None:
    """Write one self-contained HTML page: the verdicts, a plot per finding, and the patterns.

    A `target` adds MI-US, and the result of `missingness.impact` adds a section. A failed
    write leaves an existing file whole.

    >>> _ = missingness.write_report(credit, "credit.html", target="Status")
    """
    content = gather(data, {**options, "target": target}, impact)
    write_text(path, render(content, title))
    for result in content.results.values():
        warn(result.warnings)


@taking(McarOptions)
def figures(data: Any, target: Name | None = None, **options: Any) -> dict[str, Figure]:
    """The report's plots as matplotlib figures.

    The keys are "shares", "patterns" and "map", and "mi_mcar_1", "mi_us_1" and so on for the
    findings by rank. A plot with nothing to show is absent.

    >>> missingness.figures(credit)["mi_mcar_1"].savefig("income.png")
    """
    content = gather(data, {**options, "target": target})
    for result in content.results.values():
        warn(result.warnings)
    return content.figures()


def gather(data: Any, options: Mapping[str, Any], impact: ImpactResult | None = None) -> Content:
    if impact is not None and not isinstance(impact, ImpactResult):
        raise MissingnessError(
            f"impact must be what missingness.impact returns, not {type(impact).__name__}."
        )
    results = run_tests(data, options)
    shared: dict[str, Any] = {name: options.get(name) for name in LittleOptions.names()}
    return Content(patterns(data, **shared), results, impact)
