"""What is too little to test, too much to take, or too large to excuse."""

FEWEST_ROWS = 20
FEWEST_VALUES = 5
FEWEST_HOLES = 5
MOST_HOLED_COLUMNS = 1_000
# A difference in rates that is an outage, however few rows it touches.
OUTAGE_GAP = 0.2
SMALLEST_P = 1e-300
FEWEST_PERIODS = 4
MOST_PERIODS = 1_000
# The columns by whose labels a sampled table is counted in full.
MOST_GROUPINGS = 12
# Of alpha: what MI-MCAR's exact counts get.
FURTHER_SHARE = 0.1
