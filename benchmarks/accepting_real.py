"""Does a suggested `given` hold on new rows, and does the gate still see a new fault?

Each table is split at random. `suggest` sees one half and the other is checked, with the defaults.
Then one category with at least 5% of the rows loses 30% of another column, both chosen at random.

Run as `python -m benchmarks.accepting_real --data FOLDER`, with credit, adult and flights_30k in
FOLDER as .csv or .csv.gz.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import missingness

TABLES = ("credit", "adult", "flights_30k")
FAULTS_PER_SPLIT = 3


def with_category_fault(table: pd.DataFrame, rng: np.random.Generator):
    """The table with its new fault, the column that is lost, and the column of the category."""
    categories = [
        (name, value)
        for name in table.select_dtypes(exclude="number")
        for value, share in table[name].value_counts(normalize=True).items()
        if share >= 0.05
    ]
    cause, value = categories[rng.integers(len(categories))]
    victim = rng.choice(table.columns.drop(cause))
    lost = (table[cause] == value) & (rng.random(len(table)) < 0.3)
    return table.assign(**{victim: table[victim].mask(lost)}), victim, cause


def measure(table: pd.DataFrame, splits: int, verbose: bool) -> str:
    passes, counts, caught, accepted, seconds = 0, [], [], [], 0.0
    for seed in range(splits):
        rng = np.random.default_rng(seed)
        first = rng.random(len(table)) < 0.5
        start = time.process_time()
        given = missingness.suggest(table[first]).given
        seconds += time.process_time() - start
        counts += map(len, given.values())
        result = missingness.mi_mcar(table[~first], given=given)
        passes += result.passed
        if verbose:
            print(seed, given, "passes" if result else result.findings[0].description, flush=True)
        for _ in range(FAULTS_PER_SPLIT):
            broken, victim, cause = with_category_fault(table[~first], rng)
            # An alarm on another column is not the fault's doing.
            findings = missingness.mi_mcar(broken, given=given).findings
            caught.append(
                any(victim in (f.column, *f.missing_with) and not f.excused for f in findings)
            )
            accepted.append(cause in given.get(victim, ()))
    missed = ~np.array(caught)
    return (
        f"the other half passes in {passes} of {splits} splits; the fault is found in "
        f"{sum(caught)} of {len(caught)}, and {(missed & accepted).sum()} of the misses lay in an "
        f"accepted cause; {np.mean(counts):.1f} causes a column, at most {max(counts)}; "
        f"suggest takes {seconds / splits:.1f} s of CPU"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    for name in options.tables:
        table = pd.read_csv(next(options.data.glob(f"{name}.csv*")))
        print(f"{name}: {measure(table, options.splits, options.verbose)}", flush=True)


if __name__ == "__main__":
    main()
