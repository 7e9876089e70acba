"""The target where a column is missing, against what those rows would show were it filled in."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import expit

from missingness.columns.matching import feature_of
from missingness.engines.core.conditions import labels_at, values_of
from missingness.engines.core.tails import Z_95
from missingness.engines.mi_us.gcm import Score
from missingness.engines.mi_us.residuals import Residuals
from missingness.engines.mi_us.responses import level_scores, spread_of
from missingness.engines.nuisance import glm
from missingness.model.evidence import Contrast, Interval
from missingness.model.segment import Labels, Value
from missingness.model.table import Array, Column, Kind


def contrast(target: Column, score: Score) -> Contrast:
    residuals = score.residuals
    indicator, values, fitted = residuals.indicator, residuals.values, residuals.fitted
    missing, levels = indicator.missing, residuals.response.levels
    # The interval follows from how sure the test is of the difference.
    reach = 1 + Z_95 / max(abs(score.z), Z_95) * np.array([0, 1, -1])
    actual, predicted = values * 1.0, fitted
    if not levels:
        numbers, scores = target.finite_levels, level_scores(target)
        actual, predicted = (np.interp(each, scores, numbers) for each in (values, fitted))

    def found(
        measure: Literal["share", "above", "mean", "error"], seen: float, similar: Array
    ) -> Contrast:
        """The interval is that of the difference, so only the similar rows have it."""
        holes, filled = (indicator.stands_for[side].sum() for side in (missing, ~missing))
        there = Interval(round(holes), seen, seen, seen)
        elsewhere = Interval(round(filled), *map(float, (similar[0], similar.min(), similar.max())))
        return Contrast(feature_of(target), measure, there, elsewhere)

    if residuals.spreads is not None:
        seen = float(np.abs(actual - predicted)[missing].mean())
        errors = np.abs(values - fitted) if levels else spread_of(values, fitted)
        gap = (
            residuals.hole_residuals
            @ errors
            / max(residuals.hole_residuals @ residuals.hole_residuals, 1e-9)
        )
        similar = seen * np.maximum(1 - reach * gap / max(errors[missing].mean(), 1e-9), 0)
        sizes = None if levels else _in_units(target, (seen, similar[0]), as_spans=True)
        return replace(found("error", seen, similar), values=sizes)
    seen = float(actual[missing].mean())
    if levels:
        linear, shift = _with_indicator(residuals)
        similar = np.array([expit(linear - each * shift).mean() for each in reach])
        return replace(found("share", seen, similar), classes=labels_at(target, levels))
    gap, error = _adjusted_gap(residuals, actual)
    if gap * score.z > 0:
        similar = seen - gap + Z_95 * error * np.array([0, 1, -1])
        return replace(found("mean", seen, similar), values=_in_units(target, (seen, similar[0])))
    # A few extreme values pull the mean against the bulk of the rows.
    middle = min(np.quantile(actual, 0.5, method="lower"), numbers[-2])
    gap, error = _adjusted_gap(residuals, (actual > middle) * 1.0)
    seen = float((actual[missing] > middle).mean())
    similar = np.clip(seen - gap + Z_95 * error * np.array([0, 1, -1]), 0, 1)
    above = Labels(feature_of(target), _in_units(target, [middle]))
    return replace(found("above", seen, similar), classes=above)


def _with_indicator(found: Residuals) -> tuple[Array, float]:
    """The target's model with the hole as a feature: its fit to those rows, and the hole's part."""
    # The hole enters as its residual, so that it cannot stand in for what predicts it.
    lines = np.array(
        [np.ones(len(found.hole_residuals)), found.linear, found.hole_residuals], dtype=np.float32
    )
    fit = glm.fit(glm.Design(lines, np.arange(len(lines))), found.values, found.weights)
    return fit.linear[found.indicator.missing], float(fit.slopes[-1])


def _adjusted_gap(found: Residuals, amounts: Array) -> tuple[float, float]:
    """By how much `amounts` are higher where the column is missing, and the standard error."""
    scale = amounts.std() + 1e-300
    left = found.project((amounts - amounts.mean()) / scale)
    holes, weighted = (
        found.project(found.indicator.missing * 1.0),
        found.weights * found.hole_residuals,
    )
    overlap = max(float(weighted @ holes), 1e-9)
    gap = float(weighted @ left) / overlap
    return gap * scale, float(np.linalg.norm(weighted * (left - gap * holes))) / overlap * scale


def _in_units(
    target: Column, numbers: Sequence[float], as_spans: bool = False
) -> tuple[Value, ...]:
    if target.levels.dtype.kind not in "mM":
        return values_of(target, numbers)
    seconds = np.array(numbers).astype("m8[us]").astype("m8[s]")
    if as_spans or target.kind is not Kind.TIME:
        return tuple(seconds.tolist())
    return values_of(target, np.datetime64(0, "us") + seconds)
