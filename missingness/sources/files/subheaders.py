"""Rows below the header that describe the columns: units, and a survey's questions."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest

from missingness.columns.conventions import is_missing_word
from missingness.sources.files.labels import loosely

MOST_SUBHEADERS = 3
ROWS_COMPARED = 50
FIGURE = re.compile(r"[-+\u2212($€£]*[.,]?\d[-+\d.,:/\s'eETZ]*[%)€]?")
ROUGH_FIGURE = re.compile(r"[<>~≈≤≥]=? ?[.\d]")
QUALTRICS_ID = re.compile(r"""\{\s*["']ImportId["']""")
SURVEYMONKEY_KINDS = {"Response", "Open-Ended Response"}


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return FIGURE.fullmatch(cell.strip()) is not None


def over_figures(cells: list[str], below: Sequence[list[str]]) -> list[str]:
    """Those of `cells` that stand above a column of numbers or dates."""
    return [cell for place, cell in enumerate(cells) if _holds_figures(_values(below, place))]


def count_subheaders(header: list[str], rows: Sequence[list[str]]) -> int:
    """How many of the first `rows` are no data."""
    for place, cells in enumerate(rows[:MOST_SUBHEADERS]):
        if all(QUALTRICS_ID.match(cell) for cell in cells if cell):
            return place + 1
    count = int(bool(rows) and is_survey_subheader(header, rows[0]))
    while count < min(MOST_SUBHEADERS, len(rows) - 2):
        if not _describes(header, rows[count], rows[count + 1 :]):
            break
        count += 1
    return count


def is_survey_subheader(header: list[str], cells: list[str]) -> bool:
    """SurveyMonkey's second row lists the choices, so it can look just like a row of answers."""
    ids = [loosely(name) for name in header[:2]]
    if not ids[0] or cells[0]:
        return False
    if ids == ["respondentid", "collectorid"]:
        return not cells[1]
    return "Open-Ended Response" in cells or (ids[0] == "respondentid" and "Response" in cells)


def with_subheader(header: list[str], cells: list[str]) -> list[str]:
    """A name that spans several columns is completed by the cell below, as in "Pets: Cat"."""
    spans: Iterator[str] = accumulate(header, lambda last, name: name or last)
    pairs = zip_longest(header, cells[: len(header)], fillvalue="")
    spanned = [bool(cell and not name) for name, cell in pairs] + [False]
    return [
        ": ".join(filter(None, (span, *cells[place : place + 1])))
        if spanned[place] or (header[place] and spanned[place + 1])
        else header[place]
        for place, span in enumerate(spans)
    ]


def _describes(header: list[str], cells: list[str], below: Sequence[list[str]]) -> bool:
    """Whether the signs of a heading far outweigh those of data. In doubt, a row is data."""
    seen = {cell for row in below for cell in row}
    if set("".join(cells)) <= set("-:"):
        return seen.isdisjoint(filter(None, cells))
    signs, alike = set(), 0
    for place, (name, cell) in enumerate(zip(header, cells, strict=False)):
        values = _values(below, place)
        if not cell or is_missing_word(cell):
            if place == 0 and len(values) == len(below[:ROWS_COMPARED]):
                signs.add("")
        elif cell in seen or is_figure(cell) or ROUGH_FIGURE.match(cell):
            return False
        elif (
            _holds_figures(values)
            or loosely(cell) == loosely(name)
            or cell in SURVEYMONKEY_KINDS
            or (cell.endswith("?") and not any(each.endswith("?") for each in values))
        ):
            signs.add(cell)
        else:
            alike += _shape(cell) in map(_shape, values)
    return len(signs) > max(1, 2 * alike)


def _values(rows: Sequence[list[str]], place: int) -> list[str]:
    column = (row[place] for row in rows[:ROWS_COMPARED] if place < len(row))
    return [cell for cell in column if cell and not is_missing_word(cell)]


def _holds_figures(values: Sequence[str]) -> bool:
    return sum(map(is_figure, values)) > 0.8 * len(values)


def _shape(cell: str) -> str:
    """What "P-17" and "Q-204" have in common, or "Anna" and "Bo"."""
    return re.sub(r"\d+", "9", re.sub(r"[A-Z]+", "A", re.sub(r"[^\W\dA-Z]+", "a", cell)))
