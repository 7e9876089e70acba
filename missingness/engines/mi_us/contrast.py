"""The target where a column is missing, against what those rows would show were it filled in."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import expit

from missingness.engines.core.conditions import feature_of, labels_at, values_of
from missingness.engines.core.tails import Z_95
from missingness.engines.mi_us.confirm import Score
from missingness.engines.mi_us.responses import level_scores, spread_of
from missingness.engines.nuisance import glm
from missingness.engines.nuisance.normal_equations import project_out
from missingness.results.evidence import Contrast, Interval
from missingness.results.segment import Labels, Value
from missingness.table import Array, Column, Kind


def contrast(target: Column, score: Score) -> Contrast:
    missing = score.risk_set.missing[score.risk_set.rows]
    values, fitted = score.response.values[score.risk_set.rows], score.target.mean
    levels = score.response.levels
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
        column = score.risk_set.column
        holes, filled = missing.sum() / column.keep_missing, (~missing).sum() / column.keep_filled
        there = Interval(round(holes), seen, seen, seen)
        elsewhere = Interval(round(filled), *map(float, (similar[0], similar.min(), similar.max())))
        return Contrast(feature_of(target), measure, there, elsewhere)

    if score.of_spread:
        seen = float(np.abs(actual - predicted)[missing].mean())
        errors = np.abs(values - fitted) if levels else spread_of(values, fitted)
        residuals = missing - score.holes.mean
        gap = residuals @ errors / max(residuals @ residuals, 1e-9)
        similar = seen * np.maximum(1 - reach * gap / max(errors[missing].mean(), 1e-9), 0)
        sizes = None if levels else _in_units(target, (seen, similar[0]), as_spans=True)
        return replace(found("error", seen, similar), values=sizes)
    seen = float(actual[missing].mean())
    if levels:
        linear, shift = _with_indicator(score, missing, values)
        similar = np.array([expit(linear - each * shift).mean() for each in reach])
        return replace(found("share", seen, similar), classes=labels_at(target, levels))
    gap, error = _adjusted_gap(score, missing, actual)
    if gap * score.z > 0:
        similar = seen - gap + Z_95 * error * np.array([0, 1, -1])
        return replace(found("mean", seen, similar), values=_in_units(target, (seen, similar[0])))
    # A few extreme values pull the mean against the bulk of the rows.
    middle = min(np.quantile(actual, 0.5, method="lower"), numbers[-2])
    gap, error = _adjusted_gap(score, missing, (actual > middle) * 1.0)
    seen = float((actual[missing] > middle).mean())
    similar = np.clip(seen - gap + Z_95 * error * np.array([0, 1, -1]), 0, 1)
    above = Labels(feature_of(target), _in_units(target, [middle]))
    return replace(found("above", seen, similar), classes=above)


def _with_indicator(score: Score, missing: Array, values: Array) -> tuple[Array, float]:
    """The target's model with the hole as a feature: its fit to those rows, and the hole's part."""
    nuisance = score.nuisance
    features, factor = nuisance.used([score.holes, score.target])
    # The hole enters as its residual, so that it cannot stand in for what predicts it.
    residuals = (missing - score.holes.mean).astype(np.float32)
    blocks = np.append(np.minimum(np.arange(len(features)), 1), 2)
    design = glm.Design(np.vstack([features, residuals]), blocks, factor)
    fit = glm.fit(design, values, nuisance.weights)
    return fit.linear[missing], float(fit.slopes[-1])


def _adjusted_gap(score: Score, missing: Array, amounts: Array) -> tuple[float, float]:
    """By how much `amounts` are higher where the column is missing, and the standard error."""
    weights, scale = score.nuisance.weights, amounts.std() + 1e-300
    design = score.nuisance.used([score.holes, score.target])
    left = project_out(*design, weights, (amounts - amounts.mean()) / scale)
    holes = project_out(*design, weights, missing * 1.0)
    residuals = weights * (missing - score.holes.mean)
    overlap = max(float(residuals @ holes), 1e-9)
    gap = float(residuals @ left) / overlap
    return gap * scale, float(np.linalg.norm(residuals * (left - gap * holes))) / overlap * scale


def _in_units(
    target: Column, numbers: Sequence[float], as_spans: bool = False
) -> tuple[Value, ...]:
    if target.levels.dtype.kind not in "mM":
        return values_of(target, numbers)
    seconds = np.array(numbers).astype("m8[us]").astype("m8[s]")
    if as_spans or target.kind is not Kind.TIME:
        return tuple(seconds.tolist())
    return values_of(target, np.datetime64(0, "us") + seconds)
