"""What a result may say of a baseline or of a crash. Results are stored, published and sent on."""

import json
import re
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from great_expectations.core import ExpectationSuite, ExpectationSuiteValidationResult

import missingness
from missingness.adapting import around, cause_of
from missingness.errors import MissingnessError

QUOTED = re.compile(r"""(?<!\w)(['"`])(.*?)(?:\1|$)""", re.DOTALL)


def without_baselines(values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` with a short description, such as `<Baseline of 600 rows...>`, for each baseline."""
    return {name: _described(value) for name, value in values.items()}


def _described(value: Any) -> Any:
    if isinstance(value, dict) and "format" in value:
        with suppress(MissingnessError):
            value = missingness.Baseline.from_dict(value)
    return repr(value) if isinstance(value, missingness.Baseline) else value


@around(ExpectationSuiteValidationResult, "__init__")
def _describe_baselines(build: Callable[..., None], result: Any, *args: Any, **kwargs: Any) -> None:
    """GX fills these without the expectation: the parameters, and results of a run that broke."""
    build(result, *args, **kwargs)
    result.suite_parameters = without_baselines(result.suite_parameters)
    for outcome in result.results or ():
        if configuration := getattr(outcome, "expectation_config", None):
            configuration.kwargs.update(without_baselines(configuration.kwargs))


@around(ExpectationSuite, "__repr__")
def _show_without_baselines(show: Callable[..., str], suite: ExpectationSuite) -> str:
    """Printing a checkpoint's result prints its suites."""
    return json.dumps(json.loads(show(suite), object_hook=_described), indent=2)


def up_to_a_value(message: str, request: str) -> str:
    """An engine's `message`, cut at the first thing that it quotes and `request` does not hold."""
    for quoted in QUOTED.finditer(message):
        if quoted[2] not in request:
            return f"{message[: quoted.start()]}(withheld)"
    return message


def crash(error: Exception) -> dict[str, Any]:
    """A failure with its cause in `result` too, which is all that some consumers pass on."""
    cause = cause_of(error, "gx_missingness")
    return {
        "success": False,
        "result": {"observed_value": None, "details": {"error": cause}},
        "exception_info": {
            "raised_exception": True,
            "exception_message": cause,
            "exception_traceback": "".join([*traceback.format_tb(error.__traceback__), cause]),
        },
    }
