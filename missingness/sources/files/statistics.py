"""The files of Stata, SAS and SPSS, and the names of those of other statistics programs."""

import io
import re
from typing import Any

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


def program_of(data: bytes) -> str | None:
    return next((name for name, start in PROGRAMS.items() if re.match(start, data)), None)


def read_statistics(data: bytes, program: str, layout: Hints) -> Sheet:
    """Each program's own codes for a missing value are missing, and values keep their labels."""
    file, encoding = io.BytesIO(data), layout.encoding
    readers: dict[str, Any] = {
        "Stata": lambda: _read_stata(file),
        "SAS": lambda: pd.read_sas(file, format="sas7bdat", encoding=encoding or "infer"),
        "SAS transport": lambda: pd.read_sas(file, format="xport", encoding=encoding or "latin-1"),
        "SPSS": lambda: import_extra("pyreadstat", "spss").read_sav(
            file, apply_value_formats=True, encoding=encoding
        )[0],
    }
    if program not in readers:
        raise MissingnessError(f"It is a file of {program}. Save its table as CSV or Parquet.")
    try:
        frame = readers[program]()
    except MissingnessError:
        raise
    except Exception as error:
        # These readers raise whatever a damaged file leads them into.
        raise MissingnessError(f"It cannot be opened as a file of {program} ({error}).") from error
    columns = [values.reset_index(drop=True) for _, values in frame.items()]
    return Sheet([*map(str, frame)], columns, np.arange(len(frame)) + 1, "row")


def _read_stata(file: io.BytesIO) -> pd.DataFrame:
    try:
        return pd.read_stata(file)
    except ValueError:
        # pandas refuses two codes with one label.
        return pd.read_stata(io.BytesIO(file.getvalue()), convert_categoricals=False)
