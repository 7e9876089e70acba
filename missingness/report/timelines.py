"""A backtest as one HTML page, with a timeline for each column."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from missingness.model.plain import Name
from missingness.model.table import Array
from missingness.model.text import join_names
from missingness.report.canvas import BLUE, PALE, VERMILION, WIDTH, canvas, shorten
from missingness.report.page import drawn, templates
from missingness.results.backtest import Period, Replay
from missingness.wording.backtests import planted_lines
from missingness.wording.segments import write_value

MOST_TIMELINES = 40
TICKS = 6
# Columns whose shares differ by less than this part are drawn as one.
ALIKE = 0.1


def render(backtest: Replay, title: str | None) -> str:
    periods = backtest.periods
    alarms = Counter(name for each in periods for name in each.failing if name is not None)
    holed = [name for each in periods for name, share in each.result.missing.items() if share]
    groups: list[list[Name]] = []
    lines = {name: _shares(periods, name) for name in dict.fromkeys([*holed, *alarms])}
    for name in sorted(lines, key=lambda name: -alarms[name]):
        alike = (
            x
            for x in groups
            if np.nansum(abs(lines[x[0]] - lines[name])) <= ALIKE * np.nansum(lines[name])
        )
        if (group := next(alike, None)) is None:
            groups.append(group := [])
        group.append(name)
    # Every column that failed is drawn.
    most = max(MOST_TIMELINES, sum(alarms[each[0]] > 0 for each in groups))
    return (
        templates()
        .get_template("backtest.html")
        .render(
            title=title or "Backtest of missing values",
            backtest=backtest,
            planted=planted_lines(backtest),
            plots=drawn(lambda: {join_names(x): _timeline(periods, x) for x in groups[:most]}),
            unshown=sum(map(len, groups[most:])),
            alarms=[(write_value(each.period), each.alarms) for each in periods if each.alarms],
        )
    )


def _shares(periods: Sequence[Period], name: Name) -> Array:
    return np.array([each.result.missing.get(name, np.nan) for each in periods])


def _timeline(periods: Sequence[Period], names: Sequence[Name]) -> Figure:
    figure, axes = canvas(1.7)
    figure.set_figwidth(2 * WIDTH)
    places = np.arange(len(periods))
    shares = _shares(periods, names[0])
    low, high = np.array([each.usual.get(names[0], (np.nan, np.nan)) for each in periods]).T
    failed = np.array([bool(set(names) & set(each.failing)) for each in periods])
    is_new = failed & ~np.append(False, failed[:-1])
    axes.fill_between(places, low, high, color=PALE, linewidth=0)
    axes.plot(places, shares, color=BLUE, linewidth=1)
    for chosen, face in ((failed & ~is_new, "none"), (is_new, VERMILION)):
        dots = places[chosen], shares[chosen], "o"
        axes.plot(*dots, color=VERMILION, markerfacecolor=face, markersize=4, clip_on=False)
    ticks = np.unique(np.linspace(0, len(periods) - 1, TICKS).round().astype(int)).tolist()
    labels = [shorten(write_value(periods[at].period), 18) for at in ticks]
    axes.set_xticks(ticks, labels, parse_math=False)
    axes.set_ylim(0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
