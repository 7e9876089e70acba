"""The report as one HTML page that needs no script and no other file."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

from missingness.model.summaries import Patterns
from missingness.model.text import Call, Option, Part, join_names, parts_of
from missingness.report import figures as plots
from missingness.report.canvas import to_svg
from missingness.report.impact_figures import forest_plot, sensitivity_plot
from missingness.results import Result
from missingness.results.impact import ImpactResult
from missingness.wording.numbers import format_p, tabular_percent
from missingness.wording.summaries import pattern_sentences
from missingness.wording.verdicts import TITLES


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
    reword: Callable[[Part], str] = str,
) -> str:
    """`reword` puts advice in the terms of the caller, such as the command's flags."""
    environment = templates()
    outcomes = content.summary, *content.results.values(), *filter(None, [content.impact])
    marked = {text: parts for each in outcomes for text, parts in each.marked.items()}

    def reworded(text: str) -> list[tuple[Part, str]]:
        return [(part, reword(part)) for part in parts_of(marked.get(text, text))]

    environment.filters |= {
        "reword": lambda text: "".join(words for _, words in reworded(text)),
        "p": format_p,
        "share": tabular_percent,
        "count": "{:,}".format,
        "names": join_names,
        "typeset": lambda text, **how: _typeset(reworded(text), **how),
        "json": lambda value: json.dumps(value, ensure_ascii=False),
    }
    drawings = drawn(content.figures)
    links = plots.dependences(content.results["mi_mcar"])
    rows, causes = plots.map_axes(links)
    return environment.get_template("report.html").render(
        title=title or "Missing values",
        summary=content.summary,
        results=content.results,
        sentences=pattern_sentences(content.summary),
        impact=content.impact,
        notes=notes,
        plots=drawings,
        titles=TITLES,
        most_findings=plots.MOST_FINDINGS,
        most_rows=plots.MOST_ROWS,
        most_patterns=plots.MOST_PATTERNS,
        links_off_map=sum(column not in rows or cause not in causes for column, cause in links),
    )


def templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("missingness.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def drawn(draw: Callable[[], Mapping[Any, Figure]]) -> dict[Any, Markup]:
    # The caller's own style, a dark one say, must not reach the page.
    with matplotlib.style.context("default"):
        return {name: Markup(to_svg(figure)) for name, figure in draw().items()}


def _typeset(parts: Sequence[tuple[Part, str]], opening: bool = False) -> Markup:
    """Escaped text, with commands as code and no line break inside an option."""
    forms = {Call: Markup("<code>{}</code>"), Option: Markup('<span class="whole">{}</span>')}
    html = Markup().join(forms.get(type(part), Markup("{}")).format(words) for part, words in parts)
    return html[:1].upper() + html[1:] if opening else html
