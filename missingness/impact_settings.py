"""The options of `impact`: their defaults, and every check that needs no data."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, TypedDict

from missingness.errors import MissingnessError, unknown_name
from missingness.settings import Name, Settings, parse_settings

Assumption = Literal["mar", "mcar"]
FEWEST_DRAWS = 20
STRONGEST_ODDS = 100
READING = ("missing_values", "max_rows", "random_state")


class ImpactOptions(TypedDict, total=False):
    """The options that `impact` takes by keyword."""

    assume: Assumption | None
    sweep: Iterable[Name] | Name | None
    odds: Iterable[float] | float | None
    coefficient_prior: float | None
    sigma_prior: float | None
    draws: int | None
    missing_values: Iterable[Any] | Mapping[Any, Any] | None
    max_rows: int | Literal["all"] | None
    random_state: int | None
    progress: bool | None


@dataclass(frozen=True)
class ImpactSettings:
    """Checked options, with the defaults filled in. A `sweep` of None is chosen from the data."""

    target: Name
    predictors: tuple[Name, ...]
    interval: float = 0.9
    assume: Assumption = "mar"
    sweep: tuple[Name, ...] | None = None
    odds: tuple[float, ...] = (0.25, 0.5, 2.0, 4.0)
    coefficient_prior: float = 1.0
    sigma_prior: float = 1.0
    draws: int = 1_000
    missing_values: tuple[Any, ...] | Mapping[Name, tuple[Any, ...]] = ()
    max_rows: int | Literal["all"] = 5_000
    random_state: int = 0
    progress: bool = True

    def for_reading(self) -> Settings:
        return Settings("mi_mcar", **{option: getattr(self, option) for option in READING})


def parse_impact_settings(
    target: Any, predictors: Any, interval: Any, options: Mapping[str, Any]
) -> ImpactSettings:
    """Check the arguments of `impact`. None means the default."""
    for option in options:
        if option not in ImpactOptions.__annotations__:
            raise unknown_name("option of impact", option, ImpactOptions.__annotations__)
    chosen = {
        option: _parse(option, value)
        for option, value in {**options, "interval": interval}.items()
        if value is not None
    }
    targets, predictors = _names(target), _names(predictors)
    if len(targets) != 1:
        raise MissingnessError("impact needs one target: the name of the column to be explained.")
    if not predictors:
        raise MissingnessError("impact needs predictors: a list of column names.")
    if str(targets[0]) in map(str, predictors):
        raise MissingnessError(f"{targets[0]!r} is the target, so it cannot be a predictor.")
    return ImpactSettings(targets[0], predictors, **chosen)


def _names(value: Any) -> tuple[Name, ...]:
    return parse_settings("mi_mcar", {"exclude": value}).exclude


def _between(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and low < float(value) < high


def _parse(option: str, value: Any) -> Any:
    if option in READING:
        return getattr(parse_settings("mi_mcar", {option: value}), option)
    match option:
        case "sweep":
            return _names(value)
        case "assume":
            if not isinstance(value, str) or value.lower() not in ("mar", "mcar"):
                raise unknown_name("value of assume", value, ("mar", "mcar"))
            return value.lower()
        case "odds":
            odds = list(value) if isinstance(value, Iterable) else [value]
            within = all(_between(each, 1 / STRONGEST_ODDS, STRONGEST_ODDS) for each in odds)
            if within and set(odds) - {1}:
                return tuple(sorted({float(each) for each in odds} - {1}))
            wanted = (
                f"odds ratios between 1/{STRONGEST_ODDS} and {STRONGEST_ODDS}, not all 1, "
                "such as [0.5, 2] (sweep=[] fits no selection model)"
            )
        case "interval":
            if _between(value, 0, 1):
                return float(value)
            wanted = "a number above 0 and below 1, such as 0.9"
        case "draws":
            if isinstance(value, Integral) and int(value) >= FEWEST_DRAWS:
                return int(value)
            wanted = f"a whole number of at least {FEWEST_DRAWS}"
        case "progress":
            if isinstance(value, bool):
                return value
            wanted = "True or False"
        case _:
            if _between(value, 0, math.inf):
                return float(value)
            wanted = "a number above 0"
    raise MissingnessError(f"{option} must be {wanted}, not {value!r}.")
