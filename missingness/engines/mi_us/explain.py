"""From confirmed scores to a dependence: how large it is, and whether it looks like a leak."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.engines.core.association import standard
from missingness.engines.core.binning import binnings_of
from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.core.tails import TINY
from missingness.engines.mi_us.contrast import contrast
from missingness.engines.mi_us.gcm import Score
from missingness.engines.mi_us.models import Models
from missingness.engines.mi_us.residuals import Residuals
from missingness.engines.mi_us.responses import spread_of
from missingness.engines.nuisance import glm
from missingness.engines.scan.explain import span_gap
from missingness.engines.scan.nulls import FittedNull
from missingness.engines.scan.search import scan, significant
from missingness.model.evidence import Dependence
from missingness.model.table import Array, Table

MOST_OTHER_CLASSES = 12
SURE_GAP = 0.01
NOTABLE_LEADER = 0.1
# In a leak the holes predict the target, the target all but decides them, or they settle a class.
LEAKED_GAIN, LEAKED_EFFECT = 0.5, 0.8
SETTLED_SHARE, FEWEST_SETTLED = 0.01, 20


def describe(
    models: Models, scores: Sequence[Score], share: float = 0.0, named: Sequence[RiskSet] = ()
) -> Dependence:
    """The first score leads. `share` of alpha goes to the search for an outage along the target."""
    table, first = models.table, scores[0]
    assert table.target is not None
    risk_set, leader = first.residuals.risk_set, first.residuals.risk_set.leader
    information = sum(_information(models, score) for score in scores)
    entropies = {
        each.residuals.risk_set.column: each.residuals.risk_set.entropy(table) for each in scores
    }
    effect = float(np.clip(information / sum(entropies.values()), 0, 1))
    gain = _gain(models, first)
    is_notable = leader is not None and leader.holes > NOTABLE_LEADER * risk_set.column.holes
    account = replace(
        contrast(table.target, first),
        tested="jointly" if named else "block" if risk_set.fewest else "alone",
        fewest=risk_set.fewest,
        among=leader.name if leader and is_notable else None,
        gain=gain,
        is_leak=gain >= LEAKED_GAIN or effect >= LEAKED_EFFECT or _settles_a_class(first.residuals),
    )
    name, *mates = dict.fromkeys(
        c.name for each in named or [risk_set] for c in (each.column, *each.mates)
    )
    gap = _widest_gap(table, first, share) if share else 0.0
    return Dependence(
        name,
        tuple(mates),
        (table.target.name,),
        1.0,
        max(information, 0.0),
        effect,
        account,
        effect,
        gap,
    )


def _information(models: Models, score: Score) -> float:
    """I(R; Y | X) in nats per row: what the target adds to the log-likelihood of the indicator."""
    found = score.residuals
    indicator, rows = found.indicator, found.risk_set.rows
    odds, level, left = map(standard, (np.clip(found.log_odds, -12, 12), found.fitted, score.left))
    known = [np.ones(len(odds)), odds, level, odds * level]
    others = [
        each.values[rows] for each in models.responses if each is not found.response and each.levels
    ]
    added = [left, standard(spread_of(found.values, found.fitted)), left * odds, left * level]
    added += map(standard, others[:MOST_OTHER_CLASSES])

    def misfit(lines: Sequence[Array]) -> float:
        design = glm.Design(np.array(lines, dtype=np.float32), np.arange(len(lines)))
        fit = glm.fit(design, indicator.missing, found.weights)
        losses = glm.log_loss(indicator.missing, fit.linear - indicator.tilt)
        by_chance = fit.edf.sum() / 2 / indicator.keep_rarer / found.weights.mean()
        return float(losses @ indicator.stands_for + by_chance)

    return (misfit(known) - misfit([*known, *added])) / models.table.rows


def _gain(models: Models, score: Score) -> float:
    """The share of the target's remaining squared error that the holes remove, out of sample."""
    found = score.residuals
    halves = (np.argsort(models.shuffled) % 2)[found.risk_set.rows]
    # A block's own values explain part of what its design leaves.
    errors = score.left if found.risk_set.fewest else found.values - found.fitted
    weights = found.indicator.stands_for
    products, squares = (
        np.bincount(halves, weights * found.hole_residuals * each, 2)
        for each in (errors, found.hole_residuals)
    )
    left = errors - (products / (squares + TINY))[1 - halves] * found.hole_residuals
    return max(1 - float(weights @ left**2) / (float(weights @ errors**2) + TINY), 0.0)


def _settles_a_class(found: Residuals) -> bool:
    """Whether rows with, or without, the value all but never have a class that many should."""
    if found.values.dtype != bool:
        return False
    missing = found.indicator.missing
    pairs = (found.values, found.fitted), (~found.values, 1 - found.fitted)
    return any(
        (expected := fitted[side].sum()) >= FEWEST_SETTLED
        and values[side].sum() <= SETTLED_SHARE * expected
        for side in (missing, ~missing)
        for values, fitted in pairs
    )


def _widest_gap(table: Table, score: Score, share: float) -> float:
    """The most by which a class or range of the target surely changes the rate of holes."""
    assert table.target is not None
    found = score.residuals
    null = FittedNull(replace(found.indicator, offset=found.log_odds).weighted_by_unit())
    hits = significant(scan(null, binnings_of(table.target), share), SURE_GAP)
    return max((span_gap(null.indicator, hit) for hit in hits if hit.span), default=0.0)
