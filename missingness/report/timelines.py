"""A backtest as one HTML page, with a timeline for each column."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from missingness.model.plain import Name
from missingness.report.canvas import BLUE, PALE, VERMILION, WIDTH, canvas, shorten
from missingness.report.page import drawn, templates
from missingness.results.backtest import Period, Replay
from missingness.wording.backtests import planted_lines
from missingness.wording.segments import write_value

MOST_TIMELINES = 40
TICKS = 6


def render(backtest: Replay, title: str | None) -> str:
    periods = backtest.periods
    alarms = Counter(name for each in periods for name in _alarmed(each))
    holed = [name for each in periods for name, share in each.result.missing.items() if share]
    names = sorted(dict.fromkeys([*holed, *alarms]), key=lambda name: -alarms[name])
    return (
        templates()
        .get_template("backtest.html")
        .render(
            title=title or "Backtest of missing values",
            backtest=backtest,
            planted=planted_lines(backtest),
            plots=drawn(
                lambda: {name: _timeline(periods, name) for name in names[:MOST_TIMELINES]}
            ),
            unshown=len(names[MOST_TIMELINES:]),
            alarms=[(write_value(each.period), each.alarms) for each in periods if each.alarms],
        )
    )


def _alarmed(period: Period) -> set[Name]:
    alarms = period.result.alarms
    return {name for each in alarms for name in (each.column, *each.missing_with)}


def _timeline(periods: Sequence[Period], name: Name) -> Figure:
    figure, axes = canvas(1.7)
    figure.set_figwidth(2 * WIDTH)
    places = np.arange(len(periods))
    shares = np.array([each.result.missing.get(name, np.nan) for each in periods])
    low, high = np.array([each.usual.get(name, (np.nan, np.nan)) for each in periods]).T
    failed = [name in _alarmed(each) for each in periods]
    axes.fill_between(places, low, high, color=PALE, linewidth=0)
    axes.plot(places, shares, color=BLUE, linewidth=1)
    axes.plot(places[failed], shares[failed], "o", color=VERMILION, markersize=4, clip_on=False)
    ticks = np.unique(np.linspace(0, len(periods) - 1, TICKS).round().astype(int)).tolist()
    labels = [shorten(write_value(periods[at].period), 18) for at in ticks]
    axes.set_xticks(ticks, labels, parse_math=False)
    axes.set_ylim(0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
