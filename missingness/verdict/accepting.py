"""The option `accept`: which findings its entries excuse."""

import datetime
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from missingness.columns.matching import (
    column_named,
    feature_of,
    holding,
    is_among,
    is_same,
    meets,
    rows_in,
)
from missingness.engines.core.information import entropy
from missingness.engines.core.tails import two_by_two_tail
from missingness.engines.scan.spots import segment_of
from missingness.errors import MissingnessError
from missingness.model.entries import Entry
from missingness.model.evidence import Absence, Causes, Dependence, Evidence, Rate, Shift, Split
from missingness.model.limits import FEWEST_ROWS, OUTAGE_GAP
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.segment import Condition, Labels, Range, Segment, Value, Withheld
from missingness.model.table import Array, Spot, Table
from missingness.options import GateOptions

Settings = TypeVar("Settings", bound=GateOptions)
# In an entry, in place of a personal value.
NOT_SHOWN = "(not shown)"


def with_entries(
    evidence: Evidence,
    table: Table,
    settings: Settings,
    examine: Callable[[Table, Settings], Evidence],
    day: datetime.date | None = None,
) -> Evidence:
    """`evidence` with its accepted findings marked, and with whatever lay behind them.

    An entry's last day is compared with the tested `day`, or else with today.
    """
    _check_names(settings, table, evidence)
    today, found, notes = datetime.date.today(), list[Dependence](), list(evidence.notes)
    warnings = list(evidence.warnings)
    for each in evidence.dependences:
        if each.p_value > settings.alpha or not each.is_alarm(settings.min_effect):
            found.append(each)
            continue
        valid: dict[Name, list[Entry]] = {name: [] for name in each.names}
        for name, entry in (
            (n, e) for n in each.names for e in settings.accept if _is_for(e, n, each)
        ):
            if entry.until and entry.until < (day or today):
                notes.append(Note("entry_expired", name=name, until=entry.until))
            elif (excess := _excess(entry, name, each, table)) is None:
                valid[name].append(entry)
                if entry.until and entry.until < today:
                    warnings.append(Note("entry_outdated", name=name, until=entry.until))
            elif entry.column is not None:
                notes.append(excess)
        # Two findings of one column leave the same alarms behind.
        told = [(x.names, x.value, x.segment, x.accepted) for x in found if x.apart or x.accepted]
        left = _outcome(each, valid, table, settings, examine)
        found += [x for x in left if (x.names, x.value, x.segment, x.accepted) not in told]
    if settings.target is not None and (done := [each for each in found if each.accepted]):
        found = [*done, *_behind(done, evidence, table, settings, examine)]
    return replace(evidence, dependences=found, notes=notes, warnings=warnings)


def _outcome(
    found: Dependence,
    valid: dict[Name, list[Entry]],
    table: Table,
    settings: Settings,
    examine: Callable[[Table, Settings], Evidence],
) -> list[Dependence]:
    """The finding as accepted, and the alarms that are left without its accepted rows."""
    entries = [entry for listed in valid.values() for entry in listed]
    if not entries:
        return [found]
    # Columns that share a finding need not share their entries.
    left: dict[tuple[Entry, ...], list[Name]] = {}
    for name, own in valid.items():
        if all(entry.segment or (entry.given and "given" in settings.names()) for entry in own):
            left.setdefault(tuple(own), []).append(name)
    alarms = [
        each
        for own, names in left.items()
        for each in _apart_from(own, names, table, settings, examine)
        if each.value == found.value
    ]
    if not alarms:
        if _lies_elsewhere(found, entries, table):
            return [found]
        return [
            replace(found, accepted=max(entries, key=lambda each: _overlap(each, found, table)))
        ]
    name = next(name for name, own in valid.items() if own)
    told = (_as_accepted(found, name, entry, table, settings.alpha) for entry in valid[name])
    return [*alarms, *filter(None, told)]


def _lies_elsewhere(found: Dependence, entries: Sequence[Entry], table: Table) -> bool:
    """Whether the other rows are the worse ones. Alone they may look even, and so pass."""
    masks = [rows_in(entry.segment, table) for entry in entries if entry.segment]
    if len(masks) < len(entries):
        return False
    if not isinstance(found.account, Causes):
        return table.draws is not None and _names_other_labels(found, entries, table)
    rest, own = ~np.any(masks, axis=0), rows_in(found.segment or Segment(()), table)
    outside, *inside = (rate_of(table, found.column, None, each).seen for each in (rest, *masks))
    return outside > max(inside) and 2 * (own & rest).sum() > own.sum()


