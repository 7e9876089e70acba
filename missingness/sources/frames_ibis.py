"""An ibis table as a source."""

from collections.abc import Sequence
from typing import Any

import ibis

from missingness.sources.frames import LazySource
from missingness.sources.nested import Fields, Layout, lay_out


class IbisSource(LazySource):
    def _lay_out(self) -> Layout[Any]:
        return lay_out(((name, self._native[name]) for name in self._native.columns), _fields_of)

    def _select(self, columns: dict[str, Any]) -> Any:
        return self._native.select(
            column.cast("string").name(key) if column.type().is_uuid() else column.name(key)
            for key, column in columns.items()
        )

    def _hash(self, native: Any, columns: Sequence[str], alias: str) -> Any:
        texts = [native[name].cast("string").fill_null("\x1e") for name in columns]
        return native.mutate(**{alias: ibis.literal("\x1f").join(texts).hash()})


def _fields_of(column: Any) -> Fields[Any]:
    names = column.type().names if column.type().is_struct() else ()
    return {name: column[name] for name in names}, True
