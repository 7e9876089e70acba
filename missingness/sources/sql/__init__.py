"""A table or query in a database as a source."""

from missingness.sources.sql.source import SqlSource

__all__ = ["SqlSource"]
