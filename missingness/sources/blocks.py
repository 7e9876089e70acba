"""Whether a table has identical rows to speak of. If not, a row's draw may be a hash of it.

A block of them would share that draw, and be kept or dropped whole. Counting the rows by a few
bits of their hash shows such blocks, in one pass and in any order of the rows.
"""

import math

from missingness.model.table import Array

BUCKETS = 2**15
SURE_Z = 6.0


def has_blocks(counts: Array) -> bool:
    """`counts` has the rows in each bucket, as floats. Empty buckets may be left out."""
    rows = counts.sum()
    mean, design_effect = rows / BUCKETS, counts @ counts / rows - rows / BUCKETS
    has_large_one = counts.max() > mean + SURE_Z * (math.sqrt(mean) + 1)
    return bool(has_large_one or design_effect > 1 + SURE_Z * math.sqrt(2 / BUCKETS))
