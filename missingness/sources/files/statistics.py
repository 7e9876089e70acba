"""The files of Stata, SAS and SPSS, and the names of those of other statistics programs."""

import codecs
import io
import re

import numpy as np
import pandas as pd

from missingness.errors import MissingnessError, import_extra
from missingness.sources.files.sheet import Hints, Sheet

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
        frame = _read_stata(data) if program == "Stata" else _read(data, program, layout.encoding)
    except MissingnessError:
        raise
    except Exception as error:
        # These readers raise whatever a damaged file leads them into.
        raise MissingnessError(f"It cannot be opened as a file of {program} ({error}).") from error
    columns = [values.reset_index(drop=True) for _, values in frame.items()]
    return Sheet([*map(str, frame)], columns, np.arange(len(frame)) + 1, "row")


def _read(data: bytes, program: str, encoding: str | None) -> pd.DataFrame:
    read = getattr(import_extra("pyreadstat", "spss"), READERS[program])
    options = {"apply_value_formats": True} if program == "SPSS" else {}
    # It knows iso8859-1, but not Python's other names for that, such as latin-1.
    encoding = encoding and codecs.lookup(encoding).name
    try:
        frame: pd.DataFrame = read(io.BytesIO(data), encoding=encoding, **options)[0]
    except UnicodeDecodeError:
        if encoding:
            raise
        # A transport file does not name its encoding.
        return _read(data, program, "latin-1")
    return frame


def _read_stata(data: bytes) -> pd.DataFrame:
    try:
        return pd.read_stata(io.BytesIO(data))
    except ValueError:
        # pandas refuses two codes with one label.
        return pd.read_stata(io.BytesIO(data), convert_categoricals=False)
