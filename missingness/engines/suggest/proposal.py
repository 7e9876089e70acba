"""What the search for causes hands over."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from missingness.model.evidence import Causes, Evidence
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.table import Role, Table
from missingness.options import McarOptions


@dataclass(frozen=True)
class Ground:
    """How the holes of `column` follow `cause`. They may be those of a column that it goes with."""

    column: Name
    cause: Name
    account: Causes


@dataclass(frozen=True)
class Proposal:
    """The engine's part: `evidence` is MI-MCAR's on `table` under `settings`.

    `reasons` go by column, and then by the cause as `given` names it. One segment will do for the
    columns `segmented`, and those `recurring` have no end of incidents. `barred` ones are no cause.
    A table `is_tangled` if its alarms are too many to look for their causes.
    """

    table: Table
    settings: McarOptions
    evidence: Evidence
    reasons: Mapping[Name, Mapping[Name, Ground]] = field(default_factory=dict)
    incidents: Sequence[Ground] = ()
    notes: Sequence[Note] = ()
    changed: bool = False
    is_tangled: bool = False
    segmented: Sequence[Name] = ()
    recurring: Sequence[Name] = ()
    barred: Mapping[Name, Role] = field(default_factory=dict)
