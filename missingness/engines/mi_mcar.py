"""MI-MCAR: a G-test of each column's holes against each other column's bins."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, xlogy

from missingness.results import Finding
from missingness.settings import Settings
from missingness.table import Column, Kind, Table
from missingness.verdict import Evidence, is_excused


def compare(tested: Sequence[Column], causes: Sequence[Column], settings: Settings) -> Evidence:
    findings, smallest = [], 1.0
    for column in tested:
        found = []
        for cause in causes:
            if cause is column or not 1 < len(cause.levels):
                continue
            seen = ~cause.missing
            bins = cause.codes[seen]
            if cause.kind is not Kind.CATEGORY:
                bins = bins * 5 // len(cause.levels)
            elif len(cause.levels) > 50:
                continue
            rows, holes = np.bincount(bins), np.bincount(bins, column.missing[seen])
            rows, holes = rows[rows > 0], holes[rows > 0]

            def entropy(h: np.ndarray, n: np.ndarray) -> float:
                return -float(np.sum(xlogy(h, h / n) + xlogy(n - h, 1 - h / n)))

            whole = entropy(holes.sum(), rows.sum())
            gain = max(whole - entropy(holes, rows), 0.0)
            p_value = min(1.0, chdtrc(len(rows) - 1, 2 * gain) * len(tested) * len(causes))
            smallest = min(smallest, p_value)
            if p_value <= settings.alpha:
                rates = holes / rows
                text = f"{column.name} is missing in {rates.min():.0%} to {rates.max():.0%} of rows, depending on {cause.name}."
                excused = is_excused(gain / whole, np.ptp(rates), settings)
                found.append(
                    Finding(
                        column.name,
                        (),
                        (cause.name,),
                        float(p_value),
                        gain / int(rows.sum()),
                        gain / whole,
                        text,
                        excused,
                    )
                )
        findings += sorted(found, key=lambda each: -each.effect)[:1]
    return Evidence(smallest, sum(each.mutual_information for each in findings), findings)


def run(table: Table, tested: Sequence[Column], settings: Settings) -> Evidence:
    return compare(tested, table.columns, settings)
