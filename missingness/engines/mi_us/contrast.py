"""The target where a column is missing, against what those rows would show were it filled in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from missingness.engines import regression
from missingness.engines.mi_us.confirm import Score
from missingness.engines.mi_us.responses import level_scores, spread_of
from missingness.engines.phrases import Z_95, percents, write_numbers, write_values
from missingness.results import Bar, Breakdown
from missingness.table import Array, Column, Kind

MOST_NAMED = 3
SIMILAR = "otherwise similar rows where it is filled in"


@dataclass(frozen=True)
class Contrast:
    sentence: str
    breakdown: Breakdown


def contrast(target: Column, score: Score, who: str) -> Contrast:
    missing = score.event.missing[score.event.rows]
    values, fitted = score.response.values[score.event.rows], score.target.mean
    is_share = bool(score.response.levels)
    # The interval follows from how sure the test is of the difference.
    reach = 1 + Z_95 / max(abs(score.z), Z_95) * np.array([0, 1, -1])
    if is_share:
        actual, predicted = values[missing] * 1.0, fitted[missing]
    else:
        numbers, scores = _finite_numbers(target), level_scores(target)
        actual, predicted = (np.interp(each[missing], scores, numbers) for each in (values, fitted))

    if score.of_spread:
        seen = float(np.abs(actual - predicted).mean())
        errors = np.abs(values - fitted) if is_share else spread_of(values, fitted)
        residuals = missing - score.holes.mean
        gap = residuals @ errors / max(residuals @ residuals, 1e-9)
        similar = seen * np.maximum(1 - reach * gap / max(errors[missing].mean(), 1e-9), 0)
        there, elsewhere = _write(target, is_share, (seen, similar[0]), as_spans=True)
        measure = f"average error in predicting {target.name}"
        sentence = (
            f"The other columns predict {target.name} {'worse' if gap > 0 else 'better'} where "
            f"{who} is missing: the average error is {there} there, "
            f"against {elsewhere} in {SIMILAR}."
        )
    elif is_share:
        linear, shift = _with_indicator(score, missing, values)
        seen = float(actual.mean())
        similar = np.array([expit(linear - each * shift).mean() for each in reach])
        there, elsewhere = percents(seen, similar[0])
        levels = score.response.levels
        labels = write_values(target, target.levels[list(levels[:MOST_NAMED])])
        state = f"{target.name} is {' or '.join(labels)}"
        state += " or another rare class" if len(levels) > MOST_NAMED else ""
        measure = f"share of rows where {state}"
        sentence = (
            f"{state} in {there} of rows where {who} is missing, against {elsewhere} of {SIMILAR}."
        )
    else:
        amounts = np.interp(values, scores, numbers)
        gap, error = _adjusted_gap(score, missing, amounts)
        if gap * score.z > 0:
            seen = float(actual.mean())
            similar = seen - gap + Z_95 * error * np.array([0, 1, -1])
            there, elsewhere = _write(target, is_share, (seen, similar[0]), as_spans=False)
            measure = f"mean of {target.name}"
            claim = f"{target.name} averages {there} where {who} is missing, against {elsewhere} in"
        else:
            # A few extreme values pull the mean against the bulk of the rows.
            middle = min(np.quantile(amounts, 0.5, method="lower"), numbers[-2])
            gap, error = _adjusted_gap(score, missing, (amounts > middle) * 1.0)
            seen, is_share = float((actual > middle).mean()), True
            similar = np.clip(seen - gap + Z_95 * error * np.array([0, 1, -1]), 0, 1)
            there, elsewhere = percents(seen, similar[0])
            state = f"{target.name} is above {_write(target, False, [middle], as_spans=False)[0]}"
            measure = f"share of rows where {state}"
            claim = f"{state} in {there} of rows where {who} is missing, against {elsewhere} of"
        sentence = f"{claim} {SIMILAR}."

    column = score.event.column
    holes, filled = missing.sum() / column.keep_missing, (~missing).sum() / column.keep_filled
    # The interval is that of the difference, so only one bar has it.
    bars = (
        Bar("missing", round(holes), seen, seen, seen),
        Bar(
            "filled in, similar rows",
            round(filled),
            float(similar[0]),
            float(similar.min()),
            float(similar.max()),
        ),
    )
    return Contrast(sentence, Breakdown(measure, str(column.name), bars, is_share))


def _with_indicator(score: Score, missing: Array, values: Array) -> tuple[Array, float]:
    """The target's model with the hole as a feature: its fit to those rows, and the hole's part."""
    learner = score.learner
    features, factor = learner.used([score.holes, score.target])
    # The hole enters as its residual, so that it cannot stand in for what predicts it.
    residuals = (missing - score.holes.mean).astype(np.float32)
    blocks = np.append(np.minimum(np.arange(len(features)), 1), 2)
    design = regression.Design(np.vstack([features, residuals]), blocks, factor)
    fit = regression.fit(design, values, learner.weights)
    return fit.linear[missing], float(fit.slopes[-1])


def _adjusted_gap(score: Score, missing: Array, amounts: Array) -> tuple[float, float]:
    """By how much `amounts` are higher where the column is missing, and the standard error."""
    weights, scale = score.learner.weights, amounts.std() + 1e-300
    design = score.learner.used([score.holes, score.target])
    left = regression.project_out(*design, weights, (amounts - amounts.mean()) / scale)
    holes = regression.project_out(*design, weights, missing * 1.0)
    residuals = weights * (missing - score.holes.mean)
    overlap = max(float(residuals @ holes), 1e-9)
    gap = float(residuals @ left) / overlap
    return gap * scale, float(np.linalg.norm(residuals * (left - gap * holes))) / overlap * scale


def _finite_numbers(target: Column) -> Array:
    levels = target.levels
    numbers = (levels.view(np.int64) if levels.dtype.kind in "mM" else levels).astype(float)
    finite = numbers[np.isfinite(numbers)]
    return np.asarray(np.clip(numbers, finite[0], finite[-1]))


def _write(target: Column, is_share: bool, numbers: Sequence[float], as_spans: bool) -> list[str]:
    if target.personal and not is_share:
        return write_values(target, numbers)
    if is_share or target.levels.dtype.kind not in "mM":
        return percents(*numbers) if is_share else write_numbers(*numbers)
    seconds = np.array(numbers).astype("m8[us]").astype("m8[s]")
    if as_spans or target.kind is not Kind.TIME:
        return [str(each.item()) for each in seconds]
    return write_values(target, np.datetime64(0, "us") + seconds)
