"""An outage in disguise: a value that was rare or absent, and now fills a column or a segment.

New stores, months and prices appear all the time, so a value is tested only if it looks like a
default, lies where the column never did, or is far commoner than any value was.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from missingness.columns.conventions import default_levels, is_code
from missingness.columns.names import is_price_name
from missingness.engines.core.binning import Binning
from missingness.engines.core.conditions import values_of
from missingness.engines.drift.axes import cells_of_labels, labels_of, numbers_of
from missingness.engines.drift.batch import Batch
from missingness.engines.drift.changes import ColumnChange
from missingness.engines.drift.comparison import Comparison
from missingness.engines.drift.expectation import Expectation
from missingness.engines.drift.pooling import Pool
from missingness.engines.drift.variation import FAR, three_figures
from missingness.model.evidence import Dependence, Shift
from missingness.model.limits import FEWEST_HOLES, OUTAGE_GAP
from missingness.model.mechanism import ColumnModel, Reading
from missingness.model.segment import Value
from missingness.model.table import Array, Column, Kind, Role

# A value was rare below this share. It fills a column or a segment from that share of its values.
RARE, FILLS = 0.2, 0.95
LEAST_RISE = 0.05
MOST_CANDIDATES = 3
CHARM_PRICE = re.compile(r"\.(49|9[059]?)$|^[1-8]\d*9$")


@dataclass(frozen=True, eq=False)
class Candidate:
    """A value that has grown, and the `model` of its usual share. One in doubt `must_fill`.

    The model `is_bound` if it gives the share of the commonest value, in place of this one's.
    """

    value: Value
    rows: Array
    model: ColumnModel
    must_fill: bool
    is_bound: bool


def defaults_in(column: Column) -> dict[str, Array]:
    """The rows of each value that has the form of a default, by its text."""
    levels = default_levels(column, np.flatnonzero(column.counts > (column.kind is Kind.CATEGORY)))
    return {_text(column, level): column.codes == level for level in levels}


def commonest_share(pool: Pool, column: Column, rows: Array, batches: Array) -> float | None:
    """The share of a batch that the commonest value among `rows` fills, as a rule at most."""
    rows = rows & ~column.missing & (pool.uniform > 0)
    if column.kind is Kind.OPAQUE or not batches.any():
        return None
    keys, counts = np.unique(pool.batches[rows] << 32 | column.codes[rows], return_counts=True)
    np.maximum.at(most := np.zeros(pool.count, dtype=np.intp), keys >> 32, counts)
    shares = most / np.maximum(np.bincount(pool.batches, pool.uniform > 0), 1)
    return three_figures(np.quantile(shares[batches], 0.5 if batches.sum() > 3 else 1))


def candidates(batch: Batch, name: str, vanished: float) -> Iterator[Candidate]:
    """`vanished` is the share of the rows that should have had a hole, and have none."""
    column, model, uniform = batch.columns[name], batch.models[name], batch.pool.uniform > 0
    if model.commonest is None or column.kind is Kind.OPAQUE or not column.filled:
        return
    counts = np.bincount(column.codes[uniform] + 1, minlength=len(column.levels) + 1)[1:]
    shares, repeated = counts / uniform.sum(), np.flatnonzero(counts >= FEWEST_HOLES)
    defaults, known = default_levels(column, repeated), dict(model.defaults)
    commonest = repeated[np.argsort(-counts[repeated], kind="stable")[:MOST_CANDIDATES]]
    is_clock = column.role is Role.CLOCK
    for level in dict.fromkeys([*defaults, *commonest.tolist()]):
        text, share = _text(column, level), shares[level]
        place = int(cells_of_labels([*known], [text])[0])
        is_strange = level in defaults or _is_beyond(batch, column, level)
        if place < len(known):
            usual = [*known.values()][place]
        else:
            rate = (
                min(FEWEST_HOLES / 2 / model.rows, model.commonest)
                if is_strange
                else model.commonest
            )
            rate = float(np.clip(rate, 0.01 / model.rows, 1 - 1e-6))
            holes = 0 if is_strange else round(rate * model.rows)
            usual = ColumnModel(model.column, model.rows, holes, float(logit(rate)))
        fills = share >= FILLS * shares.sum() and usual.rate < FILLS * share - OUTAGE_GAP
        replaces = vanished > 0 and share - usual.rate >= vanished / 2
        if not (fills or replaces or (usual.rate < RARE and share >= 2 * usual.rate)):
            continue
        # Labels that now come as numbers have a zero among them.
        if text == "0" and column.kind is Kind.NUMBER and _had_labels(batch, column) and not fills:
            continue
        # A counter such as the hour is the same throughout each batch, and comes round to zero.
        if (model.commonest >= FILLS or is_clock) and text in ("0", "-1") and share >= FILLS:
            continue
        is_price = is_price_name(column.name) or CHARM_PRICE.search(text)
        is_spike = share > FAR * usual.rate and not is_clock and not is_price
        if is_strange or replaces or is_spike:
            is_bound = place == len(known) and not is_strange
            (value,) = values_of(column, column.levels[[level]])
            yield Candidate(
                value, column.codes == level, usual, not (is_strange or replaces), is_bound
            )


def tested(
    batch: Batch, name: str, candidate: Candidate, binnings: Sequence[Binning], log_share: float
) -> Dependence | None:
    """The candidate's rows go through the same comparison as holes do. None if it is no outage."""
    column, usual = batch.columns[name], candidate.model
    indicator = batch.pool.holding(column.name, candidate.rows)
    count = len(candidate.rows)
    crowding = np.full(count, batch.pool.rows / usual.rows)
    comparison = Comparison(
        usual, indicator, Expectation(np.full(count, usual.intercept), crowding, {})
    )
    rate, *local = comparison.signs(binnings)
    # The baseline does not know in which rows the value was usual, so only its share is evidence.
    (rate,) = comparison.beyond([rate], usual.variation)
    change = ColumnChange(comparison, [rate, *local], binnings, (), 0.0, 0.0)
    found = change.dependence(float(np.exp(min(rate.log_p - log_share, 0))))
    shift = found.account
    assert isinstance(shift, Shift)
    inside = np.ones(len(indicator.missing), bool) if change.place is None else change.place.inside
    filled = indicator.missing[inside].sum() / (~column.missing[indicator.rows][inside]).sum()
    if candidate.must_fill:
        is_outage = filled >= FILLS and _is_familiar(batch, change)
    else:
        rises = shift.overall.seen - usual.rate >= LEAST_RISE or not usual.holes
        is_far = logit(min(shift.overall.seen, 1 - 1e-9)) - usual.intercept >= np.log(FAR)
        is_outage = filled - usual.rate >= 2 * OUTAGE_GAP or (rises and is_far)
    account = replace(shift, value=candidate.value, is_bound=candidate.is_bound)
    gap = max(found.gap, filled - usual.rate)
    return replace(found, account=account, gap=gap) if is_outage and rate.log_p else None


