"""Every option, declared once. GX's fields, Pandera's arguments and the flags follow from these.

"Options" are what a caller passes, and "settings" the same after `parse`, with their defaults.
"""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, get_args
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, PlainValidator, ValidationError

from missingness.errors import MissingnessError, unknown_name
from missingness.model.entries import Entry, read_entry
from missingness.model.limits import FEWEST_PERIODS, MOST_PERIODS
from missingness.model.plain import Name, as_name, to_json
from missingness.model.text import say

LEARNERS = ("linear", "logistic", "stacked", "boosting", "mdn", "made", "cnn")
IMPUTERS = ("chained", "missforest")
SMALLEST_SAMPLE = 100
PAPER_RESAMPLES = 50
FEWEST_DEFAULT_RESAMPLES = 199
FEWEST_DRAWS = 20
STRONGEST_ODDS = 100


@dataclass(frozen=True)
class Help:
    """What an option means, how its flag's value is shown, and what a wrong value should be."""

    metavar: str
    meaning: str
    wanted: str = ""


def _listed(value: Any) -> tuple[Any, ...]:
    if isinstance(value, set | frozenset):
        return tuple(sorted(value, key=repr))
    single = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    return (value,) if single else tuple(value)


def _name(value: object) -> Name:
    if isinstance(value, Iterable) and not isinstance(value, str | tuple):
        raise ValueError
    return as_name(value)


def _names(value: object) -> tuple[Name, ...]:
    return tuple(dict.fromkeys(map(_name, _listed(value))))


def _values(value: object) -> tuple[Any, ...]:
    values = tuple(each for each in _listed(value) if each is not None)
    if any(isinstance(each, Iterable) and not isinstance(each, str | bytes) for each in values):
        raise ValueError
    return values


def _per_column(read: Callable[[Any], Any]) -> PlainValidator:
    def read_either(value: Any) -> Any:
        if not isinstance(value, Mapping):
            return read(value)
        return {as_name(name): read(() if each is None else each) for name, each in value.items()}

    return PlainValidator(read_either)


def _kept(value: Any) -> Any:
    return "all" if isinstance(value, str) and value == "all" else _values(value)


def _entries(value: Any) -> tuple[Entry, ...]:
    # A message offers several entries as one list, which is pasted among the others.
    pasted = (each if isinstance(each, list) else [each] for each in _listed(value))
    return tuple(read_entry(entry) for each in pasted for entry in each)


def _moment(value: Any) -> str | int | float:
    """As JSON holds it."""
    if isinstance(value, bool) or isinstance(value, Iterable) != isinstance(value, str):
        raise ValueError
    return value if isinstance(value, int | float) else str(value)


def _delay(value: Any) -> int:
    if type(count := _number(value)) is not int or not 0 <= count <= MOST_PERIODS:
        shown = count if isinstance(count, str | int | float) else type(count).__name__
        raise MissingnessError(
            f"delay must be a whole number from 0 to {MOST_PERIODS:,}, not {shown!r}."
        )
    return count


