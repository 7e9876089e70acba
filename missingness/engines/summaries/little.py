"""Little's test (1988), with the mean and covariance estimated by EM.

Rows are grouped by the holes of every column, also of those whose values are left out. Under
MCAR any such grouping is independent of the values, so the statistic keeps its distribution.
"""

from itertools import islice

import numpy as np
from scipy.special import chdtrc

from missingness.engines.core.together import distinct_rows
from missingness.engines.nuisance.normal_em import PatternRows, em_steps, filled_deviations
from missingness.model.notes import Note, Refusal
from missingness.model.plain import Name
from missingness.model.summaries import LittleResult
from missingness.model.table import Array, Column, Kind, Table

MOST_COLUMNS = 500
MOST_STEPS = 2_000
TOLERANCE = 1e-10  # the gain in log-likelihood, per row, at which EM stops
COLLINEAR = 1e-8  # the share of a column's variance that the others leave unexplained
FEWEST_ROWS_PER_PATTERN = 2


def run(table: Table) -> tuple[LittleResult, dict[Name, Note], list[Note]]:
    """The figures, the reason for each column that was left out, and further notes."""
    if table.draws is not None:
        table = table.take(np.flatnonzero(table.uniform))
    reasons = {column.name: _obstacle(column) for column in table.columns}
    left_out = {name: why for name, why in reasons.items() if why}
    # Of collinear columns, the one with the most holes comes last and is dropped.
    used = sorted(
        (column for column in table.columns if column.name not in left_out),
        key=lambda column: -column.filled,
    )
    if not used:
        raise Refusal(Note("little_needs_numbers"))
    if len(used) > MOST_COLUMNS:
        raise Refusal(Note("little_too_wide", limit=MOST_COLUMNS, count=len(used)))
    _, pattern, counts = distinct_rows(np.column_stack([each.missing for each in table.columns]))
    data = _condense(used, pattern, counts)
    while isinstance(fit := _estimate(data), list):
        for place in reversed(fit):
            left_out[used.pop(place).name] = Note("collinear")
        data = data.without(fit)
    mean, precision, converged = fit

    df = int((~data.missing).sum()) - len(used)
    statistic = _statistic(data, mean, precision) if df else 0.0
    notes = []
    if not df:
        notes.append(Note("nothing_shared"))
    if not converged:
        notes.append(Note("em_unsettled", steps=MOST_STEPS))
    if df and len(counts) * FEWEST_ROWS_PER_PATTERN > len(table):
        notes.append(Note("patterns_too_fine"))
    found = LittleResult(
        statistic=statistic,
        df=df,
        p_value=float(chdtrc(df, statistic)) if df else 1.0,
        n_patterns=len(counts),
        rows=len(table),
        columns=tuple(column.name for column in table.columns if column.name not in left_out),
    )
    return found, left_out, notes


def _obstacle(column: Column) -> Note | None:
    if column.kind is Kind.OPAQUE or (column.kind is Kind.CATEGORY and len(column.levels) > 2):
        return Note("no_mean")
    if len(column.levels) < 2:
        return Note("constant") if column.filled else Note("no_values")
    if column.levels.dtype.kind == "f" and np.isinf(column.levels[[0, -1]]).any():
        return Note("infinite")
    return None


def _standardized(column: Column) -> Array:
    levels = np.arange(2) if column.kind is Kind.CATEGORY else column.levels
    if levels.dtype.kind == "f":
        levels = levels.astype(np.float64) / np.abs(levels).max()
    else:
        # Unsigned differences are exact, where large integers would collide as floats.
        whole = levels.astype(np.int64).view(np.uint64)
        levels = (whole - whole[0]).astype(np.float64)
    counts = column.counts
    levels = levels - counts @ levels / column.filled
    levels /= np.sqrt(counts @ levels**2 / column.filled)
    return np.asarray(np.append(levels, 0.0)[column.codes])


def _condense(columns: list[Column], pattern: Array, counts: Array) -> PatternRows:
    """Replace a common pattern's rows by a root of their Gram matrix, which is all that EM uses."""
    order = np.argsort(pattern, kind="stable")
    rows = np.array([np.ones(len(order)), *(_standardized(each)[order] for each in columns)]).T
    starts = np.cumsum(counts) - counts
    keep = np.ones(len(rows), dtype=bool)
    width = rows.shape[1]
    for start, count in zip(starts[counts > 2 * width], counts[counts > 2 * width], strict=True):
        rows[start : start + width] = np.linalg.qr(rows[start : start + count], mode="r")
        keep[start + width : start + count] = False
    missing = np.column_stack([column.missing[order[starts]] for column in columns])
    return PatternRows(rows[keep, 1:], rows[keep, 0], pattern[order][keep], missing, counts)


def _estimate(data: PatternRows) -> tuple[Array, Array, bool] | list[int]:
    """The mean, the precision and whether EM converged; or else the columns that are collinear."""
    previous = -np.inf
    for step in islice(em_steps(data), MOST_STEPS):
        if step.likelihood - previous < TOLERANCE:
            return step.mean, step.precision, True
        if collinear := _collinear(step.next_covariance):
            return collinear
        previous = step.likelihood
    return step.mean, step.precision, False


def _collinear(covariance: Array) -> list[int]:
    """The columns that the earlier ones determine."""
    rest, found = covariance.copy(), []
    for place in range(len(rest)):
        if rest[place, place] < COLLINEAR * covariance[place, place]:
            found.append(place)
        else:
            link = rest[place, place + 1 :]
            rest[place + 1 :, place + 1 :] -= np.outer(link, link / rest[place, place])
    return found


def _statistic(data: PatternRows, mean: Array, precision: Array) -> float:
    """A deviation filled with its expectation is as far from zero as its observed part."""
    filled = filled_deviations(data, mean, precision)
    starts = np.flatnonzero(np.diff(data.pattern, prepend=-1))
    sums = np.add.reduceat(filled * data.weights[:, None], starts)
    return float((((sums @ precision) * sums).sum(axis=1) / data.counts).sum())
