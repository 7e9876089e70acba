"""Files as people save them: `open_file` finds the table, and `interpret` reads its cells."""

from missingness.sources.files.cells import Loaded, Spelling, interpret
from missingness.sources.files.formats import open_file
from missingness.sources.files.sheet import Hints, Sheet

__all__ = ["Hints", "Loaded", "Sheet", "Spelling", "interpret", "open_file"]
