"""What a column's name, or the form of one value, says about whom it identifies."""

import re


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
    "place plan plant postcode product provider region restaurant retailer route school "
    "segment seller sensor server service shop site sku source species state station status store "
    "supplier team terminal town type vendor version warehouse zip zone"
)
KEYS = _listed("id uuid guid key no nr num number code ref hash token name nm")
GIVEN_NAMES = _listed(
    "adam ahmed alex ali alice amanda amy ana andrea andrew anna anne anthony antonio barbara ben "
    "bob brian carl carlos carol catherine charles chen chris christopher daniel david edward "
    "elena elizabeth emily emma eric eva fatima frank george hannah hans helen henry ivan jack "
    "james jane jason jean jennifer jessica john jose joseph joshua juan julia karen kevin "
    "laura li linda lisa lucas luis marco margaret maria marie mark martin mary matthew mei "
    "michael michelle mohammed muhammad nancy noah olga olivia omar patricia paul pedro peter "
    "pierre priya rahul richard robert ryan sam sandra sara sarah sofia sophie stefan stephen "
    "steven susan thomas tom wei william yuki"
)
CONTACT = re.compile(
    "|".join(
        (
            r"[^\s@]@[^\s@]+\.[^\W\d]{2}",  # an email address
            r"^\s*(\+|00)\d[\d ()./-]{7,}$",  # a phone number, with or without its country
            r"^\s*(1[ .-])?(\(\d{2,5}\) ?|\d{3}[ ./-])\d{3,4}[ ./-]?\d{4}\b",
            r"^\s*0\d{1,4}([ /-]?\d\d\d?\d?){3,4}\s*$(?<![./-]\d\d[./-]\d{4})",
            r"^\s*\d{3}-\d\d-\d{4}\s*$",  # a social security number
            r"^\s*(\d{4}[ -]){3}\d{3,4}\s*$",  # a payment card
            r"^\s*[A-Z]{2}\d\d( ?[A-Z\d]{4})( ?\d{4}){2}[A-Z\d ]{2,}$",  # an IBAN
            r"^\s*(\d{1,3}\.){3}\d{1,3}(:\d+)?\s*$",  # an IP or hardware address
            r"^\s*([\da-fA-F]{0,4}:){4,7}[\da-fA-F]{1,4}\s*$",
        )
    )
)
LONGEST_CONTACT = 320


def is_contact(text: str) -> bool:
    return CONTACT.search(text[:LONGEST_CONTACT]) is not None


def words_of(name: object) -> list[str]:
    """The words of a column's name, in lower case: customerID has "customer" and "id"."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))]


def subject_of(name: object) -> tuple[str, bool]:
    """What a column's name is about, and whether it says "id" or "name": store_id, userid."""
    words, has_key = words_of(name), False
    while words and words[-1] in KEYS:
        words, has_key = words[:-1], True
    last = words[-1] if words else ""
    for key in KEYS:
        if last.endswith(key) and last.removesuffix(key) in PEOPLE | THINGS | DETAILS:
            return last.removesuffix(key), True
    if last == "line" and DETAILS.intersection(words):
        return "address", has_key
    return last, has_key


def is_thing(name: object) -> bool:
    return subject_of(name)[0] in THINGS
