"""Values by which a person can be reached or charged, whatever their column is called."""

import ipaddress
import re
from functools import lru_cache

LONGEST = 320
EMAIL = re.compile(r"[^\s@]@([^\s@]+\.)?[^\W\d]{2}")
HARDWARE = re.compile(r"\b([\da-f]{2}[:-]){5}[\da-f]{2}\b", re.IGNORECASE)
ADDRESS = re.compile(r"(?<![\w.])(\d+(\.\d+){3}|[\da-f]*(:[\da-f]*){2,7})(?!\.?\w)", re.IGNORECASE)
IBAN = re.compile(r"\b[a-z]{2}\d\d([ -]?[a-z\d]{4}){2}([ -]?\d{1,4}[a-z\d]*){1,6}\b", re.IGNORECASE)
NUMBER = re.compile(
    r"(?<![\w.])(?<!\d-)(?!\d{4}-\d\d-\d\d\b)[+(]?\d(?:[ ()./*-]{0,2}[\d*]){8,18}(?![^\Wx]|:)"
)
# Phone, tax, social security and card numbers that are plain from their grouping, valid or not.
GROUPED = re.compile(
    r"\+.*|(1\W+)?\(?\d{3}\W+\d{2,3}\W\d{4}|\(?0[1-9](\W*\d){8,9}|\d{5} \d{5}"
    r"|(\d{3}\.){2}\d{3}-\d\d|(\d{4}[ -]){3}\d{3,4}|\d+\W*\*{4}\W*\d{4}"
)
# Large numbering plans that, between them, admit most numbers written without their country.
PLANS = ("US", "GB", "DE", "BR", "CN", "IN", "ES")


@lru_cache(maxsize=2**14)
def is_contact(text: str) -> bool:
    """Whether it holds an email, IP or hardware address, or a phone, card or account number."""
    text = text[:LONGEST].replace("_", " ")
    checks = (ADDRESS, _is_ip_address), (IBAN, _is_iban), (NUMBER, _is_persons_number)
    return bool(EMAIL.search(text) or HARDWARE.search(text)) or any(
        check(each[0]) for form, check in checks for each in form.finditer(text)
    )


def is_phone_number(text: str, plan: str | None = None) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(text, plan))
    except phonenumbers.NumberParseException:
        return False


def _is_ip_address(text: str) -> bool:
    try:
        parts = ipaddress.ip_address(text).packed
    except ValueError:
        return False
    # 4.2.1.0 is a version.
    return parts[0] >= 10 or max(parts) > 31


def _is_iban(text: str) -> bool:
    from stdnum import iban

    return iban.is_valid(text, check_country=False)


def _is_persons_number(text: str) -> bool:
    from stdnum import luhn

    groups = re.findall(r"\d+", text)
    digits = "".join(groups)
    is_card = 15 <= len(digits) <= 16 and digits[0] > "1" and luhn.is_valid(digits)
    # Bare digits may be any code, two groups a range, and dots part a version.
    is_dialled = re.match(r"0[1-9]\d*\W|\(", text) or (len(groups) > 2 and "." not in text)
    is_phone = (
        is_dialled
        and len(digits.lstrip("0")) > 8
        and any(is_phone_number(text, plan) for plan in PLANS)
    )
    return bool(is_card or is_phone or GROUPED.fullmatch(text))
