"""Which columns identify a person or a unit, so that their values are never written out.

Stores, carriers and merchants are what an alarm must name, and their codes look like those of
customers. So a column's name decides where it can, and the form of its values where it cannot.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from missingness.personal import (
    DETAILS,
    GIVEN_NAMES,
    HOLDINGS,
    PEOPLE,
    THINGS,
    is_contact,
    subject_of,
    words_of,
)
from missingness.table import Column, Kind

STREET = re.compile(
    r"\d+\w? .*\b(st|street|ave|avenue|rd|road|blvd|lane|ln|drive|dr|way|court|ct|place|rue"
    r"|terrace|close|crescent|square|gardens|boulevard|parkway|highway|hwy|circle|trail)\b"
    r"|(str\.|stra(ss|ß)e|weg|straat|gatan|calle .*|via .*),? \d",
    re.IGNORECASE,
)
# One token with a run of digits, which is not a date or a time.
SERIAL = re.compile(r"^(?!(19|20)\d\d\D|\d\d?\W)[\w#-]*(\d{3}|(\d[a-f]+){3})[\w-]*$", re.IGNORECASE)
WORD = re.compile(r"[^\W\d_]+")
PROBES = 60
LONGEST_PROBE = 120
LONGEST_NAME = 4
COMMON_FORM = 0.2
FEWEST_NAMES = 8
FEWEST_UNITS = 20
MANY_UNITS = 100
MOST_ROWS_PER_UNIT = 30


def is_personal(column: Column) -> bool:
    levels = column.levels
    probes = levels[:: len(levels) // PROBES + 1]
    if column.kind is Kind.CATEGORY:
        texts = [text[:LONGEST_PROBE] for text in probes]
    elif column.is_whole:
        texts = [f"{number:.0f}" for number in probes.tolist()]
    else:
        return False
    is_text = column.kind is Kind.CATEGORY

    def often(has_form: Callable[[str], object], share: float = COMMON_FORM) -> bool:
        return sum(map(bool, map(has_form, texts))) > share * len(texts)

    if is_text and often(lambda text: is_contact(text, column.name)):
        return True
    subject = subject_of(str(column.name))
    if subject.noun in THINGS:
        return False
    many, repeats = len(levels) >= FEWEST_UNITS, column.repeats
    if subject.noun in PEOPLE | DETAILS | HOLDINGS:
        # A column called "member" or "phone" may hold yes and no, and "price_per_person" a sum.
        is_amount = not (is_text or subject.noun in DETAILS or len(words_of(column.name)) == 1)
        are_names = is_text and (len(levels) >= FEWEST_NAMES or often(_is_proper_name))
        looks_so = many or often(SERIAL.search) or (subject.noun not in HOLDINGS and are_names)
        return subject.has_key or (looks_so and not is_amount)
    if is_text and (often(STREET.search) or often(_has_given_name, COMMON_FORM if many else 0.5)):
        return True
    if is_text and many and often(_names_a_person):
        return True
    if subject.has_key and not subject.noun and words_of(column.name) != ["code"]:
        # A bare id that never repeats numbers the rows, and says where an outage lies.
        return (many and (is_text or repeats)) or often(_is_proper_name)
    if len(levels) >= MANY_UNITS and (is_text or (subject.has_key and repeats)):
        are_small = np.median(column.counts) <= MOST_ROWS_PER_UNIT
        are_ids = subject.has_key or (not column.in_order and often(SERIAL.search, 0.5))
        return bool(are_small and (are_ids or often(_is_proper_name, 0.8)))
    # No quantity has ten digits or more, always as many, and begins unlike a time since 1970.
    return not is_text and many and _are_long_serials(texts)


def _is_proper_name(text: str) -> bool:
    words = WORD.findall(text)
    is_plain = 1 < len(words) <= LONGEST_NAME and not re.search(r"[\d&|/()]", text)
    return is_plain and words[0][0].isupper() and words[-1][0].isupper()


def _has_given_name(text: str) -> bool:
    """As in "Anna Berg", "anna.berg" and "Berg, Anna", and not as in "San Jose"."""
    words = WORD.findall(text.rpartition(",")[2].lower())
    return bool(words) and (words[0] in GIVEN_NAMES or words[0] in ("mr", "mrs", "ms", "dr"))


def _names_a_person(text: str) -> bool:
    """As in "CUST-0042" and "user_17"."""
    parts = re.fullmatch(r"([^\W\d_]+)[ _#:-]*\d+", text)
    return parts is not None and parts[1].lower() in PEOPLE


def _are_long_serials(texts: Sequence[str]) -> bool:
    lengths = {len(text) for text in texts}
    is_time = lengths <= {10, 12, 13, 14, 16, 19} and all(text < "21" for text in texts)
    return len(lengths) == 1 and min(lengths) >= 10 and not is_time
