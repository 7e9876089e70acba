"""Learning a baseline's mechanism from accepted batches."""

from collections.abc import Sequence
from dataclasses import replace

from missingness.engines.drift.batch import Batch
from missingness.engines.drift.learning import ModelLearner, bare_model
from missingness.engines.drift.mechanism import Mechanism, Model
from missingness.engines.drift.mix import learn_mix
from missingness.engines.drift.pooling import Pool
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
    for place, column in enumerate(holed):
        barred = _leaning_on(column.name, models)
        models[column.name] = ModelLearner(pool, column.name, holed[:place], barred).learn()
    mechanism = Mechanism(pool.rows, len(tables), tuple(models.values()), learn_mix(pool))
    if len(tables) == 1:
        return mechanism
    departures: dict[Name, list[Departure]] = {column.name: [] for column in holed}
    for table in tables:
        batch = Batch(table, mechanism)
        for name, found in departures.items():
            comparison, _ = batch.compare(models[name], {})
            found.append(comparison.departure(comparison.signs(batch.views, alpha=0.01)))
    for name, found in departures.items():
        models[name] = replace(models[name], variation=learn_variation(found))
    return replace(mechanism, models=tuple(models.values()))


def _leaning_on(name: Name, models: dict[Name, Model]) -> set[Name]:
    leaning = {name}
    while more := {
        other
        for other, model in models.items()
        if other not in leaning and leaning.intersection(model.inputs)
    }:
        leaning |= more
    return leaning
