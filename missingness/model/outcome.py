"""What every public call's result has in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from missingness.model.plain import to_json
from missingness.model.text import Text

SENTENCES = {"notes", "warnings", "message", "summary", "advice", "answer", "steps", "findings"}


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
    # The sentences above are plain strings. This keeps those that name options in their parts.
    marked: Mapping[str, str] = field(
        default_factory=dict, repr=False, compare=False, metadata={"json": False}
    )

    def __post_init__(self) -> None:
        marked = dict(self.marked)

        def plain(value: Any) -> Any:
            if isinstance(value, Text):
                marked[str(value)] = value
                return str(value)
            if isinstance(getattr(value, "description", None), Text):
                return replace(value, description=plain(value.description))
            return tuple(map(plain, value)) if isinstance(value, tuple) else value

        for name in SENTENCES.intersection(vars(self)):
            object.__setattr__(self, name, plain(getattr(self, name)))
        object.__setattr__(self, "marked", marked)

    def with_parts(self, sentence: str) -> str:
        return self.marked.get(sentence, sentence)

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
