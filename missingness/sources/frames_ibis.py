"""An ibis table as a source."""

from collections.abc import Sequence
from typing import Any

import ibis

from missingness.settings import Name
from missingness.sources.frames import LazySource


class IbisSource(LazySource):
    def names(self) -> Sequence[Name]:
        return list(self._native.columns)

    def _select(self, places: dict[str, int]) -> Any:
        columns = {key: self._native[self._native.columns[place]] for key, place in places.items()}
        return self._native.select(
            column.cast("string").name(key) if column.type().is_uuid() else column.name(key)
            for key, column in columns.items()
        )

    def _hash(self, native: Any, columns: Sequence[str], alias: str) -> Any:
        texts = [native[name].cast("string").fill_null("\x1e") for name in columns]
        return native.mutate(**{alias: ibis.literal("\x1f").join(texts).hash()})
