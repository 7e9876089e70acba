"""Times both tests beside their peers, in one run and on the same tables.

    pip install ".[benchmarks]" && python -m benchmarks.speed

It prints the tables behind docs/figures.md, and its plot. Run it on an idle machine.
"""

import multiprocessing
import os
import subprocess
import sys
import time
import tracemalloc
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import missingness
from benchmarks import speed_tables

PLOT = Path(__file__).resolve().parents[1] / "docs" / "images" / "performance.png"
SIZES = (1_000, 10_000, 100_000, 1_000_000)
PKLM_PATIENCE = 60
standard = cache(speed_tables.standard)


def seconds(work, repeats=15, patience=3.0):
    """The best of a few runs; slow work runs once."""
    times = []
    while len(times) < repeats and sum(times) < patience:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def mcar(table, max_rows="all", **options):
    return partial(missingness.mi_mcar, table.drop(columns="y"), max_rows=max_rows, **options)


def us(table, max_rows="all", **options):
    return partial(missingness.mi_us, table, "y", max_rows=max_rows, **options)


def little(table):
    from pyampute.exploration.mcar_statistical_tests import MCARTest

    return partial(MCARTest(method="little"), table.drop(columns="y"))


def floor(rows):
    columns = speed_tables.complete(rows)
    return lambda: [np.argsort(column) for column in columns]


def run_pklm(started):
    from qolmat.analysis.holes_characterization import PKLMTest

    warnings.simplefilter("ignore")
    table = standard(1_000).drop(columns="y")
    started.set()
    PKLMTest(random_state=0).test(table)


def pklm_seconds():
    """On one core, and a lower bound if it has to be stopped."""
    context = multiprocessing.get_context("spawn")
    started = context.Event()
    process = context.Process(target=run_pklm, args=(started,), daemon=True)
    process.start()
    started.wait(PKLM_PATIENCE)
    taken = seconds(lambda: process.join(PKLM_PATIENCE), repeats=1)
    if process.exitcode:
        raise RuntimeError("PKLMTest failed")
    process.kill()
    return taken


def report(work, ours, peer, theirs, target, unit="s"):
    """`target` bounds ours / theirs; one below 1 is shown as a speed-up."""
    ratio = ours / theirs
    if target < 1:
        found, wanted = f"{1 / ratio:,.1f} times as fast", f"at least {1 / target:,.0f}"
    else:
        found, wanted = f"{ratio:.2f} times", f"at most {target:g}"
    verdict = wanted if ratio <= target else f"**missed**: {wanted}"
    print(
        f"| {work} | {ours:.3g} {unit} | {peer} | {theirs:.3g} {unit} | {found} | {verdict} |",
        flush=True,
    )


def against_peers(curves):
    ours_mcar, ours_us, by_little, by_floor = curves.values()
    table, paper = standard(100_000), {"method": "paper", "alpha": 0.05, "n_jobs": 1}
    report(
        "MI-MCAR, 100,000 x 20", ours_mcar[100_000], "Little (pyampute)", by_little[100_000], 1 / 4
    )
    report(
        "MI-MCAR, 100,000 x 20",
        ours_mcar[100_000],
        "`paper`",
        seconds(mcar(table, **paper)),
        1 / 100,
    )
    report(
        "MI-MCAR, 1,000 x 20",
        ours_mcar[1_000],
        f"PKLM (one core, stopped at {PKLM_PATIENCE} s)",
        pklm_seconds(),
        1 / 1000,
    )
    report("MI-MCAR, 1,000,000 x 20", ours_mcar[1_000_000], "the floor", by_floor[1_000_000], 4)
    report("MI-US, 100,000 x 20, passing", ours_us[100_000], "Little", by_little[100_000], 1)
    failing = standard(100_000, cause="x0")
    assert us(table)().passed and not us(failing)().passed
    report(
        "MI-US, 100,000 x 20, failing",
        seconds(us(failing)),
        "`paper`",
        seconds(us(failing, **paper)),
        1 / 2,
    )
    wide, large = standard(10_000, 1_000, 200), standard(1_000_000)
    for name, test, curve in (("MI-MCAR", mcar, ours_mcar), ("MI-US", us, ours_us)):
        report(
            f"{name}, 1,000,000 x 20", curve[1_000_000], "a tenth of the rows", curve[100_000], 13
        )
        report(
            f"{name}, peak memory at 1,000,000 x 20",
            peak_bytes(test(large)) / 1e6,
            "the table",
            160,
            3,
            "MB",
        )
        report(
            f"{name}, 10,000 x 1,000",
            seconds(test(wide)),
            "Little, 100,000 x 20",
            by_little[100_000],
            20,
        )
        report(
            f"{name}, peak memory at 10,000 x 1,000",
            peak_bytes(test(wide)) / 1e6,
            "the limit",
            4000,
            1,
            "MB",
        )


