"""One column's holes, with the chance that the null hypothesis gives each of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from missingness.engines.information import chance_divergence, divergence, entropy
from missingness.table import Array, Column, Table

MOST_NEWTON_STEPS = 25
STRAY_ROWS = 4


@dataclass(frozen=True, eq=False)
class Holes:
    """The indicator `missing` on some `rows` of a table.

    Under the null hypothesis a row's log odds of a hole are its `offset` plus a free term for its
    stratum. With `units`, rows count for their `weights`, as they partly repeat each other.
    """

    column: Column
    rows: Array | slice
    missing: Array
    strata: Array | None = None
    offset: Array | None = None
    units: Array | None = None
    weights: Array | None = None

    @classmethod
    def of(cls, table: Table, column: Column) -> "Holes":
        rows = slice(None) if table.draws is None else np.flatnonzero(table.rows_for(column))
        units = None if table.units is None else table.units[rows]
        return cls(column, rows, column.missing[rows], units=units)

    @property
    def is_adjusted(self) -> bool:
        return self.strata is not None or self.offset is not None

    @cached_property
    def chances(self) -> Array:
        return self.chances_within(None)

    def chances_within(self, pattern: Array | None) -> Array:
        """Each row's chance of a hole, with free terms also for each value of `pattern`.

        Holes may depend on each other, so the rows where a possible cause is itself missing
        must not set the rate for those where it is known.
        """
        strata = np.zeros(len(self.missing), dtype=np.intp) if self.strata is None else self.strata
        if pattern is not None:
            strata = strata * (int(pattern.max()) + 1) + pattern
        sizes = np.maximum(self.total(strata), 1e-9)
        holes = self.total(strata, self.missing)
        rates = np.clip(holes / sizes, 0, 1)
        if self.offset is None:
            return np.asarray(rates[strata])
        shifts = logit(np.clip(rates, 1e-9, 1 - 1e-9)) - self.total(strata, self.offset) / sizes
        reach = 2.0
        for _ in range(MOST_NEWTON_STEPS):
            chances = expit(self.offset + shifts[strata])
            excess = holes - self.total(strata, chances)
            if np.abs(excess).max() < 0.01:
                break
            step = excess / (self.total(strata, chances * (1 - chances)) + 1e-9)
            shifts += np.clip(step, -reach, reach)
            reach *= 0.9
        return np.where((rates * (1 - rates) < 1e-9)[strata], rates[strata], chances)

    def total(self, cells: Array, values: Array | None = None, size: int = 0) -> Array:
        """The weighted sum of `values`, or count of rows, in each cell."""
        if self.weights is not None:
            values = self.weights if values is None else values * self.weights
        return np.bincount(cells, values, minlength=size).astype(float, copy=False)

    def weighted_by_unit(self) -> "Holes":
        if self.units is None:
            return self
        return replace(self, weights=unit_weights(self.units, self.missing, self.chances))

    def setting_aside(self, rows: Array) -> "Holes":
        """The same holes, with each of `rows` alone in a stratum, where it counts for nothing."""
        strata = np.zeros(len(rows), dtype=np.intp) if self.strata is None else self.strata
        return replace(self, strata=np.where(rows, strata.max() + np.cumsum(rows), strata))

    def count(self, cells: Array, chances: Array, size: int = 0) -> "Counts":
        """The whole table's rows, holes and expected holes in each cell."""
        seen = np.bincount(cells, minlength=size).astype(float)
        seen_holes = np.bincount(cells[self.missing], minlength=len(seen))
        per_hole, per_value = 1 / self.column.keep_missing, 1 / self.column.keep_filled
        holes = seen_holes * per_hole
        rows = holes + (seen - seen_holes) * per_value
        if per_hole == per_value:
            return Counts(rows, holes, np.bincount(cells, chances, len(seen)) * per_hole, seen)
        # Sampling moved every row's odds by the same factor.
        true = chances * per_hole / (chances * per_hole + (1 - chances) * per_value)
        stands_for = np.where(self.missing, per_hole, per_value)
        return Counts(rows, holes, np.bincount(cells, true * stands_for, len(seen)), seen)

    def information(self, cells: Array, pattern: Array | None) -> tuple[float, float]:
        """The bias-corrected mutual information with `cells`, in nats, and its chance spread."""
        chances = self.chances if pattern is None else self.chances_within(pattern)
        counts = self.count(cells, chances)
        gain = divergence(counts.holes, counts.expected, counts.rows).sum()
        expected = np.bincount(cells, chances)
        by_chance = chance_divergence(expected, counts.seen)
        if self.is_adjusted:
            even = expected * (1 - expected / np.maximum(counts.seen, 1))
            by_chance *= np.bincount(cells, chances * (1 - chances)) / np.maximum(even, 1e-9)
        fitted = 1 if pattern is None else np.count_nonzero(np.bincount(pattern))
        bias = max(by_chance.sum() - fitted / 2, 0.0)
        # Noise comes from the rarer kind of row, and is greater where rows repeat their unit.
        noise = 1 / max(self.column.keep_missing, self.column.keep_filled)
        noise /= 1.0 if self.weights is None else self.weights.mean()
        rows = counts.rows.sum()
        return float((gain - bias * noise) / rows), float(np.sqrt(bias) * noise / rows)


@dataclass(frozen=True)
class Counts:
    """Per cell: estimates for the whole table, and the number of rows `seen` in the sample."""

    rows: Array
    holes: Array
    expected: Array
    seen: Array


def hole_entropy(table: Table, column: Column) -> float:
    return float(entropy(column.holes / table.rows))


def varies_within(units: Array, values: Array) -> bool:
    """Whether the values differ within units, in more than a stray row."""
    # A unit's largest value stands for it, as that does not depend on the order of the rows.
    largest = np.zeros(int(units.max()) + 1, dtype=values.dtype)
    np.maximum.at(largest, units, values)
    return bool(np.count_nonzero(values != largest[units]) > STRAY_ROWS)


def unit_correlation(units: Array, residuals: Array) -> float:
    """How alike the residuals of one unit's rows are, from 0 to 1."""
    sizes = np.maximum(np.bincount(units), 1)
    squares = np.bincount(units, residuals**2)
    products = np.bincount(units, residuals) ** 2 - squares
    possible = (squares * (sizes - 1) / sizes).sum()
    return float(np.clip((products / sizes).sum() / possible, 0, 1)) if possible > 0 else 0.0


def unit_weights(units: Array, missing: Array, chances: Array) -> Array:
    """Row weights under which counts of holes vary no more than independent ones would.

    A unit whose rows always agree counts once; one whose rows are independent counts in full.
    """
    sizes = np.bincount(units)
    design_effect = 1 + unit_correlation(units, missing - chances) * (sizes[units] - 1)
    # Few units give a rough variance: widen it as Student's t would, far out in the tail.
    effective_units = sizes.sum() ** 2 / (sizes.astype(float) ** 2).sum()
    return np.asarray(1 / np.minimum(design_effect * (1 + 8 / effective_units), sizes[units]))
