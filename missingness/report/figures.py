"""The plots, drawn from results alone."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from missingness.model.plain import Name
from missingness.model.summaries import Patterns
from missingness.model.tolerance import Limit
from missingness.report.canvas import (
    BLUE,
    FONT,
    GREY,
    INK,
    LABEL_WIDTH,
    LINE_WIDTH,
    PALE,
    ROW,
    VERMILION,
    canvas,
    label_axis,
    label_right,
    label_rows,
    shorten,
    shorten_all,
    text_width,
    wrap,
)
from missingness.results import Breakdown, Result
from missingness.wording.numbers import tabular_percent

MOST_FINDINGS = 12
MOST_ROWS = 25
MOST_PATTERNS = 10
MOST_CAUSES = 9


def draw_all(summary: Patterns, results: Mapping[str, Result]) -> dict[str, Figure]:
    """Every plot that has something to show. A finding's key is its test and rank: "mi_us_1"."""
    figures = {}
    for test, result in results.items():
        colour = VERMILION if test == "mi_us" else BLUE
        for rank, finding in enumerate(result.findings[:MOST_FINDINGS], start=1):
            if finding.breakdown is not None and finding.breakdown.bars:
                figures[f"{test}_{rank}"] = draw_breakdown(finding.breakdown, colour)
    if any(summary.n_missing.values()):
        figures["shares"] = draw_shares(summary)
        figures["patterns"] = draw_patterns(summary)
    if links := dependences(results["mi_mcar"]):
        figures["map"] = draw_map(links)
    return figures


def draw_breakdown(breakdown: Breakdown, colour: str = BLUE) -> Figure:
    """A share as a bar from zero, or a mean as a dot, each with its interval."""
    bars = breakdown.bars
    title = wrap(f"By {breakdown.by}")
    labels = [_range_label(bar.label) for bar in bars]
    row = ROW + (0.15 if any("\n" in label for label in labels) else 0.04)
    figure, axes = canvas(0.85 + 0.16 * title.count("\n") + row * len(bars))
    places, values = range(len(bars)), [bar.value for bar in bars]
    if breakdown.is_share:
        axes.barh(places, values, height=0.66, color=colour, alpha=0.55, linewidth=0)
        axes.xaxis.set_major_formatter(_percent)
        texts = [tabular_percent(value) for value in values]
    else:
        texts = _numbers(values)
    lows, highs = [bar.low for bar in bars], [bar.high for bar in bars]
    ink = INK if breakdown.is_share else colour
    axes.hlines(places, lows, highs, color=ink, linewidth=1.2 if breakdown.is_share else 2.2)
    axes.plot(
        values, places, "o", color=ink, markersize=3.5 if breakdown.is_share else 7, clip_on=False
    )
    axes.xaxis.set_major_locator(MaxNLocator(4 if breakdown.is_share else 3, steps=[1, 2, 5, 10]))
    axes.grid(axis="x", color=PALE)
    label_rows(axes, labels)
    label_right(axes, [f"{text} (n = {bar.rows:,})" for text, bar in zip(texts, bars, strict=True)])
    figure.suptitle(
        title,
        x=0.01,
        ha="left",
        fontsize=FONT,
        fontweight="bold",
        color=INK,
        parse_math=False,
    )
    label_axis(axes, breakdown.measure[:1].upper() + breakdown.measure[1:])
    return figure


