"""The columns of a regression as standardised terms, and the columns that it cannot take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from missingness.columns.personal import withholds
from missingness.model.limits import FEWEST_VALUES
from missingness.model.notes import Note, Refusal
from missingness.model.plain import Name
from missingness.model.table import Array, Column, Kind

INTERCEPT = "(intercept)"
MOST_LEVELS = 50
MOST_TERMS = 150


@dataclass(frozen=True, eq=False)
class Variable:
    """One column as terms: level k has the values `coding[k]`, at the places `span` of a row.

    A term is (value - centre) / scale. A label is 0 or 1 less its share, with a scale of 1.
    A discrete variable lists its reference level first in `order`.
    """

    column: Column
    terms: tuple[str, ...]
    span: Array
    coding: Array
    centre: Array
    scale: Array
    order: Array | None

    @property
    def name(self) -> Name:
        return self.column.name

    @property
    def holes(self) -> int:
        return len(self.column.codes) - self.column.filled

    def label(self, level: int) -> str:
        return _label(self.column, level)


@dataclass(frozen=True, eq=False)
class Regression:
    """A row is 1, the terms of the predictors, then the target.

    The rows are sorted, so that their order cannot change a draw: row i was at `positions[i]`.
    """

    predictors: tuple[Variable, ...]
    target: Variable
    positions: Array

    @property
    def variables(self) -> tuple[Variable, ...]:
        return (*self.predictors, self.target)

    @cached_property
    def terms(self) -> tuple[str, ...]:
        """The names of the target's coefficients."""
        return (INTERCEPT, *(term for each in self.predictors for term in each.terms))

    @cached_property
    def values(self) -> Array:
        """The rows, with 0 (the mean) in each hole."""
        blocks = [
            np.where(each.column.missing[:, None], 0.0, each.coding[each.column.codes])
            for each in self.variables
        ]
        return np.column_stack([np.ones(len(blocks[0])), *blocks])

    @cached_property
    def codes(self) -> Array:
        """The level of each variable in each row, or -1."""
        return np.column_stack([each.column.codes for each in self.variables])

    @cached_property
    def complete(self) -> Array:
        return np.asarray((self.codes >= 0).all(axis=1))

    def in_original_units(self, coefficients: Array) -> Array:
        """Draws of the target's coefficients, per unit of each column."""
        continuous = self.target.order is None
        original = coefficients * (self.target.scale[0] if continuous else 1.0)
        original[:, 1:] /= np.concatenate([each.scale for each in self.predictors])
        original[:, 0] -= original[:, 1:] @ np.concatenate([v.centre for v in self.predictors])
        original[:, 0] += self.target.centre[0] if continuous else 0.0
        return np.asarray(original)


def make_design(target: Column, predictors: Sequence[Column]) -> Regression:
    """Standardise each column once, on all its observed values."""
    if target.kind is Kind.CATEGORY and len(target.levels) > 2:
        raise Refusal(Note("target_has_classes", name=target.name, count=len(target.levels)))
    variables: list[Variable] = []
    start = 1
    positions = np.lexsort([column.codes for column in (*predictors, target)])
    for column in (*predictors, target):
        _check_column(column)
        variables.append(_variable(column.take(positions), start))
        start += len(variables[-1].terms)
    design = Regression(tuple(variables[:-1]), variables[-1], positions)
    if len(design.terms) > MOST_TERMS:
        raise Refusal(Note("too_many_terms", count=len(design.terms), limit=MOST_TERMS))
    _check_rank(design)
    return design


def _label(column: Column, level: int) -> str:
    value = column.levels[level]
    if withholds(column, value):
        return f"value {level + 1}"
    return value if isinstance(value, str) else f"{value:g}"


def _variable(column: Column, start: int) -> Variable:
    counts, count = column.counts, len(column.levels)
    order = np.arange(2) if count == 2 else None
    if column.kind is Kind.CATEGORY:
        order = np.argsort(-counts, kind="stable") if order is None else order
        others = np.sort(order[1:])
        raw = np.eye(count)[:, others]
        terms = tuple(f"{column.name}[{_label(column, level)}]" for level in others)
    else:
        raw, terms = column.levels.astype(np.float64)[:, None], (str(column.name),)
    centre = counts @ raw / column.filled
    scale = np.ones(len(terms))
    if column.kind is Kind.NUMBER:
        scale = np.sqrt(counts @ (raw - centre) ** 2 / (column.filled - 1))
    span = np.arange(start, start + len(terms))
    return Variable(column, terms, span, (raw - centre) / scale, centre, scale, order)


def _check_column(column: Column) -> None:
    count, filled = len(column.levels), column.filled
    if column.kind is Kind.OPAQUE:
        why = Note("holds_documents")
    elif column.kind is Kind.TIME or column.levels.dtype.kind == "m":
        why = Note("holds_times")
    elif filled < FEWEST_VALUES:
        why = Note("holds_few_values", filled=filled, fewest=FEWEST_VALUES)
    elif count == 1:
        why = Note("holds_one_value")
    elif column.kind is Kind.NUMBER and not np.isfinite(column.levels).all():
        why = Note("holds_infinity", missing_values=["inf", "-inf"])
    elif column.kind is Kind.CATEGORY and count > min(MOST_LEVELS, filled / 2):
        why = Note("holds_many_labels", count=count, filled=filled, limit=MOST_LEVELS)
    else:
        return
    raise Refusal(Note("cannot_model", name=column.name, why=why))


def _check_rank(design: Regression) -> None:
    known, terms = int(design.target.column.filled), len(design.terms)
    if known <= terms:
        raise Refusal(Note("few_rows_for_terms", name=design.target.name, rows=known, terms=terms))
    # The diagonal is what is left of each term after those before it.
    left = np.abs(np.diag(np.linalg.qr(design.values, mode="r")))
    for variable in design.variables:
        if (left[variable.span] < 1e-6 * np.sqrt(len(design.values))).any():
            raise Refusal(Note("cannot_model", name=variable.name, why=Note("repeats_others")))
