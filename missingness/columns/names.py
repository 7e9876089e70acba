"""What a column's name says that it is about."""

import re
from dataclasses import dataclass
from functools import lru_cache


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


DETAILS = _listed(
    "address addr adresse email mail phone telefon telephone tel mobile cell msisdn fax street ip "
    "ssn nin iban passport mrn login username surname forename firstname lastname fullname vorname "
    "nachname nickname cookie imei vin plate contact handle"
)
PEOPLE = _listed(
    "agent applicant assignee attendee author benutzer borrower buyer caller candidate cardholder "
    "cashier child client cliente clinician consumer cust customer doctor donor driver emp "
    "employee fam family guest hh holder household individual insured interviewer kunde kunden "
    "loyalty manager member nurse officer owner participant passenger patient payee payer person "
    "physician player policyholder pupil recipient rep resident respondent reviewer rider "
    "salesperson sender shopper staff student subj subscriber teacher technician tenant user "
    "usuario visitor voter worker pid uid cid"
)
# These are a person's, or a merchant's, or only a kind.
HOLDINGS = _listed("account acct card device session subject")
LOADS = _listed("batch file job load run")
# Things as a rule, which may yet be people.
VAGUE = _listed("courier dest destination line location origin partner server source title")
THINGS = VAGUE.union(LOADS) | _listed(
    "airline airport app article bank branch brand building campaign carrier category center "
    "centre channel city class clinic company country county course currency department depot "
    "diagnosis district domain drug ean error event facility feed firm gtin hospital hotel hub "
    "industry isbn item language machine manufacturer market mcc merchant model occupation office "
    "org outlet page place plan plant postcode product province region restaurant retailer route "
    "school segment sensor service shipper shop site sku species state station status store "
    "supplier tariff team terminal town type upc vendor version warehouse zip zone"
)
FORMS = _listed("abbr desc description display iso label long short text")
TRADERS = _listed("merchant supplier vendor")
KEYS = _listed(
    "id uuid guid key sk fk pk no nr nbr num number nummer code ref hash hashed token name nm"
)
ID_WORDS = _listed(
    "id idx index key no nr number ref serial uuid guid row rowid rownames seq unnamed"
)
PRICES = _listed("price cost fee fare charge msrp")
MONEY = PRICES | _listed("amount paid revenue total")
NAME_PARTS = _listed("first last full given middle maiden")
NOUNS = DETAILS | PEOPLE | HOLDINGS | THINGS


@dataclass(frozen=True)
class Subject:
    """What a column's name is about, if that is known, and whether it says "id" or "name"."""

    noun: str
    has_key: bool


def is_thing(name: object) -> bool:
    return subject_of(str(name)).noun in THINGS


def is_price_name(name: object) -> bool:
    return not PRICES.isdisjoint(words_of(name))


def is_id_name(name: object) -> bool:
    """As order_no, PID and famid are, and as number_of_rooms is not."""
    *_, last = "", *words_of(name)
    return last in ID_WORDS or last.endswith("id")


def words_of(name: object) -> list[str]:
    """The words of a column's name, in lower case: customerID has "customer" and "id"."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))]


@lru_cache(maxsize=4096)
def subject_of(name: str) -> Subject:
    """The last word decides: customer_segment is a thing, and store_clerk is not."""
    words = [part for word in words_of(name) for part in _unglued(word)]
    is_count = len(words) > 1 and words[0] in ("n", "no", "num", "number")
    has_key = not is_count and not KEYS.isdisjoint(words)
    # "stores" holds stores, but "passengers" counts them.
    plurals = NOUNS if has_key else THINGS | DETAILS
    words = [word[:-1] if word[-1] == "s" and word[:-1] in plurals else word for word in words]
    if len(words) > 1 and words[-1] in ("by", "to"):
        return Subject("person", has_key)
    if not TRADERS.isdisjoint(words):
        words = [word for word in words if word not in HOLDINGS]
    if "line" in words and not DETAILS.isdisjoint(words):
        words.remove("line")
    last = max((at for at, word in enumerate(words) if word in NOUNS), default=-1)
    noun = words[last] if last >= 0 else ""
    rest = [word for word in words[last + 1 :] if word not in KEYS | FORMS and len(word) > 1]
    # A thing stays one in country_of_birth and store_name_en.
    if noun in DETAILS or not rest or (noun in THINGS and len(rest[0]) == 2):
        return Subject(noun, has_key)
    # In customer_age the person is only whose it is, and in customer_first_name not.
    return Subject("person" if has_key and NAME_PARTS.issuperset(rest) else rest[-1], has_key)


def _unglued(word: str) -> list[str]:
    """As "userid" is two words."""
    for key in KEYS:
        if word not in NOUNS and word.endswith(key) and word.removesuffix(key) in NOUNS:
            return [word.removesuffix(key), key]
    return [word]


def names_people(name: object) -> bool:
    return subject_of(str(name)).noun in PEOPLE