def draw_shares(summary: Patterns) -> Figure:
    names = worst_columns(summary)
    by_name = summary.prop_missing
    shares = [by_name[name] for name in names]
    figure, axes = canvas(0.7 + ROW * len(names))
    axes.barh(range(len(names)), shares, height=0.66, color=BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(_percent)
    axes.grid(axis="x", color=PALE)
    label_rows(axes, shorten_all(names))
    label_right(axes, [f"{tabular_percent(by_name[n])} ({summary.n_missing[n]:,})" for n in names])
    label_axis(axes, "Share of rows missing")
    return figure


def draw_patterns(summary: Patterns) -> Figure:
    """A column of squares for each pattern, filled where it has a hole."""
    names, shown = worst_columns(summary), summary.patterns[:MOST_PATTERNS]
    labels = shorten_all(names)
    grid = [[name in pattern.missing for name in names] for pattern in shown]
    if sum(map(bool, summary.n_missing.values())) > len(names):
        labels.append("(any other column)")
        for holes, pattern in zip(grid, shown, strict=True):
            holes.append(len(pattern.missing) > sum(holes))
    counts = [f"{pattern.count:,}" for pattern in shown]
    room = LINE_WIDTH - max(map(text_width, labels))
    upright = len("".join(counts[:2])) / 2 * len(shown) > room * 0.9
    figure, axes = canvas((0.95 if upright else 0.7) + ROW * len(labels))
    for place, holes in enumerate(grid):
        colours = [BLUE if hole else PALE for hole in holes]
        axes.barh(range(len(labels)), 0.9, height=0.84, left=place - 0.45, color=colours)
    axes.set_xticks(range(len(shown)), counts, rotation=90 * upright, fontsize=FONT - 1, color=GREY)
    axes.set_xlim(-0.5, max(len(shown), 5) - 0.5)
    label_rows(axes, labels)
    label_axis(axes, "Rows with each pattern (dark: missing)")
    return figure


def draw_map(links: Mapping[tuple[Name, Name], float]) -> Figure:
    """Columns with holes down the side, their causes along the top, and effects in the cells."""
    rows, causes = map_axes(links)
    labels = shorten_all(causes, 20)
    longest = max(map(text_width, labels))
    upright = longest * max(len(causes), 4) > LINE_WIDTH - max(map(text_width, shorten_all(rows)))
    figure, axes = canvas(0.7 + upright * 0.075 * longest + (ROW + 0.05) * len(rows))
    strongest = max(*links.values(), 1e-9)
    for row, column in enumerate(rows):
        for place, cause in enumerate(causes):
            effect = links.get((column, cause))
            depth = 0.0 if effect is None else 0.25 + 0.75 * np.sqrt(max(effect, 0) / strongest)
            colour = (PALE, 0.45) if effect is None else (BLUE, depth)
            axes.add_patch(Rectangle((place - 0.47, row - 0.44), 0.94, 0.88, facecolor=colour))
            if effect is not None:
                text = "<.01" if effect < 0.005 else f"{effect:.2f}".removeprefix("0")
                ink = "white" if depth > 0.8 else "black"
                axes.text(place, row, text, ha="center", va="center", size=FONT - 1.5, color=ink)
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.set_xticks(range(len(causes)), labels, rotation=90 * upright, parse_math=False)
    axes.set_xlim(-0.5, max(len(causes), 4) - 0.5)
    label_rows(axes, shorten_all(rows))
    label_axis(axes, "Missing values in (left) depend on (top)")
    return figure


def worst_columns(summary: Patterns) -> list[Name]:
    return [name for name, holes in summary.n_missing.items() if holes][:MOST_ROWS]


def dependences(result: Result) -> dict[tuple[Name, Name], float]:
    """The effect for each column with holes and each of its causes, strongest first."""
    links: dict[tuple[Name, Name], float] = {}
    for finding in result.findings:
        for column in (finding.column, *finding.missing_with):
            for cause, effect in zip(finding.related_to, finding.effects, strict=True):
                links.setdefault((column, cause), effect)
    return links


def map_axes(links: Mapping[tuple[Name, Name], float]) -> tuple[list[Name], list[Name]]:
    """The rows and the causes that fit on the map."""
    commonest = Counter(cause for _, cause in links).most_common(MOST_CAUSES)
    causes = [cause for cause, _ in commonest]
    rows = dict.fromkeys(column for column, cause in links if cause in causes)
    return list(rows)[:MOST_ROWS], causes


def _range_label(label: str) -> str:
    """A long range, of timestamps say, takes two lines: a cut would hide its ends."""
    spaces = [at for at, letter in enumerate(label) if letter == " "]
    if text_width(label) <= LABEL_WIDTH or not spaces:
        return shorten(label)
    middle = min(spaces, key=lambda at: abs(2 * at - len(label)))
    return f"{shorten(label[:middle])}\n{shorten(label[middle + 1 :])}"


def _numbers(values: list[float]) -> list[str]:
    """Enough digits to show how the values differ."""
    spread = max(values) - min(values) or abs(values[0]) or 1.0
    if not 1e-6 < spread < 1e12:
        return [f"{value:.3g}" for value in values]
    digits = max(0, 1 - int(np.floor(np.log10(spread))))
    return [f"{value:,.{digits}f}" for value in values]


def _percent(share: float, _place: float) -> str:
    return f"{round(100 * share, 8):g}%"


def tolerance_plot(limits: Sequence[Limit]) -> Figure:
    """The share of each column that is missing, within the share that may be."""
    shown = limits[:MOST_ROWS]
    figure, axes = canvas(0.8 + ROW * len(shown))
    axes.barh(range(len(shown)), [each.max_rate for each in shown], color=PALE)
    axes.barh(range(len(shown)), [each.rate for each in shown], color=BLUE)
    label_rows(axes, shorten_all(each.column for each in shown))
    label_right(axes, [f"costs {max(each.loss, 0):.0%}" for each in shown])
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(_percent)
    label_axis(axes, "missing now, and the most that the model bears")
    return figure
