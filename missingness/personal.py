"""Text that identifies a person by its form alone, in whatever column it stands."""

import re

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
