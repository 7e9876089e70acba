"""How `monitor` would have judged each past period."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from missingness.model.outcome import Outcome
from missingness.model.plain import Name, to_json
from missingness.model.segment import Value
from missingness.options import MonitorOptions
from missingness.results.gate import Result

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Planted:
    """An outage that was put into a period: the `loss` of a column in a `share` of the rows."""

    share: float
    loss: float
    column: Name
    found: bool


@dataclass(frozen=True)
class Period:
    """`usual` has each column's least and greatest share of missing values in its history."""

    period: Value
    result: Result = field(metadata={"json": False})
    usual: Mapping[Name, tuple[float, float]] = field(hash=False)
    planted: tuple[Planted, ...] = ()

    @property
    def alarms_by_column(self) -> list[tuple[tuple[Name | None, ...], str]]:
        """The sentences of a failure, each with its columns. That of an untested one has None."""
        found: list[tuple[tuple[Name | None, ...], str]]
        found = [((x.column, *x.missing_with), x.description) for x in self.result.alarms]
        return [] if self.result.passed else found or [((None,), self.result.answer)]

    @property
    def alarms(self) -> list[str]:
        return [text for _, text in self.alarms_by_column]

    @property
    def failing(self) -> list[Name | None]:
        return [*dict.fromkeys(name for names, _ in self.alarms_by_column for name in names)]

    def to_dict(self) -> dict[str, Any]:
        return dict(to_json(self.as_row() | {"missing": self.result.missing, "usual": self.usual}))

    def as_row(self) -> dict[str, Any]:
        result = self.result
        return {
            "period": self.period,
            "passed": result.passed,
            "rows": result.rows,
            "p_value": result.p_value,
            "columns": [name for name in self.failing if name is not None],
            "description": " ".join(self.alarms),
        }


@dataclass(frozen=True, kw_only=True)
class Replay(Outcome):
    """`periods` has those that had enough history. `str(backtest)` sums them up."""

    periods: tuple[Period, ...] = field(repr=False)
    settings: MonitorOptions = field(hash=False)
    summary: str = ""

    @property
    def planted(self) -> list[Planted]:
        return [each for period in self.periods for each in period.planted]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each tested period."""
        import pandas as pd

        names = ["period", "passed", "rows", "p_value", "columns", "description"]
        frame = pd.DataFrame([each.as_row() for each in self.periods], columns=names)
        are_times = all(isinstance(each.period, datetime.date) for each in self.periods)
        return frame.assign(period=pd.to_datetime(frame["period"])) if are_times else frame

    def _derived(self) -> dict[str, Any]:
        return {"planted": self.planted, "settings": self.settings.to_dict()}
