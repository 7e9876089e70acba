"""An expectation's options, checked and in the form that a stored suite gives back."""

import sys
from collections.abc import Mapping
from typing import Any

from great_expectations.compatibility import pydantic

from missingness.adapting import stored_baseline
from missingness.model.plain import to_json
from missingness.options import REFIT_OPTIONS, DriftOptions, GateOptions

ESTIMATORS = ("learner", "mask_learner", "imputer")
# While these wait for a suite parameter, the other options are checked against a lenient value.
STAND_INS = {"target": "target", "time": "time", "alpha": 0.5, "n_resamples": sys.maxsize}


def fields_of(model: type[GateOptions]) -> Any:
    """A base class with a field for each option.

    They are typed `Any` so that nothing is coerced, and default to None so that GX stores every
    value that was set.
    """
    fields: dict[str, Any] = dict.fromkeys(model.names(), (Any, None))
    return pydantic.create_model(f"{model.__name__}Fields", **fields)


def is_parameter(value: object) -> bool:
    return isinstance(value, dict) and "$PARAMETER" in value


def storable(model: type[GateOptions], options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, as JSON.

    GX refuses to run a suite that differs from its stored copy, so a tuple must be a list from
    the start. An estimator stays as it is: it runs in memory, and cannot be stored.
    """
    deferred = {option: value for option, value in options.items() if is_parameter(value)}
    if "method" in deferred:
        deferred |= {name: options[name] for name in REFIT_OPTIONS if name in options}
    known = {option: value for option, value in options.items() if option not in deferred}
    stored = dict(deferred)
    if model is DriftOptions and "baseline" not in deferred:
        stored["baseline"] = stored_baseline(known.pop("baseline", None))
    stand_ins = {option: value for option, value in STAND_INS.items() if option in deferred}
    if known.get("method") in (None, "auto"):
        stand_ins.pop("n_resamples", None)
    settings = model.parse(known | stand_ins)
    for option, value in known.items():
        if value is not None:
            stored[option] = value if option in ESTIMATORS else to_json(getattr(settings, option))
    return stored
