"""CSV and its kin: finding the separator, and splitting text into rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from missingness.errors import MissingnessError
from missingness.sources.files.layout import HEAD_ROWS, Row, arrange
from missingness.sources.files.sheet import Layout, Sheet
from missingness.sources.files.subheaders import is_figure

# On a tie the earlier wins: commas also occur in names and numbers.
SEPARATORS = ("\t", "\x01", ";", "|", ",")
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[\r\n]')
HEAD_CHARACTERS = 1 << 20
LONGEST_FIELD = 1 << 30


class _QuoteError(MissingnessError):
    pass


def read_delimited(text: str, layout: Layout) -> Sheet:
    csv.field_size_limit(LONGEST_FIELD)
    text = text.replace("\0", "").removesuffix("\x1a")
    stated = SEPARATOR_LINE.match(text)
    if stated:
        text = text[stated.end() - 1 :]
    separator = layout.separator or (stated[1] if stated else _find_separator(text))
    quotings: list[dict[str, Any]] = [{}]
    if '\\"' in text:
        quotings.append({"escapechar": "\\"})
    if separator == "\t":
        quotings.append({"quoting": csv.QUOTE_NONE})
    failures = []
    for quoting in quotings:
        try:
            sheet, _ = arrange(_rows(text, separator, quoting), layout.header_line, unit="line")
        except _QuoteError as failure:
            failures.append(failure)
            continue
        sheet.separator = separator
        if len(sheet.names) == 1:
            sheet.notes.append("Read as a single column. If it has more, pass --separator.")
        return sheet
    raise failures[0]


def _rows(text: str, separator: str, quoting: dict[str, Any]) -> Iterator[Row]:
    """Each row with the line on which it starts. An unclosed quote must not swallow rows."""
    # StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True, **quoting)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise _QuoteError(
            f"Line {line} has a quote that does not close at the end of its field. "
            'Close it, and write a quote inside a field as "".'
        ) from error


def _find_separator(text: str) -> str:
    """The separator on whose number of fields the most rows agree.

    `csv.Sniffer` is misled by titles, decimal commas and files of one column.
    """

    def head(separator: str) -> list[list[str]]:
        lines = io.StringIO(text[:HEAD_CHARACTERS], newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [row for row in islice(reader, HEAD_ROWS) if "".join(row).strip()]

    def agreement(separator: str) -> tuple[float, int]:
        widths = [len(row) for row in head(separator)]
        for width, count in Counter(each for each in widths if each > 1).most_common(1):
            return count / len(widths), -widths.index(width)
        return 0.0, 0

    best = max(SEPARATORS, key=agreement)
    if agreement(best)[0] == 0 and agreement(" ")[0] == 1 and any(map(is_figure, head(" ")[-1])):
        return " "
    # In a file of one column, a stray semicolon separates nothing.
    return best if agreement(best)[0] > 0.1 else ","
