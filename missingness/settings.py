"""The options of a test: their defaults, and every check that needs no data."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, TypedDict

import numpy as np

from missingness.errors import MissingnessError, unknown_name

Name = str | int
Test = Literal["mi_mcar", "mi_us", "drift"]


class ReadOptions(TypedDict, total=False):
    """How a table is read."""

    columns: Iterable[Name] | Name | None
    exclude: Iterable[Name] | Name | None
    missing_values: Iterable[Any] | Mapping[Any, Any] | None
    group: Name | None
    max_rows: int | Literal["all"] | None
    random_state: int | None


class GateOptions(ReadOptions, total=False):
    """When a result fails."""

    alpha: float | None
    min_effect: float | None
    on_untested: Literal["fail", "warn"] | None


class TestOptions(GateOptions, total=False):
    """The options that both tests take."""

    method: Literal["auto"] | None


class McarOptions(TestOptions, total=False):
    """The options of MI-MCAR."""

    given: Iterable[Name] | Mapping[Any, Iterable[Name]] | None


OPTIONS: Mapping[Test, tuple[str, ...]] = {
    "mi_mcar": tuple(McarOptions.__annotations__),
    "mi_us": ("target", *TestOptions.__annotations__),
    "drift": tuple(GateOptions.__annotations__),
}
SMALLEST_SAMPLE = 100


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
    max_rows: int | Literal["all"] = 200_000
    on_untested: Literal["fail", "warn"] = "fail"
    method: str = "auto"
    random_state: int = 0

    def missing_values_of(self, column: Name) -> tuple[Any, ...]:
        return _for_column(self.missing_values, column)

    def given_for(self, column: Name) -> tuple[Name, ...]:
        return tuple(cause for cause in _for_column(self.given, column) if cause != column)

    def to_dict(self) -> dict[str, Any]:
        """The options that apply to this test, as strict JSON."""
        return {option: to_json(getattr(self, option)) for option in OPTIONS[self.test]}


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
    return Settings(test, **chosen)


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


_PARSERS: Mapping[str, Callable[[str, Any], Any]] = {
    "target": _name,
    "columns": _names,
    "exclude": _names,
    "missing_values": _per_column(_values),
    "alpha": _alpha,
    "min_effect": _min_effect,
    "given": _per_column(_names),
    "group": _name,
    "max_rows": _whole_number(SMALLEST_SAMPLE, "all"),
    "on_untested": _one_of("fail", "warn"),
    "method": _one_of("auto"),
    "random_state": _whole_number(0),
}
