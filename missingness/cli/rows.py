"""Writing the rows at fault to a CSV file."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from missingness.cli.output import ROWS_HEADER
from missingness.results import Result
from missingness.sources.files import Loaded
from missingness.sources.files.sheet import writable
from missingness.sources.rows import columns_at_fault
from missingness.stored.atomic import write_text

# A spreadsheet would run text that starts with one of these.
FORMULA = r"^(?=[=+\-@\t\r])"


def write_rows(path: Path, file: Loaded, results: Iterable[Result]) -> int:
    """Each row once, after the column of its first finding and its place in the file."""
    blamed = columns_at_fault((x for each in results for x in each.at_fault), file)
    places = blamed.index.to_numpy()
    front = pd.DataFrame({ROWS_HEADER: blamed.to_numpy(), "missingness_line": file.lines[places]})
    rows = pd.concat([front, file.frame.iloc[places].reset_index(drop=True)], axis="columns")
    rows = rows.replace(FORMULA, "'", regex=True)
    header = pd.Series(rows.columns, dtype=object).replace(FORMULA, "'", regex=True).tolist()
    write_text(path, writable(rows.to_csv(index=False, header=header, lineterminator="\n")))
    return len(rows)
