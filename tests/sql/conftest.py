from tests.backends.sql import database, postgres  # noqa: F401
