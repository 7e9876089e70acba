"""Frozen records of the two classical summaries: the patterns of holes, and Little's test."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

from missingness.results import format_p
from missingness.settings import Name, to_json

LINES_SHOWN = 10


@dataclass(frozen=True)
class Pattern:
    """The columns that are missing, and the number of rows that lack just these."""

    missing: tuple[Name, ...]
    count: int


@dataclass(frozen=True)
class Patterns:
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
    notes: tuple[str, ...] = ()

    @property
    def prop_missing(self) -> dict[Name, float]:
        return {name: holes / max(self.rows, 1) for name, holes in self.n_missing.items()}

    @property
    def prop_complete(self) -> float:
        """The share of rows that a complete-case analysis keeps."""
        return self.n_complete / max(self.rows_counted, 1)

    def to_dict(self) -> dict[str, Any]:
        shares = {"prop_missing": self.prop_missing, "prop_complete": self.prop_complete}
        return dict(to_json(asdict(self) | shares))

    def sentences(self) -> list[str]:
        """What the figures say, without the lists of columns and patterns."""
        holed = sum(map(bool, self.n_missing.values()))
        if not holed:
            return [f"None of the {self.rows:,} rows has a missing value.", *self.notes]
        lines = [
            f"Columns with missing values: {holed:,} of {len(self.n_missing):,}. A complete-case "
            f"analysis keeps {self.n_complete:,} of {self.rows_counted:,} rows "
            f"({format_share(self.prop_complete)})."
        ]
        if not self.monotone:
            lines.append("The pattern is not monotone: no order of dropout explains it.")
        elif holed > 1:
            lines.append(f"The pattern is monotone. Dropout order: {_list(self.dropout_order)}.")
        lines += [f"Missing together: {_list(group)}." for group in self.together[:LINES_SHOWN]]
        return [*lines, *self.notes]

    def _tables(self) -> dict[str, list[tuple[str, str, str]]]:
        columns = [(str(name), holes) for name, holes in self.n_missing.items() if holes]
        patterns = [(_list(each.missing) or "(complete)", each.count) for each in self.patterns]
        parts = {"Column": (columns, self.rows), "Pattern": (patterns, self.rows_counted)}
        return {
            title if len(rows) <= LINES_SHOWN else f"{title} ({LINES_SHOWN} of {len(rows):,})": [
                (f"{count:,}", format_share(count / total), label)
                for label, count in rows[:LINES_SHOWN]
            ]
            for title, (rows, total) in parts.items()
            if columns
        }

    def __str__(self) -> str:
        lines = self.sentences()
        for title, rows in self._tables().items():
            table = [("Rows", "Share", title), *rows]
            lines += ["", *(f"{count:>10} {share:>7}  {label}" for count, share, label in table)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Iterable[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        tables = "".join(
            f"<table>{row('th', ('Rows', 'Share', title))}"
            f"{''.join(row('td', cells) for cells in rows)}</table>"
            for title, rows in self._tables().items()
        )
        return _notebook(self.sentences(), tables)


@dataclass(frozen=True)
class LittleResult:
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
    left_out: Mapping[Name, str] = field(hash=False)
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return dict(to_json(asdict(self)))

    def _sentences(self) -> list[str]:
        reasons = [
            f"Left out: {_list([name for name, each in self.left_out.items() if each == why])} "
            f"({why})."
            for why in dict.fromkeys(self.left_out.values())
        ]
        p_value = f"p = {self.p_value:.3g}" if self.p_value > 1e-4 else format_p(self.p_value)
        return [
            f"Little's test: chi-squared = {self.statistic:,.3f} on {self.df:,} degrees of "
            f"freedom, {p_value} ({self.n_patterns:,} patterns in {self.rows:,} "
            "rows).",
            "A small p-value speaks against MCAR. The test compares only means, and a large "
            "p-value does not confirm MCAR.",
            *reasons,
            *self.notes,
        ]

    def __str__(self) -> str:
        return "\n".join(self._sentences())

    def _repr_html_(self) -> str:
        return _notebook(self._sentences())


def format_share(share: float) -> str:
    """A percentage that rounds neither a few to none, nor most to all."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def _list(names: Sequence[Name], most: int = 12) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def _notebook(sentences: Iterable[str], after: str = "") -> str:
    text = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)
    return f'<div class="tex2jax_ignore mathjax_ignore">{text}{after}</div>'
