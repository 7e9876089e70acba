"""Reading a table's periods: a few rows of some, and the counts of all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from missingness.columns.matching import column_named
from missingness.model.counts import Counts, Mark, Traits
from missingness.model.plain import Name
from missingness.model.table import Array, Column, Table
from missingness.options import MonitorOptions
from missingness.sources.reading.batches import read_batch, with_empty
from missingness.sources.reading.naming import resolve_names
from missingness.sources.reading.reader import Reader, values_in
from missingness.sources.reading.timeline import Timeline

# Of earlier periods: enough to show their placeholders, and along which columns their holes gather.
MOST_EARLIER_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Glance:
    """Rows of some periods, with each one's in `periods`. The tested ones may be `whole`."""

    table: Table
    periods: Array
    traits: Mapping[Name, Traits]
    is_whole: bool
    absent: Sequence[Name] = ()

    @classmethod
    def at(
        cls,
        timeline: Timeline,
        tested: Sequence[int],
        earlier: Sequence[int],
        settings: MonitorOptions,
        traits: Mapping[Name, Traits] | None = None,
        absent: Sequence[Name] = (),
    ) -> "Glance":
        """Only the placeholders of the `earlier` periods, or of `traits`, are holes.

        The `absent` columns are added, with a hole in every row.
        """
        most = 2**31 - 1 if settings.max_rows == "all" else settings.max_rows
        whole, names = settings.but(max_rows="all"), resolve_names(settings, timeline.layout)[1]
        rows = timeline.peek(
            [(tested, most), *[(earlier, MOST_EARLIER_ROWS)] * bool(earlier)], names
        )
        if traits is None:
            times = Reader(rows, [timeline.name], whole.but(not_missing="all")).columns
            is_earlier = np.isin(timeline.numbers_in(times[timeline.name]), earlier or tested)
            found = Reader(rows.part(np.flatnonzero(is_earlier)), names, whole).counted
            traits = {
                x: Traits(tuple(y)) for x, y in values_in(found).items() if x != timeline.name
            }
        table = with_empty(read_batch(rows, whole, whole, traits)[0], absent)
        periods = timeline.numbers_in(column_named(table, timeline.name, "time"))
        return cls(table, periods, traits, np.isin(periods, tested).sum() < most, absent)

    def again(self, timeline: Timeline, number: int, settings: MonitorOptions) -> "Glance":
        """At one period, read in the same way."""
        traits = {
            x.name: replace(self.traits.get(x.name, Traits()), zone=x.zone, withheld=x.personal)
            for x in self.table.columns
        }
        return self.at(timeline, [number], [], settings, traits, self.absent)

    def rows_of(self, number: int, counts: Counts) -> Table:
        """Those at hand of a period, as a sample of what was counted."""
        part = self.table.take(np.flatnonzero(self.periods == number))
        at = counts.periods == number
        rows = int(counts.rows[at, 0].sum())
        keep = min(max(len(part), 1) / max(rows, 1), 1.0)

        def counted(column: Column) -> Column:
            hits = counts.hits.get(Mark(column.name))
            holes = (len(part) - column.filled) / keep if hits is None else np.nansum(hits[at, 0])
            return replace(column, holes=round(holes), keep_missing=keep, keep_filled=keep)

        draws = None if keep == 1 else np.zeros(len(part))
        return replace(
            part, columns=(*map(counted, part.columns),), rows=rows, keep=keep, draws=draws
        )
