"""The two classical summaries: the patterns of holes, and Little's test."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from missingness.model.outcome import Outcome
from missingness.model.plain import Name


@dataclass(frozen=True)
class Pattern:
    """The columns that are missing, and the number of rows that lack just these."""

    missing: tuple[Name, ...]
    count: int


@dataclass(frozen=True, kw_only=True)
class Patterns(Outcome):
    """Where a table's holes are.

    `n_missing` and `prop_missing` go by column, the worst first, and `patterns` has the commonest
    first. `together` lists groups of columns whose holes all but coincide. In a `monotone` table,
    a row that lacks a column of `dropout_order` lacks every later one.

    In a sample, the columns' figures count all `rows`, and the rest count `rows_counted`.
    """

    rows: int
    rows_counted: int
    n_missing: Mapping[Name, int] = field(hash=False)
    patterns: tuple[Pattern, ...] = field(repr=False)
    together: tuple[tuple[Name, ...], ...]
    monotone: bool
    dropout_order: tuple[Name, ...]
    n_complete: int

    @property
    def prop_missing(self) -> dict[Name, float]:
        return {name: holes / max(self.rows, 1) for name, holes in self.n_missing.items()}

    @property
    def prop_complete(self) -> float:
        """The share of rows that a complete-case analysis keeps."""
        return self.n_complete / max(self.rows_counted, 1)

    def _derived(self) -> dict[str, Any]:
        return {"prop_missing": self.prop_missing, "prop_complete": self.prop_complete}


@dataclass(frozen=True, kw_only=True)
class LittleResult(Outcome):
    """Little's test of whether the columns' means differ between patterns of holes.

    `left_out` gives the reason for each column whose values were not compared. The holes of such
    a column still tell the patterns apart.
    """

    statistic: float
    df: int
    p_value: float
    n_patterns: int
    rows: int
    columns: tuple[Name, ...]
    left_out: Mapping[Name, str] = field(default_factory=dict, hash=False)
