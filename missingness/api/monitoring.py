"""A table against its own history."""

import os
from typing import Any

from missingness.api.backtesting import replay
from missingness.api.calls import taking, warn
from missingness.api.nights import tonight
from missingness.model.plain import Name
from missingness.options import MonitorOptions
from missingness.results import Result
from missingness.results.backtest import Replay
from missingness.stored.atomic import write_text
from missingness.wording.backtests import present_backtest


class Backtest(Replay):
    """How `monitor` would have judged each past period. `str(backtest)` sums them up."""

    def write_report(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """One self-contained HTML page, with a timeline for each column."""
        from missingness.report.timelines import render

        write_text(path, render(self, title))


@taking(MonitorOptions)
def monitor(data: Any, time: Name | None = None, **options: Any) -> Result:
    """Test whether values go missing in the latest period of `data` as in those before it.

    Past incidents stay out of the history, and one that lasts keeps failing. It keeps no state,
    unless it has a `memory`.

    >>> missingness.monitor(flights, "time_hour", period="day", at="2013-02-08").passed
    False
    """
    result = tonight(data, MonitorOptions.parse({"time": time, **options}))
    warn(result.warnings)
    return result


@taking(MonitorOptions)
def backtest(data: Any, time: Name | None = None, **options: Any) -> Backtest:
    """Judge each past period as `monitor` would have, and say which planted outages it finds.

    `at` is the last period to judge. The result has `to_frame()` and `write_report(path)`.

    >>> nights = missingness.backtest(flights, "time_hour", period="day", at="2013-01-15")
    >>> bool(nights.to_frame()["passed"].iloc[-1])
    True
    """
    outcome = present_backtest(*replay(data, MonitorOptions.parse({"time": time, **options})))
    warn(outcome.warnings)
    return Backtest(**vars(outcome))
