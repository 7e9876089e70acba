"""A Parquet file, or a folder of them: the union of its parts' columns and types."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from missingness.columns.conventions import CERTAIN
from missingness.columns.nested import lay_out
from missingness.columns.storage import fields_of, to_series
from missingness.errors import MissingnessError
from missingness.model.text import join_names
from missingness.sources.files.sheet import Sheet, writable

PARQUET = b"PAR1"
NULL_KEYS = CERTAIN | {"__HIVE_DEFAULT_PARTITION__", ""}
WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}")
Part = tuple[int, dict[str, Any]]


def read_parquet(file: Any) -> Sheet:
    return _as_sheet([_read_part(file)])


def read_folder(folder: Path) -> Sheet:
    if _keeps_old_versions(folder):
        raise MissingnessError(
            "It is a Delta, Iceberg or Hudi table, whose folder also holds the rows of old "
            "versions. Export the current rows, or test the table through Spark or SQL."
        )
    parts, others = [], []
    for path in _visible_files(folder):
        name = writable(str(path.relative_to(folder)))
        with path.open("rb") as file:
            # Hive gives its parts no ending, and a part that was cut short may have no start.
            if not file.peek().startswith(PARQUET) and path.suffix not in (".parquet", ".parq"):
                others.append(name)
                continue
            rows, columns = _read_part(file, f"Its part {name}")
        keys = {key: pa.repeat(value, rows) for key, value in _partition_keys(Path(name))}
        parts.append((rows, keys | columns))
    if not parts:
        raise MissingnessError("It is a folder with no Parquet files. Name a file in it.")
    sheet = _as_sheet(parts)
    if others:
        sheet.notes.append(f"Skipped what is not Parquet: {join_names(others)}.")
    return sheet


def _keeps_old_versions(folder: Path) -> bool:
    """A Delta table that has only ever grown is just its parts."""
    return (
        any(b'"remove"' in log.read_bytes() for log in folder.glob("_delta_log/*.json"))
        or any(folder.glob("_delta_log/*.checkpoint*"))
        or any(folder.glob("metadata/*.metadata.json"))
        or (folder / ".hoodie").exists()
    )


def _visible_files(folder: Path) -> Iterator[Path]:
    """Without the writers' own files, such as _SUCCESS, _temporary/ and .part-0.crc."""
    for path in sorted(folder.iterdir()):
        if path.is_dir() and ("=" in path.name or path.name[0] not in "._"):
            yield from _visible_files(path)
        elif path.name[0] not in "._":
            yield path


def _partition_keys(part: Path) -> Iterator[tuple[str, Any]]:
    for key, equals, text in (name.partition("=") for name in part.parent.parts):
        if equals:
            value = None if text in NULL_KEYS else unquote(text)
            yield unquote(key), int(text) if WHOLE_NUMBER.fullmatch(text) else value


def _read_part(file: Any, called: str = "It") -> Part:
    try:
        # pandas restores an index that is stored as a range alone.
        frame = pd.read_parquet(file, dtype_backend="pyarrow")
    except (pa.ArrowException, OSError, ValueError) as error:
        raise MissingnessError(f"{called} is not a whole Parquet file ({error}).") from error
    named = [name for name in frame.index.names if name is not None and name not in frame]
    columns = (frame.reset_index(named) if named else frame).items()
    return len(frame), {str(name): pa.array(values) for name, values in columns}


def _as_sheet(parts: Sequence[Part]) -> Sheet:
    columns = {}
    for name, pieces in _aligned(parts).items():
        try:
            columns[name] = _unite(pieces)
        except pa.ArrowException:
            # Lists or structs in some parts and other values in the rest share no Arrow type.
            columns[name] = pd.Series(
                [x for each in pieces for x in each.to_pylist()], dtype=object
            )
    nesting = lay_out(columns.items(), fields_of)
    lines = np.arange(1, sum(rows for rows, _ in parts) + 1)
    return Sheet.of_fields(nesting, _as_series, lines, unit="row", empty="nulls")


def _as_series(values: Any) -> Any:
    """Periods and intervals come back as pandas stored them."""
    by_pandas = str(getattr(values, "type", "")).startswith("extension<pandas.")
    return values.to_pandas() if by_pandas else to_series(values)


def _aligned(parts: Sequence[Part]) -> Mapping[str, list[Any]]:
    """Each column's piece of each part, which is null where the part lacks the column."""
    names = dict.fromkeys(name for _, columns in parts for name in columns)
    return {name: [held.get(name, pa.nulls(rows)) for rows, held in parts] for name in names}


def _unite(pieces: list[Any]) -> Any:
    """The pieces in the narrowest type that holds them all, which may be text."""
    if len({each.type for each in pieces}) > 1:
        pieces = [_plain(each) for each in pieces]
        kinds = {each.type for each in pieces} - {pa.null()}
        if kinds and all(map(pa.types.is_struct, kinds)):
            return _unite_structs(pieces)
    with suppress(pa.ArrowException):
        tables = [pa.table({"values": each}) for each in pieces]
        return pa.concat_tables(tables, promote_options="permissive")["values"]
    # As text, a moment keeps its offset, and numbers and dates are still read as such.
    return _unite([each.cast(pa.large_string()) for each in pieces])


def _unite_structs(pieces: list[Any]) -> Any:
    parts = [(len(each), dict(fields_of(each)[0])) for each in pieces]
    fields = {name: _unite(each).combine_chunks() for name, each in _aligned(parts).items()}
    holes = np.concatenate([each.is_null() for each in pieces])
    return pa.chunked_array(
        [pa.StructArray.from_arrays(list(fields.values()), list(fields), mask=pa.array(holes))]
    )


def _plain(values: Any) -> Any:
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
    # A piece with no values has whatever type its writer guessed.
    return pa.nulls(len(values)) if values.null_count == len(values) else values