def _lowered(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _zone(value: object) -> str:
    try:
        return ZoneInfo(str(value)).key
    except (KeyError, ValueError, OSError):
        zones = ["UTC", *sorted(available_timezones())]
        raise unknown_name("value of timezone", value, zones) from None


def _model(option: str, names: tuple[str, ...], needs: str) -> PlainValidator:
    """A built-in name, or a scikit-learn estimator, which is cloned for each fit."""

    def read(value: Any) -> Any:
        if isinstance(value, str) and value not in names:
            raise unknown_name(f"value of {option}", value, names)
        is_estimator = hasattr(value, "get_params") and hasattr(value, needs)
        if not isinstance(value, str) and (isinstance(value, type) or not is_estimator):
            raise MissingnessError(
                f"{option} must be one of {', '.join(names)}, or a scikit-learn estimator object "
                f"with {needs}, not {value!r}."
            )
        return value

    return PlainValidator(read)


def _odds(value: Any) -> tuple[float, ...]:
    odds = {_number(each) for each in _listed(value)} - {1}
    if not odds or not all(
        type(x) in (int, float) and 1 / STRONGEST_ODDS < x < STRONGEST_ODDS for x in odds
    ):
        raise ValueError
    return tuple(sorted(map(float, odds)))


def _number(value: Any) -> Any:
    """NumPy's numbers as Python's, and 1e5 as a whole number."""
    if isinstance(value, np.generic):
        value = value.item()
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _at_least(lowest: int) -> str:
    return f"a whole number of at least {lowest}"


OneColumn = Annotated[Name | None, PlainValidator(_name)]
Columns = Annotated[tuple[Name, ...], PlainValidator(_names)]
Moment = Annotated[str | int | float | None, PlainValidator(_moment)]
Period = Literal["hour", "day", "week", "month"]
Assumption = Literal["mar", "mcar"]
ByColumn = tuple[Any, ...] | Mapping[Name, tuple[Any, ...]]
Rows = Annotated[int, Field(ge=SMALLEST_SAMPLE)] | Literal["all"]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
Scale = Annotated[float, Field(gt=0, allow_inf_nan=False)]
A_NAME, NAMES = "the name of a column", "a list of column names"
A_TIME = "a date, a time, or a value of the time column"
A_SHARE, A_SCALE = "a number above 0 and below 1", "a number above 0"
SAMPLE = Help("N|all", "Sample larger tables.", f"{_at_least(SMALLEST_SAMPLE)}, or 'all'")


class ReadOptions(BaseModel, frozen=True, strict=True, defer_build=True):
    """How a table is read. A call takes all of its model's fields but those that it `LACKS`."""

    test: ClassVar[str] = "reading"
    LACKS: ClassVar[tuple[str, ...]] = ()
    INSTEAD: ClassVar[str] = "Leave it out."

    target: Annotated[OneColumn, Help("COLUMN", "The column to be predicted.", A_NAME)] = None
    columns: Annotated[
        Columns | None, Help("A,B", "Test only the missing values of these columns.", NAMES)
    ] = None
    exclude: Annotated[Columns, Help("A,B", "Ignore these columns altogether.", NAMES)] = ()
    missing_values: Annotated[
        ByColumn,
        _per_column(_values),
        Help(
            "V,W|A=V,W",
            "More values that mean missing, in all columns or in one.",
            "a list of values, or such a list for each column",
        ),
    ] = ()
    not_missing: Annotated[
        ByColumn | Literal["all"],
        _per_column(_kept),
        Help(
            "V,W|A=V,W|all",
            "Values that stay values, though they look like placeholders.",
            "a list of values, such a list for each column, or 'all'",
        ),
    ] = ()
    personal: Annotated[Columns, Help("A,B", "Never write out these columns' values.", NAMES)] = ()
    not_personal: Annotated[
        Columns, Help("A,B", "Show these columns' values, whatever they look like.", NAMES)
    ] = ()
    group: Annotated[
        OneColumn, Help("COLUMN", "The column that names the unit, where rows repeat one.", A_NAME)
    ] = None
    timezone: Annotated[
        str | None,
        PlainValidator(_zone),
        Help("ZONE", "Read hours and weekdays in this zone, and not in the column's own or UTC."),
    ] = None
    given: Annotated[
        ByColumn,
        _per_column(_names),
        Help("A,B|C=A,B", "Accepted causes, for all columns or for one.", NAMES),
    ] = ()
    max_rows: Annotated[Rows, SAMPLE] = 200_000
    random_state: Annotated[int, Field(ge=0), Help("N", "The seed.", _at_least(0))] = 0

    @classmethod
    def names(cls) -> tuple[str, ...]:
        return tuple(name for name in cls.model_fields if name not in cls.LACKS)

    @classmethod
    def help(cls, option: str) -> Help:
        return next(each for each in cls.model_fields[option].metadata if isinstance(each, Help))

    @classmethod
    def meaning(cls, option: str) -> str:
        """With its default, if that is a number or a word."""
        default, meaning = cls.model_fields[option].default, cls.help(option).meaning
        return f"{meaning[:-1]} ({default})." if isinstance(default, int | float | str) else meaning

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        """Every check that needs no data. None means the default."""
        for option, value in options.items():
            if option not in {*cls.names(), *MethodOptions.model_fields}:
                raise unknown_name(f"option of {cls.test}", option, cls.names())
            if value is not None and option not in cls.names():
                raise MissingnessError(f"{option} does not apply to {cls.test}. {cls.INSTEAD}")
        chosen = {option: _number(value) for option, value in options.items() if value is not None}
        try:
            settings = cls(**chosen)
        except ValidationError as errors:
            error = errors.errors()[0]
            option = str(error["loc"][0])
            raise cls._refusal(option, options[option], error.get("ctx", {}).get("error")) from None
        if settings.columns == ():
            raise MissingnessError("columns is empty, so nothing would be tested. Leave it out.")
        shown = {*settings.not_personal, getattr(settings, "time", None)} - {None}
        for name in {*map(str, shown)}.intersection(map(str, settings.personal)):
            raise MissingnessError(
                f"{name!r} cannot be personal, since its values are shown as the time or in "
                "not_personal. Choose one."
            )
        entries = () if cls is MonitorOptions else getattr(settings, "accept", ())
        if any(each.period is not None for each in entries):
            raise MissingnessError(
                f"An entry in accept names a period, as only monitor's do. Use {cls.test}'s own."
            )
        return settings._completed()

    @classmethod
    def _refusal(cls, option: str, value: object, cause: object) -> MissingnessError:
        if isinstance(cause, MissingnessError):
            return cause
        if wanted := cls.help(option).wanted:
            # A column's values, passed in place of its name, must not reach a log.
            is_plain = isinstance(value, str) or not isinstance(value, Iterable)
            shown = _number(value) if is_plain else type(value).__name__
            return MissingnessError(f"{option} must be {wanted}, not {shown!r}.")
        choices = get_args(cls.model_fields[option].annotation)
        return unknown_name(f"value of {option}", value, choices)

    def _completed(self) -> Self:
        """After the checks, and with the defaults, that involve several options."""
        return self

    @property
    def counts_by_label(self) -> bool:
        """Whether the call tests exact counts beside a sample. Those take rows as independent."""
        is_plain = self.target is None and self.group is None
        return is_plain and getattr(self, "method", None) == "auto"

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def missing_values_of(self, column: Name) -> tuple[Any, ...]:
        return _for_column(self.missing_values, column)

    def not_missing_of(self, column: Name) -> Any:
        """Some values, or "all"."""
        kept: Any = self.not_missing
        if isinstance(kept, Mapping):
            return next((each for name, each in kept.items() if str(name) == str(column)), ())
        return kept

    def given_for(self, column: Name) -> tuple[Name, ...]:
        return tuple(cause for cause in _for_column(self.given, column) if cause != column)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON."""
        return {option: to_json(getattr(self, option)) for option in self.names()}

    def __eq__(self, other: object) -> bool:
        """Passing a default is the same as leaving it out."""
        return type(other) is type(self) and vars(self) == vars(other)


Options = TypeVar("Options", bound=ReadOptions)


def _for_column(option: ByColumn, column: Name) -> tuple[Any, ...]:
    return option.get(column, ()) if isinstance(option, Mapping) else option


class LittleOptions(ReadOptions, frozen=True):
    test = "little"
    LACKS = ("target", "columns", "group", "timezone", "given")


class PatternOptions(ReadOptions, frozen=True):
    test = "patterns"
    LACKS = ("target", "group", "timezone", "given")


class TimeOptions(ReadOptions, frozen=True):
    """How a table is cut into batches."""

    time: Annotated[OneColumn, Help("COLUMN", "The column that orders the rows.", A_NAME)] = None
    period: Annotated[
        Period | None,
        BeforeValidator(_lowered),
        Help(
            "hour|day|week|month",
            "The length of a batch. Without it, each value of the time is one.",
            "'hour', 'day', 'week' or 'month'",
        ),
    ] = None

    def _completed(self) -> Self:
        if self.time is None and self.period is not None:
            raise MissingnessError(
                "period needs a time: the name of the column that orders the rows."
            )
        return self


class BaselineOptions(TimeOptions, frozen=True):
    test = "a baseline"
    INSTEAD = "Leave it out, or pass it to drift if it decides the verdict."
    LACKS = ("target", "given")


class GateOptions(ReadOptions, frozen=True):
    """When a result fails."""

    alpha: Annotated[
        Share, Help("P", "The chance of a false alarm for the whole table.", A_SHARE)
    ] = 0.01
    min_effect: Annotated[
        float,
        Field(ge=0, le=1),
        Help("E", "A weaker dependence is reported, and does not fail.", "a number from 0 to 1"),
    ] = 0.002
    on_untested: Annotated[
        Literal["fail", "warn"], Help("fail|warn", "For what is too small or too empty to test.")
    ] = "fail"
    accept: Annotated[
        tuple[Entry, ...],
        PlainValidator(_entries),
        Help("ENTRY|FILE", "Findings that are known, and do not fail.", "a list of entries"),
    ] = ()


class DriftOptions(GateOptions, frozen=True):
    test = "drift"
    LACKS = ("target", "given")


class MonitorOptions(TimeOptions, GateOptions, frozen=True):
    test = "monitor"
    LACKS = ("target", "given")

    window: Annotated[
        int,
        Field(ge=FEWEST_PERIODS, le=MOST_PERIODS),
        Help(
            "N",
            "How many earlier periods are the history.",
            f"a whole number from {FEWEST_PERIODS} to {MOST_PERIODS:,}",
        ),
    ] = 28
    at: Annotated[Moment, Help("TIME", "The period to test, if not the latest.", A_TIME)] = None
    delay: Annotated[
        int | Mapping[Name, int],
        _per_column(_delay),
        Help(
            "N|A=N",
            "How many of the latest periods to leave out, for all columns or for some.",
            f"a whole number from 0 to {MOST_PERIODS:,}, or one for each of some columns",
        ),
    ] = 0
    since: Annotated[Moment, Help("TIME", "Where history starts.", A_TIME)] = None
    memory: Annotated[
        str | None,
        BeforeValidator(lambda path: os.fspath(path) if isinstance(path, os.PathLike) else path),
        Field(min_length=1),
        Help("PATH", "The file or URL that keeps the counts between runs.", "a path or a URL"),
    ] = None

    def _completed(self) -> Self:
        if self.time is None:
            raise MissingnessError(f"{self.test} needs a time: the column that orders the rows.")
        return self


class MethodOptions(GateOptions, frozen=True):
    """What MI-MCAR and MI-US share. All but `method` are for "refit" and "paper" alone."""

    method: Annotated[
        Literal["auto", "refit", "paper"],
        Help("auto|refit|paper", "refit resamples with safe defaults, and paper as published."),
    ] = "auto"
    learner: Annotated[
        Any,
        _model("learner", LEARNERS, "predict"),
        Help("NAME", f"The model of the target: {', '.join(LEARNERS)}."),
    ] = None
    mask_learner: Annotated[
        Any, _model("mask_learner", LEARNERS, "predict"), Help("NAME", "The model of the mask.")
    ] = None
    imputer: Annotated[
        Any,
        _model("imputer", IMPUTERS, "fit_transform"),
        Help("NAME", f"How the missing values are filled: {' or '.join(IMPUTERS)}."),
    ] = None
    n_imputations: Annotated[
        Count | None, Help("N", "The number of completed tables.", _at_least(1))
    ] = None
    n_resamples: Annotated[
        Count | None, Help("N", "The most masks to draw and refit.", _at_least(1))
    ] = None
    n_jobs: Annotated[
        Count | Annotated[int, Field(le=-1)] | None,
        Help("N", "Workers for the refits.", "a number of workers, or -1 for one on each core"),
    ] = None

    def to_dict(self) -> dict[str, Any]:
        unused = REFIT_OPTIONS if self.method == "auto" else ()
        return {name: value for name, value in super().to_dict().items() if name not in unused}

    def _completed(self) -> Self:
        if self.method == "auto":
            for option in self.model_fields_set.intersection(REFIT_OPTIONS):
                raise MissingnessError(
                    say(
                        "{option} does not apply to {method=auto}. "
                        "Leave it out, or pass {method=refit} or {method=paper}.",
                        option=option,
                    )
                )
            return self
        if option := "given" if self.given else "group" if self.group is not None else "":
            raise MissingnessError(
                say(
                    f"{option} does not apply to {{method={self.method}}}, whose resampling would "
                    f"ignore it. Use {{method=auto}}, or leave {option} out."
                )
            )
        learner, mask_learner = self._learners()
        if learner == "made":
            raise MissingnessError('"made" models the mask, not a target. Pass it as mask_learner.')
        if mask_learner == "cnn" or (learner == "cnn" and self.method != "paper"):
            raise MissingnessError(
                say(
                    '"cnn" predicts a target from a whole image and its missing values. '
                    "It applies only as the learner of mi_us with {method=paper}."
                )
            )
        if not isinstance(mask_learner, str) and not hasattr(mask_learner, "predict_proba"):
            raise MissingnessError(
                "The model of the missing values must be a classifier with predict_proba, "
                f"not {mask_learner!r}."
            )
        return self.but(
            learner=learner,
            mask_learner=mask_learner,
            imputer=_or(self.imputer, "chained"),
            n_imputations=self.n_imputations or 1,
            n_resamples=self._resamples(),
            n_jobs=self.n_jobs or 1,
        )

    def _learners(self) -> tuple[Any, Any]:
        """The models of the target and of the missing values."""
        target, holes = ("linear", "logistic") if self.method == "paper" else ("stacked", "stacked")
        return _or(self.learner, target), _or(self.mask_learner, holes)

    def _resamples(self) -> int:
        if self.n_resamples is None and self.method == "refit":
            # Twice the fewest that reach alpha, so that one unlucky draw cannot hide a dependence.
            return max(FEWEST_DEFAULT_RESAMPLES, math.ceil(2 / self.alpha) - 1)
        count = self.n_resamples or PAPER_RESAMPLES
        if 1 / (count + 1) > self.alpha:
            published = say("{alpha=} as the paper does, or ", alpha=0.05)
            raise MissingnessError(
                say(
                    "With {count} resamples the smallest p-value is 1/{steps}, above {alpha=:g}, "
                    "so the check could never fail. Pass {published}{n_resamples=} or more.",
                    count=count,
                    steps=count + 1,
                    alpha=self.alpha,
                    published=published if count == PAPER_RESAMPLES else "",
                    n_resamples=math.ceil(1 / self.alpha) - 1,
                )
            )
        return count


REFIT_OPTIONS = MethodOptions.names()[MethodOptions.names().index("method") + 1 :]


def _or(model: Any, default: Any) -> Any:
    """An ensemble that is not yet fitted has no truth value."""
    return default if model is None else model


class McarOptions(MethodOptions, frozen=True):
    test = "mi_mcar"
    LACKS = ("target",)

    def _learners(self) -> tuple[Any, Any]:
        if self.learner is not None and self.mask_learner is not None:
            raise MissingnessError(
                "mi_mcar fits one model, that of the mask. Pass learner or mask_learner, not both."
            )
        default = "logistic" if self.method == "paper" else "boosting"
        return None, _or(self.learner, _or(self.mask_learner, default))


class UsOptions(MethodOptions, frozen=True):
    test = "mi_us"
    LACKS = ("given",)

    def _completed(self) -> Self:
        if self.target is None:
            raise MissingnessError("mi_us needs a target: the name of the column to be predicted.")
        return super()._completed()


class ImpactOptions(ReadOptions, frozen=True):
    test = "impact"
    LACKS = ("columns", "exclude", "group", "timezone", "given")

    predictors: Annotated[Columns, Help("A,B", "The columns to explain it.", NAMES)] = ()
    interval: Annotated[Share, Help("P", "The probability within each interval.", A_SHARE)] = 0.9
    assume: Annotated[
        Assumption,
        BeforeValidator(_lowered),
        Help("mar|mcar", "Model an incomplete predictor on the others, or alone."),
    ] = "mar"
    sweep: Annotated[
        Columns | None,
        Help("A,B", "Where values may hide themselves: columns at least 1% missing.", NAMES),
    ] = None
    odds: Annotated[
        tuple[float, ...],
        PlainValidator(_odds),
        Help(
            "X,Y",
            "The odds ratios of being missing to try, per standard deviation: 1/4, 1/2, 2 and 4.",
            f"odds ratios between 1/{STRONGEST_ODDS} and {STRONGEST_ODDS}, not all 1, such as "
            "[0.5, 2] (an empty sweep fits no selection model)",
        ),
    ] = (0.25, 0.5, 2.0, 4.0)
    coefficient_prior: Annotated[
        Scale, Help("SD", "The prior spread of a standardised coefficient.", A_SCALE)
    ] = 1.0
    sigma_prior: Annotated[
        Scale, Help("SCALE", "The prior scale of a residual standard deviation.", A_SCALE)
    ] = 1.0
    draws: Annotated[
        int,
        Field(ge=FEWEST_DRAWS),
        Help("N", "The draws in each of two chains.", _at_least(FEWEST_DRAWS)),
    ] = 1_000
    max_rows: Annotated[Rows, SAMPLE] = 5_000
    progress: Annotated[
        bool, Help("", "Write a line to stderr before each fit.", "True or False")
    ] = True

    def _completed(self) -> Self:
        if self.target is None:
            raise MissingnessError(
                "impact needs one target: the name of the column to be explained."
            )
        if not self.predictors:
            raise MissingnessError("impact needs predictors: a list of column names.")
        if str(self.target) in map(str, self.predictors):
            raise MissingnessError(f"{self.target!r} is the target, so it cannot be a predictor.")
        return self
