"""Finding the table among titles, units, totals and empty rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from missingness.columns.conventions import is_missing_word
from missingness.columns.text.numbers import matches
from missingness.errors import MissingnessError
from missingness.model.table import Array
from missingness.sources.files.sheet import Sheet, quoted
from missingness.sources.files.subheaders import (
    count_subheaders,
    is_figure,
    is_survey_subheader,
    over_figures,
    with_subheader,
)

Row = tuple[int, list[str]]

HEAD_ROWS = 200
MOST_TITLE_ROWS = 50
MOST_SPACERS = 10
SPACER_SHARE = 0.02
YEAR = re.compile(r"(19|20)\d\d")
TOTAL = re.compile(
    r"(grand |overall )?(totals?|totale|totaal|sum|summe|gesamt|итого|合计|合計):?", re.IGNORECASE
)
REMARK = re.compile(r"```|#\s|\(\d+ rows?\b|(source|notes?|generated|exported)\b.", re.IGNORECASE)
# How a row can start if it is empty or a footer.
DOUBTFUL = rf"(?i)^($|#|{TOTAL.pattern}$|{REMARK.pattern})"


@dataclass(frozen=True)
class Grid:
    """A file's rows: the line on which each starts, and the cells of any one.

    `columns(width)` gives the rows of that many cells, and a mask of which rows those are.
    """

    lines: Array
    cells: Callable[[int], list[str]]
    columns: Callable[[int], tuple[list[pa.ChunkedArray], Array]]


def arrange(rows: Iterable[Row], header_line: int | None, unit: str) -> tuple[Sheet, list[int]]:
    """`find_table`, for rows that all have the same length."""
    lines, cells = zip(*rows, strict=True)
    columns = [pa.chunked_array([each], pa.large_string()) for each in zip(*cells, strict=True)]
    grid = Grid(np.array(lines), cells.__getitem__, lambda _: (columns, np.ones(len(lines), bool)))
    return find_table(grid, header_line, unit)


def find_table(grid: Grid, header_line: int | None, unit: str) -> tuple[Sheet, list[int]]:
    """The table in `grid`, and the places of its columns in a row. Line 0 means no header."""
    first_lines = grid.lines[: HEAD_ROWS + (header_line or 0)].tolist()
    head = [(line, grid.cells(row)) for row, line in enumerate(first_lines)]
    filled = [(line, [cell.strip() for cell in cells]) for line, cells in head if _count(cells)]
    if not filled:
        raise MissingnessError("It is empty.")
    if header_line is None:
        header_line = _find_header(filled, unit)
    header = dict(filled).get(header_line) if header_line else [""] * len(filled[0][1])
    if header is None:
        raise MissingnessError(f"--header-line is {header_line}, but no names stand there.")
    notes = []
    if above := [cells for line, cells in filled if line < header_line]:
        notes.append(
            f"The header is {unit} {header_line}; {_first(above[0])} and all else above it was "
            "skipped. To choose another, pass --header-line."
        )
    below = [row for row in filled if row[0] > header_line]
    start = header_line
    extra = count_subheaders(header, [cells for _, cells in below]) if header_line else 0
    for start, cells in below[:extra]:
        notes.append(f"Skipped {unit} {start}, which describes the columns: {_first(cells)}.")
    body = _Body(header, _width(header, below), unit)
    columns, lines = body.read(grid, start)

    if extra:
        header = with_subheader(header, below[0][1])
    names = [" ".join(unicodedata.normalize("NFC", name).split()) for name in header]
    places = []
    for place, column in enumerate(columns):
        if place < len(names) and names[place]:
            places.append(place)
        elif (row := pc.index(pc.not_equal(pc.utf8_trim_whitespace(column), ""), True).as_py()) < 0:
            continue
        elif place >= len(names):
            raise body.uneven(lines[row], len(columns), len(names))
        elif place == 0 and header_line and _numbers_rows(column):
            notes.append("Left out the first column, which has no name and numbers the rows.")
        else:
            names[place] = f"column {place + 1}"
            places.append(place)
    sheet = Sheet(
        names=[names[place] for place in places],
        columns=[columns[place] for place in places],
        lines=lines,
        unit=unit,
        notes=[*notes, *body.notes],
    )
    return sheet, places


class _Body:
    """The rows below the header, gathered into columns. No row is ever padded or cut."""

    def __init__(self, header: list[str], width: int, unit: str) -> None:
        self._header, self._width, self._unit = header, width, unit
        self._totals: set[str] = set()
        self.notes: list[str] = []

    def read(self, grid: Grid, start: int) -> tuple[list[pa.ChunkedArray], Array]:
        """The columns of the rows after line `start`, and the line of each row."""
        columns, even = grid.columns(self._width)
        doubtful = ~even
        doubtful[even] = self._may_be_no_data(columns)
        kept = self._choose_rows(grid, grid.lines > start, doubtful)
        for row in np.flatnonzero(kept & ~even).tolist():
            cells = grid.cells(row)
            if self._width > 1 or _count(cells):
                raise self.uneven(grid.lines[row], len(cells), self._width)
        places = (np.cumsum(even) - 1)[kept]
        if not even[kept].all():
            # In a single column, a line of bare separators is a hole.
            columns = [columns[0].take(pa.array(places, mask=~even[kept])).fill_null("")]
        elif len(places) and places[-1] - places[0] < len(places):
            columns = [each[places[0] : places[-1] + 1] for each in columns]
        else:
            columns = [each.filter(kept[even]) for each in columns]
        return columns, grid.lines[kept]

    def _may_be_no_data(self, columns: list[pa.ChunkedArray]) -> Array:
        """A quick sieve, which leaves few rows to be looked at one by one."""
        leads = pc.utf8_trim_whitespace(columns[0])
        found = matches(leads, DOUBTFUL)
        if (blank := np.asarray(pc.equal(leads, ""), dtype=bool)).any():
            rest = (each.filter(blank) for each in columns)
            joined = pc.binary_join_element_wise(*rest, pa.scalar("", pa.large_string()))
            found[blank] = matches(pc.utf8_trim_whitespace(joined), DOUBTFUL)
        if self._header[1 : self._width]:
            repeats = pc.equal(pc.utf8_trim_whitespace(columns[1]), self._header[1])
            found |= np.asarray(repeats, dtype=bool)
        return found

    def _choose_rows(self, grid: Grid, below: Array, doubtful: Array) -> Array:
        """Which of the rows `below` the header are data."""
        kept = below & ~doubtful
        # These rows are data only if data follows them.
        blanks, footers = [], []
        empty = repeats = 0
        for row in np.flatnonzero(below & doubtful).tolist():
            cells = grid.cells(row)
            lead = (cells[0].strip() if cells else "") or "".join(cells).strip()
            if not lead:
                empty += self._width > 1
                if self._width in (1, len(cells)):
                    blanks.append(row)
            elif self._repeats_header(cells):
                repeats += 1
            elif self._is_footer(lead, cells):
                footers.append(row)
            else:
                kept[row] = True
        last = np.flatnonzero(kept).max(initial=-1)
        for row in footers:
            kept[row] = row < last
            if row > last:
                place = f"{self._unit} {grid.lines[row]}"
                self.notes.append(f"Skipped {place}, below the table: {_first(grid.cells(row))}.")
        blanks = [row for row in blanks if row < last]
        # A few rows of empty cells space a table out. Many are records that lost every value.
        most = max(MOST_SPACERS, SPACER_SHARE * (kept.sum() + len(blanks)))
        if self._width == 1 or len(blanks) > most:
            kept[blanks] = True
            empty -= len(blanks)
        for count, what in ((empty, "Empty rows"), (repeats, "Repeats of the header")):
            if count > 0:
                self.notes.append(f"{what} skipped: {count:,}.")
        return np.asarray(kept)

    def uneven(self, line: int, found: int, expected: int) -> MissingnessError:
        fix = "Complete or remove it" if found < expected else "Quote the fields with a separator"
        return MissingnessError(
            f"{self._unit.capitalize()} {line} has {found} field{'s' * (found != 1)}, and the "
            f"header has {expected}. {fix}, or check --separator and --header-line."
        )

    def _repeats_header(self, cells: list[str]) -> bool:
        if cells[0].lstrip("\ufeff") != self._header[0]:
            return False
        return self._width > 1 and [cell.strip() for cell in cells[1:]] == self._header[1:]

    def _is_footer(self, lead: str, cells: list[str]) -> bool:
        if REMARK.match(lead):
            return _count(cells) == 1 < self._width
        if lead in self._totals or not TOTAL.fullmatch(lead):
            return False
        # A "Total" that comes again is a label like any other.
        self._totals.add(lead)
        return True


def _find_header(rows: Sequence[Row], unit: str) -> int:
    for (line, above), (_, cells) in pairwise(rows[:2]):
        if is_survey_subheader(above, cells):
            return line
    most = max(_count(cells) for _, cells in rows)
    rows = [row for row in rows if not re.match(r"#\s|```", row[1][0])] or rows
    # A frame saved with its index has no name in its first cell.
    wide = (
        place
        for place, (_, cells) in enumerate(rows)
        if _count(cells) * 2 > most or (len(cells) == most == 2 and cells[1])
    )
    best = next(wide, 0)
    for place in range(best + 1, min(len(rows) - 1, MOST_TITLE_ROWS)):
        cells = rows[place][1]
        if _count(cells) > _count(rows[best][1]) and not any(map(is_figure, cells)):
            over = over_figures(cells, [each for _, each in rows[place + 1 :]])
            if over and all(cell and not is_missing_word(cell) for cell in over):
                best = place
    line, cells = rows[best]
    over = over_figures(cells, [each for _, each in rows[best + 1 :]])
    figures = [cell for cell in over if cell and not is_missing_word(cell)]
    if figures and all(map(is_figure, figures)) and not _is_series(figures):
        raise MissingnessError(
            f"{unit.capitalize()} {line} holds values such as {quoted(figures[0])}, not column "
            f"names. Pass --header-line 0 if there is no header, or --header-line {line}."
        )
    return line


def _is_series(figures: Sequence[str]) -> bool:
    """Years, dates, and 0, 1, 2 do serve as names."""
    if all(YEAR.search(cell) for cell in figures):
        return len(set(figures)) == len(figures)
    if len(figures) < 2 or not all(cell.isdecimal() for cell in figures):
        return False
    return all(int(second) - int(first) == 1 for first, second in pairwise(figures))


def _width(header: list[str], below: Sequence[Row]) -> int:
    """The fields in a row. The header and the rows may differ by a separator at their end."""
    named = max((place + 1 for place, name in enumerate(header) if name), default=len(header))
    widths = Counter([len(header), *(len(cells) for _, cells in below)])
    return max(named, widths.most_common(1)[0][0])


def _numbers_rows(column: pa.Array) -> bool:
    whole = pc.all(pc.utf8_is_decimal(column)).as_py()
    return bool(whole and len(pc.unique(column)) == len(column))


def _count(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _first(cells: Sequence[str]) -> str:
    return quoted(next(cell for cell in cells if cell.strip()))
