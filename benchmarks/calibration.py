"""False alarms and power of both tests on tables whose mechanism is known.

    python -m benchmarks.calibration            # the scenarios, in every setting
    python -m benchmarks.calibration --hard     # the further ones

It prints the tables behind docs/figures.md, and exits with 1 if a rate is out of bounds.
"""

import argparse
import sys
import warnings
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

import missingness
from benchmarks.hard_scenarios import HARD_SCENARIOS
from benchmarks.scenarios import CULPRITS, SCENARIOS

STRICT = {"alpha": 0.05, "min_effect": 0}
TESTS = {"MI-MCAR": "not_mcar", "MI-US": "unobserved_source"}


@dataclass(frozen=True)
class Setting:
    title: str
    options: dict
    most_false: float
    mean_false: float
    least_power: float | None
    times_the_rows: int = 1
    sampled: bool = False


SETTINGS = (
    Setting("alpha 0.05", STRICT, 0.10, 0.055, 0.90),
    Setting("defaults", {}, 0.04, 0.04, 0.75),
    Setting("10x rows", STRICT, 0.10, 0.055, None, 10),
    Setting("10x rows, a tenth sampled", STRICT, 0.10, 0.055, None, 10, sampled=True),
)


def run(test, scenario, seed, options, rows=None):
    table = scenario.table(seed, rows)
    with warnings.catch_warnings(action="ignore", category=missingness.MissingnessWarning):
        if test == "MI-MCAR":
            return missingness.mi_mcar(table.drop(columns="y"), group=scenario.group, **options)
        return missingness.mi_us(table, "y", group=scenario.group, **options)


def outcome(test, name, seed, setting):
    """Whether it alarmed, and whether the first finding then named a culprit."""
    scenario = (SCENARIOS | HARD_SCENARIOS)[name]
    options = setting.options | ({"max_rows": max(scenario.rows, 100)} if setting.sampled else {})
    result = run(test, scenario, seed, options, scenario.rows * setting.times_the_rows)
    named = bool(result.findings) and result.findings[0].column in CULPRITS.get(name, ())
    return not result.passed, named and not result.passed


def measure(test, scenarios, settings, seeds, parallel):
    """Print one test's table, and return what is out of bounds."""
    titles = " | ".join(each.title for each in settings)
    print(f"\n| {test} | Right answer | {titles} | Culprit first |")
    print("|---" * (len(settings) + 3) + "|")
    faults, false_alarms = [], {each.title: [] for each in settings}
    for name, scenario in scenarios.items():
        must_alarm = getattr(scenario, TESTS[test])
        if must_alarm is None:
            continue
        cells, named = [], ""
        for setting in settings:
            if must_alarm and setting.least_power is None:
                cells.append("")
                continue
            count = seeds if setting.times_the_rows == 1 or setting.sampled else seeds // 2
            rate, culprit = np.mean(
                parallel(delayed(outcome)(test, name, seed, setting) for seed in range(count)),
                axis=0,
            )
            cells.append(f"{rate:.1%}")
            if not must_alarm:
                false_alarms[setting.title].append(rate)
            elif name in CULPRITS and not named:
                named = f"{culprit / rate:.1%}"
            if rate < setting.least_power if must_alarm else rate > setting.most_false:
                faults.append(f"{test}, {name}, {setting.title}: {rate:.1%}")
        print(
            f"| `{name}` | {'alarm' if must_alarm else 'pass'} | {' | '.join(cells)} | {named} |",
            flush=True,
        )
    means = [np.mean(false_alarms[each.title] or [0]) for each in settings]
    print(f"| **mean false alarms** | | {' | '.join(f'{mean:.1%}' for mean in means)} | |")
    return faults + [
        f"{test}, mean, {each.title}: {mean:.1%}"
        for each, mean in zip(settings, means, strict=True)
        if mean > each.mean_false
    ]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seeds", type=int, default=200, help="half as many for 10x rows")
    parser.add_argument("--hard", action="store_true")
    parser.add_argument("--only", default="", help="a part of the scenarios' names")
    parser.add_argument("--test", choices=TESTS)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    every, settings = (HARD_SCENARIOS, SETTINGS[:3]) if arguments.hard else (SCENARIOS, SETTINGS)
    scenarios = {name: each for name, each in every.items() if arguments.only in name}
    with Parallel(arguments.jobs) as parallel:
        tests = [arguments.test] if arguments.test else TESTS
        faults = [
            fault
            for test in tests
            for fault in measure(test, scenarios, settings, arguments.seeds, parallel)
        ]
    print("\n" + "\n".join(f"Out of bounds: {fault}" for fault in faults))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