def _names_other_labels(found: Dependence, entries: Sequence[Entry], table: Table) -> bool:
    """Exact counts may have found a label of which a sample has too few rows to fail again."""
    accepted = [_in_table(entry.segment, table) for entry in entries if entry.segment]
    labels, *more = found.segment.conditions if found.segment else (None,)
    if more or not isinstance(labels, Labels) or labels.negated:
        return False
    own = (x for each in accepted for x in each.conditions if x.feature == labels.feature)
    named = [value for each in own if isinstance(each, Labels) for value in each.values]
    taken = np.any([rows_in(each, table) for each in accepted], axis=0)
    for value in (each for each in labels.values if not is_among(each, named)):
        rows = rows_in(Segment((replace(labels, values=(value,)),)), table)
        if rows.sum() < FEWEST_ROWS and (rows & taken).sum() <= OUTAGE_GAP * rows.sum():
            return True
    return False


def _apart_from(
    entries: Sequence[Entry],
    names: Sequence[Name],
    table: Table,
    settings: Settings,
    examine: Callable[[Table, Settings], Evidence],
) -> list[Dependence]:
    apart = tuple(_in_table(entry.segment, table) for entry in entries if entry.segment)
    rest = table.part(~np.any([rows_in(each, table) for each in apart], axis=0)) if apart else table
    rest = replace(rest, spots=tuple(x for x in table.spots if not _takes_in(apart, x, table)))
    tested = max(sum(each.holes > 0 for each in table.columns), len(names))
    # The columns keep the share of alpha that they had.
    again = settings.but(columns=tuple(names), alpha=settings.alpha * len(names) / tested)
    if (gradual := [x for entry in entries for x in entry.given]) and "given" in settings.names():
        given = {each.name: settings.given_for(each.name) for each in table.columns}
        again = again.but(given=given | {name: (*given[name], *gradual) for name in names})
    return [
        replace(each, apart=apart, p_value=each.p_value * tested / len(names))
        for each in examine(rest, again).alarms(settings.min_effect)
        if each.p_value <= again.alpha
    ]


def _takes_in(segments: Sequence[Segment], spot: Spot, table: Table) -> bool:
    """Whether the segments name a spot, or hold any of its rows at hand."""
    where = spot.where
    own = [[x for x in each.conditions if x.feature.column == where.name] for each in segments]
    if any(listed and all(meets(x, where).all() for x in listed) for listed in own):
        return True
    rows = rows_in(segment_of(spot), table)
    return any(rows.any() and rows_in(each, table)[rows].mean() >= OUTAGE_GAP for each in segments)


def _behind(
    accepted: Sequence[Dependence],
    evidence: Evidence,
    table: Table,
    settings: Settings,
    examine: Callable[[Table, Settings], Evidence],
) -> Sequence[Dependence]:
    """MI-US stops looking once it has an alarm, so the other columns are tested again."""
    names = {name for each in accepted for name in each.names}
    if not (rest := tuple(name for name in evidence.holed if name not in names)):
        return [each for each in evidence.dependences if each.column not in names]
    again = settings.but(columns=rest)
    behind = examine(table, again)
    new = [each for each in behind.dependences if each.column not in names]
    return with_entries(replace(behind, dependences=new), table, again, examine).dependences


def _is_for(entry: Entry, name: Name, found: Dependence) -> bool:
    value, account = found.value, found.account
    has_fallen = isinstance(account, Shift) and (
        account.has_vanished or any(x.inside.seen < x.inside.expected for x in found.splits)
    )
    if entry.only and (has_fallen or isinstance(account, Absence)):
        return False
    if entry.value is None:
        return entry.covers(name) and (value is None or entry.column is None)
    is_hidden = entry.value == NOT_SHOWN and isinstance(value, Withheld)
    return entry.covers(name) and value is not None and (is_hidden or is_same(entry.value, value))


