"""Counting a whole table's holes by label and by hour, so that no sample hides an outage."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from missingness.columns.clocks import in_zone
from missingness.columns.encoding import encode
from missingness.columns.names import is_id_name, is_thing
from missingness.model.limits import MOST_GROUPINGS
from missingness.model.table import DAY, Column, Form, Kind, Spot, Table
from missingness.sources.reading.reader import Reader
from missingness.sources.source import OutlierTest

# A group of which the sample has this many rows shows its outage there.
WELL_SAMPLED = 1_000
# Each group takes the engine's memory, so columns of ids are passed over.
ROWS_PER_LABEL = 1.5


def find_spots(reader: Reader, table: Table) -> tuple[Spot, ...]:
    rates = {
        each.name: each.holes / table.rows
        for each in table.columns
        if each.holes and each.keep_missing < 1 and reader.is_tested(each.name)
    }
    # Those with the most values first: they have the smallest groups.
    groupings = sorted(filter(_is_grouping, table.columns), key=lambda each: -len(each.levels))

    def spots(column: Column) -> Iterator[Spot]:
        others = {name: rate for name, rate in rates.items() if name != column.name}
        test = OutlierTest(others, round(WELL_SAMPLED / table.keep))
        found = reader.outliers(column.name, _is_hourly(column), test) if others else pd.DataFrame()
        for low, high, rows, *holes in found.itertuples(index=False):
            ends = encode(column.name, pd.Series([low, high], dtype=object), column.stored.holes)
            if not ends.holes and (ends.kind is column.kind or column.kind is Kind.CATEGORY):
                if column.kind is Kind.CATEGORY:
                    ends = replace(
                        ends, kind=column.kind, levels=np.array([str(low)], dtype=object)
                    )
                where = replace(in_zone(ends, column.zone), stored=column.stored)
                yield Spot(where, int(rows), dict(zip(others, map(int, holes), strict=True)))

    return tuple(spot for column in groupings[:MOST_GROUPINGS] for spot in spots(column))


def _is_grouping(column: Column) -> bool:
    if column.personal or not column.filled:
        return False
    if _is_hourly(column):
        return column.stored.form is not Form.TEXT
    is_coded = column.kind is not Kind.NUMBER or (
        column.is_whole
        and (is_thing(column.name) or is_id_name(column.name) or column.role is not None)
    )
    is_plain = column.kind is not Kind.OPAQUE and column.stored.form is not Form.BOOLEAN
    return is_coded and is_plain and len(column.levels) * ROWS_PER_LABEL <= column.filled


def _is_hourly(column: Column) -> bool:
    return column.kind is Kind.TIME and bool((column.clock.view(np.int64) % DAY).any())
