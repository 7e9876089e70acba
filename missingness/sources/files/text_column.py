"""One column of text, and the ways in which it can be read."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from missingness.columns.conventions import WORDS
from missingness.columns.holes import Declared
from missingness.columns.text.dates import Dates, read_dates
from missingness.columns.text.numbers import (
    Numerals,
    any_match,
    has_long_ids,
    matches,
    read_numerals,
)
from missingness.model.table import Array

FULL_WIDTH = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
PLAIN_FORMS = FULL_WIDTH | dict.fromkeys(map(ord, "\xa0\u2009\u202f\u3000"), " ")


class TextColumn:
    """The distinct cells, in three parts.

    `declared` counts the blanks and the user's missing values, and `words` the other cells that
    may mean missing. `texts` and `counts` are the rest. `fits` says which of these can be read
    under each decimal mark or date order, and `readings` lists those under which all can.
    """

    def __init__(
        self,
        name: str,
        cells: pa.Array,
        missing: Sequence[Any],
        not_missing: Sequence[str],
        as_text: bool,
    ) -> None:
        self.name, self.as_text = name, as_text
        self._codes, self._distinct = _encode(cells)
        counts = np.bincount(self._codes, minlength=len(self._distinct))

        def counted(chosen: Array) -> dict[str, int]:
            cells = self._distinct.filter(chosen).to_pylist()
            return dict(zip(cells, counts[chosen].tolist(), strict=True))

        declared = _among(self._distinct, ["", *Declared(missing).texts])
        words = _among(pc.ascii_lower(self._distinct), WORDS)
        words &= (
            ~declared & ~_among(self._distinct, [*map(str, not_missing)]) & (not_missing != "all")
        )
        self.declared, self.words = counted(declared), counted(words)
        self._real = ~declared & ~words
        self.texts, self.counts = self._distinct.filter(self._real), counts[self._real]

        self.numerals: Numerals | None = None
        self.dates: Dates | None = None
        self.fits: dict[str, Array] = {}
        self.is_boolean = False
        if len(self.texts) and not as_text:
            self._try_readings()
        self.readings = [way for way, fits in self.fits.items() if fits.all()]

    def _try_readings(self) -> None:
        if len(self.texts) < 10 and matches(self.texts, "(?i)^(true|false)$").all():
            self.is_boolean = True
        elif any_match(self.texts, r"\d") and not has_long_ids(self.texts):
            self.numerals = read_numerals(self.texts)
            self.fits = self.numerals.fits
            if max(fits.mean() for fits in self.fits.values()) < 0.5:
                self.dates = read_dates(self.texts)
                self.fits = self.fits if self.dates is None else self.dates.fits

    @property
    def has_labels(self) -> bool:
        return bool(len(self.texts)) and not self.readings and not self.is_boolean

    @property
    def is_ambiguous(self) -> bool:
        """Whether two readings that both fit give different values."""
        if self.dates is not None:
            return not np.array_equal(self.dates.readings["dmy"], self.dates.readings["mdy"])
        return any_match(self.texts, "[.,]")

    def first(self, among: Array) -> tuple[str, int]:
        """The first of some `texts`, and its row."""
        code = int(np.flatnonzero(self._real)[among][0])
        return self._distinct[code].as_py(), int(np.argmax(self._codes == code))

    def spread(self, values: Any) -> "pd.Series[Any]":
        """The whole column, from a pandas array with one value for each of `texts`."""
        places = np.where(self._real, np.cumsum(self._real) - 1, -1)
        return pd.Series(values.take(places, allow_fill=True).take(self._codes), copy=False)

    def as_labels(self, missing: Collection[str], changes: Mapping[str, str]) -> "pd.Series[Any]":
        labels = self._distinct.to_numpy(zero_copy_only=False)
        if changes:
            labels = np.array([changes.get(label, label) for label in labels], dtype=object)
        labels[_among(self._distinct, [*self.declared, *missing])] = None
        return pd.Series(labels.take(self._codes), dtype=object, copy=False)


def _encode(cells: pa.Array) -> tuple[Array, pa.Array]:
    """Each cell's place among the distinct ones, which are tidied once each."""
    encoded = pc.dictionary_encode(cells)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    codes, written = np.asarray(encoded.indices), encoded.dictionary
    is_ascii = pc.all(pc.string_is_ascii(written)).as_py()
    tidy = pc.utf8_trim_whitespace(written if is_ascii else _normalize(written))
    if tidy.equals(written):
        return codes, written
    merged = pc.dictionary_encode(tidy)
    return np.asarray(merged.indices)[codes], merged.dictionary


def _normalize(cells: pa.Array) -> pa.Array:
    """Accents in one form, full-width letters and digits as plain ones, and plain spaces."""
    texts = cells.to_pylist()
    plain = [unicodedata.normalize("NFC", cell).translate(PLAIN_FORMS) for cell in texts]
    return pa.array(plain, pa.large_string())


def _among(texts: pa.Array, chosen: Collection[str]) -> Array:
    return np.array(pc.is_in(texts, pa.array(list(chosen), pa.large_string())), dtype=bool)
