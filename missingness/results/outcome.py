"""What every public call's result has in common."""

from dataclasses import dataclass, field, fields
from typing import Any

from missingness.plain import to_json


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """`str()` gives its message, and a notebook shows it as a page.

    `notes` say what else shaped it. `warnings` are those that were also issued as a
    `MissingnessWarning`.
    """

    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = field(default=(), repr=False)
    message: str = field(default="", repr=False)
    html: str = field(default="", repr=False, metadata={"json": False})

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON."""
        shown = (each.name for each in fields(self) if each.metadata.get("json", True))
        return dict(to_json({**{name: getattr(self, name) for name in shown}, **self._derived()}))

    def _derived(self) -> dict[str, Any]:
        """What `to_dict` holds besides the fields, or in their place."""
        return {}

    def __str__(self) -> str:
        return str(self.message)

    def _repr_html_(self) -> str:
        return self.html
