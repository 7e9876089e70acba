"""What an engine found, in numbers and segments."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from missingness.model.entries import Entry
from missingness.model.limits import OUTAGE_GAP
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.segment import Feature, Labels, LinearPredictor, Segment, Value


@dataclass(frozen=True)
class Rate:
    """The share of some `rows` that is missing, and the share that the null hypothesis expects."""

    seen: float
    expected: float
    rows: float


@dataclass(frozen=True)
class Interval:
    """A share or a mean over some rows, with its 95% interval."""

    rows: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Split:
    """Where holes gather. With `among_known`, rows that lack the cause are not in `outside`.

    `effect` is this cause's own. `loose` is the segment with room at the ends of its ranges, and
    along the `gradual` features the holes do not stop at those ends but thin out.
    """

    where: Segment | LinearPredictor
    inside: Rate
    outside: Rate
    among_known: bool = False
    effect: float = 0.0
    loose: Segment | None = None
    gradual: tuple[Feature, ...] = ()

    @property
    def features(self) -> list[Feature]:
        parts = self.where.conditions if isinstance(self.where, Segment) else self.where.terms
        return [each.feature for each in parts]

    @property
    def columns(self) -> list[Name]:
        return [*dict.fromkeys(each.column for each in self.features)]


@dataclass(frozen=True)
class Runs:
    """So many stretches `along` a clock or a counter in which every value is missing.

    They are from `shortest` to `longest` rows, and hold this `share` of the holes.
    """

    along: Feature
    count: int
    shortest: int
    longest: int
    share: float
    worst: Segment


@dataclass(frozen=True)
class Causes:
    """MI-MCAR's account of one column, the strongest cause first, or in its place `runs`.

    `cells` divides the rows by the first cause: a cell is a segment, or None for the other rows,
    or for a linear predictor its quantile. `is_given` says whether any causes were accepted.
    """

    causes: tuple[Split, ...]
    cells: tuple[tuple[Segment | None, Interval], ...] = ()
    is_given: bool = False
    runs: Runs | None = None


@dataclass(frozen=True)
class Shift:
    """A change in one column. Without a `cause`, the rate changed evenly.

    `before` is the history's own rate, and `usual` its range over several periods, beside those
    `left_out`. `is_modelled` says that a cause's expected rates are worked out from another column.
    The `mix` of one column's values may give most of the change, and has the rate that it gives.
    `sides` has the history and then the batch, inside the cause and outside, or for all rows.

    With a `value`, the rates are those of that value and not of holes, and if it `is_bound` the
    history's is that of its commonest value. Holes that vanished may have been `replaced_by` one.
    A change that lasts began in the period `since`, and its history runs `until` an earlier one.
    It was found in `period`, if that is not the latest. A column may be `empty_for` all of them.
    """

    overall: Rate
    before: float
    cause: Split | None
    sides: tuple[tuple[Interval, Interval], ...]
    is_modelled: bool = False
    value: Value | None = None
    is_bound: bool = False
    replaced_by: Value | None = None
    usual: tuple[float, float] | None = None
    left_out: int = 0
    mix: tuple[Name, float] | None = None
    since: Any = None
    until: Any = None
    period: Value | None = None
    is_gradual: bool = False
    empty_for: int = 0

    @property
    def has_vanished(self) -> bool:
        return self.value is None and self.overall.seen < self.overall.expected


@dataclass(frozen=True)
class Absence:
    """A column that the batch lacks, and its rate in the baseline; None for the group."""

    before: float | None


@dataclass(frozen=True)
class Contrast:
    """MI-US's account: a `measure` of the target where a column is missing, and in similar rows.

    A "share" is of the rows whose target is in `classes`, and "above" of those above their one
    value. `values` are the two estimates in the target's units, or None where they are shares.
    The holes were tested "alone", "jointly", or as a "block" of which `fewest` or more are missing,
    and `among` the rows that have a column. `gain` is the share of the error left in predicting the
    target that the indicator removes, out of sample.
    """

    target: Feature
    measure: Literal["share", "above", "mean", "error"]
    there: Interval
    elsewhere: Interval
    values: tuple[Value, ...] | None = None
    classes: Labels | None = None
    tested: Literal["alone", "block", "jointly"] = "alone"
    among: Name | None = None
    fewest: int = 0
    gain: float = 0.0
    is_leak: bool = False


@dataclass(frozen=True)
class Prediction:
    """A refitted model sees a dependence, and the default engine, if it `searched`, does not."""

    searched: bool


@dataclass(frozen=True)
class Incident:
    """It began in the period `since`, so many periods ago.

    It has had all of today's labels from `whole_since`, and last got much worse in `news`.
    """

    since: Value
    whole_since: Value
    news: Value
    age: int = 0
    is_new: bool = True


@dataclass(frozen=True)
class Dependence:
    """One finding, before the verdict. `information` is in nats, and `effect` its share of entropy.

    `strongest` is the largest effect of one of its columns, and `gap` its widest sure difference
    in rates. It leaves out the rows of the segments `apart`, and is `accepted` by that entry.
    """

    column: Name
    missing_with: tuple[Name, ...]
    related_to: tuple[Name, ...]
    p_value: float
    information: float
    effect: float
    account: Causes | Shift | Absence | Contrast | Prediction
    strongest: float
    gap: float = 0.0
    apart: tuple[Segment, ...] = ()
    accepted: Entry | None = None
    incident: Incident | None = None

    @property
    def names(self) -> tuple[Name, ...]:
        return self.column, *self.missing_with

    @property
    def value(self) -> Value | None:
        """What stands for a hole, if the finding is about a value."""
        return self.account.value if isinstance(self.account, Shift) else None

    @property
    def splits(self) -> tuple[Split, ...]:
        if isinstance(self.account, Shift) and self.account.cause:
            return (self.account.cause,)
        return self.account.causes if isinstance(self.account, Causes) else ()

    @property
    def segment(self) -> Segment | None:
        where = self.splits[0].where if self.splits else None
        if not isinstance(where, Segment) or getattr(self.account, "runs", None):
            return None
        return replace(where, apart=self.apart)

    @property
    def is_not_applicable(self) -> bool:
        """Whether the values are missing in all rows of some labels, and in no others."""
        if not isinstance(self.account, Causes) or self.segment is None:
            return False
        cause, conditions = self.splits[0], self.segment.conditions
        are_labels = all(isinstance(x, Labels) and not x.feature.part for x in conditions)
        return are_labels and round(cause.inside.seen - cause.outside.seen, 9) == 1

    def is_alarm(self, min_effect: float) -> bool:
        return not (self.accepted or self.is_trifle(min_effect))

    def is_trifle(self, min_effect: float) -> bool:
        return is_trifle(self.strongest, self.gap, min_effect)


def with_further(
    found: Sequence[Dependence], further: Iterable[Dependence], alpha: float, min_effect: float
) -> list[Dependence]:
    """With the findings of another kind of test, for the columns that do not fail already."""
    told = {name for each in found if each.is_alarm(min_effect) for name in each.names}
    new = {x.column: x for x in further if x.p_value <= alpha and x.column not in told}
    return [*(each for each in found if each.column not in new), *new.values()]


def is_trifle(effect: float, gap: float, min_effect: float) -> bool:
    return bool(are_trifles(effect, gap, min_effect))


def are_trifles(effects: Any, gaps: Any, min_effect: float) -> Any:
    """The one rule of `min_effect`. Engines ask it too, to know where more work is worthwhile."""
    return (effects < min_effect) & (gaps < OUTAGE_GAP)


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
class Evidence:
    """What a test found in one table. `information` is the findings', unless it is given.

    `dependences` has those with a p-value of at most alpha, since to describe one takes time.
    `holed` names the columns that had holes to test. `untested` gives, for those that were passed
    over, the reason; or None where an obstacle or a warning tells it. `obstacles` say why the test
    could not run in full. The incidents of the `resolved` columns have just ended.
    """

    p_value: float = 1.0
    dependences: Sequence[Dependence] = ()
    information: float | None = None
    holed: Sequence[Name] = ()
    untested: Mapping[Name, Note | None] = field(default_factory=dict)
    obstacles: Sequence[Note] = ()
    warnings: Sequence[Note] = ()
    notes: Sequence[Note] = ()
    resampling: Resampling | None = None
    resolved: Sequence[Name] = ()

    def alarms(self, min_effect: float) -> list[Dependence]:
        """Those that would fail a check, the strongest first."""
        found = (each for each in self.dependences if each.is_alarm(min_effect))
        return sorted(found, key=lambda each: -each.effect)
