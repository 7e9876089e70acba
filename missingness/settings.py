"""The options of a test: their defaults, and every check that needs no data."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, Protocol, TypedDict
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from missingness.errors import MissingnessError, unknown_name

Name = str | int
Test = Literal["mi_mcar", "mi_us", "drift"]


class Estimator(Protocol):
    """A scikit-learn estimator. It is cloned for each fit, and never changed."""

    def get_params(self, deep: bool = True) -> dict[str, Any]: ...


class ReadOptions(TypedDict, total=False):
    """How a table is read."""

    columns: Iterable[Name] | Name | None
    exclude: Iterable[Name] | Name | None
    missing_values: Iterable[Any] | Mapping[Any, Any] | None
    group: Name | None
    timezone: str | ZoneInfo | None
    max_rows: int | Literal["all"] | None
    random_state: int | None


class GateOptions(ReadOptions, total=False):
    """When a result fails."""

    alpha: float | None
    min_effect: float | None
    on_untested: Literal["fail", "warn"] | None


class RefitOptions(TypedDict, total=False):
    """The options that only the methods "refit" and "paper" take."""

    learner: str | Estimator | None
    mask_learner: str | Estimator | None
    imputer: str | Estimator | None
    n_imputations: int | None
    n_resamples: int | None
    n_jobs: int | None


class TestOptions(GateOptions, RefitOptions, total=False):
    """The options that both tests take."""

    method: Literal["auto", "refit", "paper"] | None


class McarOptions(TestOptions, total=False):
    """The options of MI-MCAR."""

    given: Iterable[Name] | Mapping[Any, Iterable[Name]] | None


OPTIONS: Mapping[Test, tuple[str, ...]] = {
    "mi_mcar": tuple(McarOptions.__annotations__),
    "mi_us": ("target", *TestOptions.__annotations__),
    "drift": tuple(GateOptions.__annotations__),
}
REFIT_OPTIONS = tuple(RefitOptions.__annotations__)
LEARNERS = ("linear", "logistic", "stacked", "boosting", "mdn", "made", "cnn")
IMPUTERS = ("chained", "missforest")
SMALLEST_SAMPLE = 100
PAPER_RESAMPLES = 50
FEWEST_DEFAULT_RESAMPLES = 199


@dataclass(frozen=True)
class Settings:
    """Checked options, with the defaults filled in."""

    test: Test
    target: Name | None = None
    columns: tuple[Name, ...] | None = None
    exclude: tuple[Name, ...] = ()
    missing_values: tuple[Any, ...] | Mapping[Name, tuple[Any, ...]] = ()
    alpha: float = 0.01
    min_effect: float = 0.002
    given: tuple[Name, ...] | Mapping[Name, tuple[Name, ...]] = ()
    group: Name | None = None
    timezone: str | None = None
    max_rows: int | Literal["all"] = 200_000
    on_untested: Literal["fail", "warn"] = "fail"
    method: str = "auto"
    random_state: int = 0
    learner: str | Estimator | None = None
    mask_learner: str | Estimator | None = None
    imputer: str | Estimator | None = None
    n_imputations: int | None = None
    n_resamples: int | None = None
    n_jobs: int | None = None

    def missing_values_of(self, column: Name) -> tuple[Any, ...]:
        return _for_column(self.missing_values, column)

    def given_for(self, column: Name) -> tuple[Name, ...]:
        return tuple(cause for cause in _for_column(self.given, column) if cause != column)

    def to_dict(self) -> dict[str, Any]:
        """The options that apply to this test and method, as strict JSON."""
        return {
            option: to_json(getattr(self, option))
            for option in OPTIONS[self.test]
            if self.method != "auto" or option not in REFIT_OPTIONS
        }


def parse_settings(test: Test, options: Mapping[str, Any]) -> Settings:
    """Check `options` for `test`. None means the default."""
    chosen = {}
    for option, value in options.items():
        if option not in _PARSERS:
            raise unknown_name(f"option of {test}", option, OPTIONS[test])
        if value is None:
            continue
        if option not in OPTIONS[test]:
            raise MissingnessError(f"{option} does not apply to {test}. Leave it out.")
        chosen[option] = _PARSERS[option](option, value)
    if test == "mi_us" and "target" not in chosen:
        raise MissingnessError("mi_us needs a target: the name of the column to be predicted.")
    if chosen.get("columns") == ():
        raise MissingnessError("columns is empty, so nothing would be tested. Leave it out.")
    settings = Settings(test, **chosen)
    if settings.method != "auto":
        return _for_refitting(settings)
    if stray := [option for option in REFIT_OPTIONS if option in chosen]:
        raise MissingnessError(
            f'{stray[0]} does not apply to method="auto". '
            'Leave it out, or pass method="refit" or method="paper".'
        )
    return settings


def as_name(label: object) -> Name:
    """A column label as results show it: an integer stays one, and all else becomes text."""
    return int(label) if isinstance(label, Integral) and not isinstance(label, bool) else str(label)


def to_json(value: Any) -> Any:
    """`value` in built-in types and finite numbers; whatever JSON lacks becomes its text."""
    if isinstance(value, Mapping):
        return {str(key): to_json(each) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return [to_json(each) for each in value]
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, str | int) else str(value)


def _for_refitting(settings: Settings) -> Settings:
    """Refuse what "refit" and "paper" cannot do validly, and fill in their defaults."""
    for option, used in (("given", bool(settings.given)), ("group", settings.group is not None)):
        if used:
            raise MissingnessError(
                f'{option} does not apply to method="{settings.method}", whose resampling '
                f'would ignore it. Use method="auto", or leave {option} out.'
            )
    learner, mask_learner = _learners(settings)
    return replace(
        settings,
        learner=learner,
        mask_learner=mask_learner,
        imputer="chained" if settings.imputer is None else settings.imputer,
        n_imputations=settings.n_imputations or 1,
        n_resamples=_resamples(settings),
        n_jobs=settings.n_jobs or 1,
    )


def _learners(settings: Settings) -> tuple[str | Estimator | None, str | Estimator]:
    """The models of the target and of the holes."""
    learner, mask_learner = settings.learner, settings.mask_learner
    literal = settings.method == "paper"
    if settings.test == "mi_mcar":
        if learner is not None and mask_learner is not None:
            raise MissingnessError(
                "mi_mcar fits one model, that of the holes. Pass learner or mask_learner, not both."
            )
        learner, mask_learner = None, mask_learner if learner is None else learner
    elif learner is None:
        learner = "linear" if literal else "stacked"
    if mask_learner is None:
        flexible = "boosting" if settings.test == "mi_mcar" else "stacked"
        mask_learner = "logistic" if literal else flexible
    if learner == "made":
        raise MissingnessError('"made" models holes, not a target. Pass it as mask_learner.')
    if mask_learner == "cnn" or (learner == "cnn" and not literal):
        raise MissingnessError(
            '"cnn" predicts a target from a whole image and its holes. '
            'It applies only as the learner of mi_us with method="paper".'
        )
    if not isinstance(mask_learner, str) and not hasattr(mask_learner, "predict_proba"):
        raise _refuse("The model of the holes", mask_learner, "a classifier with predict_proba")
    return learner, mask_learner


def _resamples(settings: Settings) -> int:
    alpha, count = settings.alpha, settings.n_resamples
    if count is None and settings.method == "refit":
        # Twice the fewest that reach alpha, so that one unlucky draw cannot hide a dependence.
        return max(FEWEST_DEFAULT_RESAMPLES, math.ceil(2 / alpha) - 1)
    count = count or PAPER_RESAMPLES
    if 1 / (count + 1) > alpha:
        published = "alpha=0.05 as the paper does, or " if count == PAPER_RESAMPLES else ""
        raise MissingnessError(
            f"With n_resamples={count} the smallest p-value is 1/{count + 1}, above "
            f"alpha={alpha:g}, so the check could never fail. "
            f"Pass {published}n_resamples={math.ceil(1 / alpha) - 1} or more."
        )
    return count


def _for_column(
    option: tuple[Any, ...] | Mapping[Name, tuple[Any, ...]], column: Name
) -> tuple[Any, ...]:
    return option.get(column, ()) if isinstance(option, Mapping) else option


def _refuse(option: str, value: object, wanted: str) -> MissingnessError:
    return MissingnessError(f"{option} must be {wanted}, not {value!r}.")


def _listed(value: Any) -> tuple[Any, ...]:
    if isinstance(value, set | frozenset):
        return tuple(sorted(value, key=repr))
    single = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    return (value,) if single else tuple(value)


def _name(option: str, value: object) -> Name:
    if isinstance(value, Iterable) and not isinstance(value, str | tuple):
        raise _refuse(option, type(value).__name__, "the name of a column")
    return as_name(value)


def _names(option: str, value: object) -> tuple[Name, ...]:
    return tuple(dict.fromkeys(_name(option, each) for each in _listed(value)))


def _values(option: str, value: object) -> tuple[Any, ...]:
    values = tuple(each for each in _listed(value) if each is not None)
    if any(isinstance(each, Iterable) and not isinstance(each, str | bytes) for each in values):
        raise _refuse(option, value, "a list of values, or such a list for each column")
    return values


def _per_column(parse: Callable[[str, Any], tuple[Any, ...]]) -> Callable[[str, Any], Any]:
    def parse_either(option: str, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return parse(option, value)
        return {
            as_name(column): () if each is None else parse(option, each)
            for column, each in value.items()
        }

    return parse_either


def _zone(option: str, value: object) -> str:
    try:
        return ZoneInfo(str(value)).key
    except (KeyError, ValueError, OSError):
        zones = ["UTC", *sorted(available_timezones())]
        raise unknown_name(f"value of {option}", value, zones) from None


def _alpha(option: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < 1:
        raise _refuse(option, value, "a number above 0 and below 1")
    return float(value)


def _min_effect(option: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise _refuse(option, value, "a number from 0 to 1")
    return float(value)


def _whole_number(lowest: int, other: str | None = None) -> Callable[[str, Any], Any]:
    def parse(option: str, value: Any) -> Any:
        if isinstance(value, str) and value == other:
            return value
        whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
        if isinstance(value, bool) or not whole or value < lowest:
            or_other = f", or {other!r}" if other else ""
            raise _refuse(option, value, f"a whole number of at least {lowest}{or_other}")
        return int(value)

    return parse


def _one_of(*choices: str) -> Callable[[str, Any], str]:
    def parse(option: str, value: Any) -> str:
        if not isinstance(value, str) or value not in choices:
            raise unknown_name(f"value of {option}", value, choices)
        return value

    return parse


def _model(names: tuple[str, ...], needs: str) -> Callable[[str, Any], Any]:
    def parse(option: str, value: Any) -> Any:
        if isinstance(value, str):
            return _one_of(*names)(option, value)
        if isinstance(value, type) or not (hasattr(value, "get_params") and hasattr(value, needs)):
            wanted = f"one of {', '.join(names)}, or a scikit-learn estimator object with {needs}"
            raise _refuse(option, value, wanted)
        return value

    return parse


def _workers(option: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or value == 0 or value % 1 != 0:
        raise _refuse(option, value, "a number of workers, or -1 for one on each core")
    return int(float(value))


_PARSERS: Mapping[str, Callable[[str, Any], Any]] = {
    "target": _name,
    "columns": _names,
    "exclude": _names,
    "missing_values": _per_column(_values),
    "alpha": _alpha,
    "min_effect": _min_effect,
    "given": _per_column(_names),
    "group": _name,
    "timezone": _zone,
    "max_rows": _whole_number(SMALLEST_SAMPLE, "all"),
    "on_untested": _one_of("fail", "warn"),
    "method": _one_of("auto", "refit", "paper"),
    "learner": _model(LEARNERS, "predict"),
    "mask_learner": _model(LEARNERS, "predict"),
    "imputer": _model(IMPUTERS, "fit_transform"),
    "n_imputations": _whole_number(1),
    "n_resamples": _whole_number(1),
    "n_jobs": _workers,
    "random_state": _whole_number(0),
}
