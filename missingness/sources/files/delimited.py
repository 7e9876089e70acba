"""CSV and its kin: finding the separator, and splitting text into rows."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from missingness.errors import MissingnessError
from missingness.model.table import Array
from missingness.sources.files.layout import HEAD_ROWS, Grid, find_table
from missingness.sources.files.sheet import Hints, Sheet
from missingness.sources.files.subheaders import is_figure

# On a tie the earlier wins: commas also occur in names and numbers.
SEPARATORS = ("\t", "\x01", ";", "|", ",")
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[\r\n]')
HEAD_CHARACTERS = 1 << 20
LONGEST_FIELD = 1 << 30
BLOCK_BYTES = 1 << 20
QUOTE, LINE_FEED, RETURN = b'"\n\r'


def read_delimited(text: str, layout: Hints) -> Sheet:
    csv.field_size_limit(LONGEST_FIELD)
    text = text.replace("\0", "").removesuffix("\x1a")
    stated = SEPARATOR_LINE.match(text)
    if stated:
        text = text[stated.end() - 1 :]
    separator = layout.separator or (stated[1] if stated else _find_separator(text))
    data = text.encode()
    if separator in SEPARATORS and _has_standard_quotes(data, separator):
        grid = _grid(data, separator)
    else:
        grid = _grid(_standardise(data, separator), ",")
    sheet, _ = find_table(grid, layout.header_line, unit="line")
    sheet.separator = separator
    if len(sheet.names) == 1:
        sheet.notes.append("Read as a single column. If it has more, pass --separator.")
    return sheet


def _has_standard_quotes(data: bytes, separator: str) -> bool:
    """Whether quotes only enclose whole fields. Arrow lets an unclosed one swallow rows."""
    quotes = _places(data, QUOTE)
    outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
    # Past either end of the data, the quote itself stands in for its neighbour.
    neighbours = np.frombuffer(data, np.uint8).take(outside, mode="clip").tobytes()
    return len(quotes) % 2 == 0 and not neighbours.translate(None, f'"\n\r{separator}'.encode())


def _standardise(data: bytes, separator: str) -> bytes:
    """The same rows on the same lines, with commas and standard quotes."""
    quotings: list[dict[str, Any]] = [{}]
    if b'\\"' in data:
        quotings.append({"escapechar": "\\"})
    if separator == "\t":
        quotings.append({"quoting": csv.QUOTE_NONE})
    failures = []
    for quoting in quotings:
        # StringIO would hold four bytes for each character.
        lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
        reader = csv.reader(
            lines, delimiter=separator, skipinitialspace=True, strict=True, **quoting
        )
        standard = io.TextIOWrapper(written := io.BytesIO(), encoding="utf-8", newline="")
        writer, line = csv.writer(standard), 1
        try:
            for cells in reader:
                writer.writerow(cells)
                line = reader.line_num + 1
        except csv.Error:
            failures.append(line)
        else:
            standard.flush()
            return written.getvalue()
    raise MissingnessError(
        f"Line {failures[0]} has a quote that does not close at the end of its field. "
        'Close it, and write a quote inside a field as "".'
    )


def _grid(data: bytes, separator: str) -> Grid:
    """The rows of text with standard quotes. Arrow splits them, but cannot tell their lines."""
    returns = _places(data, RETURN)
    lone = returns[np.frombuffer(data, np.uint8).take(returns + 1, mode="clip") != LINE_FEED]
    starts = np.sort(np.concatenate([[-1], _places(data, LINE_FEED), lone]), kind="stable") + 1
    starts = starts[starts < len(data)]
    unquoted = np.searchsorted(_places(data, QUOTE), starts) % 2 == 0
    bounds = np.append(starts[unquoted], len(data))

    def cells(row: int) -> list[str]:
        text = data[bounds[row] : bounds[row + 1]].decode()
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True))

    def columns(width: int) -> tuple[list[pa.ChunkedArray], Array]:
        even = np.ones(len(bounds) - 1, dtype=bool)

        def skip(row: Any) -> str:
            even[row.number - 1] = False
            return "skip"

        names = list(map(str, range(width)))
        block = max(BLOCK_BYTES, 2 * int(np.diff(bounds).max()))
        # Arrow drops the line feed of a quoted line end that two blocks share.
        while not unquoted.all() and RETURN in data[block - 1 :: block]:
            block += block // 16 + 1
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            # With threads, Arrow does not number the rows that it skips.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=not unquoted.all(),
                ignore_empty_lines=False,
                invalid_row_handler=skip,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
        return table.columns, even

    return Grid(np.flatnonzero(unquoted) + 1, cells, columns)


def _places(data: bytes, byte: int) -> Array:
    # Looking for one is several times quicker than listing none.
    return np.flatnonzero(np.frombuffer(data if byte in data else b"", np.uint8) == byte)


def _find_separator(text: str) -> str:
    """The separator on whose number of fields the most rows agree.

    `csv.Sniffer` is misled by titles, decimal commas and files of one column.
    """
    lines = io.StringIO(text[:HEAD_CHARACTERS], newline="")

    def head(separator: str) -> list[list[str]]:
        lines.seek(0)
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