def _text(column: Column, level: int) -> str:
    alone = replace(column, levels=column.levels[[level]], offsets=None)
    return labels_of(alone, _reading(column))[0][0]


def _reading(column: Column) -> Reading:
    return "time" if column.kind is Kind.TIME else "value"


def _is_beyond(batch: Batch, column: Column, level: int) -> bool:
    """Whether a value lies far outside the baseline's range of numbers, or is a word among them."""
    key = str(column.name), _reading(column)
    axes = (each.axis for each in batch.mechanism.mix if each.axis.is_ordered)
    axis = next((each for each in axes if (str(each.column), each.reads) == key), None)
    if axis is None:
        return False
    (number,) = numbers_of(replace(column, levels=column.levels[[level]]), axis.reads)
    low, high = axis.span
    if np.isnan(number):
        return not any(map(str.isdigit, str(column.levels[level])))
    distance = max(low - number, number - high)
    if column.role is not None:
        return False
    is_odd = is_code(number) or number < 0 <= low
    return bool(distance > 0 and is_odd and (number < 0 or distance > high - low))


def _had_labels(batch: Batch, column: Column) -> list[str]:
    """Its common ones in the baseline."""
    margins = (each.axis for each in batch.mechanism.mix)
    return [x for axis in margins if str(axis.column) == str(column.name) for x in axis.labels]


def _is_familiar(batch: Batch, change: ColumnChange) -> bool:
    """Whether the rows that a value fills are all, or those of a label that the baseline had.

    A new store brings its own town and manager, and that is no outage.
    """
    if change.place is None:
        return True
    (cut, *others), rows = change.place.cuts or (None,), change.comparison.indicator.at_hand
    if cut is None or others or not cut.binning.is_named:
        return False
    column, known = cut.binning.column, _had_labels(batch, cut.binning.column)
    labels = [*map(str, column.levels[np.unique(column.codes[rows][change.place.inside])])]
    return bool((cells_of_labels(known, labels) < len(known)).all())
