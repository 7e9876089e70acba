"""Testing the exact counts of labels and hours, where a table was sampled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from missingness.columns.matching import feature_of, rows_in
from missingness.engines.core.conditions import values_of
from missingness.engines.core.information import divergence, entropy
from missingness.engines.core.tails import two_by_two_tail
from missingness.model.evidence import Causes, Dependence, Rate, Split
from missingness.model.limits import FURTHER_SHARE, MOST_GROUPINGS, OUTAGE_GAP
from missingness.model.plain import Name
from missingness.model.segment import Labels, Range, Segment
from missingness.model.table import Array, Column, Spot, Table

# A limit on work.
MOST_TRIED = 50


@dataclass(frozen=True)
class Outage:
    """`information` is in nats for each row of the table."""

    split: Split
    log_p: float
    information: float

    def dependence(
        self, name: Name, mates: tuple[Name, ...], account: Causes, columns: int
    ) -> Dependence:
        split, p_value = self.split, min(float(np.exp(self.log_p)) * columns, 1.0)
        sizes, gap = (self.information, split.effect), split.inside.seen - split.inside.expected
        return Dependence(
            name, mates, tuple(split.columns), p_value, *sizes, account, split.effect, gap
        )


def segment_of(spot: Spot) -> Segment:
    feature, values = feature_of(spot.where), values_of(spot.where, spot.where.levels)
    is_range = len(values) > 1
    return Segment((Range(feature, values[0], values[1]) if is_range else Labels(feature, values),))


def find_outage(
    table: Table, column: Column, expected_in: Callable[[Spot, Array], float | None]
) -> Outage | None:
    """The surest spot, by Fisher's test. Each has the share of alpha that it has of the rows.

    `expected_in` gives the rate that the null hypothesis has for a spot, from its rows at hand.
    """
    best = min(_outages(table, column, expected_in), key=lambda each: each.log_p, default=None)
    return best and Outage(
        best.split, best.log_p + float(np.log(MOST_GROUPINGS / FURTHER_SHARE)), best.information
    )


def _outages(
    table: Table, column: Column, expected_in: Callable[[Spot, Array], float | None]
) -> Iterator[Outage]:
    overall = column.holes / table.rows
    spots = [
        x for x in table.spots if x.holes.get(column.name, 0) >= x.rows * (overall + OUTAGE_GAP)
    ]
    spots.sort(key=lambda x: -divergence(x.holes[column.name], x.rows * overall, x.rows))
    for spot in spots[:MOST_TRIED]:
        holes, rows, segment = spot.holes[column.name], spot.rows, segment_of(spot)
        expected = expected_in(spot, rows_in(segment, table))
        if expected is None or holes / rows - expected < OUTAGE_GAP or rows >= table.rows:
            continue
        others = table.rows - rows
        counts = holes, rows, holes + max(expected * others, 0.5), table.rows
        log_p = two_by_two_tail(*(np.array([each], dtype=float) for each in counts))[0]
        outside = Rate(max(column.holes - holes, 0) / others, overall, others)
        information = float(divergence(holes, expected * rows, rows)) / table.rows
        effect = min(information / float(entropy(overall)), 1.0)
        found = Split(
            segment, Rate(holes / rows, expected, rows), outside, effect=effect, loose=segment
        )
        yield Outage(found, float(log_p + np.log(table.rows / rows)), information)
