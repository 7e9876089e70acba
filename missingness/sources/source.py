"""What a source of rows must provide, and the plan by which it samples them."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from missingness.columns.cells import Groups
from missingness.columns.holes import Declared
from missingness.columns.nested import Layout
from missingness.model.limits import FEWEST_HOLES, OUTAGE_GAP
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.table import Array
from missingness.options import ReadOptions
from missingness.sources.tally import Tally

Read = TypeVar("Read")
Test = TypeVar("Test")
RARE_QUOTA = 2_000
RARE_SHARE = 0.25
FEWEST_UNITS_SAMPLED = 50
OUTLIER_Z = 4.0
MOST_OUTLIERS = 500


@dataclass(frozen=True)
class Census:
    """Counts over the whole table, after the rows with no target are left out."""

    rows: int
    holes: Mapping[Name, int]
    largest_unit: int = 1


@dataclass(frozen=True)
class Plan:
    """Which rows to keep: those whose draw, uniform from 0 to 1, is below one of their shares.

    Every row has the share `keep`. A row also has `missing[c]` where column c is missing, and
    `filled[c]` where it is not. Without a group, a row's draw is a hash of its values and of its
    number among identical rows. With one, it is `draw_with_units` of that and of the unit's hash.
    """

    keep: float = 1.0
    missing: Mapping[Name, float] = field(default_factory=dict)
    filled: Mapping[Name, float] = field(default_factory=dict)
    keep_units: float = 1.0


@dataclass(frozen=True)
class Sample:
    """The rows to test, as they came, and their draws unless they are the whole table.

    An engine other than Python says which of the drawn values it `counted` as holes. Times in the
    `zoneless` columns come in the zone of a session, which is how the user sees them and no fact
    about the data.
    """

    frame: pd.DataFrame
    census: Census | None = None
    plan: Plan = field(default_factory=Plan)
    draws: Array | None = None
    without_target: int = 0
    counted: Mapping[Name, Array] = field(default_factory=dict)
    zoneless: frozenset[Name] = frozenset()
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Window:
    """The rows where a column is in a half-open span, among `values`, or one of its `holes`.

    The bounds are as the column writes them: see `periods.bound`. One that is None is open.
    """

    name: Name
    spans: Sequence[tuple[Any, Any]] = ()
    values: Sequence[Any] = ()
    holes: Declared | None = None


@dataclass(frozen=True)
class OutlierTest:
    """Picks the groups that may hold an outage, in arithmetic that any engine can do."""

    rates: Mapping[Name, float]
    most_rows: int

    def __call__(self, rows: Any, holes: Sequence[Any]) -> Any:
        def is_outlying(lost: Any, rate: float) -> Any:
            excess = lost - rows * rate
            is_sure = excess * excess >= rows * (OUTLIER_Z**2 * rate * (1 - rate))
            return (lost >= FEWEST_HOLES) & (excess >= rows * OUTAGE_GAP) & is_sure

        return (rows <= self.most_rows) & any_of([*map(is_outlying, holes, self.rates.values())])

    def among(self, found: pd.DataFrame, wider: "OutlierTest") -> pd.DataFrame | None:
        """What this test picks, if that can be told from the groups that a `wider` one found."""
        if self == wider and [*self.rates] == [*wider.rates]:
            return found
        is_covered = self.most_rows == wider.most_rows and self.rates.items() <= wider.rates.items()
        if not is_covered or len(found) >= MOST_OUTLIERS:
            return None
        own = found.iloc[:, [0, 1, 2, *(3 + [*wider.rates].index(each) for each in self.rates)]]
        rows, *holes = own.iloc[:, 2:].to_numpy(float).T
        return own.iloc[np.flatnonzero(self(rows, holes))]


def any_of(tests: Sequence[Test]) -> Test:
    """By halves, since a long chain overflows the stack, and Spark Connect cannot send it."""
    half = len(tests) // 2
    either: Test = operator.or_(any_of(tests[:half]), any_of(tests[half:])) if half else tests[0]
    return either


class Source(ABC):
    """A table that can name its columns and hand over a bounded sample of its rows."""

    # Set by a caller that runs several tests on the same rows, so that they share each read.
    memo: dict[Any, Any] | None = None

    @cached_property
    def layout(self) -> Layout[Any]:
        return self.remembered("layout", self._lay_out)

    def remembered(self, key: object, read: Callable[[], Read]) -> Read:
        if self.memo is not None and key not in self.memo:
            self.memo[key] = read()
        return read() if self.memo is None else self.memo[key]

    def names(self) -> Sequence[Name]:
        return [name for name, _ in self.layout.columns]

    @abstractmethod
    def _lay_out(self) -> Layout[Any]:
        """The columns and their fields, from `nested.lay_out`."""

    def greatest(self, name: Name, count: int) -> list[Any]:
        """So many of a column's greatest distinct values, or with -1 its least one.

        This and the next two are not asked of a frame in memory.
        """
        raise NotImplementedError

    def is_zoneless(self, name: Name) -> bool:
        """Whether a column's times come in the zone of a session."""
        raise NotImplementedError

    def within(self, window: Window) -> "Source":
        raise NotImplementedError

    def place_of(self, name: Name) -> Any:
        """What a query for a finding's rows must know of a column."""
        return None

    @abstractmethod
    def count(self, tally: Tally) -> list[Groups]:
        """For each axis, exactly and in one statement. The first axis has no column."""

    @abstractmethod
    def peek(self, parts: Sequence[tuple[Any, int]], names: Sequence[Name], seed: int) -> Sample:
        """At most so many random rows of each of some parts of this table, in one statement."""

    @abstractmethod
    def outliers(
        self, by: Name, hourly: bool, test: "OutlierTest", settings: ReadOptions
    ) -> pd.DataFrame:
        """The values of `by`, or its hours, whose exact counts over the whole table meet `test`.

        The columns are the least and the greatest value, the rows, and the holes of each name in
        `test.rates`. It has the `MOST_OUTLIERS` with the most rows.
        """

    @abstractmethod
    def sample(self, names: Sequence[Name], settings: ReadOptions) -> Sample:
        """The columns `names`, in that order, on the rows whose target is known.

        Past `max_rows`, take a census, ask `plan_sample`, and follow its plan. Nulls, NaN, blank
        strings and `settings.missing_values_of(name)` all count as holes. `checked_sample` makes
        up for any that an engine reads in another way.
        """


