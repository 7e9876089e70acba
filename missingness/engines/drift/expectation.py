"""What a baseline expects of each row of a new batch, and how firmly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from missingness.engines.core.indicator import Indicator
from missingness.engines.core.shifts import level_shift, matching_shifts
from missingness.engines.drift.axes import Placed, numbers_of, place_cause
from missingness.engines.drift.usual import FEWEST_FAMILIAR_ROWS, usual_log_odds
from missingness.model.mechanism import Cause, ColumnModel
from missingness.model.table import Array, Column

FEWEST_ROWS_OF_NEW_LABEL = 10
# Between them, unfamiliar rows may have this much above the column's usual log odds of a hole.
UNFAMILIAR_ALLOWANCE = float(np.log(1.5))
NOTABLE_SHARE = 0.1
USUAL_EFFECTS = (0.05, 0.95)
CHANCE_Z = 2.0
MOST_UNSETTLED = 4


@dataclass(frozen=True, eq=False)
class Expectation:
    """For every row at hand: its log odds of a hole, and the batch's rows per baseline row like it.

    `cells` places the rows for each cause that could be applied as it was learnt.
    `unfamiliar` marks, for a clear cause that has changed, the rows whose values are new.
    """

    linear: Array
    crowding: Array
    cells: Mapping[Cause, Array]
    unfamiliar: Mapping[Cause, Array] = field(default_factory=dict)


def expect(
    model: ColumnModel,
    indicator: Indicator,
    columns: Mapping[str, Column],
    crowding: Array,
    unsettled: Mapping[str, Array | float],
) -> Expectation:
    """`unsettled` gives the usual chance of a hole in inputs that have changed, or are absent.

    Their holes are averaged over, so that one fault neither excuses nor invents another.
    """
    linear, cells = np.full(len(crowding), model.intercept), {}
    applied: list[tuple[Cause, Placed, Array]] = []
    averaged: dict[str, list[Cause]] = {}
    for cause in model.causes:
        if names := [str(each) for each in cause.columns if str(each) in unsettled]:
            averaged.setdefault(names[0], []).append(cause)
            continue
        placed = place_cause(cause, columns)
        groups = _new_groups(cause, placed.cells, columns)
        applied.append((cause, placed, groups))
        linear += np.where(groups < 0, placed.effect(cause.effects), _mean_effect(model, cause))
    unfamiliar = {}
    if new_rows := {cause: groups >= 0 for cause, _, groups in applied if (groups >= 0).any()}:
        effects = {cause: placed.effect(cause.effects) for cause, placed, _ in applied}
        ceiling = usual_log_odds(model, effects, new_rows) + UNFAMILIAR_ALLOWANCE
    for cause, placed, groups in applied:
        cells[cause] = placed.cells
        rows = np.bincount(placed.cells[indicator.rows], indicator.stands_for, placed.width)
        own = (rows / np.maximum(cause.rows, 0.5))[placed.cells]
        if (new := groups >= 0).any():
            linear[new] -= _mean_effect(model, cause)
            linear[new] += _new_effects(model, cause, columns, groups, linear, indicator)[
                groups[new]
            ]
            own[new] = _new_crowding(cause, groups, indicator)[groups[new]]
            linear[new] += (excess := _down_to(ceiling, linear, new, indicator))
            # Time moves on, and rare labels come and go: neither is worth a word by itself.
            is_news = new.mean() >= NOTABLE_SHARE and all(a.reads != "time" for a in cause.axes)
            if not cause.faint and (is_news or excess < -UNFAMILIAR_ALLOWANCE):
                unfamiliar[cause] = new
        crowding = np.maximum(crowding, own)
    if averaged:
        branches = [
            (unsettled[name], *_either_way(model, name, causes, columns))
            for name, causes in averaged.items()
        ]
        linear = logit(np.clip(_average(linear, branches), 1e-9, 1 - 1e-9))
    return Expectation(linear, crowding, cells, unfamiliar)


def _down_to(ceiling: Array, linear: Array, rows: Array, indicator: Indicator) -> float:
    """The shift, if any is needed, after which `rows` expect no more holes than `ceiling` gives."""
    chosen = rows[indicator.rows]
    most, weights = expit(ceiling[indicator.rows][chosen]), indicator.stands_for[chosen]
    return min(level_shift(linear[indicator.rows][chosen], most, weights), 0.0)


def _is_unfamiliar(cause: Cause, cells: Array) -> Array:
    """Other values, unless the baseline had enough of them to give them an effect."""
    every = np.arange(len(cause.rows))
    other = [at == axis.size for axis, at in zip(cause.axes, cause.on_axes(every), strict=True)]
    few = np.array(cause.rows) < FEWEST_FAMILIAR_ROWS
    return np.asarray((np.any(other, axis=0) & few)[cells])


def _new_groups(cause: Cause, cells: Array, columns: Mapping[str, Column]) -> Array:
    """A number for each frequent new label, 0 for other unfamiliar rows, and -1 for the rest."""
    groups = np.where(_is_unfamiliar(cause, cells), 0, -1)
    for axis, at in zip(cause.axes, cause.on_axes(cells), strict=True):
        if axis.form == "labels" and (other := at == axis.size).any():
            column = columns[str(axis.column)]
            other &= column.counts[column.codes] >= FEWEST_ROWS_OF_NEW_LABEL
            groups[other] = np.unique(column.codes[other], return_inverse=True)[1] + 1
    return groups


def _new_effects(
    model: ColumnModel,
    cause: Cause,
    columns: Mapping[str, Column],
    groups: Array,
    linear: Array,
    indicator: Indicator,
) -> Array:
    """Each new group's own effect, as far as that is one that the baseline has seen."""
    low, high = _usual_effects(model, cause, columns)
    cells = groups[indicator.rows] + 1
    size, tilted = int(groups.max()) + 2, linear[indicator.rows] + indicator.tilt
    holes = np.bincount(cells, indicator.missing, size)
    own = matching_shifts(cells, tilted, holes, np.ones(len(cells)))
    usual = np.clip(own, low, high)
    propensities = expit(tilted + usual[cells])
    excess = holes - np.bincount(cells, propensities, size)
    by_chance = excess**2 < CHANCE_Z**2 * np.bincount(
        cells, propensities * (1 - propensities), size
    )
    # Clipping many small groups would add up to a bias.
    return np.where(by_chance & (np.arange(size) > 1), own, usual)[1:]


