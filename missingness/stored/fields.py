"""The kinds of value in a stored baseline, with their checks."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, Field, InstanceOf, Strict, StrictInt

from missingness.options import BaselineOptions
from missingness.stored import STORED_OPTIONS


def require(condition: object, why: str) -> None:
    if not condition:
        raise ValueError(why)


def _options(plain: dict[str, Any]) -> dict[str, Any]:
    require(set(plain) <= set(STORED_OPTIONS), "unknown options")
    BaselineOptions.parse(plain)
    return dict(json.loads(json.dumps(plain, allow_nan=False, default=_refuse)))


def _zone(name: str) -> str:
    _options({"timezone": name or None})
    return name


def _refuse(value: object) -> None:
    raise ValueError(f"{type(value).__name__} is not JSON")


Number = Annotated[float, Strict(), Field(allow_inf_nan=False)]
Whole = Annotated[StrictInt, Field(ge=0, le=10**18)]
Positive = Annotated[Whole, Field(ge=1)]
Share = Annotated[Number, Field(ge=0, le=1)]
Clump = Annotated[Number, Field(ge=1, le=1e15)]
Flag = Annotated[bool, Strict()]
# pydantic's own `str` refuses half a surrogate pair, which a label from broken bytes may hold.
Label = InstanceOf[str]
StoredName = StrictInt | Label
StoredValue = StrictInt | Number | Label
StoredOptions = Annotated[dict[str, Any], AfterValidator(_options)]
Zone = Annotated[str, AfterValidator(_zone)]
