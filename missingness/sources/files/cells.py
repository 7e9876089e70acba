"""From the text of a sheet to typed columns, with an account of what counted as missing."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from missingness.columns.encoding import find_holes
from missingness.columns.nested import Layout
from missingness.columns.placeholders import Words, are_places, marking_words
from missingness.columns.text.numbers import any_match, matches
from missingness.errors import MissingnessError
from missingness.model.table import Array
from missingness.model.text import join_names
from missingness.sources.files.labels import MOST_LABELS, respellings
from missingness.sources.files.sheet import Sheet, quoted
from missingness.sources.files.text_column import TextColumn
from missingness.sources.memory.source import PandasSource

FEW_LEVELS = 20
FEW_STRAYS = 10
STRAY_SHARE = 0.05


@dataclass(frozen=True)
class Spelling:
    """What the user says about how cells are written. The mappings go by column."""

    missing: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    not_missing: Mapping[str, Sequence[str]] = field(default_factory=dict)
    text: Collection[str] = ()
    ignored: Collection[str] = ()
    decimal: str | None = None
    date_order: str | None = None


@dataclass(frozen=True)
class Loaded(PandasSource):
    """A file as a source, whose `frame` has a column for each nested field already.

    `tally` says what counted as missing. `notes` say all that a clean file would not need.
    """

    frame: pd.DataFrame
    tally: str
    only_empty: bool
    notes: tuple[str, ...]
    nesting: Layout[Any]
    lines: Array

    def _lay_out(self) -> Layout[Any]:
        return replace(
            self.nesting, columns=[(str(name), each) for name, each in self.frame.items()]
        )


def interpret(sheet: Sheet, spelling: Spelling) -> Loaded:
    texts = {
        place: TextColumn(
            name,
            cells,
            missing=spelling.missing.get(name, ()),
            not_missing=spelling.not_missing.get(name, ()),
            as_text=name in spelling.text,
        )
        for place, (name, cells) in enumerate(zip(sheet.names, sheet.columns, strict=True))
        if not isinstance(cells, pd.Series)
    }
    reader = _Reader(sheet, spelling, list(texts.values()))
    columns = {}
    for place, (name, cells) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
        if name in spelling.ignored:
            columns[place] = pd.Series(np.zeros(len(sheet.lines), dtype=bool))
        else:
            columns[place] = reader.read(texts[place]) if place in texts else cells
            reader.count_holes(name, columns[place], typed=place not in texts)
    frame = pd.DataFrame(columns, copy=False).set_axis(sheet.names, axis="columns")
    notes = (*sheet.notes, *reader.notes)
    return Loaded(frame, reader.tally(), reader.only_empty, notes, sheet.nesting, sheet.lines)


class _Reader:
    """Settles each column's doubts by the habits that the rest of the file shows."""

    def __init__(self, sheet: Sheet, spelling: Spelling, columns: Sequence[TextColumn]) -> None:
        self._sheet, self._spelling = sheet, spelling
        used = [each for each in columns if each.name not in spelling.ignored]
        self._habits = {each.readings[0] for each in used if len(each.readings) == 1}
        self._markers = marking_words(map(_words, columns))
        self._holes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.notes: list[str] = []

    def read(self, column: TextColumn) -> "pd.Series[Any]":
        words = column.words
        missing = self._markers.intersection(words)
        for word, count in (column.declared | words).items():
            if word in missing or word in column.declared:
                self._holes[word][column.name] += count
        if column.is_boolean:
            return column.spread(pd.array(matches(column.texts, "(?i)true"), dtype="boolean"))
        if not column.readings:
            self._check_strays(column)
            return column.as_labels(missing, self._respell(column))
        if column.dates is not None:
            return column.spread(column.dates.values(self._date_order(column)))
        assert column.numerals is not None
        values = column.numerals.values(self._decimal_mark(column))
        if column.numerals.unit:
            self.notes.append(f"Read {column.name} as numbers in {column.numerals.unit!r}.")
        return column.spread(pd.array(values, dtype="Int64" if values.dtype.kind == "i" else float))

    def count_holes(self, name: str, values: "pd.Series[Any]", typed: bool) -> None:
        """Count what `read` has not: a typed column's nulls, and -999.0 where -999 is declared."""
        declared = self._spelling.missing.get(name, ())
        if not typed and not declared:
            return
        empty = int(find_holes(values).sum())
        if typed and empty:
            self._holes[""][name] += empty
        for value in declared:
            if count := int(find_holes(values, [value]).sum()) - empty:
                self._holes[str(value)][name] += count

    @property
    def only_empty(self) -> bool:
        return not any(self._holes)

    def tally(self) -> str:
        parts = [
            _sighting(word, counts) if word else f"{self._sheet.empty} ({counts.total():,})"
            for word, counts in sorted(self._holes.items())
        ]
        undo = " To keep a spelling as a value, pass --not-missing."
        guessed = (
            set(self._holes)
            - {""}
            - {str(value) for values in self._spelling.missing.values() for value in values}
        )
        return f"Counted as missing: {'; '.join(parts) or 'nothing'}.{undo if guessed else ''}"

    def _settled(self, column: TextColumn, stated: str | None, flag: str) -> str | None:
        if stated is not None and stated not in column.readings:
            value, place = self._example(column, ~column.fits[stated])
            raise MissingnessError(f"{column.name} holds {value} on {place}, against {flag}.")
        if stated is not None or len(column.readings) == 1 or not column.is_ambiguous:
            return stated or column.readings[0]
        usual = self._habits.intersection(column.readings)
        return usual.pop() if len(usual) == 1 else None

    def _decimal_mark(self, column: TextColumn) -> str:
        stated = self._spelling.decimal
        mark = self._settled(column, stated, f"--decimal {stated}")
        if mark is not None:
            return mark
        commas, separator = any_match(column.texts, ","), self._sheet.separator
        if separator == "," or not (commas or separator == ";"):
            return "."
        marked = matches(column.texts, "[.,]")
        value, place = self._example(column, marked)
        if not marked.all():
            raise MissingnessError(
                f"{column.name} holds {value} on {place}, which may have decimals or thousands. "
                "Pass --decimal . or --decimal , to name the decimal mark."
            )
        # Either reading puts the values in the same order, so only their unit is in doubt.
        mark = "," if commas and separator == ";" else "."
        self.notes.append(
            f"Read {value} in {column.name} with {mark!r} as the decimal mark. "
            "For the other, pass --decimal."
        )
        return mark

    def _date_order(self, column: TextColumn) -> str:
        stated = self._spelling.date_order
        order = self._settled(column, stated, f"--date-order {stated}")
        if order is not None:
            return order
        assert column.dates is not None
        value, place = self._example(column, np.not_equal(*column.dates.readings.values()))
        if len(column.texts) > 1:
            raise MissingnessError(
                f"{column.name} holds {value} on {place}, and no date shows whether the day or "
                "the month comes first. Pass --date-order dmy or --date-order mdy."
            )
        self.notes.append(f"Read {value} in {column.name} day first. If not, pass --date-order.")
        return "dmy"

    def _check_strays(self, column: TextColumn) -> None:
        """A few words must not turn numbers into labels, which explain far less."""
        if not column.fits:
            return
        fits = max(column.fits.values(), key=lambda each: int(column.counts[each].sum()))
        share = column.counts[~fits].sum() / column.counts.sum()
        if share > 0.5 or matches(column.texts, r"^0\d+$")[~fits].any():
            return
        what = "numbers" if column.dates is None else "dates"
        value, place = self._example(column, ~fits)
        if share <= STRAY_SHARE and (~fits).sum() <= FEW_STRAYS and fits.sum() > FEW_LEVELS:
            raise MissingnessError(
                f"{column.name} holds {what}, but {place} has {value}. Correct it, list it in "
                f"--missing-values, or pass --text {shlex.quote(column.name)} to read labels."
            )
        self.notes.append(
            f"Read {column.name} as labels, not {what}, for values such as {value} on {place}."
        )

    def _respell(self, column: TextColumn) -> dict[str, str]:
        if column.as_text or len(column.texts) > MOST_LABELS:
            return {}
        changes = respellings(column.texts.to_pylist(), column.counts)
        if changes:
            pairs = join_names((f"{quoted(a)} as {quoted(b)}" for a, b in changes.items()), 4)
            self.notes.append(f"Read {pairs} in {column.name}. To keep them apart, pass --text.")
        return changes

    def _example(self, column: TextColumn, among: Array) -> tuple[str, str]:
        text, row = column.first(among)
        return quoted(text), self._sheet.place(row)


def _words(column: TextColumn) -> Words:
    has_places = "NA" in column.words and are_places(column.texts[:MOST_LABELS].to_pylist())
    return Words(column.words, column.has_labels, has_places)


def _sighting(word: str, counts: Counter[str]) -> str:
    return f"{quoted(word)} in {join_names(f'{name} ({n:,})' for name, n in counts.items())}"
