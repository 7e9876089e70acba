"""MI-US against the textbook test, in processor time, on real tables with their own holes.

OMP_NUM_THREADS=1 python -m benchmarks.real_speed
"""

import time
import warnings

import numpy as np

import missingness
from benchmarks import real, yardstick

HARD_TARGETS = {
    "nycflights13/flights": "dep_time",
    "nycflights13/weather": "precip",
    "ratdat/surveys": "year",
    "openintro/seattlepets": "species",
}


def seconds(test, table, target):
    began = time.process_time()
    test(table, target)
    return time.process_time() - began


def main():
    warnings.simplefilter("ignore")
    tables = {name: real.load(name) for name in dict.fromkeys([*real.names(), *HARD_TARGETS])}
    cases = [(name, each.target) for name, each in tables.items() if each.target]
    times = {}
    for name, target in dict.fromkeys([*cases, *HARD_TARGETS.items()]):
        table = tables[name].table
        times[name, target] = [
            seconds(test, table, target) for test in (missingness.mi_us, yardstick.p_value)
        ]
    ours, theirs = np.array([*times.values()]).T
    print(f"{len(ours)} tables: {ours.sum():.0f} s in all, against {theirs.sum():.0f} s")
    print(f"median {np.median(ours):.2f} s ({np.median(theirs):.2f} s), worst {ours.max():.1f} s")
    for (name, target), (own, other) in times.items():
        if own > 2 * other + 1 or own > 3 or HARD_TARGETS.get(name) == target:
            print(f"{name} ({target}): {own:.1f} s against {other:.1f} s")


if __name__ == "__main__":
    main()
