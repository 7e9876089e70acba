"""Tables 1 and 2 and Figures 3 and 4 of the paper.

python -m benchmarks.paper                        # tables and figures from stored results
python -m benchmarks.paper --method paper         # first run the seeds that are not stored
python -m benchmarks.paper --method auto --fresh  # first run all of them again
"""

import argparse
from itertools import product

import numpy as np

import missingness
from benchmarks import paper_results as results
from benchmarks.paper_results import ALPHA
from benchmarks.paper_tables import MECHANISMS, TABLE_1, TABLE_2, table_1, table_2

STUDY = "paper_tables"
PUBLISHED = {1: TABLE_1, 2: TABLE_2}
FEATURES = tuple(TABLE_1)
SEEDS = 100


def measure(method: str, table: int, features: int, mechanism: str, seed: int) -> float:
    options = {"method": method, "alpha": ALPHA}
    if table == 1:
        return missingness.mi_mcar(table_1(seed, features, mechanism), **options).p_value
    return missingness.mi_us(table_2(seed, features, mechanism), "y", **options).p_value


def run(method: str, seeds: int) -> None:
    keys = ("seed", "table", "features", "mechanism")
    done = {tuple(row[key] for key in keys) for row in results.stored(STUDY, method)}
    for values in product(range(seeds), PUBLISHED, FEATURES, MECHANISMS):
        if tuple(map(str, values)) not in done:
            cell = dict(zip(keys, values, strict=True))
            results.store(STUDY, method, **cell, p_value=f"{measure(method, **cell):.4g}")


def rejections(method: str, **cell: object) -> str:
    p_values = results.p_values(STUDY, method, **cell)
    if not len(p_values):
        return "not run"
    seeds = "" if len(p_values) == SEEDS else f" ({len(p_values)} seeds)"
    return f"{np.mean(p_values <= ALPHA):.2f}{seeds}"


def report() -> None:
    methods = ["paper", "auto", *(["refit"] if results.stored(STUDY, "refit") else [])]
    header = ["Features", "Mechanism", "Published", *(f"`{method}`" for method in methods)]
    for table, published in PUBLISHED.items():
        rows = []
        for features, (place, mechanism) in product(FEATURES, enumerate(MECHANISMS)):
            cell = {"table": table, "features": features, "mechanism": mechanism}
            measured = [rejections(method, **cell) for method in methods]
            rows.append([features, mechanism, f"{published[features][place]:.2f}", *measured])
        print(f"Table {table}\n\n{results.markdown(header, rows)}\n")
    for name, table, mechanisms in (
        ("paper-figure-3", 1, ["MCAR"]),
        ("paper-figure-4", 2, MECHANISMS),
    ):
        cells = {
            f"{mechanism}, {features} features": {
                "table": table,
                "features": features,
                "mechanism": mechanism,
            }
            for mechanism, features in product(mechanisms, FEATURES)
        }
        results.draw_histograms(name, STUDY, cells)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--method", choices=list(results.COLOURS))
    parser.add_argument("--seeds", type=int, default=SEEDS)
    parser.add_argument("--fresh", action="store_true", help="drop the method's stored results")
    options = parser.parse_args()
    if options.method:
        if options.fresh:
            results.forget(STUDY, options.method)
        run(options.method, options.seeds)
    report()


if __name__ == "__main__":
    main()
