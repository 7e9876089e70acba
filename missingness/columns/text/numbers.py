"""Numbers as they are written: 1,234.5 and 1.234,5, (12) and 12-, $3 and 39 mm."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from missingness.model.table import Array

UNIT = r"[%€$£¥₹]|°[CF]?| \pL[\pL/23]{0,7}$"
GAP = r"[ '\x{2019}]"
# A leading zero marks a code, such as a postcode, so no pattern admits one.
PLAIN = r"^-?(0|[1-9]\d*)(\.\d+)?$"
BY_DECIMAL_MARK = {
    mark: rf"^[+-]?(((0|[1-9]\d*|[1-9]\d{{0,2}}({groups}|({GAP}\d{{3}})+))([{mark}]\d*)?"
    rf"|[{mark}]\d+)([eE][+-]?\d{{1,3}})?|(?i:inf|infinity))$"
    for mark, groups in ((".", r"(,\d\d)*(,\d{3})+"), (",", r"(\.\d{3})+"))
}


@dataclass(frozen=True)
class Numerals:
    """Texts without their unit and with the sign in front, and which fit each decimal mark."""

    texts: pa.Array
    fits: dict[str, Array]
    unit: str = ""

    def values(self, mark: str) -> Array:
        """Whole numbers stay exact, since long ids would collide as floats."""
        texts = self.texts
        if any_match(texts, r"[^-\d.]" if mark == "." else r"[^-\d]"):
            grouping = "," if mark == "." else "."
            texts = pc.replace_substring_regex(texts, rf"^\+|{GAP}|[{grouping}]", "")
            texts = pc.replace_substring(texts, ",", ".")
        whole = pc.all(
            pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
        ).as_py() and not has_long_ids(texts)
        return np.asarray(pc.cast(texts, pa.int64() if whole else pa.float64()))


def read_numerals(texts: pa.Array) -> Numerals:
    fits = _fits(texts)
    if any(each.all() for each in fits.values()):
        return Numerals(texts, fits)
    # Where every value ends in a dash, they are open ranges such as "50-".
    if matches(texts, "-$").all():
        return Numerals(texts, fits)
    bare = pc.replace_substring_regex(
        texts, r"^\((.*)\)$|^([^-]*)-$|^[\x{2212}\x{2013}](.*)", r"-\1\2\3"
    )
    units = pc.unique(pc.extract_regex(bare, f"(?P<unit>{UNIT})").flatten()[0]).drop_null()
    unit = units[0].as_py() if len(units) == 1 else ""
    # A word after a few of the numbers, as in "10 or more", is no unit.
    if unit.strip().isalpha() and matches(bare, UNIT).mean() < 0.5:
        unit = ""
    if unit:
        bare = pc.utf8_trim_whitespace(pc.replace_substring(bare, unit, ""))
    return Numerals(bare, _fits(bare), unit.strip())


def has_long_ids(texts: pa.Array) -> bool:
    """Whole numbers of 19 digits and more would collide as numbers."""
    longest = pc.max(pc.binary_length(texts)).as_py()
    return bool(longest >= 19 and any_match(texts, r"^-?\d{19,}$"))


def matches(texts: pa.Array, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(texts, pattern), dtype=bool)


def any_match(texts: pa.Array, pattern: str) -> bool:
    parts = (texts[:100], texts[100:])
    return any(matches(part, pattern).any() for part in parts if len(part))


def _fits(texts: pa.Array) -> dict[str, Array]:
    # On a short column, compiling the full patterns would take most of the time.
    if (plain := matches(texts, PLAIN)).all():
        return {".": plain, ",": matches(texts, r"^-?(\d+|[1-9]\d{0,2}\.\d{3})$")}
    return {mark: matches(texts, pattern) for mark, pattern in BY_DECIMAL_MARK.items()}
