"""The words that people and programs write for a missing value."""

from missingness.sources.placeholders import WORDS

# Only a program writes these, in just this letter case, so they are never somebody's name.
CERTAIN = frozenset(
    {"NULL", "null", "NaN", "nan", "NaT", "\\N", "<NA>"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#WERT!"}
)
# A file with no other way to write a hole writes one with these.
USUAL = frozenset({"NA", "N/A", "n/a", "?"})
# These cannot be a number or a date, but can be a label: NA is Namibia, and None is a plan.
POSSIBLE = frozenset(
    WORDS
    | {word.lower() for word in CERTAIN}
    | {"none", "nil", "n.a", "n/d", "n.d.", "k.a.", "unknown", "undefined", "not available"}
    | {"(blank)", "[null]", "<null>", "-nan", "??", "-", "--", "\u2013", "\u2014", ".", "..", "..."}
    | {"0000-00-00", "0000-00-00 00:00:00"}
)


def is_missing_word(cell: str) -> bool:
    return cell.lower() in POSSIBLE
