"""Telling a file's format by its content, since names and endings mislead."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa

from missingness.errors import MissingnessError
from missingness.sources.files.delimited import read_delimited
from missingness.sources.files.records import read_records
from missingness.sources.files.sheet import Layout, Sheet
from missingness.sources.files.workbook import read_workbook

STANDARD_INPUT = "-"
MOST_BYTES = 4 << 30
UNPACKERS: Mapping[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
PARQUET, ZIP, OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Tables hold little prose, so a free choice among all code pages often picks an exotic one.
ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_32"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949"),
]
CONTROL = re.compile(r"[\x02-\x08\x0e-\x19]")
JSON_START = re.compile(r'\s*(?:(?://|#|```).*[\r\n]\s*+)*+(?:\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$')
MARKUP_START = re.compile(r"\s*<(!doctype|html|\?xml)", re.IGNORECASE)
NOT_A_TABLE = "It is not a CSV, TSV, Parquet, Excel or JSON Lines file."


def open_file(path: str, layout: Layout) -> Sheet:
    """The table in the file at `path`, or on standard input for "-"."""
    try:
        sheet = _open(path, layout)
    except OSError as error:
        raise MissingnessError(f"{error.strerror or error}.") from error
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise MissingnessError(f"It is damaged or cut short ({error}).") from error
    if not len(sheet.lines):
        raise MissingnessError("It has a header and no rows." if sheet.names else "It is empty.")
    return sheet


def _open(path: str, layout: Layout) -> Sheet:
    if path == STANDARD_INPUT:
        data = _bounded(sys.stdin.buffer)
    elif Path(path).is_dir():
        if not any(Path(path).rglob("*.parquet")):
            raise MissingnessError("It is a folder with no Parquet files. Name a file in it.")
        return _read_parquet(Path(path))
    else:
        with Path(path).open("rb") as file:
            if file.peek(len(PARQUET)).startswith(PARQUET) and file.seekable():
                return _read_parquet(file)
            data = _bounded(file)
    for magic, unpack in UNPACKERS.items():
        if data.startswith(magic):
            data = _bounded(unpack(io.BytesIO(data)))
    if data.startswith(ZIP):
        data = _unzip(data)
    if data.startswith((ZIP, OLD_EXCEL)):
        return read_workbook(data, layout)
    if layout.sheet is not None:
        raise MissingnessError("It is not a workbook, so --sheet does not apply.")
    if data.startswith(PARQUET):
        return _read_parquet(io.BytesIO(data))
    return _read_text(data, layout)


def _bounded(stream: Any) -> bytes:
    held = io.BytesIO()
    while block := stream.read(1 << 24):
        held.write(block)
        if held.tell() > MOST_BYTES:
            raise MissingnessError(
                f"It holds over {MOST_BYTES >> 30} GiB. Pass a part of it, or save it as Parquet."
            )
    return held.getvalue()


def _unzip(data: bytes) -> bytes:
    """The one file in an archive. A workbook is an archive too, and stays whole."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    names = [name for name in archive.namelist() if not re.search(r"^__MACOSX/|/$", name)]
    if {"[Content_Types].xml", "mimetype"} & set(names):
        return data
    if len(names) != 1:
        raise MissingnessError(f"It is an archive of {len(names)} files. Unpack the one to check.")
    try:
        return _bounded(archive.open(names[0]))
    except RuntimeError as error:
        raise MissingnessError(f"It cannot be unpacked ({error}).") from error


def _read_parquet(source: Any) -> Sheet:
    try:
        frame = pd.read_parquet(source, dtype_backend="numpy_nullable")
    except (pa.ArrowException, ValueError) as error:
        raise MissingnessError(f"It is not a whole Parquet file ({error}).") from error
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    columns = [values for _, values in frame.items()]
    lines = np.arange(1, len(frame) + 1)
    return Sheet([str(name) for name in frame], columns, lines, unit="row", empty="nulls")


def _read_text(data: bytes, layout: Layout) -> Sheet:
    text, encoding = _decode(data, layout.encoding)
    start = text[:10_000]
    if not start.strip():
        raise MissingnessError("It is empty.")
    if max(len(CONTROL.findall(start)) * 100, start.count("\0") * 2) > len(start):
        raise MissingnessError(NOT_A_TABLE)
    if MARKUP_START.match(start):
        raise MissingnessError("It holds HTML or XML, not a table. Save it as CSV.")
    sheet = read_records(text) if JSON_START.match(start) else read_delimited(text, layout)
    if layout.encoding is None and not encoding.startswith(("ascii", "utf")):
        sheet.notes.append(f"Read as {encoding}. If letters look wrong, pass --encoding.")
    return sheet


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    if encoding is None:
        matches = charset_normalizer.from_bytes(
            data, chunk_size=2048, threshold=1.0, cp_isolation=ENCODINGS, preemptive_behaviour=False
        )
        match = min(matches, key=_rank, default=None)
        if match is None:
            raise MissingnessError(f"{NOT_A_TABLE} If it is text, pass --encoding.")
        return str(match), match.encoding
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (LookupError, UnicodeError) as error:
        raise MissingnessError(f"It cannot be read with --encoding {encoding}: {error}.") from error


def _rank(match: charset_normalizer.CharsetMatch) -> tuple[bool, float, int]:
    """The library's own order suits prose: on a table it can put a code page above valid UTF-8."""
    return match.encoding != "utf_8", round(match.chaos, 2), ENCODINGS.index(match.encoding)
