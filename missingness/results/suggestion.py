"""What `suggest` proposes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from missingness.model.outcome import Outcome
from missingness.model.plain import Name
from missingness.options import McarOptions
from missingness.results.gate import Finding, Result


@dataclass(frozen=True)
class Reason:
    """Why `cause` is proposed for the missing values of `column`."""

    column: Name
    cause: Name
    description: str


@dataclass(frozen=True)
class Incident:
    """`column` goes missing along an id or a time, `related_to`, which is never proposed."""

    column: Name
    related_to: Name
    description: str


@dataclass(frozen=True, kw_only=True)
class Suggestion(Outcome):
    """What to accept. `str(suggestion)` gives the lines to paste, each cause with its reason.

    `result` is MI-MCAR on the same table under `options`. `changed` is false if the table raised
    no alarm, so that there was nothing to look for. `code` is the Python for GX and Pandera.
    """

    result: Result
    reasons: tuple[Reason, ...] = ()
    incidents: tuple[Incident, ...] = ()
    changed: bool = False
    summary: str = ""
    code: str = field(default="", repr=False)

    @property
    def given(self) -> dict[Name, list[Name]] | list[Name]:
        """The causes, with any that were passed in."""
        given: dict[Name, list[Name]] | list[Name] = _listed(self.result.settings.given)
        return given or {}

    @property
    def accept(self) -> list[dict[str, Any]]:
        """The entries that were passed in."""
        return [each.to_dict() for each in self.result.settings.accept]

    @property
    def group(self) -> Name | None:
        return self.result.settings.group

    @property
    def exclude(self) -> list[Name]:
        return list(self.result.settings.exclude)

    @property
    def passed(self) -> bool:
        """Whether the table passes under `options`."""
        return self.result.passed

    @property
    def unexplained(self) -> tuple[Finding, ...]:
        """The alarms that no acceptable cause ends."""
        return self.result.alarms

    @property
    def options(self) -> dict[str, Any]:
        """Every option that is not at its default: `mi_mcar(data, **suggestion.options)`."""
        settings, defaults = self.result.settings, McarOptions().to_dict()
        plain = {"accept": self.accept}
        return {
            option: plain.get(option, _listed(getattr(settings, option)))
            for option, value in settings.to_dict().items()
            if value not in (defaults[option], {})
        }

    def _derived(self) -> dict[str, Any]:
        names = ("given", "accept", "group", "exclude", "options", "passed", "unexplained")
        return {name: getattr(self, name) for name in names}


def _listed(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _listed(each) for key, each in value.items()}
    return list(value) if isinstance(value, tuple) else value
