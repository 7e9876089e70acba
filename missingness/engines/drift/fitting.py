"""Learning a baseline's mechanism from accepted batches."""

from collections.abc import Sequence
from dataclasses import replace

from missingness.engines.drift.batch import Batch
from missingness.engines.drift.learning import SURE, ModelLearner, bare_model
from missingness.engines.drift.mechanism import Mechanism, Model
from missingness.engines.drift.mix import learn_mix
from missingness.engines.drift.pooling import Pool
from missingness.engines.drift.scanning import Lead, check_holed, screen
from missingness.engines.drift.variation import Departure, learn_variation
from missingness.settings import Name
from missingness.table import Table


def learn(tables: Sequence[Table]) -> Mechanism:
    """The tables have the same columns.

    Two columns must not explain each other's holes, or both could fail together unseen. So
    columns are taken in turn, the fullest first, and none may lean on one that leans on it.
    """
    pool = Pool(tables)
    models = {name: bare_model(column, pool.rows) for name, column in pool.columns.items()}
    holed = sorted(
        (column for column in pool.columns.values() if 0 < column.holes < pool.rows),
        key=lambda column: (column.holes, str(column.name)),
    )
    check_holed(len(holed))
    suspects = screen(pool, holed, pool.views)
    leads = {each.name: ModelLearner(pool, each.name, suspects.get(each)).leads() for each in holed}
    for place, column in enumerate(holed):
        name = column.name
        # Where two columns' holes follow each other's values, the surer direction is learnt.
        barred = _leaning_on(name, models) | {
            later.name
            for later in holed[place + 1 :]
            if _surest(leads[later.name], name) < min(SURE, _surest(leads[name], later.name))
        }
        learner = ModelLearner(pool, name, suspects.get(column))
        models[name] = learner.learn(leads[name], holed[:place], barred)
    mechanism = Mechanism(pool.rows, len(tables), tuple(models.values()), learn_mix(pool))
    if len(tables) == 1:
        return mechanism
    departures: dict[Name, list[Departure]] = {column.name: [] for column in holed}
    for table in tables:
        batch = Batch(table, mechanism)
        for name, found in departures.items():
            comparison, _ = batch.compare(models[name], {})
            signs = comparison.signs(batch.views, alpha=0.01, however_weak=True)
            found.append(comparison.departure(signs))
    for name, found in departures.items():
        models[name] = replace(models[name], variation=learn_variation(found))
    return replace(mechanism, models=tuple(models.values()))


def _surest(leads: Sequence[Lead], column: Name) -> float:
    return min((lead.log_p for lead in leads if lead.column == column), default=0.0)


def _leaning_on(name: Name, models: dict[Name, Model]) -> set[Name]:
    leaning = {name}
    while more := {
        other
        for other, model in models.items()
        if other not in leaning and leaning.intersection(model.inputs)
    }:
        leaning |= more
    return leaning
