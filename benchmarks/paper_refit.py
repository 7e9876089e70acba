"""How often the refitting methods alarm on tables whose mechanism is known, at alpha 0.05.

python -m benchmarks.paper_refit mi_us mar_u_shape mnar_both_tails --method refit --seeds 100
"""

import argparse
import time

import numpy as np

import missingness
from benchmarks.paper_results import ALPHA
from benchmarks.scenarios import SCENARIOS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", choices=["mi_mcar", "mi_us"])
    parser.add_argument("scenarios", nargs="+", choices=list(SCENARIOS), metavar="scenario")
    parser.add_argument("--method", choices=["refit", "paper"], default="refit")
    parser.add_argument("--learner")
    parser.add_argument("--n-resamples", type=int)
    parser.add_argument("--seeds", type=int, default=100)
    options = vars(parser.parse_args())
    test, names, seeds = options.pop("test"), options.pop("scenarios"), options.pop("seeds")
    for name in names:
        began = time.process_time()
        tables = map(SCENARIOS[name].table, range(seeds))
        results = [
            missingness.mi_us(table, "y", alpha=ALPHA, **options)
            if test == "mi_us"
            else missingness.mi_mcar(table.drop(columns="y"), alpha=ALPHA, **options)
            for table in tables
        ]
        alarms = np.sum([result.p_value <= ALPHA for result in results])
        seconds = (time.process_time() - began) / seeds
        print(f"{name}: {alarms} of {seeds} alarm, {seconds:.2f} CPU seconds each", flush=True)


if __name__ == "__main__":
    main()
