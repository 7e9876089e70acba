from tests.backends.sql import database, duckdb, postgres, sqlite  # noqa: F401
