"""Frozen records of what a test measured."""

from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

from missingness.settings import Name, Settings, to_json

TITLES = {"mi_mcar": "MI-MCAR", "mi_us": "MI-US", "drift": "Drift"}
FINDINGS_SHOWN = 5


@dataclass(frozen=True)
class Bar:
    """A share or a mean over some rows, with its 95% interval."""

    label: str
    rows: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Breakdown:
    """The figures behind a finding: `measure` for each value or range of `by`."""

    measure: str
    by: str
    bars: tuple[Bar, ...]
    is_share: bool = True


@dataclass(frozen=True)
class Finding:
    """One dependence: whose holes, on what, how sure and how strong.

    `p_value` is corrected for everything that was tried. `excused` is true of a finding that is
    weaker than `min_effect`, and so does not fail the check.
    """

    column: Name
    missing_with: tuple[Name, ...]
    related_to: tuple[Name, ...]
    p_value: float
    mutual_information: float
    effect: float
    description: str
    excused: bool = False
    breakdown: Breakdown | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Resampling:
    """What a refitting method measured, in nats.

    The entropies are H(R) and H(R | X) for MI-MCAR, and H(Y | X) and H(Y | X, R) for MI-US.
    Under "paper", those of MI-MCAR are sums over the columns, unless the model is a joint one.
    `null_distribution` is the mutual information under each resampled mask.
    """

    entropy: float
    conditional_entropy: float
    null_distribution: tuple[float, ...]


@dataclass(frozen=True)
class Result:
    """The verdict on one table. `str(result)` is the message for the person on call.

    `untested` names the columns whose holes could not be tested, and `notes` says why, along
    with all else that shaped the result. `warnings` are the notes that were also issued as a
    `MissingnessWarning`.
    """

    passed: bool
    p_value: float
    mutual_information: float
    effect: float
    summary: str
    findings: tuple[Finding, ...]
    untested: tuple[Name, ...]
    notes: tuple[str, ...]
    advice: str
    rows: int
    rows_tested: int
    settings: Settings = field(hash=False)
    warnings: tuple[str, ...] = ()
    resampling: Resampling | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        """`assert result` must not pass on a failure."""
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with the settings used and the message."""
        fields = to_json(
            {
                **vars(self),
                "findings": [asdict(finding) for finding in self.findings],
                "resampling": self.resampling and asdict(self.resampling),
                "settings": self.settings.to_dict(),
            }
        )
        return {"test": self.settings.test, **fields, "message": str(self)}

    def __str__(self) -> str:
        lines = [self.summary]
        for rank, finding in enumerate(self.findings[:FINDINGS_SHOWN], start=1):
            lines.append(f"  {rank}. {finding.description} ({_strength(finding)})")
        if rest := self.findings[FINDINGS_SHOWN:]:
            names = ", ".join(str(finding.column) for finding in rest[:20])
            lines.append(f"  Also: {names}{', ...' if len(rest) > 20 else ''} (see the findings).")
        lines += [f"Note: {note}" for note in self.notes]
        return "\n".join([*lines, self.advice] if self.advice else lines)

    def _repr_html_(self) -> str:
        def row(tag: str, *cells: object) -> str:
            style = 'style="text-align:left"'
            inner = "".join(f"<{tag} {style}>{escape(str(cell))}</{tag}>" for cell in cells)
            return f"<tr>{inner}</tr>"

        rows = [
            row(
                "td",
                ", ".join(map(str, (finding.column, *finding.missing_with))),
                ", ".join(map(str, finding.related_to)),
                finding.description,
                _strength(finding),
            )
            for finding in self.findings
        ]
        head = row("th", "Holes in", "Related to", "Finding", "Strength")
        table = f"<table><thead>{head}</thead><tbody>{''.join(rows)}</tbody></table>"
        after = "".join(f"<p>{escape(text)}</p>" for text in (*self.notes, self.advice) if text)
        # The classes keep notebooks from reading a $ in a column name as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{escape(self.summary)}</strong></p>{table if rows else ''}{after}</div>"
        )


def format_p(p_value: float) -> str:
    return "p < 1e-15" if p_value < 1e-15 else f"p = {p_value:.2g}"


def _strength(finding: Finding) -> str:
    excuse = "; below min_effect" if finding.excused else ""
    return f"effect {finding.effect:.2g}, {format_p(finding.p_value)}{excuse}"
