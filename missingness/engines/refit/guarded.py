"""method="refit": an experiment for each column's holes, and one p-value for them all.

The statistic is the largest of the experiments' standardised informations. Each draws its masks
apart from the others, which errs on the safe side where real ones go together.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

import numpy as np

from missingness.engines.core.risk_sets import RiskSet, find_risk_sets
from missingness.engines.refit.experiment import BLIND
from missingness.engines.refit.findings import Blamed, to_findings
from missingness.engines.refit.models.learner import Rng
from missingness.engines.refit.resampling import enough_exceedances, exceedances, p_value, resample
from missingness.engines.refit.trials import PILOT_DRAWS, Trial, prepare, refit_all, scales
from missingness.engines.refit.workers import Workers
from missingness.model.evidence import Evidence, Resampling
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.table import Array, Column, Table, row_keys
from missingness.options import MethodOptions


def run(
    table: Table, tested: Sequence[Column], settings: MethodOptions, rng: Rng, workers: Workers
) -> Evidence:
    assert settings.n_resamples
    found, shadowed = find_risk_sets(table, tested, row_keys(table.columns))
    tasks = list(zip(found, rng.spawn(len(found)), strict=True))
    prepared = list(workers.map("Preparing", partial(prepare, table, settings), tasks))
    risk_sets = [risk_set for risk_set, trial in zip(found, prepared, strict=True) if trial]
    trials = [trial for trial in prepared if trial]
    skipped = [*shadowed, *_columns(risk_set for risk_set in found if risk_set not in risk_sets)]
    untested = _untested(skipped, risk_sets, tested, Note("nothing_varies"))
    if not trials:
        return Evidence(untested=untested)

    refit = partial(refit_all, trials)
    centre, scale = np.zeros(1), np.ones(1)
    if len(trials) > 1:
        centre, scale = scales(trials, resample(refit, rng, PILOT_DRAWS, workers))
    scores = (np.array([each.observed for each in trials]) - centre) / scale
    enough = enough_exceedances(settings.n_resamples, settings.alpha)

    def largest(null: Array) -> Array:
        return np.asarray(((null - centre) / scale).max(axis=1))

    def settled(null: Array) -> bool:
        return exceedances(scores.max(), largest(null)) >= enough

    null = resample(refit, rng, settings.n_resamples, workers, settled)
    measured = {
        place: Blamed(
            risk_set.column,
            p_value(scores[place], largest(null)),
            max(trial.observed - float(null[:, place].mean()), 0.0)
            * _weight(table, risk_set, trial),
            risk_set.mates,
        )
        for place, (risk_set, trial) in enumerate(zip(risk_sets, trials, strict=True))
        if not trial.experiment.is_blind(trial.observed, null[:, place])
    }
    blind = _columns(risk_set for place, risk_set in enumerate(risk_sets) if place not in measured)
    untested |= _untested(blind, [risk_sets[place] for place in measured], tested, BLIND)
    if not measured:
        return Evidence(untested=untested)

    first = max(measured, key=lambda place: scores[place])
    suspects = [each for each in measured.values() if each.p_value <= settings.alpha]
    entropy = float(trials[first].experiment.entropy[0])
    return Evidence(
        p_value=measured[first].p_value,
        information=sum(each.information for each in suspects or [measured[first]]),
        dependences=to_findings(table, suspects, settings),
        untested=untested,
        resampling=Resampling(
            entropy,
            entropy - trials[first].observed,
            tuple((centre[first] + scale[first] * largest(null)).tolist()),
        ),
    )


def _columns(risk_sets: Iterable[RiskSet]) -> list[Column]:
    return [column for risk_set in risk_sets for column in (risk_set.column, *risk_set.mates)]


def _untested(
    columns: Sequence[Column], run: Sequence[RiskSet], tested: Collection[Column], reason: Note
) -> dict[Name, Note]:
    """Those of `columns` that were to be tested, and have no risk set among those `run`."""
    reached = {risk_set.column for risk_set in run}
    return {each.name: reason for each in columns if each in tested and each not in reached}


def _weight(table: Table, risk_set: RiskSet, trial: Trial) -> float:
    """What turns the experiment's information into that of the whole table."""
    sampled = risk_set.column.missing[table.rows_for(risk_set.column)]
    rate = risk_set.column.holes / table.rows
    # Rare holes are sampled more often, and a weak dependence scales with their variance.
    return len(trial.experiment.masks) / len(sampled) * rate * (1 - rate) / float(sampled.var())
