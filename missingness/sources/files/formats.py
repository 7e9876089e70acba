"""Telling a file's format by its content, since names and endings mislead."""

import io
import re
import sys
from pathlib import Path

import chardet

from missingness.errors import MissingnessError
from missingness.sources.files.delimited import read_delimited
from missingness.sources.files.packing import read_bounded, unpack
from missingness.sources.files.parquet import PARQUET, read_folder, read_parquet
from missingness.sources.files.records import read_records
from missingness.sources.files.sheet import Hints, Sheet
from missingness.sources.files.statistics import program_of, read_statistics
from missingness.sources.files.workbook import read_workbook

STANDARD_INPUT = "-"
ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Tables hold little prose, so a free choice among all code pages often picks an exotic one.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "latin-1", "cp1251", "cp932", "gb18030", "cp949"),
]
# chardet judges by letters, and columns of figures would drown the few that a table has.
FIGURES = re.compile(rb"[-\d\s,.:;|]{3,}")
CONTROL = re.compile(r"[\x02-\x08\x0e-\x19]")
JSON_START = re.compile(
    r'\s*(?:(?://|#|```).*[\r\n]\s*+)*+(?:(?:\[\s*)*+\{\s*["}]|(?:\[\s*){3})|\s*\[\s*\]\s*$'
)
MARKUP_START = re.compile(r"\s*<(!doctype|html|\?xml)", re.IGNORECASE)
NOT_A_TABLE = "It is not a CSV, TSV, Parquet, Excel, JSON Lines, Stata, SAS or SPSS file."


def open_file(path: str, layout: Hints) -> Sheet:
    """The table in the file at `path`, or on standard input for "-"."""
    try:
        sheet = _open(path, layout)
    except OSError as error:
        raise MissingnessError(f"{error.strerror or error}.") from error
    if not len(sheet.lines):
        raise MissingnessError("It has a header and no rows." if sheet.names else "It is empty.")
    return sheet


def _open(path: str, layout: Hints) -> Sheet:
    if path == STANDARD_INPUT:
        data = read_bounded(sys.stdin.buffer)
    elif Path(path).is_dir():
        return read_folder(Path(path))
    else:
        with Path(path).open("rb") as file:
            if file.peek(len(PARQUET)).startswith(PARQUET) and file.seekable():
                return read_parquet(file)
            data = read_bounded(file)
    data = unpack(data)
    if data.startswith((ZIP, OLD_EXCEL)):
        return read_workbook(data, layout)
    if layout.sheet is not None:
        raise MissingnessError("It is not a workbook, so --sheet does not apply.")
    if data.startswith(PARQUET):
        return read_parquet(io.BytesIO(data))
    if program := program_of(data):
        return read_statistics(data, program, layout)
    return _read_text(data, layout)


def _read_text(data: bytes, layout: Hints) -> Sheet:
    text, encoding = _decode(data, layout.encoding)
    start = text[:10_000]
    if not start.strip():
        raise MissingnessError("It is empty.")
    if max(len(CONTROL.findall(start)) * 100, start.count("\0") * 2) > len(start):
        raise MissingnessError(NOT_A_TABLE)
    if MARKUP_START.match(start):
        raise MissingnessError("It holds HTML or XML, not a table. Save it as CSV.")
    sheet = read_records(text) if JSON_START.match(start) else read_delimited(text, layout)
    if layout.encoding is None and not (text.isascii() or encoding.startswith("utf")):
        sheet.notes.append(f"Read as {encoding}. If letters look wrong, pass --encoding.")
    return sheet


def _decode(data: bytes, stated: str | None) -> tuple[str, str]:
    encoding = (
        stated
        or chardet.detect(
            FIGURES.sub(b" ", data),
            max_bytes=len(data) + 1,
            include_encodings=ENCODINGS,
            prefer_superset=True,
            compat_names=False,
        )["encoding"]
    )
    try:
        # chardet names nothing for text with control characters, such as Hive's separator.
        return data.decode(encoding or "utf-8").removeprefix("\ufeff"), encoding or "utf-8"
    except (LookupError, UnicodeError) as error:
        raise MissingnessError(
            f"It cannot be read with --encoding {stated}: {error}."
            if stated
            else f"{NOT_A_TABLE} If it is text, pass --encoding."
        ) from error
