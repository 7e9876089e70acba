"""The entry for `accept` that would excuse a finding."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.engines.core.conditions import values_of
from missingness.model.entries import Entry, cause_name
from missingness.model.evidence import Absence, Causes, Dependence, Rate, Shift
from missingness.model.limits import OUTAGE_GAP
from missingness.model.segment import Condition, Range, Segment, Withheld
from missingness.model.table import Kind, Role, Table
from missingness.verdict.accepting import NOT_SHOWN, rate_of, unevenness

# Standard errors of one batch's figure, so that another of its size seldom passes a ceiling.
ROOM_Z = 4.5
# Real batches differ by more than chance.
ROOM_SHARE = 0.1
LEAST_EFFECT = 0.01
# Nothing ends a baseline's incident, so the entry for an outage has a date.
OUTAGE_EXCUSED_FOR = datetime.timedelta(days=7)


def entries_for(
    found: Dependence, table: Table, others: Sequence[Dependence]
) -> tuple[Entry, Entry]:
    """For this incident, and for good. An entry for all rows takes in the column's `others`."""
    uneven = max(unevenness(each) for each in (found, *others) if each.column == found.column)
    entry, account = _entry_for(found, table, uneven), found.account
    if incident := found.incident:
        return replace(entry, since=incident.whole_since), replace(
            entry, normal_since=incident.news
        )
    if isinstance(account, Absence) or (isinstance(account, Shift) and found.gap >= OUTAGE_GAP):
        return replace(entry, until=datetime.date.today() + OUTAGE_EXCUSED_FOR), entry
    return entry, entry


def _entry_for(found: Dependence, table: Table, uneven: float) -> Entry:
    """The entry that accepts this finding, and little more."""
    value = found.value
    entry = Entry(
        found.column, found.missing_with, NOT_SHOWN if isinstance(value, Withheld) else value
    )
    if isinstance(found.account, Absence):
        return replace(entry, max_rate=1.0)
    z = math.sqrt(2 * max(len(table) * found.information, 1))
    effect = _rounded_up(max(uneven * (1 + ROOM_SHARE + ROOM_Z / z) ** 2, LEAST_EFFECT))
    if table.target is not None:
        return replace(entry, max_effect=effect)
    loose = found.splits[0].loose if found.segment else None
    if loose and isinstance(found.account, Shift):
        loose = found.segment
    closed = (_closed(each, table) for each in (loose.conditions if loose else ()))
    # An entry goes into logs and suites, so it leaves out the conditions on personal values.
    public = [each for each in closed if each and not Segment((each,)).is_personal]
    if public:
        gradual = () if isinstance(found.account, Shift) else found.splits[0].gradual
        entry = replace(
            entry, segment=Segment(tuple(public)), given=tuple(map(cause_name, gradual))
        )
    else:
        # Where the segment cannot be written, its columns still narrow the entry.
        hidden = found.segment.features if found.segment and loose else []
        causes = map(cause_name, hidden if isinstance(found.account, Causes) else ())
        entry = replace(entry, max_effect=effect, given=tuple(causes))
    rates = [rate_of(table, name, value, entry.segment) for name in found.names]
    return replace(entry, max_rate=max(map(_ceiling, rates)))


def _closed(condition: Condition, table: Table) -> Condition | None:
    """A range of times or of ids ends with the table's, or it would take in all later rows."""
    column = table[condition.feature.column]
    grows = column.kind is Kind.TIME or column.role in (Role.CLOCK, Role.ROW_ID)
    if not grows or not isinstance(condition, Range) or condition.feature.part:
        return condition
    if condition.negated:
        return None
    column = column.as_spelt() if column.in_order else column
    known = column.levels[np.isfinite(column.levels)]
    ends = zip((condition.low, condition.high), values_of(column, known[[0, -1]]), strict=True)
    low, high = (own if end is None else end for end, own in ends)
    return replace(condition, low=low, high=high)


def _ceiling(rate: Rate) -> float:
    """On the arcsine scale, where a rate's standard error does not depend on it."""
    angle = math.asin(math.sqrt(min(rate.seen, 1))) + ROOM_Z / 2 / math.sqrt(max(rate.rows, 1))
    return _rounded_up(max(math.sin(min(angle, math.pi / 2)) ** 2, rate.seen * (1 + ROOM_SHARE)))


def _rounded_up(share: float) -> float:
    """To two figures, and at most 1."""
    digits = 1 - math.floor(math.log10(share))
    return min(round(math.ceil(share * 10**digits) / 10**digits, digits), 1.0)
