"""False alarms and power of `drift` on generated tables.

python -m benchmarks.drift [--seeds 200] [--only PATTERN]
"""

import argparse
import re
import warnings
from collections import Counter

from benchmarks.drift_cases import ALIKE, CHANGED, OTHER_MIX, Case, splits
from benchmarks.scenarios import SCENARIOS
from missingness import Baseline, Result, drift


def check(batch, baseline: Baseline) -> Result:
    return drift(batch, baseline, alpha=0.05, min_effect=0)


def names_all(result: Result, names: tuple[str, ...]) -> bool:
    """Whether the result fails, with a finding on the first name that is related to the others."""
    return not result.passed and any(
        names[0] in (each.column, *each.missing_with) and set(names[1:]) <= set(each.related_to)
        for each in result.findings
    )


def case_alarms(case: Case, seeds: range) -> int:
    """Where something has changed, only alarms that name the right columns count."""
    count = 0
    for accepted, batch in map(case.build, seeds):
        result = check(batch, Baseline.fit(accepted))
        count += names_all(result, case.names) if case.names else not result.passed
    return count


def split_alarms(name: str, seeds: range) -> Counter[str]:
    counts: Counter[str] = Counter()
    for seed in seeds:
        accepted, batches = splits(name, seed)
        baseline = Baseline.fit(accepted, group=SCENARIOS[name].group)
        for title, batch in batches.items():
            counts[title] += not check(batch, baseline).passed
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--only", default="", help="run the lines whose title matches this pattern")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    seeds, wanted = range(options.seeds), re.compile(options.only).search
    print(f"Alarms in {len(seeds)} seeds, at alpha=0.05 and min_effect=0.")
    for name in SCENARIOS:
        if not name.startswith("mnar") and wanted(name):
            print(f"{name}: {dict(split_alarms(name, seeds))}", flush=True)
    for kind, cases in (("same", ALIKE), ("mix", OTHER_MIX), ("changed", CHANGED)):
        for title, case in cases.items():
            if wanted(f"{kind}: {title}"):
                print(f"{kind}: {title}: {case_alarms(case, seeds)}", flush=True)


if __name__ == "__main__":
    main()
