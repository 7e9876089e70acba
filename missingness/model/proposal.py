"""What the search for causes hands over."""

from dataclasses import dataclass, field, replace

from missingness.model.evidence import Causes, Dependence, Split
from missingness.model.notes import Note
from missingness.model.plain import Name


@dataclass(frozen=True)
class Ground:
    """The one cause along which the holes of a `column` gather."""

    column: Name
    account: Causes

    @classmethod
    def of(cls, found: Dependence) -> "Ground":
        assert isinstance(found.account, Causes)
        return cls(found.column, replace(found.account, causes=found.splits[:1]))

    @property
    def split(self) -> Split:
        return self.account.causes[0]


@dataclass
class Proposal:
    """`reasons` go by column and then as `given` names the cause.

    `incidents` lie along an id or a timestamp. The table `had_alarms` to begin with.
    """

    had_alarms: bool = False
    reasons: dict[Name, dict[Name, Ground]] = field(default_factory=dict)
    incidents: list[Ground] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
