"""From a confirmed score to a finding."""

from collections.abc import Mapping, Sequence

import numpy as np

from missingness.engines import regression
from missingness.engines.association import standard
from missingness.engines.holes import Holes, hole_entropy
from missingness.engines.mi_mcar.explain import span_gap
from missingness.engines.mi_us.cluster import Cluster
from missingness.engines.mi_us.confirm import Score
from missingness.engines.mi_us.contrast import contrast
from missingness.engines.mi_us.events import Event
from missingness.engines.mi_us.responses import Response, spread_of
from missingness.engines.phrases import missing_subject
from missingness.engines.shapes import scan
from missingness.engines.tally import FittedHoles
from missingness.engines.views import views_of
from missingness.results import Finding
from missingness.settings import Name, Settings
from missingness.table import Array, Table
from missingness.verdict import SMALLEST_P, is_excused, join_names

MOST_OTHER_CLASSES = 12
LEADING_Z = 1.5
NOTABLE_LEADER = 0.1


def single_finding(
    table: Table,
    score: Score,
    responses: Sequence[Response],
    log_p: float,
    share: float,
    settings: Settings,
) -> Finding:
    assert table.target is not None
    event = score.event
    information = _information(table, score, responses)
    effect = min(information / hole_entropy(table, event.column), 1.0)
    gap = _widest_gap(table, score, share, settings.alpha) if effect < settings.min_effect else 0.0
    mates = tuple(mate.name for mate in event.mates)
    found = contrast(table.target, score, missing_subject([event.column.name, *mates]))
    among = ""
    if event.leader and event.leader.holes > NOTABLE_LEADER * event.column.holes:
        among = f"Among rows that have {event.leader.name}: "
    return Finding(
        column=event.column.name,
        missing_with=mates,
        related_to=(table.target.name,),
        p_value=max(float(np.exp(log_p)), SMALLEST_P),
        mutual_information=information,
        effect=effect,
        description=among + found.sentence,
        excused=is_excused(effect, gap, settings),
        breakdown=found.breakdown,
    )


def cluster_finding(
    table: Table,
    cluster: Cluster,
    first: Score,
    responses: Sequence[Response],
    log_p: float,
    settings: Settings,
) -> Finding:
    """`first` is the score of the surest member. The others' information is in proportion."""
    assert table.target is not None
    events = [member.event for member in reversed(cluster.members)]
    evidence = {member.event.column: member.log_p for member in cluster.members}
    information = _information(table, first, responses)
    information *= sum(evidence.values()) / evidence[first.event.column]
    effect = min(information / sum(hole_entropy(table, column) for column in evidence), 1.0)
    names = _names([first.event, *events])
    found = contrast(table.target, first, str(names[0]))
    return Finding(
        column=names[0],
        missing_with=tuple(names[1:]),
        related_to=(table.target.name,),
        p_value=max(float(np.exp(log_p)), SMALLEST_P),
        mutual_information=float(information),
        effect=float(effect),
        description=(
            f"Holes in {join_names(names, most=5)} go together, and between them say something "
            f"about {table.target.name}. With these columns set aside, {found.sentence}"
        ),
        excused=is_excused(effect, 0.0, settings),
        breakdown=found.breakdown,
    )


def joint_finding(
    table: Table, z: Mapping[Event, float], first: Score, log_p: float, settings: Settings
) -> Finding:
    """`first` is the score of the event with the largest z."""
    assert table.target is not None
    ranked = sorted(z, key=lambda event: -abs(z[event]))
    leading = [
        event for place, event in enumerate(ranked) if place < 2 or abs(z[event]) > LEADING_Z
    ]
    names = _names(leading)
    # Twice the rows times the mutual information is a squared score, less one for chance.
    information = max(sum(each**2 - 1 for each in z.values()), 0.0) / 2 / len(table)
    effect = min(information / sum(hole_entropy(table, event.column) for event in leading), 1.0)
    found = contrast(table.target, first, str(names[0]))
    preamble = (
        f"Holes in {join_names(names, most=5)} each say a little about {table.target.name}. "
        "Most of all, "
    )
    return Finding(
        column=names[0],
        missing_with=tuple(names[1:]),
        related_to=(table.target.name,),
        p_value=max(float(np.exp(log_p)), SMALLEST_P),
        mutual_information=information,
        effect=effect,
        description=(preamble if len(names) > 1 else "") + found.sentence,
        excused=is_excused(effect, 0.0, settings),
        breakdown=found.breakdown,
    )


def _names(events: Sequence[Event]) -> list[Name]:
    return [*dict.fromkeys(each.name for event in events for each in (event.column, *event.mates))]


def _information(table: Table, score: Score, responses: Sequence[Response]) -> float:
    """What the target adds to the other columns in predicting the holes, in nats per row."""
    column, rows, weights = score.event.column, score.event.rows, score.learner.weights
    missing, values = score.event.missing[rows], score.response.values[rows]
    fitted = score.target.mean
    odds, level, left = map(
        standard, (np.clip(score.holes.linear, -12, 12), fitted, values - fitted)
    )
    known = [np.ones(len(odds)), odds, level, odds * level]
    others = [each.values[rows] for each in responses if each is not score.response and each.levels]
    added = [left, standard(spread_of(values, fitted)), left * odds, left * level]
    added += map(standard, others[:MOST_OTHER_CLASSES])
    per_hole, per_value = 1 / column.keep_missing, 1 / column.keep_filled

    def misfit(lines: Sequence[Array]) -> float:
        design = regression.Design(np.array(lines, dtype=np.float32), np.arange(len(lines)))
        fit = regression.fit(design, missing, weights)
        losses = regression.log_loss(missing, fit.linear + np.log(per_hole / per_value))
        by_chance = fit.usage.sum() / 2 * min(per_hole, per_value) / weights.mean()
        return float(losses @ np.where(missing, per_hole, per_value) + by_chance)

    return max(misfit(known) - misfit([*known, *added]), 0.0) / table.rows


def _widest_gap(table: Table, score: Score, share: float, alpha: float) -> float:
    """The most by which a class or range of the target changes the rate of holes."""
    assert table.target is not None
    event = score.event
    missing, units = event.missing[event.rows], score.learner.units
    holes = Holes(event.column, event.rows, missing, offset=score.holes.linear, units=units)
    batch = FittedHoles(holes.weighted_by_unit())
    hits = [
        hit
        for view in views_of(table.target)
        for hit in scan(batch.tally(view), view, share, alpha)
    ]
    sure = [hit for hit in hits if hit.span and hit.log_p <= np.log(alpha)]
    return max((span_gap(batch.holes, hit) for hit in sure), default=0.0)
