"""JSON Lines, or one JSON array of records."""

import json
import re
from typing import Any

import numpy as np

from missingness.errors import MissingnessError
from missingness.sources.files.sheet import Sheet, as_column
from missingness.sources.names import MOST_COLUMNS

BETWEEN_RECORDS = re.compile(r"(?:[\s,\[\]\ufeff]+|(?://|#|```)[^\r\n]*)*")


def read_records(text: str) -> Sheet:
    decoder = json.JSONDecoder()
    records: list[dict[str, Any]] = []
    place = _skip(text, 0)
    in_array = "[" in re.sub(r"(//|#).*", "", text[:place])
    while place < len(text):
        try:
            record, place = decoder.raw_decode(text, place)
        except json.JSONDecodeError as error:
            raise MissingnessError(f"Line {error.lineno} is not JSON: {error.msg}.") from error
        if not isinstance(record, dict):
            raise MissingnessError(f"Record {len(records) + 1} is not a JSON object.")
        records.append(record)
        place = _skip(text, place)
    if in_array and not text.rstrip("` \t\r\n").endswith("]"):
        raise MissingnessError("Its JSON array is not closed, so the file was cut short.")
    if len(records) == 1 and any(isinstance(each, list | dict) for each in records[0].values()):
        raise MissingnessError("It is one JSON document. Save one record a line, or an array.")
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > MOST_COLUMNS:
        raise MissingnessError(f"It has {len(keys):,} keys, and the limit is {MOST_COLUMNS:,}.")
    return Sheet(
        names=[key.strip() for key in keys],
        columns=[as_column([record.get(key) for record in records]) for key in keys],
        lines=np.arange(1, len(records) + 1),
        unit="record",
        empty="nulls, blanks and absent keys",
    )


def _skip(text: str, place: int) -> int:
    gap = BETWEEN_RECORDS.match(text, place)
    return gap.end() if gap else place
