"""The MNIST study of the paper's section 5.3 and appendix C.

    python -m benchmarks.mnist                                # report the stored results
    python -m benchmarks.mnist mnist.pkl.gz --method paper    # MissForest and the CNN, B = 30
    python -m benchmarks.mnist mnist.pkl.gz --method auto

A run takes up where the last one stopped. docs/figures.md lists the departures from the paper.
"""

import argparse
import gzip
import pickle
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import missingness
from benchmarks import paper_results as results
from benchmarks.paper_results import ALPHA
from benchmarks.paper_tables import MECHANISMS, random_scores
from missingness.engines.refit.imputers import MissForest

STUDY = "mnist"
DIGITS = 10_000
PATCH = np.pad(np.ones((14, 14), dtype=bool), 7).ravel()
OPTIONS = {
    "auto": {},
    "paper": {
        "learner": "cnn",
        "imputer": MissForest(n_estimators=5, max_iter=1, max_rows=1000),
        "n_resamples": 30,
    },
}


class ArraysOnly(pickle.Unpickler):
    """A pickle can run any code, so only what builds an array is let through."""

    def find_class(self, module: str, name: str) -> object:
        known = {
            "_reconstruct": np.empty(0).__reduce__()[0],
            "ndarray": np.ndarray,
            "dtype": np.dtype,
        }
        if module.split(".")[0] != "numpy" or name not in known:
            raise pickle.UnpicklingError(f"{module}.{name} has no place in a file of digits")
        return known[name]


def read_digits(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The first 10,000 training digits of mnist.pkl.gz, with pixels from 0 to 1."""
    with gzip.open(path) as file:
        images, labels = ArraysOnly(file, encoding="latin1").load()[0]
    return images[:DIGITS].astype(float), labels[:DIGITS]


def with_holes(images: np.ndarray, labels: np.ndarray, mechanism: str, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    patch = images[:, PATCH]
    if mechanism == "MAR":
        # The paper thresholds the chances of its random linear model; 0.5 is a score of zero.
        hidden = random_scores(rng, images[:, ~PATCH], patch.shape[1]) > 0
    else:
        chance = 0.5 if mechanism == "MCAR" else np.where(patch > 0.2, 0.9, 0.1)
        hidden = rng.random(patch.shape) < chance
    pixels = images.copy()
    pixels[:, PATCH] = np.where(hidden, np.nan, patch)
    return pd.concat(
        [pd.DataFrame(pixels).add_prefix("p"), pd.Series(labels, name="digit")], axis=1
    )


def run(path: Path, method: str, seeds: int) -> None:
    images, labels = read_digits(path)
    done = {(int(row["seed"]), row["mechanism"]) for row in results.stored(STUDY, method)}
    for seed, mechanism in product(range(seeds), MECHANISMS):
        if (seed, mechanism) in done:
            continue
        table = with_holes(images, labels, mechanism, seed)
        began = time.process_time()
        result = missingness.mi_us(
            table, "digit", method=method, alpha=ALPHA, random_state=seed, **OPTIONS[method]
        )
        row = {
            "p_value": f"{result.p_value:.4g}",
            "cpu_seconds": round(time.process_time() - began),
        }
        results.store(STUDY, method, seed=seed, mechanism=mechanism, **row)
        print(seed, mechanism, row, f"effect {result.effect:.2g}", flush=True)


def report() -> None:
    def rejections(method: str, mechanism: str) -> str:
        p_values = results.p_values(STUDY, method, mechanism=mechanism)
        return f"{np.sum(p_values <= ALPHA)} of {len(p_values)}" if len(p_values) else "not run"

    published = ("near uniform", "near uniform", "49 of 50")
    rows = [
        [mechanism, figure, rejections("paper", mechanism), rejections("auto", mechanism)]
        for mechanism, figure in zip(MECHANISMS, published, strict=True)
    ]
    print(results.markdown(["Mechanism", "Published", "`paper`", "`auto`"], rows))
    results.draw_histograms(
        "paper-mnist", STUDY, {each: {"mechanism": each} for each in MECHANISMS}
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("digits", type=Path, nargs="?", help="the path of mnist.pkl.gz")
    parser.add_argument("--method", choices=list(OPTIONS), default="paper")
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--fresh", action="store_true", help="drop the method's stored results")
    options = parser.parse_args()
    if options.digits:
        if options.fresh:
            results.forget(STUDY, options.method)
        run(options.digits, options.method, options.seeds)
    report()


if __name__ == "__main__":
    main()
