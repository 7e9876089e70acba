"""The result of MI-MCAR, MI-US and drift."""

from dataclasses import dataclass, field
from typing import Any

from missingness.options import GateOptions
from missingness.plain import Name
from missingness.results.evidence import Resampling
from missingness.results.outcome import Outcome
from missingness.results.segment import Segment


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
    weaker than `min_effect`, and so does not fail the check. `segment` is where the holes gather,
    or None where they changed evenly or no conditions describe them.
    """

    column: Name
    missing_with: tuple[Name, ...]
    related_to: tuple[Name, ...]
    p_value: float
    mutual_information: float
    effect: float
    description: str
    excused: bool = False
    segment: Segment | None = field(default=None, repr=False)
    breakdown: Breakdown | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Result(Outcome):
    """The verdict on one table. `str(result)` is the message for the person on call.

    `untested` names the columns whose holes could not be tested, and `notes` says why. `answer` is
    the summary without the test's name and outcome, and `steps` is the advice, a step at a time.
    """

    passed: bool
    p_value: float
    mutual_information: float
    effect: float
    summary: str
    findings: tuple[Finding, ...]
    untested: tuple[Name, ...]
    advice: str
    rows: int
    rows_tested: int
    settings: GateOptions = field(hash=False)
    resampling: Resampling | None = field(default=None, repr=False)
    answer: str = field(default="", repr=False, metadata={"json": False})
    steps: tuple[str, ...] = field(default=(), repr=False, metadata={"json": False})

    def __bool__(self) -> bool:
        """`assert result` must not pass on a failure."""
        return self.passed

    def _derived(self) -> dict[str, Any]:
        return {"test": self.settings.test, "settings": self.settings.to_dict()}
