"""The stored form of a baseline. Every version that was ever written must stay readable."""

from datetime import datetime

FORMAT = "gx-missingness baseline"
VERSION = 4
STORED_OPTIONS = (
    *("columns", "exclude", "missing_values", "not_missing", "group", "timezone"),
    *("personal", "not_personal"),
)
EPOCH = datetime(1970, 1, 1)
