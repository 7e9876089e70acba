"""What the plugins for GX and Pandera share."""

import functools
import logging
import os
from collections.abc import Callable, Mapping
from typing import Any

import missingness
from missingness.errors import MissingnessError, MissingnessWarning


def around(owner: type, name: str) -> Callable[[Callable[..., Any]], None]:
    """Call the decorated function in place of a method, with that method as its first argument.

    It is for where a framework has no hook for a plugin.
    """

    def install(function: Callable[..., Any]) -> None:
        method = getattr(owner, name)

        @functools.wraps(method)
        def replacement(*args: Any, **kwargs: Any) -> Any:
            return function(method, *args, **kwargs)

        setattr(owner, name, replacement)

    return install


def cause_of(error: Exception, logger: str) -> str:
    """What a result may say of a crash."""
    logging.getLogger(logger).debug("The test could not run.", exc_info=error)
    if isinstance(error, MissingnessError | MissingnessWarning):
        return str(error)
    return (
        f"{type(error).__name__}. Its message can quote the data, so it is only logged, "
        f"at level DEBUG on the logger {logger}."
    )


def refuse_estimators(options: Mapping[str, Any], stored: str, instead: str) -> None:
    for option, value in options.items():
        if hasattr(value, "get_params"):
            raise MissingnessError(
                f"A {stored} cannot be stored with {option}={value!r}, which is an object. "
                f"Give {option} by name, or {instead}."
            )


def stored_baseline(baseline: object) -> str | dict[str, Any]:
    """Its path, or its content as JSON."""
    if isinstance(baseline, str | os.PathLike):
        return os.fsdecode(baseline)
    if isinstance(baseline, missingness.Baseline):
        return baseline.to_dict()
    if not isinstance(baseline, Mapping):
        raise MissingnessError(
            f"baseline must be a Baseline or the path of one, not {type(baseline).__name__}. "
            "Make one with missingness.Baseline.fit(data)."
        )
    missingness.Baseline.from_dict(baseline)
    return dict(baseline)


def run_check(test: str, data: Any, options: Mapping[str, Any]) -> "missingness.Result":
    """The public function of that name, with `options` as they are stored."""
    if isinstance(options.get("baseline"), Mapping):
        options = {**options, "baseline": missingness.Baseline.from_dict(options["baseline"])}
    result: missingness.Result = getattr(missingness, test)(data, **options)
    return result
