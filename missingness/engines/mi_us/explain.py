"""From a confirmed score to a finding."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from missingness.engines.core.association import standard
from missingness.engines.core.binning import binnings_of
from missingness.engines.core.indicator import Indicator, hole_entropy
from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.mi_us.blocks import IndicatorBlock
from missingness.engines.mi_us.confirm import Score
from missingness.engines.mi_us.contrast import contrast
from missingness.engines.mi_us.responses import Response, spread_of
from missingness.engines.nuisance import glm
from missingness.engines.scan.explain import span_gap
from missingness.engines.scan.nulls import FittedNull
from missingness.engines.scan.search import scan, significant
from missingness.options import MethodOptions
from missingness.results.evidence import Contrast, Dependence
from missingness.table import Array, Table

MOST_OTHER_CLASSES = 12
LEADING_Z = 1.5
NOTABLE_LEADER = 0.1


def single_finding(
    table: Table,
    score: Score,
    responses: Sequence[Response],
    log_p: float,
    share: float,
    settings: MethodOptions,
) -> Dependence:
    risk_set, leader = score.risk_set, score.risk_set.leader
    found = _dependence(table, [risk_set], score, log_p, _information(table, score, responses))
    if leader and leader.holes > NOTABLE_LEADER * risk_set.column.holes:
        assert isinstance(found.account, Contrast)
        found = replace(found, account=replace(found.account, among=leader.name))
    if found.is_trifle(settings.min_effect):
        return replace(found, gap=_widest_gap(table, score, share, settings.alpha))
    return found


def block_finding(
    table: Table, block: IndicatorBlock, first: Score, responses: Sequence[Response], log_p: float
) -> Dependence:
    """`first` is the score of the surest member. The others' information is in proportion."""
    risk_sets = [first.risk_set, *(member.risk_set for member in reversed(block.members))]
    evidence = {member.risk_set.column: member.log_p for member in block.members}
    information = _information(table, first, responses)
    information *= sum(evidence.values()) / evidence[first.risk_set.column]
    return _dependence(table, risk_sets, first, log_p, information, "block")


def joint_finding(
    table: Table, z: Mapping[RiskSet, float], first: Score, log_p: float
) -> Dependence:
    """`first` is the score of the risk set with the largest z."""
    ranked = sorted(z, key=lambda each: -abs(z[each]))
    leading = [each for place, each in enumerate(ranked) if place < 2 or abs(z[each]) > LEADING_Z]
    # Twice the rows times the mutual information is a squared score, less one for chance.
    information = max(sum(each**2 - 1 for each in z.values()), 0.0) / 2 / len(table)
    return _dependence(table, leading, first, log_p, information, "jointly")


def _dependence(
    table: Table,
    risk_sets: Sequence[RiskSet],
    first: Score,
    log_p: float,
    information: float,
    tested: Literal["alone", "block", "jointly"] = "alone",
) -> Dependence:
    assert table.target is not None
    columns = dict.fromkeys(each.column for each in risk_sets)
    effect = float(min(information / sum(hole_entropy(table, each) for each in columns), 1.0))
    name, *mates = dict.fromkeys(c.name for each in risk_sets for c in (each.column, *each.mates))
    return Dependence(
        column=name,
        missing_with=tuple(mates),
        related_to=(table.target.name,),
        p_value=float(np.exp(log_p)),
        information=float(information),
        effect=effect,
        account=replace(contrast(table.target, first), tested=tested),
        strongest=effect,
    )


def _information(table: Table, score: Score, responses: Sequence[Response]) -> float:
    """What the target adds to the other columns in predicting the holes, in nats per row."""
    column, rows, weights = score.risk_set.column, score.risk_set.rows, score.nuisance.weights
    missing, values = score.risk_set.missing[rows], score.response.values[rows]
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
        design = glm.Design(np.array(lines, dtype=np.float32), np.arange(len(lines)))
        fit = glm.fit(design, missing, weights)
        losses = glm.log_loss(missing, fit.linear + np.log(per_hole / per_value))
        by_chance = fit.edf.sum() / 2 * min(per_hole, per_value) / weights.mean()
        return float(losses @ np.where(missing, per_hole, per_value) + by_chance)

    return max(misfit(known) - misfit([*known, *added]), 0.0) / table.rows


def _widest_gap(table: Table, score: Score, share: float, alpha: float) -> float:
    """The most by which a class or range of the target changes the rate of holes."""
    assert table.target is not None
    risk_set = score.risk_set
    indicator = Indicator.of(table, risk_set.column, risk_set.rows)
    indicator = replace(
        indicator, missing=risk_set.missing[risk_set.rows], offset=score.holes.linear
    )
    null = FittedNull(indicator.weighted_by_unit())
    hits = significant(scan(null, binnings_of(table.target), share), alpha)
    return max((span_gap(null.indicator, hit) for hit in hits if hit.span), default=0.0)
