"""MI-US's false alarms and power, with the defaults, on real tables with planted holes.

python -m benchmarks.real_calibration --seeds 1 2 --rows 5000
"""

import argparse
import warnings

from joblib import Parallel, delayed

import missingness
from benchmarks import planted


def alarms(name, seed, rows):
    """By mechanism. A table that is no longer than the default is tried only at that size."""
    if rows > planted.ROWS >= len(planted.complete(name)):
        return {}
    trials = {each: planted.trial(name, each, seed, rows) for each in planted.MECHANISMS}
    with warnings.catch_warnings(action="ignore", category=missingness.MissingnessWarning):
        return {
            mechanism: not missingness.mi_us(trial.table, trial.target).passed
            for mechanism, trial in trials.items()
            if trial is not None
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rows", type=int, default=planted.ROWS)
    options = parser.parse_args()
    runs = Parallel(-1)(
        delayed(alarms)(name, seed, options.rows)
        for name in planted.names()
        for seed in options.seeds
    )
    for mechanism in planted.MECHANISMS:
        found = [run[mechanism] for run in runs if mechanism in run]
        print(f"{mechanism}: {sum(found)} alarms in {len(found)}")


if __name__ == "__main__":
    main()
