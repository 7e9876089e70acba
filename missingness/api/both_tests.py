"""MI-MCAR and MI-US under one set of options, as the command and the report run them."""

from collections.abc import Mapping
from typing import Any

from missingness.api.gates import run_test
from missingness.results import Result
from missingness.settings import parse_settings


def run_tests(data: Any, options: Mapping[str, Any]) -> dict[str, Result]:
    """MI-MCAR, and MI-US if `options` has a target. Each takes the options that apply to it."""
    for_mcar = {**options, "target": None}
    if options.get("target") is None:
        plans = [parse_settings("mi_mcar", for_mcar)]
    else:
        # With a target, `learner` is the model of the target, which MI-MCAR does not have.
        plans = [
            parse_settings("mi_mcar", {**for_mcar, "learner": None}),
            parse_settings("mi_us", {**options, "given": None}),
        ]
    # MI-US goes first, so that a misspelt target is refused before any long work.
    results = {settings.test: run_test(data, settings) for settings in reversed(plans)}
    return {settings.test: results[settings.test] for settings in plans}
