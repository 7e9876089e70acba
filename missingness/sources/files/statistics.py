"""The files of Stata, SAS and SPSS, and the names of those of other statistics programs."""

import codecs
import io
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from missingness.columns.conventions import DOUBTFUL
from missingness.errors import MissingnessError, import_extra
from missingness.sources.files.sheet import Hints, Sheet

# A table, and the labels of each column's codes.
Labelled = tuple[pd.DataFrame, Mapping[Any, Mapping[Any, str]]]

PROGRAMS = {
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\x00-\x1f]",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "SPSS": rb"\$FL[23]",
    "R": rb"RD[ABX][23]\n|[ABX]\n(\x00{3}[\x02\x03]|[23]\n\d{6}\n)",
    "SAS CPORT": rb"\*\*COMPRESSED\*\*",
    "SPSS portable": rb"(?s).{200,500}SPSSPORT",
    "MATLAB": rb"MATLAB \d\.\d MAT-file",
    "JMP": rb"\xff\xff\x00\x00[\x03\x07]\x00",
    "HDF5": rb"\x89HDF\r\n",
}
# Of pyreadstat. pandas misreads the zeros and times of a transport file.
READERS = {"SAS": "read_sas7bdat", "SAS transport": "read_xport", "SPSS": "read_sav"}


def program_of(data: bytes) -> str | None:
    return next((name for name, start in PROGRAMS.items() if re.match(start, data)), None)


def read_statistics(data: bytes, program: str, layout: Hints) -> Sheet:
    """Each program's own codes for a missing value are missing, and values keep their labels."""
    if program != "Stata" and program not in READERS:
        raise MissingnessError(f"It is a file of {program}. Save its table as CSV or Parquet.")
    try:
        frame, labels = (
            _read_stata(data) if program == "Stata" else _read(data, program, layout.encoding)
        )
    except MissingnessError:
        raise
    except Exception as error:
        # These readers raise whatever a damaged file leads them into.
        raise MissingnessError(f"It cannot be opened as a file of {program} ({error}).") from error
    columns = [_with_labels(values, labels.get(name, {})) for name, values in frame.items()]
    return Sheet([*map(str, frame)], columns, np.arange(len(frame)) + 1, "row")


def _read(data: bytes, program: str, encoding: str | None) -> Labelled:
    read = getattr(import_extra("pyreadstat", "spss"), READERS[program])
    # It knows iso8859-1, but not Python's other names for that, such as latin-1.
    encoding = encoding and codecs.lookup(encoding).name
    try:
        frame, about = read(io.BytesIO(data), encoding=encoding)
    except UnicodeDecodeError:
        if encoding:
            raise
        # A transport file does not name its encoding.
        return _read(data, program, "latin-1")
    return frame, about.variable_value_labels


def _read_stata(data: bytes) -> Labelled:
    reader: Any = pd.read_stata(io.BytesIO(data), convert_categoricals=False, iterator=True)
    with reader:
        frame, sets = reader.read(), reader.value_labels()
        # pandas has no public way to tell which set of labels a column uses.
        names = zip(frame, reader._lbllist, strict=True)
        return frame, {column: sets.get(name, {}) for column, name in names}


def _with_labels(values: "pd.Series[Any]", labels: Mapping[Any, str]) -> "pd.Series[Any]":
    """A label on only some numbers, such as "99 or older", would take those out of their order."""
    if labels and not values.dropna().isin(list(labels)).all():
        labels = {code: text for code, text in labels.items() if text.strip().lower() in DOUBTFUL}
    if not labels or not values.isin(list(labels)).any():
        return values
    return values.astype("category").map(lambda code: labels.get(code, code), na_action="ignore")
