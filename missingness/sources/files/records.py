"""JSON Lines, or one JSON array of records."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from missingness.columns.nested import document_fields, lay_out
from missingness.errors import MissingnessError
from missingness.sources.files.sheet import Sheet, as_column
from missingness.sources.reading.naming import MOST_COLUMNS

BETWEEN_RECORDS = re.compile(r"(?:[\s,\[\]\ufeff]+|(?://|#|```)[^\r\n]*)*")
STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?')
# An escaped backslash, a whole surrogate pair, or half of one.
ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)
MOST_LEVELS = 100


def read_records(text: str) -> Sheet:
    _check_depth(text)
    # Half an emoji is no character, so it stays as the escape that the file shows.
    text = ESCAPE.sub(lambda found: "\\" * bool(found[1]) + found[0], text)
    decoder = json.JSONDecoder()
    records: list[dict[str, Any]] = []
    place = _skip(text, 0)
    in_array = "[" in re.sub(r"(//|#).*", "", text[:place])
    while place < len(text):
        try:
            record, place = decoder.raw_decode(text, place)
        except json.JSONDecodeError as error:
            raise MissingnessError(f"Line {error.lineno} is not JSON: {error.msg}.") from error
        except ValueError as error:
            raise MissingnessError(
                f"Record {len(records) + 1} holds a number too long to read. Put it in quotes."
            ) from error
        if not isinstance(record, dict):
            raise MissingnessError(f"Record {len(records) + 1} is not a JSON object.")
        records.append(record)
        place = _skip(text, place)
    if in_array and not text.rstrip("` \t\r\n").endswith("]"):
        raise MissingnessError("Its JSON array is not closed, so the file was cut short.")
    if len(records) == 1 and not in_array and {list, dict} & set(map(type, records[0].values())):
        raise MissingnessError("It is one JSON document. Save one record a line, or an array.")
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > MOST_COLUMNS:
        raise MissingnessError(f"It has {len(keys):,} keys, and the limit is {MOST_COLUMNS:,}.")
    columns = (
        (key.strip(), pd.Series([record.get(key) for record in records], dtype=object))
        for key in keys
    )
    return Sheet.of_fields(
        lay_out(columns, document_fields),
        lambda cells: as_column(cells.tolist()),
        lines=np.arange(1, len(records) + 1),
        unit="record",
        empty="nulls, blanks and absent keys",
    )


def _check_depth(text: str) -> None:
    brackets = np.frombuffer(re.sub(r"[^][{}]+", "", STRING.sub("", text)).encode(), np.uint8)
    if np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max(initial=0) > MOST_LEVELS:
        raise MissingnessError(
            f"Its JSON nests deeper than the limit of {MOST_LEVELS} levels. "
            "Flatten the deep values, or store them as text."
        )


def _skip(text: str, place: int) -> int:
    gap = BETWEEN_RECORDS.match(text, place)
    return gap.end() if gap else place