def sampling():
    table = speed_tables.standard(10_000_000)
    hashing = seconds(lambda: pd.util.hash_pandas_object(table, index=False))
    for name, test in (("MI-MCAR", mcar), ("MI-US", us)):
        extra = seconds(test(table, None)) - seconds(test(standard(200_000)))
        report(f"{name}, sampling 10,000,000 x 20", extra, "one hashing pass", hashing, 2)


def wrappers():
    import great_expectations as gx
    import pandera.pandas as pa
    from great_expectations.data_context.types.base import ProgressBarsConfig

    import gx_missingness
    import pandera_checks

    table = standard(100_000)
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    batch = context.data_sources.pandas_default.read_dataframe(table)
    for name, bare, expectation, check in (
        (
            "MI-MCAR",
            partial(missingness.mi_mcar, table, exclude="y"),
            gx_missingness.ExpectMissingnessToBeCompletelyAtRandom(exclude=["y"]),
            pandera_checks.missing_completely_at_random(exclude=["y"]),
        ),
        (
            "MI-US",
            partial(missingness.mi_us, table, "y"),
            gx_missingness.ExpectMissingnessToHaveNoUnobservedSource(target="y"),
            pandera_checks.no_unobserved_source("y"),
        ),
    ):
        alone = seconds(bare)
        report(
            f"{name} in GX, 100,000 x 20",
            seconds(partial(batch.validate, expectation)),
            "the function",
            alone,
            1.2,
        )
        report(
            f"{name} in Pandera, 100,000 x 20",
            seconds(partial(pa.DataFrameSchema(checks=[check]).validate, table)),
            "the function",
            alone,
            1.2,
        )

    def importing(modules):
        return seconds(
            lambda: subprocess.run([sys.executable, "-c", f"import {modules}"], check=True)
        )

    report(
        "`import missingness`",
        importing("missingness"),
        "pandas and SciPy",
        importing("pandas, scipy.linalg, scipy.special"),
        1.3,
    )


def other_tables():
    print("\n| Table | MI-MCAR | MI-US |\n|---|---|---|")
    for name, table in (
        ("mixed types, 100,000 x 8", speed_tables.mixed(100_000)),
        ("failing MI-MCAR, 100,000 x 20", standard(100_000, cause="x19")),
        ("failing MI-US, 100,000 x 20", standard(100_000, cause="x0")),
        ("200,000 x 20, the default `max_rows`", standard(200_000)),
    ):
        print(f"| {name} | {seconds(mcar(table)):.2g} s | {seconds(us(table)):.2g} s |", flush=True)


def draw(curves):
    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    styles = (("#0072B2", "o-"), ("#D55E00", "s-"), ("#009E73", "^-"), ("#666666", ":"))
    for (name, curve), (colour, style) in zip(curves.items(), styles, strict=True):
        axes.loglog(list(curve), list(curve.values()), style, color=colour, label=name)
    axes.set(xlabel="rows (20 columns, ten of them with holes)", ylabel="seconds")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(PLOT, dpi=110)


def main():
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    warnings.simplefilter("ignore")
    curves = {
        "MI-MCAR": {rows: seconds(mcar(standard(rows))) for rows in SIZES},
        "MI-US": {rows: seconds(us(standard(rows))) for rows in SIZES},
        "Little's test (pyampute)": {rows: seconds(little(standard(rows))) for rows in SIZES},
        "sorting every column": {rows: seconds(floor(rows)) for rows in SIZES},
    }
    draw(curves)
    print("| Work | Ours | Against | Theirs | Ratio | Target |\n|---|---|---|---|---|---|")
    against_peers(curves)
    wrappers()
    sampling()
    other_tables()


if __name__ == "__main__":
    main()
