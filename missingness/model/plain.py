"""Column names and values in the built-in types that results and stored files hold."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from numbers import Integral
from typing import Any

import numpy as np

Name = str | int


def as_name(label: object) -> Name:
    """A column label as results show it: an integer stays one, and all else becomes text."""
    return int(label) if isinstance(label, Integral) and not isinstance(label, bool) else str(label)


def to_json(value: Any) -> Any:
    """`value` in built-in types and finite numbers; whatever JSON lacks becomes its text.

    A record gives its `to_dict()`, or else its fields.
    """
    if is_dataclass(value) and not isinstance(value, type):
        own = getattr(value, "to_dict", None)
        shown = (each.name for each in fields(value) if each.metadata.get("json", True))
        return own() if own else {name: to_json(getattr(value, name)) for name in shown}
    if isinstance(value, Mapping):
        return {str(key): to_json(each) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return [to_json(each) for each in value]
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, int) else str(value)
