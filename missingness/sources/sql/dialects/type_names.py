"""A column's storage, from what a driver calls its type or else from one of its values."""

import datetime
import re
from decimal import Decimal

from missingness.sources.sql.dialects.columns import Storage

BY_NAME = {
    r".*\]|(array|map|row|struct|record|range)\b.*": Storage.NESTED,
    # Some of these reach Python as text. ODBC says bytearray for any type that it does not know.
    r"json|variant|geo(graphy|metry).*|xmltype|n?clob|bytearray": Storage.NESTED,
    r"u?(tiny|small|big|huge)?int(eger|64)?": Storage.INTEGER,
    r"(binary_)?(float|double)|float64|real": Storage.FLOAT,
    r"(decimal|(big)?numeric|number)\b.*": Storage.DECIMAL,
    r"bool(ean)?": Storage.BOOLEAN,
    r"date": Storage.DATE,
    r"timestamp(.* with time zone|_?l?tz.*)": Storage.ZONED,
    r"timestamp.*|datetime": Storage.TIMESTAMP,
    r"varchar\b.*|string": Storage.TEXT,
    r"(var)?binary|bytes": Storage.BYTES,
}
BY_CLASS = {
    bool: Storage.BOOLEAN,
    int: Storage.INTEGER,
    float: Storage.FLOAT,
    Decimal: Storage.DECIMAL,
    datetime.date: Storage.DATE,
    str: Storage.TEXT,
    datetime.timedelta: Storage.SPAN,
    bytes: Storage.BYTES,
    list: Storage.NESTED,
    dict: Storage.NESTED,
}
# How the drivers of ODBC and Oracle wrap a name.
WRAPPED = re.compile(r"<(?:class '(?:\w+\.)?|dbtype db_type_)(\w+)'?>")


def storage_by_name(kind: object) -> Storage | None:
    name = WRAPPED.sub(r"\1", str(kind).lower())
    return next((each for form, each in BY_NAME.items() if re.fullmatch(form, name, re.S)), None)


def storage_by_value(value: object) -> Storage:
    if isinstance(value, datetime.datetime):
        return Storage.TIMESTAMP if value.tzinfo is None else Storage.ZONED
    return BY_CLASS.get(type(value), Storage.OTHER)
