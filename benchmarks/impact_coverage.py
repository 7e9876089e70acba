"""How often the 90% intervals of `impact` hold a known coefficient.

python -m benchmarks.impact_coverage [--seeds 100] [SCENARIO ...]

Each table has 300 rows, y = 1 + 1.0 x - 0.5 z + noise, and about a third of x missing.
"""

import argparse
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import expit

import missingness

TRUTH = {"x": 1.0, "z": -0.5}
HIDDEN_SLOPE = 2.0
SCENARIOS = ("holes_follow_target", "holes_follow_value", "binary_target")


def simulate(scenario: str, seed: int, rows: int = 300) -> pd.DataFrame:
    rng = np.random.default_rng([SCENARIOS.index(scenario), seed])
    z = rng.normal(size=rows)
    x = 0.5 * z + rng.normal(size=rows)
    signal = TRUTH["x"] * x + TRUTH["z"] * z
    if scenario == "binary_target":
        y = (rng.random(rows) < expit(signal)).astype(float)
        # Holes that follow a binary target alone would bias only the intercept.
        log_odds = -1 + 2 * z * (2 * y - 1)
    else:
        y = 1 + signal + rng.normal(size=rows)
        log_odds = -1 + 1.5 * (y - 1)
        if scenario == "holes_follow_value":
            log_odds = -0.8 + HIDDEN_SLOPE * x
    return pd.DataFrame(
        {"y": y, "x": np.where(rng.random(rows) < expit(log_odds), np.nan, x), "z": z}
    )


def true_odds(data: pd.DataFrame) -> float:
    """The odds ratio of "holes_follow_value", for one standard deviation of the observed x."""
    return float(np.exp(HIDDEN_SLOPE * data["x"].std()))


def estimate(scenario: str, seed: int) -> pd.DataFrame:
    data = simulate(scenario, seed)
    sweep = {"odds": true_odds(data)} if scenario == "holes_follow_value" else {"sweep": []}
    result = missingness.impact(
        data, "y", list(TRUTH), draws=600, random_state=seed, progress=False, **sweep
    )
    table = result.to_frame("original").query("term in @TRUTH")
    return table.assign(scenario=scenario, model=table["model"].str.partition("(")[0])


def summarise(estimates: pd.DataFrame) -> pd.DataFrame:
    truth = estimates["term"].map(TRUTH)
    covered = (estimates["lower"] <= truth) & (truth <= estimates["upper"])
    table = (
        estimates.assign(error=estimates["mean"] - truth, covered=covered)
        .groupby(["scenario", "model", "term"])
        .agg(
            tables=("error", "size"),
            bias=("error", "mean"),
            bias_se=("error", "sem"),
            coverage=("covered", "mean"),
            coverage_se=("covered", "sem"),
        )
    )
    return table.round(3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=SCENARIOS, help=", ".join(SCENARIOS))
    parser.add_argument("--seeds", type=int, default=100)
    arguments = parser.parse_args()
    estimates, refused = [], defaultdict(int)
    for seed in range(arguments.seeds):
        for scenario in arguments.scenarios:
            try:
                estimates.append(estimate(scenario, seed))
            except missingness.MissingnessError as error:
                refused[scenario] += 1
                print(scenario, seed, error)
        if (seed + 1) % 10 == 0 or seed + 1 == arguments.seeds:
            table = summarise(pd.concat(estimates, ignore_index=True)).to_string()
            print(f"After {seed + 1} seeds; refused: {dict(refused)}\n{table}", flush=True)


if __name__ == "__main__":
    main()
