"""The report as one HTML page that needs no script and no other file."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import jinja2
import matplotlib.style
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from missingness.impact_result import ImpactResult
from missingness.report import figures as plots
from missingness.report.canvas import to_svg
from missingness.report.impact_figures import forest_plot, sensitivity_plot
from missingness.results import TITLES, Result, format_p
from missingness.summary_results import Patterns, format_share
from missingness.verdict import join_names

UNBROKEN = r"\(p (=|&lt;) [-\d.e]+\)|(?<= )--[a-z-]+"
STEP = re.compile(r"(?<=\.) (?=\(\d\) |To accept)")


@dataclass(frozen=True)
class Content:
    """All that a report shows. It holds no row of the table."""

    summary: Patterns
    results: Mapping[str, Result]
    impact: ImpactResult | None = None

    def figures(self) -> dict[str, Figure]:
        figures = plots.draw_all(self.summary, self.results)
        if self.impact is not None:
            figures["impact_forest"] = forest_plot(self.impact)
            if self.impact.sweeps:
                figures["impact_sensitivity"] = sensitivity_plot(self.impact)
        return figures


def render(
    content: Content,
    title: str | None = None,
    notes: Sequence[str] = (),
    reword: Callable[[str], str] = str,
) -> str:
    """`reword` puts advice in the terms of the caller, such as the command's flags."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("missingness.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "p": format_p,
        "share": format_share,
        "count": "{:,}".format,
        "names": join_names,
        "reword": reword,
        "answer": _answer,
        "steps": STEP.split,
        "typeset": _typeset,
        "json": lambda value: json.dumps(value, ensure_ascii=False),
    }
    # The caller's own style, a dark one say, must not reach the page.
    with matplotlib.style.context("default"):
        drawings = {name: Markup(to_svg(figure)) for name, figure in content.figures().items()}
    links = plots.dependences(content.results["mi_mcar"])
    rows, causes = plots.map_axes(links)
    return environment.get_template("report.html").render(
        title=title or "Missing values",
        summary=content.summary,
        results=content.results,
        impact=content.impact,
        notes=notes,
        plots=drawings,
        titles=TITLES,
        most_findings=plots.MOST_FINDINGS,
        most_rows=plots.MOST_ROWS,
        most_patterns=plots.MOST_PATTERNS,
        links_off_map=sum(column not in rows or cause not in causes for column, cause in links),
    )


def _answer(result: Result) -> str:
    """The summary without the test's name and outcome, which the page shows beside it."""
    opening, _, rest = result.summary.partition(": ")
    if not opening.endswith(("passed", "failed")):
        return result.summary
    return rest[:1].upper() + rest[1:]


def _typeset(text: str) -> Markup:
    """Escaped text, with commands as code and no line break inside a p-value or a flag."""
    html = re.sub(r"`(missingness [^`]+)`", r"<code>\1</code>", str(escape(text)))
    return Markup(re.sub(UNBROKEN, r'<span class="whole">\g<0></span>', html))