def plan_sample(census: Census, max_rows: int) -> Plan:
    """Sample uniformly, and keep more of the holes (or values) of a column that has few."""
    if census.rows <= max_rows:
        return Plan()
    uniform = max_rows / census.rows
    most = min(RARE_QUOTA, RARE_SHARE * max_rows / 2)
    rarer = {name: min(holes, census.rows - holes) for name, holes in census.holes.items()}
    rare = {name: count for name, count in rarer.items() if 0 < count * uniform < most / 2}
    quota = min(most, RARE_SHARE * max_rows / max(len(rare), 1))
    keep = (max_rows - sum(min(count, quota) for count in rare.values())) / census.rows
    shares = {name: min(1.0, quota / count) for name, count in rare.items() if quota / count > keep}
    # Units are kept whole, unless a few of the largest would fill the sample.
    within_unit = min(1.0, max_rows / FEWEST_UNITS_SAMPLED / census.largest_unit)
    return Plan(
        keep=keep,
        missing={name: s for name, s in shares.items() if census.holes[name] == rare[name]},
        filled={name: s for name, s in shares.items() if census.holes[name] != rare[name]},
        keep_units=min(1.0, keep / within_unit),
    )


def draw_with_units(row_draws: Array, unit_draws: Array, plan: Plan) -> Array:
    """Uniform draws under which a share `keep_units` of the units supplies the uniform sample."""
    draws = unit_draws.copy()
    chosen = unit_draws < plan.keep_units
    draws[chosen] = row_draws[chosen] * plan.keep_units
    return draws
