"""What the public calls return: frozen records, some of which can find their rows again."""

from missingness.model.segment import Feature, Labels, Missing, Range, Withheld
from missingness.results.gate import Bar, Breakdown, Finding, Result, Segment

__all__ = [
    "Bar",
    "Breakdown",
    "Feature",
    "Finding",
    "Labels",
    "Missing",
    "Range",
    "Result",
    "Segment",
    "Withheld",
]
