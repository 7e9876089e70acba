"""One column's missing indicator, with the propensities that the null hypothesis gives it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, logit

from missingness.engines.core.information import chance_divergence, divergence, entropy
from missingness.engines.core.shifts import matching_shifts
from missingness.model.evidence import Rate
from missingness.model.table import Array, Column, Table

# A convention: so many mistyped rows do not make a value vary within its units.
STRAY_ROWS = 4
# With k units, Student's t has a variance about 1 + this / k times the normal's, at p near 1e-4.
STUDENT_WIDENING = 8


@dataclass(frozen=True, eq=False)
class Indicator:
    """Whether `column` is `missing` in some `rows` of a table.

    A sample kept the shares `keep_missing` of such rows and `keep_filled` of the others, which
    differ by row where several tables are pooled.

    Under the null hypothesis a row's log odds of a hole are its `offset` plus a free term for its
    stratum. With `units`, rows count for their `weights`, as they partly repeat each other.
    """

    column: Column
    rows: Array | slice
    missing: Array
    keep_missing: Array | float
    keep_filled: Array | float
    units: Array | None = None
    strata: Array | None = None
    offset: Array | None = None
    weights: Array | None = None

    @classmethod
    def of(cls, table: Table, column: Column, rows: Array | slice | None = None) -> "Indicator":
        """By default, on all the rows that are fair to it."""
        if rows is None:
            rows = slice(None) if table.draws is None else np.flatnonzero(table.rows_for(column))
        units = None if table.units is None else table.units[rows]
        missing = column.missing[rows]
        return cls(column, rows, missing, column.keep_missing, column.keep_filled, units)

    @cached_property
    def at_hand(self) -> Array:
        """Its rows' numbers in the table."""
        return np.arange(len(self.column.codes))[self.rows]

    @cached_property
    def stands_for(self) -> Array:
        """The number of the table's rows that each row at hand stands for."""
        return 1 / np.where(self.missing, self.keep_missing, self.keep_filled)

    @property
    def tilt(self) -> Array:
        """What sampling added to the log odds of a hole."""
        return np.asarray(np.log(self.keep_missing / self.keep_filled))

    @property
    def keep_rarer(self) -> float:
        """The share kept of the rarer kind of row, from which the noise in a rate comes."""
        return float(np.max([self.keep_missing, self.keep_filled]))

    def efficiency(self, propensities: Array) -> Array:
        """What a row of the whole table counts for as evidence, given how it was sampled."""
        return efficiency(self.keep_missing, self.keep_filled, propensities)

    @property
    def stratum(self) -> Array:
        return np.zeros(len(self.missing), dtype=np.intp) if self.strata is None else self.strata

    @property
    def is_adjusted(self) -> bool:
        return self.strata is not None or self.offset is not None

    @cached_property
    def propensities(self) -> Array:
        return self._fit_propensities(None)

    def propensities_within(self, pattern: Array) -> Array:
        """Each row's chance of a hole, with free terms also for each value of `pattern`.

        Holes may depend on each other, so the rows where a possible cause is itself missing
        must not set the rate for those where it is known.
        """
        if pattern.min() == pattern.max():
            return self.propensities
        # Columns that go missing together ask for the same fit, one after the other.
        if (found := self._latest.get(key := pattern.tobytes())) is None:
            self._latest.clear()
            found = self._latest[key] = self._fit_propensities(pattern)
        return found

    @cached_property
    def _linear(self) -> Array:
        return np.asarray(logit(self.propensities.clip(1e-12, 1 - 1e-12)))

    @cached_property
    def _latest(self) -> dict[bytes, Array]:
        return {}

    def _fit_propensities(self, pattern: Array | None) -> Array:
        strata = self.stratum
        if pattern is not None:
            strata = strata * (int(pattern.max()) + 1) + pattern
        sizes = np.maximum(self.total(strata), 1e-9)
        holes = self.total(strata, self.missing)
        rates = np.clip(holes / sizes, 0, 1)
        if self.offset is None:
            return np.asarray(rates[strata])
        if pattern is None:
            start = logit(np.clip(rates, 1e-9, 1 - 1e-9)) - self.total(strata, self.offset) / sizes
            linear = self.offset + start[strata]
        else:
            linear = self._linear
        weights = 1.0 if self.weights is None else self.weights
        fitted = expit(linear + matching_shifts(strata, linear, holes, weights)[strata])
        return np.where((rates * (1 - rates) < 1e-9)[strata], rates[strata], fitted)

    def total(self, cells: Array, values: Array | None = None, size: int = 0) -> Array:
        """The weighted sum of `values`, or count of rows, in each cell."""
        if self.weights is not None:
            values = self.weights if values is None else values * self.weights
        return np.bincount(cells, values, minlength=size).astype(float, copy=False)

    def weighted_by_unit(self) -> "Indicator":
        if self.units is None:
            return self
        return replace(self, weights=unit_weights(self.units, self.missing, self.propensities))

    def within(self, chosen: Array) -> "Indicator":
        """The same holes on some of its rows."""

        def part(each: Any) -> Any:
            return each[chosen] if isinstance(each, np.ndarray) else each

        whole = {**vars(self), "rows": self.at_hand}
        return Indicator(**{each.name: part(whole[each.name]) for each in fields(self)})

    def setting_aside(self, rows: Array) -> "Indicator":
        """The same holes, with each of `rows` alone in a stratum, where it counts for nothing."""
        strata = self.stratum
        return replace(self, strata=np.where(rows, strata.max() + np.cumsum(rows), strata))

    def count(self, cells: Array, propensities: Array, size: int = 0) -> "Counts":
        """The whole table's rows, holes and expected holes in each cell."""
        seen = np.bincount(cells, minlength=size).astype(float)
        holes = np.bincount(cells[self.missing], self.stands_for[self.missing], len(seen))
        if self.tilt.any():
            propensities = expit(logit(propensities) - self.tilt)
        rows = np.bincount(cells, self.stands_for, len(seen))
        expected = np.bincount(cells, propensities * self.stands_for, len(seen))
        return Counts(rows, holes, expected, seen)

    def information(self, cells: Array, pattern: Array) -> tuple[float, float]:
        """The bias-corrected mutual information with `cells`, in nats, and its chance spread."""
        propensities = self.propensities_within(pattern)
        counts = self.count(cells, propensities)
        gain = divergence(counts.holes, counts.expected, counts.rows).sum()
        expected = np.bincount(cells, propensities)
        by_chance = chance_divergence(expected, counts.sampled)
        if self.is_adjusted:
            even = expected * (1 - expected / np.maximum(counts.sampled, 1))
            variances = np.bincount(cells, propensities * (1 - propensities))
            by_chance *= variances / np.maximum(even, 1e-9)
        fitted = 1 if propensities is self.propensities else np.count_nonzero(np.bincount(pattern))
        bias = max(by_chance.sum() - fitted / 2, 0.0)
        noise = 1 / self.keep_rarer / (1.0 if self.weights is None else self.weights.mean())
        rows = counts.rows.sum()
        return float((gain - bias * noise) / rows), float(np.sqrt(bias) * noise / rows)


@dataclass(frozen=True)
class Counts:
    """Per cell: estimates for the whole table, and the number of rows that were `sampled`."""

    rows: Array
    holes: Array
    expected: Array
    sampled: Array

    def rate(self, cell: int) -> Rate:
        rows = max(self.rows[cell], 1e-9)
        return Rate(float(self.holes[cell] / rows), float(self.expected[cell] / rows), rows)


def efficiency(per_hole: Array | float, per_value: Array | float, propensities: Array) -> Array:
    """What a row counts for, where a hole and a value each count for this much."""
    return np.asarray(1 / ((1 - propensities) / per_hole + propensities / per_value))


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


def unit_weights(units: Array, missing: Array, propensities: Array) -> Array:
    """Row weights under which counts of holes vary no more than independent ones would.

    A unit whose rows always agree counts once; one whose rows are independent counts in full.
    """
    sizes = np.bincount(units)
    design_effect = 1 + unit_correlation(units, missing - propensities) * (sizes[units] - 1)
    effective_units = sizes.sum() ** 2 / (sizes.astype(float) ** 2).sum()
    design_effect *= 1 + STUDENT_WIDENING / effective_units
    return np.asarray(1 / np.minimum(design_effect, sizes[units]))
