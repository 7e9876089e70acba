"""A table as it stands in a file, before its cells are interpreted."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from missingness.columns import nested
from missingness.model.table import Array

# The name of the workbook's sheet that is being read or tested, for any error to give.
latest_tab = ContextVar("latest_tab", default="")


@dataclass(frozen=True)
class Hints:
    """What the user says about where the table is. None leaves it to be found."""

    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_line: int | None = None


@dataclass
class Sheet:
    """Each column is Arrow text, or a pandas series where the file itself gives it a type.

    `lines` holds each row's place in the file, and `unit` what such a place is called.
    `nesting` says which columns are fields of others.
    """

    names: list[str]
    columns: list[Any]
    lines: Array
    unit: str = "line"
    separator: str | None = None
    empty: str = "empty cells"
    notes: list[str] = field(default_factory=list)
    nesting: nested.Layout[Any] = field(default_factory=nested.Layout)

    @classmethod
    def of_fields(
        cls, nesting: nested.Layout[Any], convert: Callable[[Any], Any], lines: Array, **more: Any
    ) -> "Sheet":
        names = [str(name) for name, _ in nesting.columns]
        columns = [convert(values) for _, values in nesting.columns]
        return cls(names, columns, lines, nesting=replace(nesting, columns=[]), **more)

    def rename(self, changes: Mapping[Any, str]) -> None:
        def new(name: Any) -> Any:
            return changes.get(name, name)

        self.names = list(map(new, self.names))
        self.nesting = replace(
            self.nesting,
            parents={new(name): new(parent) for name, parent in self.nesting.parents.items()},
            partly_open=set(map(new, self.nesting.partly_open)),
            renamed={new(name): taken for name, taken in self.nesting.renamed.items()},
        )

    def lineage(self, name: Any) -> Iterator[str]:
        """A column's name, then those of the columns of which it is a field."""
        while name is not None:
            yield name
            name = self.nesting.parents.get(name)

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"


def as_text(cell: object) -> str:
    """A cell of a workbook or a JSON record, as a CSV file would spell it."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    return "" if cell is None else str(cell)


def as_column(cells: Sequence[Any]) -> Any:
    """Typed cells keep their type if they agree on one, and otherwise become text."""
    values = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds & {list, dict} or kinds in ({datetime.time}, {datetime.timedelta}):
        return pd.Series(values, dtype=object)
    if float in kinds and kinds <= {int, float}:
        with suppress(OverflowError):
            return pd.Series(values, dtype=float)
    return pa.array(map(as_text, values), pa.large_string())


def quoted(text: str, most: int = 40) -> str:
    """A cell as a message shows it: on one line, and short."""
    return repr(text if len(text) <= most else text[: most - 3] + "...")


def writable(text: str) -> str:
    """A path or an argument with its undecodable bytes as escapes, which any file can hold."""
    return text.encode(errors="backslashreplace").decode()
