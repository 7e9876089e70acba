"""The conventions that the engines share, so that no step has a level of its own."""

import math

# The usual levels of significance, as logarithms. They choose terms, and never give a verdict.
POSSIBLE, PROBABLE, LIKELY, CLEAR = map(math.log, (0.2, 0.05, 0.01, 1e-4))
# The usual three and four standard errors.
NOTABLE_Z, SURE_Z = 3.0, 4.0
# With fewer rows, not even the most extreme outcome is unlikely.
FEWEST_IN_CELL = 3
# On the correlations of scores. Without it, a direction with no variance would decide.
SCORE_RIDGE = 0.1
# So many rows of a design stay in the processor's cache, and sum exactly in single precision.
ROWS_AT_ONCE = 1 << 13
