"""Opening structs and documents, so that each field is a column such as `order.amount`.

The parent stays beside its fields as an opaque column, so options and baselines can name it. Every
source opens its own columns: a reader of files need only leave the dicts or structs in its frame.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from missingness.columns.contacts import is_contact
from missingness.model.notes import Note
from missingness.model.plain import Name

Values = TypeVar("Values")
# A column's fields by key, and whether they are all that it holds.
Fields = tuple[Mapping[str, Values], bool]

MOST_DEPTH = 10
MOST_FIELDS = 500
MOST_KEYS_READ = 10 * MOST_FIELDS
MOST_RARE_KEYS = 20
RARE_SHARE = 0.05
SERIAL = re.compile(r"\d{5}|[\da-f]{8}-[\da-f]{4}", re.IGNORECASE)
JSON_TEXT = re.compile(r'[\s[]*\{\s*"[^"]*"\s*:')
PROBES = 100
CONTAINERS = (Mapping, list, set, np.ndarray)


@dataclass(frozen=True)
class Layout(Generic[Values]):
    """A table's columns, each followed by its fields. `Values` is how its source refers to one.

    An option may also name a column by one of the `aliases`.
    """

    columns: list[tuple[Name, Values]] = field(default_factory=list)
    parents: dict[Name, Name] = field(default_factory=dict)
    partly_open: set[Name] = field(default_factory=set)
    renamed: dict[Name, str] = field(default_factory=dict)
    aliases: dict[str, Name] = field(default_factory=dict)

    @cached_property
    def by_name(self) -> dict[Name, Values]:
        return dict(self.columns)

    def path(self, name: Name) -> tuple[Name, ...]:
        """A column's name, or those of a field's column and of the keys that lead to it."""
        if (parent := self.parents.get(name)) is None:
            return (name,)
        return *self.path(parent), str(self.renamed.get(name, name)).removeprefix(f"{parent}.")

    def notes(self, names: Sequence[Name], frame: pd.DataFrame) -> list[Note]:
        """What a result must say of the columns `names`, whose rows `frame` holds."""
        opaque = compress(names, (_is_nested(values) for _, values in frame.items()))
        notes = [
            Note("renamed_field", name=name, parent=self.parents[name], taken=taken)
            for name in names
            if (taken := self.renamed.get(name))
        ]
        wholly_open = set(self.parents.values()) - self.partly_open
        if closed := [name for name in opaque if name not in wholly_open]:
            notes.append(Note("not_opened", columns=closed))
        return notes


def lay_out(
    columns: Iterable[tuple[Name, Values]], fields_of: Callable[[Values], Fields[Values]]
) -> Layout[Values]:
    """Open each column, level by level, so that the limits cut off the deepest fields."""
    columns = list(columns)
    layout: Layout[Values] = Layout()
    taken = {str(name) for name, _ in columns}
    for top, values in columns:
        found = [(top, values, 0)]
        for parent, held, depth in found:
            fields, is_whole = fields_of(held)
            if fields and (depth == MOST_DEPTH or len(found) + len(fields) > MOST_FIELDS + 1):
                continue
            # A key becomes a name, and names are written out.
            keys = sorted(key for key in fields if not is_contact(key))
            if not is_whole or len(keys) < len(fields):
                layout.partly_open.add(parent)
            for key in keys:
                name = plain = f"{parent}.{key}"
                number = 1
                while name in taken:
                    number += 1
                    name = f"{plain} ({number})"
                if number > 1:
                    layout.renamed[name] = plain
                taken.add(name)
                layout.parents[name] = parent
                found.append((name, fields[key], depth + 1))
        layout.columns.extend((name, held) for name, held, _ in found)
    return layout


def field_keys(counts: Mapping[Any, int], documents: int) -> list[Any]:
    """Of the keys, each found in so many documents, those that name a field and are not data."""
    keys = [key for key in counts if 2 * counts[key] > documents or not SERIAL.search(str(key))]
    common = [key for key in keys if counts[key] >= RARE_SHARE * documents]
    # In a short table no key is rare by its share, but an id still occurs once.
    common = [key for key in common if counts[key] > 1 or documents == 1]
    chosen = keys if len(counts) - len(common) <= MOST_RARE_KEYS else common
    return chosen if len(chosen) <= MOST_FIELDS else []


def document_fields(values: "pd.Series[Any]") -> Fields["pd.Series[Any]"]:
    """The fields of a column of dicts. A row that is no dict, or lacks the key, has a hole."""
    if not _holds_containers(values):
        return {}, True
    cells = values.tolist()
    documents = [each if isinstance(each, Mapping) else {} for each in cells]
    counts = Counter(key for each in documents for key in each)
    fields = {
        str(key): pd.Series(
            np.fromiter((each.get(key) for each in documents), object, len(cells)),
            index=values.index,
            dtype=object,
        )
        for key in field_keys(counts, sum(isinstance(each, Mapping) for each in cells))
    }
    has_lists = any(isinstance(each, CONTAINERS[1:]) for each in cells)
    return fields, len(fields) == len(counts) and not has_lists


def _is_nested(values: "pd.Series[Any]") -> bool:
    if values.dtype.kind != "O":
        return False
    probes = np.asarray(values.array[:: len(values) // PROBES + 1], dtype=object)
    return _holds_containers(values) or any(
        isinstance(each, str) and JSON_TEXT.match(each) for each in probes
    )


def _holds_containers(values: "pd.Series[Any]") -> bool:
    if values.dtype != object or not pd.api.types.infer_dtype(values).startswith("mixed"):
        return False
    return any(issubclass(kind, CONTAINERS) for kind in set(map(type, values.to_numpy())))


def json_pointer(key: str) -> str:
    """RFC 6901, in which no character of a key is read as syntax."""
    return "/" + key.replace("~", "~0").replace("/", "~1")


def stand_ins(is_null: Any) -> "pd.Series[Any]":
    """An opaque column with these holes, in place of values that need not reach Python."""
    return pd.Series(np.array([{}, None], dtype=object)[np.asarray(is_null, dtype=np.intp)])
