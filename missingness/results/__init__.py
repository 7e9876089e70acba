"""Frozen records: what engines hand over, and what the public functions return."""

from missingness.results.gate import Bar, Breakdown, Finding, Result
from missingness.results.segment import Segment

__all__ = ["Bar", "Breakdown", "Finding", "Result", "Segment"]