def _usual_effects(
    model: ColumnModel, cause: Cause, columns: Mapping[str, Column]
) -> tuple[float, float]:
    """A new label may be like any common one. A later time may be typical, or as the latest was."""
    mean, axis = _mean_effect(model, cause), cause.axes[0]
    known = _known_cells(cause)
    effects, rows = np.array(cause.effects)[known], np.array(cause.rows)[known]
    if cause.faint or not rows.any():
        return mean, mean
    order = np.argsort(effects, kind="stable")
    shares = np.cumsum(rows[order]) / rows.sum()
    low, middle, high = effects[order][np.searchsorted(shares, np.insert(USUAL_EFFECTS, 1, 0.5))]
    if not any(each.is_ordered for each in cause.axes):
        return min(low, mean), max(high, mean)
    latest = middle
    if len(cause.axes) == 1:
        numbers = numbers_of(columns[str(axis.column)], axis.reads)
        latest = effects[-1] if (numbers > axis.span[1]).any() else effects[0]
    elif not all(each.is_ordered for each in cause.axes):
        return min(low, mean), max(high, mean)
    return min(middle, latest), max(middle, latest)


def _new_crowding(cause: Cause, groups: Array, indicator: Indicator) -> Array:
    """A new label is held to the others as firmly as a typical one of them is known."""
    rows = np.bincount(groups[indicator.rows] + 1, indicator.stands_for, int(groups.max()) + 2)[1:]
    known = np.array(cause.rows)[_known_cells(cause)]
    ratios = rows / (np.median(known[known > 0]) if known.any() else 1.0)
    # The rest are held to the typical rate, which at least half of the rows bear out.
    ratios[0] = rows[0] / max(known.sum() / 2, 1.0)
    return np.asarray(ratios)


def _known_cells(cause: Cause) -> Array:
    every = cause.on_axes(np.arange(len(cause.rows)))
    known = [at < axis.size for axis, at in zip(cause.axes, every, strict=True)]
    return np.asarray(np.all(known, axis=0))


def _mean_effect(model: ColumnModel, cause: Cause, cells: Array | None = None) -> float:
    """The one effect that gives the average chance of some cells: by default, those with values."""
    if cells is None:
        cells = ~np.any([_hole_cells(cause, str(name)) for name in cause.columns], axis=0)
    rows = np.array(cause.rows)[cells]
    if not rows.any():
        return 0.0
    chance = np.average(expit(model.intercept + np.array(cause.effects)[cells]), weights=rows)
    return float(logit(np.clip(chance, 1e-12, 1 - 1e-12)) - model.intercept)


def _hole_cells(cause: Cause, name: str) -> Array:
    every = cause.on_axes(np.arange(len(cause.rows)))
    pairs = zip(cause.axes, every, strict=True)
    holed = [at > axis.size for axis, at in pairs if str(axis.column) == name]
    return np.asarray(np.any(holed, axis=0))


def _either_way(
    model: ColumnModel, name: str, causes: Sequence[Cause], columns: Mapping[str, Column]
) -> tuple[float, Array | float]:
    """The effect of `causes` if the input `name` were missing, and if it were filled."""
    hole, filled = 0.0, np.zeros(1)
    for cause in causes:
        hole += _mean_effect(model, cause, _hole_cells(cause, name))
        mean = _mean_effect(model, cause)
        if all(str(each) in columns for each in cause.columns):
            placed = place_cause(cause, columns)
            known = ~_hole_cells(cause, name)[placed.cells] & ~_is_unfamiliar(cause, placed.cells)
            filled = filled + np.where(known, placed.effect(cause.effects), mean)
        else:
            filled = filled + mean
    return hole, filled


def _average(
    linear: Array, branches: Sequence[tuple[Array | float, float, Array | float]]
) -> Array:
    if not branches:
        return np.asarray(expit(linear))
    (chance, hole, filled), *rest = branches
    if len(rest) >= MOST_UNSETTLED:
        return _average(linear + chance * hole + (1 - chance) * filled, rest)
    return np.asarray(
        chance * _average(linear + hole, rest) + (1 - chance) * _average(linear + filled, rest)
    )
