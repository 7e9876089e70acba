"""The usual propensity, for rows whose cause holds a value that the baseline cannot place."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.special import expit, logit

from missingness.engines.core.indicator import Indicator
from missingness.engines.core.together import distinct_rows
from missingness.engines.drift.axes import cells_of_labels, labels_of, numbers_of, place_cause
from missingness.model.mechanism import Axis, Cause, ColumnModel, Margin
from missingness.model.table import Array, Column

FEWEST_FAMILIAR_ROWS = 20
RAREST_FAMILIAR_SHARE = 0.02
# The grid, in log odds, on which effects are added up.
STEP = 0.25
GRID_POINTS = 128


def usual_log_odds(
    model: ColumnModel, effects: Mapping[Cause, Array], unfamiliar: Mapping[Cause, Array]
) -> Array:
    """Each row's log odds, averaged over the baseline's rows for each cause that is unfamiliar."""
    known = [np.where(unfamiliar.get(cause, False), 0.0, each) for cause, each in effects.items()]
    linear = model.intercept + np.sum(known, axis=0)
    causes = list(unfamiliar)
    patterns, pattern_of_row, _ = distinct_rows(np.column_stack([*unfamiliar.values()]))
    for number, pattern in enumerate(patterns):
        rows, unknown = pattern_of_row == number, [causes[at] for at in np.flatnonzero(pattern)]
        if len(unknown) == len(model.causes):
            linear[rows] = logit(np.clip(model.rate, 1e-9, 1 - 1e-9))
        elif unknown:
            linear[rows] = _averaged(linear[rows], unknown)
    return np.asarray(linear)


def explained_by_mix(
    model: ColumnModel,
    indicator: Indicator,
    columns: Mapping[str, Column],
    mix: Sequence[Margin],
    unsettled: Collection[str],
) -> Array:
    """Each row's log odds, where only values that the baseline knew well may speak for it."""
    count = len(indicator.column.codes)
    if not model.causes:
        return np.full(count, model.intercept)
    effects, strange, unlisted = {}, {}, {}
    for cause in model.causes:
        if any(str(name) in unsettled for name in cause.columns):
            effects[cause] = np.zeros(count)
            strange[cause] = unlisted[cause] = np.ones(count, dtype=bool)
            continue
        placed = place_cause(cause, columns)
        effects[cause] = placed.effect(cause.effects)
        fewest = min(FEWEST_FAMILIAR_ROWS, RAREST_FAMILIAR_SHARE * model.rows)
        strange[cause] = (np.array(cause.rows) < fewest)[placed.cells]
        others = np.zeros(count, dtype=bool)
        for axis, at in zip(cause.axes, cause.on_axes(placed.cells), strict=True):
            column = columns[str(axis.column)]
            if axis.is_ordered:
                # An outage of the past is no kind of row, however many now carry its date.
                beyond = axis.is_beyond(numbers_of(column, axis.reads)) | (axis.reads == "time")
                strange[cause] |= np.append(beyond, False)[column.codes]
            others |= (at == axis.size) & ~_is_in_mix(axis, column, mix)
        unlisted[cause] = strange[cause] | others
    # Unlisted values may be the baseline's own rare ones, as far as they have not multiplied.
    trust = np.ones(count)
    for cause in model.causes:
        if (others := unlisted[cause] & ~strange[cause]).any():
            cells = place_cause(cause, columns).cells
            now = np.bincount(
                cells[indicator.rows],
                indicator.stands_for * others[indicator.rows],
                len(cause.rows),
            )
            growth = now / indicator.stands_for.sum() / (np.maximum(cause.rows, 1) / model.rows)
            trust[others] = np.minimum(trust, 1 / np.maximum(growth, 1)[cells])[others]
    trusted, doubted = (expit(usual_log_odds(model, effects, each)) for each in (strange, unlisted))
    return np.asarray(logit(np.clip(trust * trusted + (1 - trust) * doubted, 1e-9, 1 - 1e-9)))


def _is_in_mix(axis: Axis, column: Column, mix: Sequence[Margin]) -> Array:
    """The rows whose label was common in the baseline, whether or not it had an effect."""
    key = str(axis.column), axis.reads
    common = [x for m in mix if (str(m.axis.column), m.axis.reads) == key for x in m.axis.labels]
    if axis.is_ordered or not common:
        return np.zeros(len(column.codes), dtype=bool)
    labels, places = labels_of(column, axis.reads)
    listed = cells_of_labels(common, labels)[places] < len(common)
    return np.asarray(np.append(listed, False)[column.codes])


def _averaged(linear: Array, causes: Sequence[Cause]) -> Array:
    """The log odds of the mean chance, with the effects of `causes` drawn independently."""
    sums: Array = np.zeros(1)
    shares: Array = np.ones(1)
    for cause in causes:
        sums = np.add.outer(sums, cause.effects).ravel()
        shares = np.outer(shares, np.divide(cause.rows, max(sum(cause.rows), 1))).ravel()
        steps = np.unique(np.round(sums / STEP), return_inverse=True)[1]
        sums, shares = np.bincount(steps, shares * sums), np.bincount(steps, shares)
        sums = sums / np.maximum(shares, 1e-300)
    grid = np.linspace(linear.min(), linear.max() + STEP, GRID_POINTS)
    propensities = expit(np.add.outer(grid, sums)) @ shares
    return np.asarray(np.interp(linear, grid, logit(np.clip(propensities, 1e-9, 1 - 1e-9))))
