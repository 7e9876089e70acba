"""From a confirmed score to a finding: how the target differs where the column is missing."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from missingness.engines import regression
from missingness.engines.holes import Holes, hole_entropy
from missingness.engines.learning import standard
from missingness.engines.mi_mcar.explain import span_gap
from missingness.engines.mi_us.confirm import Score
from missingness.engines.mi_us.responses import Response, level_scores, spread_of
from missingness.engines.phrases import Z_95, missing_subject, percents, write_numbers, write_values
from missingness.engines.shapes import scan
from missingness.engines.tally import FittedHoles
from missingness.engines.views import views_of
from missingness.results import Bar, Breakdown, Finding
from missingness.settings import Settings
from missingness.table import Array, Column, Kind, Table
from missingness.verdict import SMALLEST_P, is_excused, join_names

MOST_OTHER_CLASSES = 12
LEADING_Z = 1.5
MOST_NAMED = 3


def single_finding(
    table: Table,
    score: Score,
    responses: Sequence[Response],
    log_p: float,
    share: float,
    settings: Settings,
) -> Finding:
    event, target = score.event, _target(table)
    information = _information(table, score, responses)
    effect = min(information / hole_entropy(table, event.column), 1.0)
    gap = _widest_gap(table, score, share, settings.alpha) if effect < settings.min_effect else 0.0
    who = missing_subject([each.name for each in (event.column, *event.mates)])
    measure, values, breakdown = _contrast(table, score)
    among = (
        f"Among rows that have {event.leader.name}: "
        if event.leader and _is_large(event.leader, event.column)
        else ""
    )
    if score.of_spread:
        how = "worse" if score.gap > 0 else "better"
        sentence = (
            f"{target.name} is predicted {how} where {who} is missing: {measure} is {values[0]} there, "
            f"against {values[1]} in otherwise similar rows where it is filled in."
        )
    elif score.response.levels:
        sentence = (
            f"{measure} in {values[0]} of rows where {who} is missing, "
            f"against {values[1]} of otherwise similar rows where it is filled in."
        )
    else:
        sentence = (
            f"{target.name} averages {values[0]} where {who} is missing, "
            f"against {values[1]} in otherwise similar rows where it is filled in."
        )
    return Finding(
        column=event.column.name,
        missing_with=tuple(mate.name for mate in event.mates),
        related_to=(target.name,),
        p_value=max(float(np.exp(log_p)), SMALLEST_P),
        mutual_information=information,
        effect=effect,
        description=among + sentence,
        excused=is_excused(effect, gap, settings),
        breakdown=breakdown,
    )


def joint_finding(
    table: Table, scores: Sequence[Score], log_p: float, settings: Settings
) -> Finding:
    ranked = sorted(scores, key=lambda score: -abs(score.z))
    leading = [score for place, score in enumerate(ranked) if place < 2 or abs(score.z) > LEADING_Z]
    columns = list(
        dict.fromkeys(
            each for score in leading for each in (score.event.column, *score.event.mates)
        )
    )
    # Twice the rows times the mutual information is a squared score, less one for chance.
    information = max(sum(score.z**2 - 1 for score in scores), 0.0) / 2 / len(table)
    effect = min(
        information / sum(hole_entropy(table, score.event.column) for score in leading), 1.0
    )
    first, target = leading[0], _target(table)
    measure, values, breakdown = _contrast(table, first)
    clause = (
        f"{measure} in {values[0]} of rows"
        if first.response.levels
        else f"{target.name} averages {values[0]}"
    )
    return Finding(
        column=first.event.column.name,
        missing_with=tuple(column.name for column in columns[1:]),
        related_to=(target.name,),
        p_value=max(float(np.exp(log_p)), SMALLEST_P),
        mutual_information=float(information),
        effect=float(effect),
        description=(
            f"Holes in {join_names((each.name for each in columns), MOST_NAMED + 2)} each say a little about "
            f"{target.name}. Most of all, {clause} where {first.event.column.name} is missing, "
            f"against {values[1]} in otherwise similar rows where it is filled in."
        ),
        excused=is_excused(effect, 0.0, settings),
        breakdown=breakdown,
    )


def _target(table: Table) -> Column:
    assert table.target is not None
    return table.target


def _is_large(leader: Column, column: Column) -> bool:
    return leader.holes > 0.1 * column.holes


def _contrast(table: Table, score: Score) -> tuple[str, list[str], Breakdown]:
    """The target where the column is missing, and what those rows would show were it filled in."""
    target, event = _target(table), score.event
    missing = event.missing[score.rows]
    values, fitted = score.response.values[score.rows], score.target.mean
    gaps = score.gap + Z_95 * score.error * np.array([0, 1, -1])
    is_share = bool(score.response.levels)
    write: Callable[..., list[str]] = percents if is_share else write_numbers
    if is_share:
        labels = write_values(target, target.levels[list(score.response.levels[:MOST_NAMED])])
        more = " or another rare class" if len(score.response.levels) > MOST_NAMED else ""
        measure = f"{target.name} is {' or '.join(labels)}{more}"
        seen = float(values[missing].mean())
        similar = np.clip(seen - gaps, 0, 1)
        if score.of_spread:
            measure = f"the average error in the chance that {measure}"
            seen = float(np.abs(values - fitted)[missing].mean())
            # To first order the error moves twice as far as the spread, per unit of prediction.
            reach = np.average(
                np.abs(fitted - fitted.mean()), weights=np.abs(fitted - fitted.mean()) + 1e-9
            )
            similar = np.clip(seen - gaps / max(reach, 1e-9), 0, 1)
    else:
        numbers, scores = _finite_numbers(target), level_scores(target)
        actual = np.interp(values[missing], scores, numbers)
        if score.of_spread:
            measure = "its average error"
            seen = float(np.abs(actual - np.interp(fitted[missing], scores, numbers)).mean())
            similar = seen * np.maximum(1 - gaps / spread_of(values, fitted)[missing].mean(), 0)
        else:
            measure, seen = f"mean of {target.name}", float(actual.mean())
            similar = np.array(
                [np.interp(values[missing] - gap, scores, numbers).mean() for gap in gaps]
            )
        if target.levels.dtype.kind in "mM":
            write = partial(_write_times, target, score.of_spread)
    name = event.column.name
    holes = round(missing.sum() / event.column.keep_missing)
    filled = round((~missing).sum() / event.column.keep_filled)
    middle, low, high = map(float, similar)
    # The interval is that of the difference, so it is drawn on one bar only.
    bars = (
        Bar("missing", holes, seen, seen, seen),
        Bar("filled in, similar rows", filled, middle, min(low, high), max(low, high)),
    )
    title = f"share of rows where {measure}" if is_share and not score.of_spread else measure
    return measure, write(seen, middle), Breakdown(title, str(name), bars, is_share)


def _finite_numbers(target: Column) -> Array:
    numbers = target.levels.astype(np.int64 if target.levels.dtype.kind in "mM" else float).astype(
        float
    )
    finite = numbers[np.isfinite(numbers)]
    return np.clip(numbers, finite[0], finite[-1])


def _write_times(target: Column, as_spans: bool, *ticks: float) -> list[str]:
    seconds = np.array(ticks).astype("m8[us]").astype("m8[s]")
    if as_spans or target.kind is not Kind.TIME:
        return [str(each.item()) for each in seconds]
    return write_values(target, np.datetime64(0, "us") + seconds)


def _information(table: Table, score: Score, responses: Sequence[Response]) -> float:
    """What the target adds to the other columns in predicting the holes, in nats per row."""
    column, rows = score.event.column, score.rows
    missing, values = score.event.missing[rows], score.response.values[rows]
    odds, fitted = np.clip(score.holes.linear, -12, 12), score.target.mean
    odds_line, fitted_line, left = map(standard, (odds, fitted, values - fitted))
    known = [np.ones(len(odds)), odds_line, fitted_line, odds_line * fitted_line]
    others = [each.values[rows] for each in responses if each is not score.response and each.levels]
    added = [
        left,
        standard(score.left),
        standard(spread_of(values, fitted)),
        left * odds_line,
        left * fitted_line,
    ]
    added += [standard(each) for each in others[:MOST_OTHER_CLASSES]]
    per_hole, per_value = 1 / column.keep_missing, 1 / column.keep_filled

    def misfit(lines: Sequence[Array]) -> float:
        design = regression.Design(np.array(lines, dtype=np.float32), np.arange(len(lines)))
        fit = regression.fit(design, missing, score.weights)
        linear = fit.linear + np.log(per_hole / per_value)
        losses = regression.log_loss(missing, linear) * np.where(missing, per_hole, per_value)
        return float(
            losses.sum() + fit.usage.sum() / 2 * min(per_hole, per_value) / score.weights.mean()
        )

    return max(misfit(known) - misfit([*known, *added]), 0.0) / table.rows


def _widest_gap(table: Table, score: Score, share: float, alpha: float) -> float:
    """The most by which a class or range of the target changes the rate of holes."""
    missing = score.event.missing[score.rows]
    units = None if table.units is None else table.units[score.rows]
    holes = Holes(
        score.event.column, score.rows, missing, offset=score.holes.linear, units=units
    ).weighted_by_unit()
    batch = FittedHoles(holes)
    hits = [
        hit
        for view in views_of(_target(table))
        for hit in scan(batch.tally(view), view, share, alpha)
    ]
    return max(
        (span_gap(holes, hit) for hit in hits if hit.span and hit.log_p <= np.log(alpha)),
        default=0.0,
    )
