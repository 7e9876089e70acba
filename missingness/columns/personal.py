"""Which columns identify a person or a unit, so that their values are never written out.

The values decide first. But stores, carriers and merchants are what an alarm must name, and their
names and codes look like those of customers. There the column's name decides, and doubt withholds.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from missingness.columns.contacts import is_contact, is_phone_number
from missingness.columns.names import DETAILS, HOLDINGS, PEOPLE, THINGS, VAGUE, subject_of, words_of
from missingness.model.table import Column, Kind

STREET = re.compile(
    r"\b\d+[a-z]?,? \w[^&]*\b(st|street|ave|avenue|rd|road|blvd|lane|ln|drive|dr|way|court|ct|place"
    r"|rue|terrace|close|crescent|square|gardens|boulevard|parkway|highway|hwy|circle|trail)\b"
    r"|(str\.|stra(ss|ß)e|weg|straat|gatan|calle .*|via .*),? \d",
    re.IGNORECASE,
)
# One token with a run of digits, which is not a date or a time.
SERIAL = re.compile(r"^(?!(19|20)\d\d\D|\d\d?\W)[\w#-]*(\d{3}|(\d[a-f]+){3})[\w-]*$", re.IGNORECASE)
# No quantity has so many digits as a rule. Times since 1970 and 2025030312 are set apart.
LONG_NUMBER = re.compile(r"(?!1\d{9}(\d{3})*$|(19|20)\d\d(0\d|1[0-2])[0-3])\d{10,}$")
# Words in any script, as in "Berg, Anna", "anna.berg" and "Jean-Luc O'Neil (17)".
WORD = r"[^\s\d&|/():+<>=%,._]+"
NAME = re.compile(rf"(?:\d+ - )?({WORD}(?:[ ,.]+{WORD}){{0,4}})\.?(?: \(.*\))?$")
PROBES = 60
LONGEST_PROBE = 120
SOME, MOST = 0.2, 0.8
FEWEST_NAMES = 8
FEWEST_UNITS = 20
MANY_UNITS = 100
MOST_ROWS_PER_UNIT = 30


def withholds(column: Column, value: object) -> bool:
    return column.personal or (not column.public and isinstance(value, str) and is_contact(value))


def is_personal(column: Column) -> bool:
    if not column.is_code:
        return False
    levels, is_text = column.levels, column.kind is Kind.CATEGORY
    probes = levels[:: len(levels) // PROBES + 1].tolist()
    texts = [each[:LONGEST_PROBE].strip() if is_text else str(int(each)) for each in probes]

    def often(has_form: Callable[[str], object], share: float = SOME) -> bool:
        return sum(map(bool, map(has_form, texts))) > share * len(texts)

    subject, repeats = subject_of(str(column.name)), column.repeats
    several, many = len(levels) >= FEWEST_NAMES, len(levels) >= FEWEST_UNITS
    is_thing, are_long = subject.noun in THINGS, often(LONG_NUMBER.match, MOST)
    if often(is_contact, SOME if is_text else MOST) or often(STREET.search, SOME + is_thing / 2):
        return True
    if many and often(_numbers_a_person):
        return True
    if is_thing and subject.has_key and subject.noun not in VAGUE:
        return False
    if are_long and often(lambda x: is_phone_number(x, "US") or is_phone_number(f"+{x}"), MOST):
        return True
    if is_thing:
        return subject.noun in VAGUE and several and _are_names(texts, False)
    is_named_so = subject.has_key or subject.noun in PEOPLE | DETAILS | HOLDINGS
    if is_text and (several or is_named_so) and _are_names(texts, many):
        return True
    if subject.noun in PEOPLE | DETAILS | HOLDINGS:
        # A column called "member" or "phone" may hold yes and no, and "price_per_person" a sum.
        *before, _ = words_of(column.name)
        is_amount = not is_text and bool(before) and (subject.noun in PEOPLE or "per" in before)
        are_names = is_text and several and subject.noun not in HOLDINGS
        return subject.has_key or ((many or are_names or often(SERIAL.search)) and not is_amount)
    if subject.has_key and not subject.noun and words_of(column.name) != ["code"]:
        # A bare id that never repeats numbers the rows, and says where an outage lies.
        return many and (is_text or repeats) and not _are_places(texts)
    are_serials = is_text and not column.in_order and often(SERIAL.search, 0.5)
    are_ids = are_serials or (subject.has_key and (is_text or repeats))
    if are_ids and len(levels) >= MANY_UNITS and np.median(column.counts) <= MOST_ROWS_PER_UNIT:
        return True
    are_tokens = are_serials and often(lambda text: sum(map(str.isdigit, text)) > 5, 0.5)
    return many and (are_tokens or (are_long and len(set(map(len, texts))) == 1))


def _are_names(texts: Sequence[str], many: bool) -> bool:
    """A few must be full names. Of many, "Anna" and "anna.berg" will do, and "ABC" will not."""
    names = [re.findall(WORD, each[1]) for each in map(NAME.match, texts) if each]

    def is_name(words: list[str]) -> bool:
        is_proper = not (words[0].islower() or words[-1].islower())
        if len(words) > 1:
            return many or is_proper
        return many and is_proper and not (words[0].isupper() and len(words[0]) < 5)

    ends = {words[-1] for words in names}
    is_usual = sum(map(is_name, names)) > (0.5 if many else MOST) * len(texts)
    return is_usual and len(ends) > 1 and not _are_places(texts)


def _are_places(texts: Sequence[str]) -> bool:
    return 2 * sum(text.casefold() in _places() for text in texts) > len(texts)


@cache
def _places() -> frozenset[str]:
    import pycountry

    every = (*pycountry.countries, *pycountry.subdivisions)
    return frozenset(getattr(each, "common_name", each.name).casefold() for each in every)


def _numbers_a_person(text: str) -> bool:
    """As in "CUST-0042" and "user_17"."""
    parts = re.fullmatch(r"([^\W\d_]+)[ _#:-]*\d+", text)
    return parts is not None and parts[1].lower() in PEOPLE
