"""How well a finding's segment matches the one planted in a real table, beside pysubgroup.

    pip install --no-deps pysubgroup
    python -m benchmarks.segments [--seed 1]

pysubgroup is told which column has the holes, and makes no test. It runs on numpy 2, but asks for
an older one, with which Arrow cannot be imported.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
import pysubgroup

import missingness
from benchmarks import planted

MECHANISMS = ("mar_segment", "mar_two_conditions", "mar_three_conditions")
CUTS = 10


def ours(table: pd.DataFrame, column: str) -> np.ndarray:
    findings = missingness.mi_mcar(table).findings
    segment = findings[0].segment if findings else None
    return segment.mask(table) if segment else np.zeros(len(table), dtype=bool)


def theirs(table: pd.DataFrame, column: str) -> np.ndarray:
    table = table.assign(**{column: table[column].isna()})
    space = pysubgroup.create_selectors(table, nbins=CUTS, intervals_only=False, ignore=[column])
    target, quality = pysubgroup.BinaryTarget(column, True), pysubgroup.StandardQF(0.5)
    task = pysubgroup.SubgroupDiscoveryTask(table, target, space, quality, 10, depth=3)
    return pysubgroup.BeamSearch().execute(task).results[0][1].covers(table)


def compare(trial: planted.Trial) -> dict[str, float]:
    table, found = trial.table.drop(columns=trial.target), {}
    for search in (ours, theirs):
        start = time.process_time()
        inside = search(table, trial.column)
        found[f"{search.__name__}, seconds"] = time.process_time() - start
        overlap = (inside & trial.segment).sum() / (inside | trial.segment).sum()
        found[search.__name__] = overlap >= 0.8
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    warnings.simplefilter("ignore")
    for mechanism in MECHANISMS:
        trials = filter(None, (planted.trial(name, mechanism, seed) for name in planted.names()))
        results = pd.DataFrame(map(compare, trials))
        print(mechanism, len(results), results.mean().round(3).to_dict(), flush=True)


if __name__ == "__main__":
    main()
