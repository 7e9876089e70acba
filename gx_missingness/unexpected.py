"""The rows at fault, under the keys and result formats of GX's own expectations."""

import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd
from great_expectations.constants import MAX_RESULT_RECORDS
from great_expectations.util import convert_to_json_serializable

from gx_missingness.privacy import up_to_a_value
from missingness.adapting import cause_of
from missingness.errors import MissingnessWarning, unknown_name
from missingness.model.segment import Segment
from missingness.results import Result
from missingness.sources.rows import rows_of
from missingness.sources.sql.conditions import where


class _Frame:
    def __init__(self, frame: pd.DataFrame, segments: Sequence[Segment]) -> None:
        self.frame, self.segments = frame, segments
        self.names = [*frame.columns, *filter(None, frame.index.names)]

    @cached_property
    def rows(self) -> Any:
        return rows_of(self.segments, self.frame)

    def count(self) -> int:
        return len(self.rows)

    def first(self, count: int) -> Any:
        return self.rows.head(count)

    def index(self, names: Sequence[str]) -> list[Any]:
        if not names:
            return list(self.rows.index)
        rows = self.rows if set(names) <= set(self.rows.columns) else self.rows.reset_index()
        return list(rows[list(names)].to_dict("records"))

    def query(self, names: Sequence[str]) -> str:
        return f"df.filter(items={self.rows.index.tolist()}, axis=0)"


class _Spark(_Frame):
    def __init__(self, frame: Any, segments: Sequence[Segment]) -> None:
        self.frame, self.segments, self.names = frame, segments, frame.columns

    def count(self) -> int:
        return int(self.rows.count())

    def first(self, count: int) -> Any:
        return [each.asDict() for each in self.rows.head(count)]

    def index(self, names: Sequence[str]) -> list[Any]:
        return [{name: row[name] for name in names} for row in self.first(MAX_RESULT_RECORDS)]

    def query(self, names: Sequence[str]) -> str:
        return f"df.filter(F.expr({where(self.segments, 'spark')!r}))"


class _Sql(_Spark):
    def __init__(self, source: Any, segments: Sequence[Segment]) -> None:
        self.source, self.segments, self.names = source, segments, source.names()

    def count(self) -> int:
        return int(self.source.count_in(self.segments))

    def first(self, count: int) -> Any:
        return self.source.rows_in(self.segments, count)

    def query(self, names: Sequence[str]) -> str:
        return str(self.source.query_for(self.segments, names))


def unexpected(result: Result, data: Any, wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Only the count, unless the result format asks for more: results are stored and sent on."""
    level, names = wanted["result_format"], wanted.get("unexpected_index_column_names") or ()
    wants_query = wanted.get("return_unexpected_index_query")
    if level == "BOOLEAN_ONLY" and not wants_query:
        return {}
    found: dict[str, Any] = {"element_count": result.rows, "unexpected_count": 0}
    listed: list[Any] = []
    has_index = bool(names) or isinstance(data, pd.DataFrame)
    # A plain row number says nothing about anyone.
    is_numbered = (
        isinstance(data, pd.DataFrame) and data.index.dtype.kind == "i" and not data.index.name
    )
    wants_index = has_index and (
        level == "COMPLETE" or (level == "SUMMARY" and (names or is_numbered))
    )
    most = wanted["partial_unexpected_count"]
    if segments := result.at_fault:
        kind = (
            _Frame
            if isinstance(data, pd.DataFrame)
            else _Sql
            if hasattr(data, "query_for")
            else _Spark
        )
        rows = kind(data, segments)
        for name in set(names).difference(rows.names):
            raise unknown_name("column in unexpected_index_column_names", name, rows.names)
        try:
            found["unexpected_count"] = rows.count()
            listed = convert_to_json_serializable(rows.index(names)) if wants_index else []
            if wants_query or (level == "COMPLETE" and wants_query is not False):
                found["unexpected_index_query"] = rows.query(names)
            if wanted["include_unexpected_rows"]:
                found["unexpected_rows"] = rows.first(most)
        except Exception as error:
            # The findings stand without their rows.
            why = up_to_a_value(cause_of(error, "gx_missingness"), request="")
            warnings.warn(f"The rows at fault could not be counted: {why}", MissingnessWarning, 2)
            return {"element_count": result.rows}
    found["unexpected_percent"] = 100 * found["unexpected_count"] / max(found["element_count"], 1)
    if names:
        found["unexpected_index_column_names"] = list(names)
    if wants_index:
        found["partial_unexpected_index_list"] = listed[:most]
    if wants_index and level == "COMPLETE":
        found["unexpected_index_list"] = listed
    return found
