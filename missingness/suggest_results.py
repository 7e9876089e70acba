"""The frozen record of what `suggest` proposes, and the lines that it prints to paste."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from missingness.results import Finding, Result
from missingness.settings import Name, Settings, to_json

GX_LINE = "suite.add_expectation(gx_missingness.ExpectMissingnessToBeCompletelyAtRandom({}))"
PANDERA_LINE = (
    "schema = pa.DataFrameSchema(checks=[pandera_checks.missing_completely_at_random({})])"
)
DEFAULTS = Settings("mi_mcar").to_dict()


@dataclass(frozen=True)
class Reason:
    """Why `cause` is proposed for the holes of `column`."""

    column: Name
    cause: Name
    description: str


@dataclass(frozen=True)
class Incident:
    """Holes in `column` that follow an id or a timestamp, `related_to`, which is never proposed."""

    column: Name
    related_to: Name
    description: str


@dataclass(frozen=True)
class Suggestion:
    """What to accept. `str(suggestion)` gives the lines to paste, each cause with its reason.

    `result` is MI-MCAR on the same table under `options`. `changed` is false if the table raised
    no alarm, so that there was nothing to look for.
    """

    result: Result
    reasons: tuple[Reason, ...] = ()
    incidents: tuple[Incident, ...] = ()
    notes: tuple[str, ...] = ()
    changed: bool = False

    @property
    def given(self) -> dict[Name, list[Name]] | list[Name]:
        """The causes to accept, with any that were passed in: ready for `mi_mcar`."""
        given = self.result.settings.given
        if isinstance(given, Mapping):
            return {column: list(causes) for column, causes in given.items()}
        return list(given) or {}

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
        return tuple(finding for finding in self.result.findings if not finding.excused)

    @property
    def options(self) -> dict[str, Any]:
        """Every option that is not at its default: `mi_mcar(data, **suggestion.options)`."""
        settings = self.result.settings
        options = {
            option: getattr(settings, option)
            for option, value in settings.to_dict().items()
            if option != "given" and value != DEFAULTS[option]
        }
        listed = {
            key: list(each) if isinstance(each, tuple) else each for key, each in options.items()
        }
        return {"given": self.given, **listed} if self.given else listed

    @property
    def summary(self) -> str:
        if not self.changed:
            if self.passed:
                return "Nothing to accept: the table passes as it is."
            return f"No accepted cause can help. {self.result.summary}"
        if self.passed:
            return "The table passes with the lines below. Accept only the causes that you expect."
        if not self.unexplained:
            return f"No dependence is left with the lines below, but {self.result.summary}"
        return "No accepted cause is enough for some holes, so the table still fails."

    @property
    def code(self) -> str:
        """The Python lines to paste into a GX suite or a Pandera schema."""
        arguments = ", ".join(
            "given=given" if option == "given" else f"{option}={to_json(value)!r}"
            for option, value in self.options.items()
        )
        checks = ["# Great Expectations", GX_LINE.format(arguments)]
        checks += ["# Pandera", PANDERA_LINE.format(arguments)]
        return "\n".join([*self._given_lines(), *checks])

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with the message."""
        fields = {
            "given": self.given,
            "group": self.group,
            "exclude": self.exclude,
            "options": self.options,
            "passed": self.passed,
            "reasons": [asdict(reason) for reason in self.reasons],
            "incidents": [asdict(incident) for incident in self.incidents],
            "unexplained": [asdict(finding) for finding in self.unexplained],
            "notes": self.notes,
        }
        return {**to_json(fields), "result": self.result.to_dict(), "message": str(self)}

    def __str__(self) -> str:
        parts = [self.summary, *([self.code] if self._has_lines else [])]
        parts += [
            "\n".join([title, *(f"  - {line}" for line in lines)])
            for title, lines in self._sections()
        ]
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        code = f"<pre>{escape(self.code)}</pre>" if self._has_lines else ""
        sections = "".join(
            f"<p>{escape(title)}</p><ul><li>{'</li><li>'.join(map(escape, lines))}</li></ul>"
            for title, lines in self._sections()
        )
        # The classes keep notebooks from reading a $ in a column name as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{escape(self.summary)}</strong></p>{code}{sections}</div>"
        )

    @property
    def _has_lines(self) -> bool:
        return self.changed and bool(self.reasons or self.notes or self.passed)

    def _given_lines(self) -> list[str]:
        given = self.given
        if not isinstance(given, dict):
            return [f"given = {given!r}"]
        why = {(reason.column, reason.cause): reason.description for reason in self.reasons}
        lines = []
        told: set[object] = set()
        for column, causes in given.items():
            reasons = [why.get((column, cause), "") for cause in causes]
            if told.issuperset(filter(None, reasons)):
                note = "  # as for the column that it goes missing with" if any(reasons) else ""
                lines.append(f"    {column!r}: {causes!r},{note}")
                continue
            lines.append(f"    {column!r}: [")
            for cause, reason in zip(causes, reasons, strict=True):
                lines.append(f"        {cause!r},{_comment(reason)}")
            lines.append("    ],")
            told.update(reasons)
        return ["given = {", *lines, "}"] if lines else []

    def _sections(self) -> list[tuple[str, list[str]]]:
        sections = {
            "Incidents (accepting an id or a timestamp would accept every future outage):": [
                incident.description for incident in self.incidents
            ],
            "Still failing (fix the load, or test only the other columns):": [
                finding.description for finding in self.unexplained
            ],
            "Notes:": [*self.notes, *self.result.notes],
        }
        return [(title, lines) for title, lines in sections.items() if lines]


def _comment(text: str) -> str:
    """A line break in a column's name must not end the comment."""
    return "  # " + "".join(each if each.isprintable() else " " for each in text) if text else ""
