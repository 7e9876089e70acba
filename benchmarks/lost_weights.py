"""What the PostgreSQL and Spark benchmarks share: one store loses some weights."""

import resource
import sys

LOST = 200


def memory_and_verdict(details: dict) -> str:
    """The last two cells of a result row: this process's peak, and whether the store was found."""
    print(details.get("message", details), file=sys.stderr)
    found = any(
        each["column"] == "weight" and "store" in each["related_to"] and not each["excused"]
        for each in details["findings"]
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{peak:.0f} MB | {'yes' if found else 'no'}"
