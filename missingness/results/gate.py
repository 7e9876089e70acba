"""The result of MI-MCAR, MI-US and drift."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from missingness.errors import MissingnessError
from missingness.model import segment as plain
from missingness.model.entries import Entry, read_entry
from missingness.model.evidence import Resampling
from missingness.model.outcome import Outcome
from missingness.model.plain import Name
from missingness.model.segment import Value
from missingness.model.table import Array
from missingness.options import GateOptions


@dataclass(frozen=True)
class Segment(plain.Segment):
    """The rows in which all `conditions` hold, `apart` from those of some accepted segments."""

    def mask(self, data: Any) -> Array:
        """For each row of a frame in memory, whether it is in the segment."""
        from missingness.sources.rows import mask_of

        return mask_of([self], data)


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
    """One dependence: whose missing values, on what, how sure and how strong.

    `p_value` is corrected for everything that was tried. `excused` is true of a finding that is
    weaker than `min_effect`, or is accepted for a `reason`, and so does not fail the check.
    `segment` is where values go missing, or None where they changed evenly or no conditions say
    where. `effects` has the effect of each column in `related_to`. A finding with a `value` is
    about the rows that hold it, as if it were missing.

    In `monitor`, `since` is the first period of its incident. `status` is "new" then and whenever
    it gets much worse, and otherwise "ongoing".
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
    effects: tuple[float, ...] = field(default=(), repr=False)
    value: Value | None = None
    reason: str | None = None
    status: Literal["new", "ongoing"] | None = None
    since: Value | None = None
    entry: Entry = field(default_factory=Entry, repr=False)
    lasting_entry: Entry = field(default_factory=Entry, repr=False, metadata={"json": False})
    at_fault: Segment | None = field(default=None, repr=False, metadata={"json": False})

    def rows(self, data: Any) -> Any:
        """The rows of the segment in which the column is missing, as the same kind of frame."""
        from missingness.sources.rows import rows_of

        return rows_of([self._rows()], data)

    def sql(self, dialect: Any) -> str:
        """Those rows as a WHERE condition, for a SQLAlchemy dialect or its name."""
        from missingness.sources.sql.conditions import where

        return where([self._rows()], dialect)

    def accept(
        self, reason: str | None = None, until: Any = None, as_normal: bool = False
    ) -> dict[str, Any]:
        """The entry for the option `accept`. It holds up to and including the day `until`.

        In `monitor` it also ends with this incident, and in `drift` that of an outage ends in a
        week. With `as_normal` it holds for good, and these rows begin a new history.
        """
        entry = (self.lasting_entry if as_normal else self.entry).to_dict()
        return read_entry(
            entry | {"reason": reason, "until": until or entry.get("until")}
        ).to_dict()

    def _rows(self) -> Segment:
        if self.at_fault is None:
            raise MissingnessError(
                f"{self.column!r} is absent from the table, so no row is at fault."
            )
        return self.at_fault


@dataclass(frozen=True, kw_only=True)
class Result(Outcome):
    """The verdict on one table. `str(result)` is the message for the person on call.

    `untested` names the columns that could not be tested, and `notes` says why. `answer` is
    the summary without the test's name and outcome, and `steps` is the advice, a step at a time.
    `missing` has each tested column's share of missing values. In `monitor`, `resolved` names the
    columns whose incident has just ended, and a failure `is_repeat` if it has nothing new to tell.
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
    missing: Mapping[Name, float] = field(default_factory=dict, repr=False, hash=False)
    resampling: Resampling | None = field(default=None, repr=False)
    resolved: tuple[Name, ...] = ()
    is_repeat: bool = field(default=False, repr=False)
    answer: str = field(default="", repr=False, metadata={"json": False})
    steps: tuple[str, ...] = field(default=(), repr=False, metadata={"json": False})

    def __bool__(self) -> bool:
        """`assert result` must not pass on a failure."""
        return self.passed

    @property
    def alarms(self) -> tuple[Finding, ...]:
        """The findings that fail the check."""
        return tuple(each for each in self.findings if not each.excused)

    @property
    def at_fault(self) -> list[Segment]:
        """The rows of each finding that fails the check."""
        return [each.at_fault for each in self.alarms if each.at_fault]

    def _derived(self) -> dict[str, Any]:
        return {"test": self.settings.test, "settings": self.settings.to_dict()}
