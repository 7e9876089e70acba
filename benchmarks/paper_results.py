"""The stored p-values of the paper's studies, and their histograms."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

ALPHA = 0.05
RESULTS = Path(__file__).parent / "results"
IMAGES = Path(__file__).parents[1] / "docs" / "images"
COLOURS = {"paper": "#0072b2", "auto": "#e69f00", "refit": "#009e73"}


def stored(study: str, method: str) -> list[dict[str, str]]:
    path = RESULTS / f"{study}_{method}.csv"
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


def store(study: str, method: str, **row: object) -> None:
    """Append one finished run, so that a study can be stopped and taken up again."""
    with (RESULTS / f"{study}_{method}.csv").open("a", newline="") as file:
        writer = csv.DictWriter(file, row, lineterminator="\n")
        if not file.tell():
            writer.writeheader()
        writer.writerow(row)


def forget(study: str, method: str) -> None:
    (RESULTS / f"{study}_{method}.csv").unlink(missing_ok=True)


def p_values(study: str, method: str, **cell: object) -> np.ndarray:
    rows = stored(study, method)
    chosen = [row for row in rows if all(row[key] == str(cell[key]) for key in cell)]
    return np.array([float(row["p_value"]) for row in chosen])


def markdown(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def draw_histograms(name: str, study: str, cells: Mapping[str, dict], columns: int = 3) -> None:
    """A panel for each titled cell, with a series for each method that has stored results."""
    rows = len(cells) // columns
    figure = Figure(figsize=(3.2 * columns, 2.3 * rows + 0.3), layout="constrained")
    for axes, (title, cell) in zip(figure.subplots(rows, columns).flat, cells.items(), strict=True):
        series = {method: p_values(study, method, **cell) for method in COLOURS}
        series = {method: values for method, values in series.items() if len(values)}
        if series:
            axes.hist(
                list(series.values()),
                bins=np.linspace(0, 1, 11),
                weights=[np.full(len(values), 1 / len(values)) for values in series.values()],
                color=[COLOURS[method] for method in series],
                label=[f"{method} (n = {len(values)})" for method, values in series.items()],
            )
            axes.legend(frameon=False, fontsize=8)
        axes.axhline(0.1, color="grey", linestyle=":")
        axes.set(title=title, xlabel="p-value", ylabel="share of seeds", xlim=(0, 1))
        axes.set_ylim(0, max(0.35, axes.get_ylim()[1]))
    figure.savefig(IMAGES / f"{name}.png", dpi=90)
