"""Whether `tolerance`'s entries let a gate tell harmful outages from harmless ones.

    python -m benchmarks.tolerance [--part 0]

Each real table is cut into rows to fit on, rows for `tolerance` and the baseline, and other rows.
Outages are planted in those, and their true loss is measured there.
"""

import argparse
import time
import warnings
import zlib
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import missingness
from benchmarks import planted

MAX_LOSS, FEWEST_ROWS, MOST_ROWS, OUTAGES = 0.02, 4_000, 15_000, 10
SHARES = 0.02, 0.05, 0.1, 0.2, 0.5, 1.0


def pipeline(is_linear: bool, is_classifier: bool, indicators: bool = False) -> Pipeline:
    numbers = make_pipeline(
        SimpleImputer(strategy="median", add_indicator=indicators), StandardScaler()
    )
    columns = make_column_transformer(
        (numbers if is_linear else "passthrough", make_column_selector(dtype_include="number")),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_exclude="number"),
        ),
    )
    if is_linear:
        return make_pipeline(
            columns, LogisticRegression(max_iter=300) if is_classifier else Ridge()
        )
    trees = HistGradientBoostingClassifier if is_classifier else HistGradientBoostingRegressor
    return make_pipeline(columns, trees(max_iter=50, max_leaf_nodes=15, random_state=0))


def outages(rows: pd.DataFrame, rng: np.random.Generator) -> Iterator[tuple[str, pd.DataFrame]]:
    labels = [name for name in rows if rows[name].nunique() <= 30]
    for kind in ["even", "in one label", "several columns"] * OUTAGES:
        lost = rng.random(len(rows)) < rng.choice(SHARES)
        if kind == "in one label":
            if not labels:
                continue
            cause = rows[rng.choice(labels)]
            lost = (cause == rng.choice(cause.unique())) & (
                rng.random(len(rows)) < rng.choice([0.5, 1])
            )
        names = rng.choice(rows.columns, 3 if kind == "several columns" else 1, replace=False)
        yield kind, rows.assign(**{name: rows[name].mask(lost) for name in names})


def trials(name: str) -> Iterator[dict]:
    """None for a table that is short, or whose target the models cannot predict."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    table = planted.complete(name)
    table = table[planted.usable(table)].sample(min(len(table), MOST_ROWS), random_state=0)
    targets = [
        x
        for x in table
        if table[x].nunique() == 2 or (table[x].dtype.kind in "if" and table[x].nunique() > 30)
    ]
    if len(table) < FEWEST_ROWS or table.shape[1] < 6 or not targets:
        return
    table = table.astype(dict.fromkeys(table.select_dtypes(bool), int))
    target = str(rng.choice(targets))
    is_classifier, inputs = table[target].nunique() == 2, table.columns.drop(target)
    train, held, other = (table.iloc[each::3] for each in range(3))
    score, null = get_scorer("roc_auc" if is_classifier else "r2"), 0.5 * is_classifier
    baseline = missingness.Baseline.fit(held[inputs], not_missing="all")
    for is_linear in (True, False):
        model = pipeline(is_linear, is_classifier).fit(train[inputs], train[target])
        if (best := score(model, other[inputs], other[target])) - null < 0.1:
            continue
        times = [time.process_time()]
        limits = missingness.tolerance(model, held, target, max_loss=MAX_LOSS)
        times.append(time.process_time())
        permutation_importance(model, held[inputs], held[target])
        ours, theirs = np.diff([*times, time.process_time()])
        full = other[inputs].assign(
            **{
                x.column: other[x.column].mask(rng.random(len(other)) < x.max_rate)
                for x in limits.limits
            }
        )
        together = (best - score(model, full, other[target])) / (best - null)
        for kind, batch in outages(other[inputs], rng):
            yield {
                "table": name,
                "model": "linear" if is_linear else "boosted",
                "outage": kind,
                "loss": (best - score(model, batch, other[target])) / (best - null),
                "with": missingness.drift(batch, baseline, accept=limits.accept).passed,
                "without": missingness.drift(batch, baseline).passed,
                "together": together,
                "time": ours / theirs,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--part", type=int, default=1, help="0 has the tables that guided the design"
    )
    warnings.simplefilter("ignore")
    names = planted.names()[parser.parse_args().part :: 2]
    found = pd.DataFrame(each for name in names for each in trials(name))
    print(f"{found['table'].nunique()} tables, {len(found)} outages")
    for title, rows, verdict in (
        ("harmful ones that fail", found[found["loss"] > 2 * MAX_LOSS], False),
        ("harmless ones that pass", found[found["loss"] < MAX_LOSS / 2], True),
    ):
        right = rows[["with", "without"]] == verdict
        print(f"\n{len(rows)} {title}: {right.mean().round(3).to_dict()}")
        print(right.groupby([rows["model"], rows["outage"]]).mean().round(3))
    print(
        "\nThe loss with all columns at their ceilings, and the time over permutation_importance's:"
    )
    models = found.drop_duplicates(["table", "model"])[["together", "time"]]
    print(models.describe(percentiles=[0.5, 0.9]).round(3))


if __name__ == "__main__":
    main()
