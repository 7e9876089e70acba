"""False alarms and power under `given` and `group`, at alpha=0.05 and min_effect=0.

Run as `python -m benchmarks.accepting [scenarios] [given] [group]`.

- scenarios: each mar_* scenario given its culprits, then with a new fault of 40% in one feed.
- given: accepted causes of hard shapes, then with a faint new fault in one feed.
- group: holes that cluster in units, then with a cause at the unit's level and at the row's.
"""

import argparse
import warnings

import numpy as np

import missingness
from benchmarks.accepting_cases import (
    GIVEN_CASES,
    GROUP_CASES,
    given_table,
    group_table,
    with_fault,
)
from benchmarks.scenarios import CULPRITS, SCENARIOS

MAR_SCENARIOS = [name for name in SCENARIOS if name.startswith("mar_")]


def check(table, **options) -> missingness.Result:
    return missingness.mi_mcar(table, alpha=0.05, min_effect=0, **options)


def names_the_feed(result: missingness.Result) -> bool:
    return any("feed" in finding.related_to for finding in result.findings)


def scenario_rates(name: str, seeds: int) -> dict[str, float]:
    given = CULPRITS[name]
    alarms, found = [], []
    for seed in range(seeds):
        table = SCENARIOS[name].table(seed).drop(columns="y")
        culprit = list(given)[seed % len(given)]
        alarms.append(not check(table, given=given))
        found.append(names_the_feed(check(with_fault(table, culprit, seed), given=given)))
    return {"alarms": np.mean(alarms), "fault named": np.mean(found)}


def given_rates(name: str, seeds: int, rows: int) -> dict[str, float]:
    loss = 0.12 * np.sqrt(2000 / rows)
    alarms, found = [], []
    for seed in range(seeds):
        table, given = given_table(name, seed, rows)
        alarms.append(not check(table, given=given))
        if seed % 4 == 0:
            found.append(names_the_feed(check(with_fault(table, "x", seed, loss), given=given)))
    return {"alarms": np.mean(alarms), f"{loss:.1%} fault named": np.mean(found)}


def group_rates(name: str, seeds: int, rows: int) -> dict[str, float]:
    def rate(count: int, cause=None, strength=0.0, group="unit") -> float:
        tables = (group_table(name, seed, rows, cause, strength) for seed in range(count))
        return np.mean([not check(table, group=group) for table in tables])

    fewer = max(seeds // 4, 1)
    return {
        "alarms": rate(seeds),
        "without group": rate(fewer, group=None),
        "unit cause": rate(fewer, "trait", 0.5),
        "row cause": rate(fewer, "reading", 0.15),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["scenarios", "given", "group"])
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--rows", type=int, default=2000, help="for the parts given and group")
    options = parser.parse_args()
    warnings.simplefilter("ignore", missingness.MissingnessWarning)
    parts = {
        "scenarios": (MAR_SCENARIOS, lambda name: scenario_rates(name, options.seeds)),
        "given": (GIVEN_CASES, lambda name: given_rates(name, options.seeds, options.rows)),
        "group": (GROUP_CASES, lambda name: group_rates(name, options.seeds, options.rows)),
    }
    for part in options.parts:
        names, measure = parts[part]
        for name in names:
            rates = ", ".join(f"{what} {rate:.3f}" for what, rate in measure(name).items())
            print(f"{name:26}{rates}", flush=True)


if __name__ == "__main__":
    main()