def _excess(entry: Entry, name: Name, found: Dependence, table: Table) -> Note | None:
    """What passes a ceiling of the entry, if anything does."""
    # A model is tried with nulls, and sees blank text or a placeholder as a value.
    if entry.only and column_named(table, name, "accept").stored.holes:
        return Note("entry_only_nulls", name=name)
    if entry.max_effect is not None and (effect := unevenness(found)) > entry.max_effect:
        return Note("entry_effect", name=name, effect=effect, most=entry.max_effect)
    if isinstance(found.account, Absence):
        rate = 1.0 if entry.segment is None else math.inf
    else:
        rate = rate_of(table, name, found.value, entry.segment).seen
    if entry.column is None and isinstance(found.account, Shift):
        # A floor under small changes does not excuse the loss of many holes.
        rate = max(rate, found.account.overall.expected)
    if entry.max_rate is not None and rate > entry.max_rate:
        return Note("entry_rate", name=name, share=min(rate, 1.0), most=entry.max_rate)
    return None


def unevenness(found: Dependence) -> float:
    """How strongly the holes follow other columns. An even change does not at all."""
    if isinstance(found.account, Shift | Absence):
        return max((each.effect for each in found.splits), default=0.0)
    return max(found.effect, found.strongest)


def rate_of(table: Table, name: Name, value: Value | None, rows: Segment | Array | None) -> Rate:
    """In the whole table. Its `rows` are those at hand that the rate rests on."""
    column = column_named(table, name, "accept")
    chosen = table.rows_for(column)
    if rows is not None:
        chosen = chosen & (rows_in(rows, table) if isinstance(rows, Segment) else rows)
    weights = 1 / np.where(column.missing, column.keep_missing, column.keep_filled)[chosen]
    share = float(
        weights @ meets(holding(column, value), column)[chosen] / max(weights.sum(), 1e-9)
    )
    return Rate(share, share, weights.sum() * max(column.keep_missing, column.keep_filled))


def _overlap(entry: Entry, found: Dependence, table: Table) -> float:
    """How many of a finding's holes an entry takes in."""
    if entry.segment is None or isinstance(found.account, Absence):
        return math.inf
    rate = rate_of(table, found.column, found.value, entry.segment)
    return rate.seen * rate.rows


def _as_accepted(
    found: Dependence, name: Name, entry: Entry, table: Table, alpha: float
) -> Dependence | None:
    """The accepted part of a finding, which has others that still fail, if that part shows."""
    if entry.segment is None:
        return None if entry.given else replace(found, column=name, missing_with=(), accepted=entry)
    segment = _in_table(entry.segment, table)
    rows = rows_in(segment, table)
    inside, outside, whole = (rate_of(table, name, None, each) for each in (rows, ~rows, None))
    if inside.seen <= outside.seen or found.value is not None or segment.is_personal:
        return None
    counts = (np.array([x]) for each in (inside, whole) for x in (each.seen * each.rows, each.rows))
    if (p_value := float(np.exp(two_by_two_tail(*counts)[0]))) > alpha:
        return None
    within = sum(each.rows * float(entropy(each.seen)) for each in (inside, outside)) / whole.rows
    information = float(entropy(whole.seen)) - within
    effect = information / float(entropy(whole.seen))
    related = tuple(dict.fromkeys(each.column for each in segment.features))
    account = Causes((Split(segment, inside, outside, effect=effect, loose=segment),))
    sizes = information, effect
    return Dependence(name, (), related, p_value, *sizes, account, effect, accepted=entry)


def _in_table(segment: Segment, table: Table) -> Segment:
    """With its features as the table stores them, and its personal values withheld."""

    def own(condition: Condition) -> Condition:
        column = column_named(table, condition.feature.column, "accept")
        condition = replace(condition, feature=feature_of(column, condition.feature.part))
        if column.personal and isinstance(condition, Labels):
            return replace(condition, values=tuple(Withheld(None, x) for x in condition.values))
        if column.personal and isinstance(condition, Range):
            low, high = (
                x if x is None else Withheld(None, x) for x in (condition.low, condition.high)
            )
            return replace(condition, low=low, high=high)
        return condition

    return Segment(tuple(map(own, segment.conditions)))


def _check_names(settings: GateOptions, table: Table, evidence: Evidence) -> None:
    absent = {
        str(each.column) for each in evidence.dependences if isinstance(each.account, Absence)
    }
    for entry in settings.accept:
        if entry.segment and settings.target is not None:
            raise MissingnessError(
                "MI-US accepts a column by its max_effect, and takes no segment."
            )
        features = entry.segment.features if entry.segment else []
        names: Iterable[Name | None] = (
            entry.column,
            *entry.missing_with,
            *(x.column for x in features),
        )
        # `tolerance` has an entry for each of its columns, and a gate may read fewer.
        for name in names if table.rows and not entry.only else ():
            if name is not None and str(name) not in absent:
                column_named(table, name, "accept")
