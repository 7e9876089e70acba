from tests.backends.spark import spark  # noqa: F401
