"""How time and memory grow with a table, and whether each stated limit can be reached.

    python -m benchmarks.growth [growth|limits] [--only PATTERN]

One store loses a column in the last batch, so that every call has something to find.
"""

import argparse
import re
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import missingness

SMALL = {"rows": 15_000, "columns": 10, "labels": 50, "batches": 15}
Call = Callable[[pd.DataFrame], Callable[[], object]]


def orders(
    rows: int, columns: int, labels: int, batches: int, holed: int | None = None, classes: int = 0
) -> pd.DataFrame:
    """Half of the number columns have holes, unless `holed` says how many."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, columns))
    holed = columns // 2 if holed is None else holed
    y = rng.integers(0, classes, rows).astype(str) if classes else values[:, :3].sum(axis=1)
    values[:, :holed][rng.random((rows, holed)) < 0.1] = np.nan
    table = pd.DataFrame(values).add_prefix("x")
    extra = {
        "store": "s" + pd.Series(rng.integers(0, labels, rows)).astype(str),
        "region": rng.choice(list("ABCDE"), rows),
        "load": np.arange(rows) * batches // rows,
        "y": np.char.add("c", y) if classes else y + rng.normal(size=rows),
    }
    table = pd.concat([table, pd.DataFrame(extra)], axis="columns")
    table.loc[(table["region"] == "B") & (table["load"] == batches - 1), "x0"] = np.nan
    return table


def against_earlier(table: pd.DataFrame) -> Callable[[], object]:
    is_late = table["load"] > table["load"].median()
    return partial(missingness.drift, table[is_late], missingness.Baseline.fit(table[~is_late]))


CALLS: dict[str, Call] = {
    "mi_mcar": lambda table: partial(missingness.mi_mcar, table),
    "mi_us": lambda table: partial(missingness.mi_us, table, "y"),
    "suggest": lambda table: partial(missingness.suggest, table),
    "Baseline.fit": lambda table: partial(missingness.Baseline.fit, table, time="load"),
    "drift": against_earlier,
    "monitor": lambda table: partial(
        missingness.monitor, table, "load", window=int(table["load"].max())
    ),
}
LIMITS = {
    "5,000 columns": ({"rows": 2_000, "columns": 4_996, "holed": 5, "batches": 10}, [*CALLS]),
    "1,000 columns with holes": (
        {"rows": 2_000, "columns": 1_000, "holed": 1_000, "batches": 10},
        [*CALLS],
    ),
    "1,000 classes": ({"rows": 20_000, "classes": 1_000}, ["mi_us"]),
    "a window of 1,000": ({"rows": 100_100, "batches": 1_001}, ["monitor"]),
    "10,000 batches": ({"rows": 200_000, "batches": 10_000}, ["Baseline.fit"]),
}


def seconds(run: Callable[[], object]) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def megabytes(run: Callable[[], object]) -> float:
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def growth(wanted: Callable[[str], object]) -> None:
    print(f"| Call | Seconds, MB | {' | '.join(f'10x {each}' for each in SMALL)} |")
    print("|---" * (len(SMALL) + 2) + "|")
    for name in filter(wanted, CALLS):
        sizes = [SMALL, *(SMALL | {each: 10 * SMALL[each]} for each in SMALL)]
        runs = [CALLS[name](orders(**each)) for each in sizes]
        first, *rest = np.array([(min(seconds(x), seconds(x)), megabytes(x)) for x in runs])
        ratios = " | ".join("{:.1f}, {:.1f}".format(*each / first) for each in rest)
        print(f"| `{name}` | {first[0]:.2f}, {first[1]:.0f} | {ratios} |", flush=True)


def limits(wanted: Callable[[str], object]) -> None:
    for title, (size, names) in LIMITS.items():
        for name in (each for each in names if wanted(f"{title} {each}")):
            taken = seconds(CALLS[name](orders(**SMALL | size)))
            print(f"{title}, {name}: {taken:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["growth", "limits"], nargs="?", default="growth")
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    {"growth": growth, "limits": limits}[arguments.part](re.compile(arguments.only).search)


if __name__ == "__main__":
    main()
