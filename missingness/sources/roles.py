"""Which columns identify a person or a unit, so that their values are never written out.

Stores, carriers and merchants are what an alarm must name, and their codes look like those of
customers. So a column's name decides where it can, and the form of its values where it cannot.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from missingness.personal import is_contact, words_of
from missingness.table import Column, Kind


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


DETAILS = _listed(
    "address addr email mail phone telephone tel mobile cell msisdn fax street ip ssn nin iban "
    "passport mrn login username surname forename firstname lastname fullname nickname cookie "
    "imei vin plate contact handle"
)
PEOPLE = _listed(
    "account acct agent applicant assignee attendee author borrower buyer caller candidate card "
    "cardholder cashier child client clinician consumer courier cust customer device doctor donor "
    "driver emp employee fam family guest hh holder household individual insured interviewer "
    "manager member nurse officer owner participant passenger patient payee payer person physician "
    "player policyholder pupil recipient rep resident respondent reviewer rider salesperson sender "
    "session shopper staff student subj subject subscriber teacher tenant user visitor voter "
    "worker pid uid cid"
)
THINGS = _listed(
    "airline airport app article bank batch branch brand building campaign carrier category center "
    "centre channel city class clinic company country county course currency department depot dest "
    "destination diagnosis district drug error event facility feed file firm host hospital hotel "
    "item job line location machine market merchant model office org origin outlet page partner "
    "place plan plant postcode product provider region restaurant retailer route school seller "
    "sensor server service shop site sku source species state station status store supplier "
    "team terminal town type vendor version warehouse zip zone"
)
KEYS = _listed("id uuid guid key no nr num number code ref hash token name nm")
GIVEN_NAMES = _listed(
    "adam ahmed alex ali alice amanda amy ana andrea andrew anna anne anthony antonio barbara ben "
    "bob brian carl carlos carol catherine charles chen chris christopher daniel david edward "
    "elena elizabeth emily emma eric eva fatima frank george hannah hans helen henry ivan jack "
    "james jan jane jason jean jennifer jessica john jose joseph joshua juan julia karen kevin "
    "laura li linda lisa lucas luis marco margaret maria marie mark martin mary matthew mei "
    "michael michelle mohammed muhammad nancy noah olga olivia omar patricia paul pedro peter "
    "pierre priya rahul richard robert ryan sam sandra sara sarah sofia sophie stefan stephen "
    "steven susan thomas tom wei william yuki"
)
STREET = re.compile(
    r"\d+\w? .*\b(st|street|ave|avenue|rd|road|blvd|lane|ln|drive|dr|way|court|ct|place|rue)\b"
    r"|(str\.|stra(ss|ß)e|weg|straat|gatan|calle .*|via .*),? \d",
    re.IGNORECASE,
)
SERIAL = re.compile(r"\d\D{0,3}\d|^[\da-f-]{16,}$", re.IGNORECASE)
WORD = re.compile(r"[^\W\d_]+")
PROBES = 60
LONGEST_PROBE = 120
COMMON_FORM = 0.2
FEWEST_UNITS = 20
MANY_UNITS = 100
MOST_ROWS_PER_UNIT = 30


def with_role(column: Column) -> Column:
    return replace(column, personal=True) if _is_personal(column) else column


def _is_personal(column: Column) -> bool:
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

    if is_text and often(is_contact):
        return True
    subject, has_key = _subject(words_of(column.name))
    if subject in THINGS:
        return False
    many = len(levels) >= FEWEST_UNITS
    if subject in DETAILS or subject in PEOPLE:
        # A column called "member" or "phone" may hold only yes and no.
        return has_key or many or often(SERIAL.search) or often(_is_proper_name)
    if is_text and (often(STREET.search) or often(_has_given_name) or often(_names_a_person)):
        return True
    if has_key and subject in ("", "first", "last", "full", "given", "middle", "maiden"):
        # A bare id that never repeats numbers the rows, and says where an outage lies.
        return (is_text and (many or bool(subject))) or (many and len(levels) < column.filled)
    if is_text and len(levels) >= MANY_UNITS and not column.in_order:
        are_small = np.median(column.counts) <= MOST_ROWS_PER_UNIT
        return bool(are_small and (often(SERIAL.search, 0.5) or often(_is_proper_name, 0.5)))
    # No quantity has ten digits or more, always as many, and begins unlike a time since 1970.
    return not is_text and many and _are_long_serials(texts)


def _subject(words: Sequence[str]) -> tuple[str, bool]:
    """What a column's name is about, and whether it says "id" or "name": store_id, userid."""
    words, has_key = list(words), False
    while words and words[-1] in KEYS:
        words, has_key = words[:-1], True
    last = words[-1] if words else ""
    for key in KEYS:
        if last.endswith(key) and last.removesuffix(key) in PEOPLE | THINGS | DETAILS:
            return last.removesuffix(key), True
    if last == "line" and DETAILS.intersection(words):
        return "address", has_key
    return last, has_key


def _is_proper_name(text: str) -> bool:
    words = WORD.findall(text)
    return len(words) > 1 and words[0][0].isupper() and words[-1][0].isupper()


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
