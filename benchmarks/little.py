"""Little's test against pyampute's: CPU time on 100,000 x 20, and the rate of false alarms.

Needs `pip install pyampute`. Run as `python -m benchmarks.little`.
"""

import time

import numpy as np
import pandas as pd
from pyampute.exploration.mcar_statistical_tests import MCARTest

from missingness import little


def mcar_table(rows: int, columns: int, holed: int, share: float, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    values[:, :holed][rng.random((rows, holed)) < share] = np.nan
    return pd.DataFrame(values).add_prefix("x")


def main() -> None:
    tests = {"ours": lambda data: little(data).p_value, "pyampute": MCARTest().little_mcar_test}
    data = mcar_table(100_000, 20, holed=10, share=0.1, seed=0)
    best = dict.fromkeys(tests, np.inf)
    for _ in range(3):
        for name, test in tests.items():
            start = time.process_time()
            test(data)
            best[name] = min(best[name], time.process_time() - start)
    times = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in best.items())
    print(f"100,000 x 20, best of 3: {times}; ratio {best['ours'] / best['pyampute']:.2f}")
    alarms = sum(little(mcar_table(1000, 6, 3, 0.2, seed)).p_value <= 0.05 for seed in range(1000))
    print(f"False alarms at 0.05, 1,000 x 6: {alarms} of 1,000")


if __name__ == "__main__":
    main()
