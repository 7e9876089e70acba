"""Learning a baseline's mechanism from accepted batches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from graphlib import TopologicalSorter

from missingness.engines.drift.batch import Batch
from missingness.engines.drift.history import WEEK, History, outlying, weekly
from missingness.engines.drift.learning import SURE, ModelLearner, bare_model
from missingness.engines.drift.mix import learn_mix
from missingness.engines.drift.pooling import Pool
from missingness.engines.drift.scanning import screen
from missingness.engines.drift.variation import Departure, learn_variation
from missingness.engines.scan.shapes import Hit
from missingness.limits import FEWEST_ROWS, MOST_HOLED_COLUMNS, OUTAGE_GAP
from missingness.notes import Note, Refusal
from missingness.plain import Name
from missingness.results.mechanism import ColumnModel, Mechanism
from missingness.table import Column


def learn(history: History) -> Mechanism:
    """The tables have the same columns. One with outlying batches is learnt again without them."""
    numbers, tables = list(history), list(history.values())
    pool = Pool(tables)
    models = _learn_models(pool)
    mechanism = Mechanism(pool.rows, len(tables), tuple(models.values()), learn_mix(pool))
    if len(tables) == 1:
        return mechanism
    batches = [Batch(table, mechanism) for table in tables]
    every = frozenset(range(len(tables)))

    @cache
    def pool_of(places: frozenset[int], days: int) -> Pool:
        return Pool([tables[at] for at in sorted(places)], [at // days for at in sorted(places)])

    def departures(model: ColumnModel, places: frozenset[int]) -> list[Departure]:
        return [_departure(batches[at], model) for at in sorted(places)]

    kept = dict.fromkeys(models, every)
    inputs = {name: model.inputs for name, model in models.items()}
    for name in TopologicalSorter(inputs).static_order():
        model = models[name]
        if not 0 < model.holes < model.rows:
            continue
        found = departures(model, every)
        odd, days = outlying(found, model.rate), 1
        if weekly(odd, len(tables)):
            # With a level for each week, and not for each day, the weekday can show as a cause.
            model, days = _relearn(pool_of(every, WEEK), name, models), WEEK
            found = departures(model, every)
            odd = outlying(found, model.rate)
            rates = [each.columns[str(name)].holes / each.pool.rows for each in batches]
            odd -= {at for at in weekly(odd, len(tables)) if rates[at] - min(rates) < OUTAGE_GAP}
        own = every - odd
        # An outage of a cause would pass for the usual way in which these holes arise.
        shared = own.intersection(*(kept[each] for each in model.inputs))
        kept[name] = shared if 2 * len(shared) >= len(every) else own
        if kept[name] != every:
            left_out = sorted(number for at in every - kept[name] for number in numbers[at])
            model = _relearn(pool_of(kept[name], days), name, models)
            model = replace(model, left_out=tuple(left_out))
            varies = 0 < model.holes < model.rows and len(kept[name]) > 1
            found = departures(model, kept[name]) if varies else []
        models[name] = replace(model, variation=learn_variation(found)) if found else model
    return replace(mechanism, models=tuple(models.values()))


def _learn_models(pool: Pool) -> dict[Name, ColumnModel]:
    """Two columns must not explain each other's holes, or both could fail together unseen.

    So columns are taken in turn, the fullest first, and none may lean on one that leans on it.
    """
    models = {name: bare_model(column, pool.rows) for name, column in pool.columns.items()}
    holed = _holed(pool)
    if len(holed) > MOST_HOLED_COLUMNS:
        raise Refusal(Note("too_many_for_baseline", count=len(holed), limit=MOST_HOLED_COLUMNS))
    suspects = screen(pool, holed, pool.binnings)
    leads = {each.name: ModelLearner(pool, each.name, suspects.get(each)).leads() for each in holed}
    for place, column in enumerate(holed):
        name = column.name
        # Where two columns' holes follow each other's values, the surer direction is learnt.
        barred = _leaning_on(name, models) | {
            later.name
            for later in holed[place + 1 :]
            if _surest(leads[later.name], name) < min(SURE, _surest(leads[name], later.name))
        }
        models[name] = _learn_one(
            pool, name, suspects.get(column), leads[name], holed[:place], barred
        )
    return models


def _relearn(pool: Pool, name: Name, models: Mapping[Name, ColumnModel]) -> ColumnModel:
    holed, column = _holed(pool), pool.columns[name]
    if column not in holed:
        return bare_model(column, pool.rows)
    leads, earlier = ModelLearner(pool, name, None).leads(), holed[: holed.index(column)]
    return _learn_one(pool, name, None, leads, earlier, _leaning_on(name, models))


def _learn_one(
    pool: Pool,
    name: Name,
    suspects: Sequence[Hit] | None,
    leads: Sequence[Hit],
    earlier: Sequence[Column],
    barred: set[Name],
) -> ColumnModel:
    """A personal column gets no effects, which would store its values: it names the units."""
    units = [
        column.name
        for column in pool.columns.values()
        if column.personal
        and pool.group is None
        and column.repeats
        and len(column.levels) >= FEWEST_ROWS
    ]
    learner = ModelLearner(pool, name, suspects)
    model = learner.learn(leads, earlier, barred)
    unit = min(units, key=lambda each: _surest(learner.left, each), default=None)
    if unit is None or _surest(learner.left, unit) >= SURE:
        return model
    learner = ModelLearner(pool, name, suspects, unit)
    return learner.learn(learner.leads(), earlier, barred)


def _holed(pool: Pool) -> list[Column]:
    return sorted(
        (column for column in pool.columns.values() if 0 < column.holes < pool.rows),
        key=lambda column: (column.holes, str(column.name)),
    )


def _departure(batch: Batch, model: ColumnModel) -> Departure:
    comparison, _ = batch.compare(model, {})
    return comparison.departure(comparison.signs(batch.binnings, however_weak=True))


def _surest(leads: Sequence[Hit], column: Name) -> float:
    return min((lead.log_p for lead in leads if lead.column == column), default=0.0)


def _leaning_on(name: Name, models: Mapping[Name, ColumnModel]) -> set[Name]:
    leaning = {name}
    while more := {
        other
        for other, model in models.items()
        if other not in leaning and leaning.intersection(model.inputs)
    }:
        leaning |= more
    return leaning
