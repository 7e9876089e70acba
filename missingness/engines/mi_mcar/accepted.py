"""What a `given` accepts: its own binnings, what they imply, and where they cannot be known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines.core.binning import Binning, cell_means
from missingness.engines.core.indicator import Indicator
from missingness.engines.core.tails import TINY, chi_square_tail
from missingness.engines.core.thresholds import LIKELY
from missingness.engines.nuisance.model import Nuisance
from missingness.engines.scan.shapes import Hit
from missingness.model.notes import Note, Refusal
from missingness.model.plain import Name
from missingness.model.table import Array, Column, Kind, Table, clock_part, without_clock_part
from missingness.options import GateOptions

# Limits on work.
ORDERED_CELLS = 4
MOST_CELLS = 500
# Shares of variance, and a margin of safety. Set on the scenarios of the benchmarks.
IMPLIED = 0.97
NEAR_COPY = 0.9
MARGIN = 2.0


@dataclass(frozen=True)
class Accepted:
    """The `binnings` of some causes. The holes of their `columns` are accepted with them."""

    binnings: tuple[Binning, ...] = ()
    columns: tuple[Column, ...] = ()

    def covers(self, binning: Binning) -> bool:
        return any(
            each.column is binning.column and each.part == binning.part for each in self.binnings
        )


def causes_given(
    table: Table, given: Sequence[Name], binnings: Sequence[Binning], timezone: str | None
) -> Accepted:
    """A timestamp is accepted whole, or only as "name:hour" or "name:weekday".

    A job runs by the local clock or by UTC, so both are accepted unless `timezone` says which.
    """
    found: list[Binning] = []
    columns = []
    for name in given:
        column, part = split_cause(table, name)
        columns.append(column)
        if part and column.name in given:
            continue
        own = [
            binning for binning in binnings if binning.column is column and not column.is_free_text
        ]
        found += _clock_binnings(column, column.clock, part) if part else own
        if not timezone and column.offsets is not None and column.offsets.any():
            for each in [part] if part else [binning.part for binning in own if binning.part]:
                found += _clock_binnings(column, column.levels, each)
    return Accepted(tuple(found), tuple(dict.fromkeys(columns)))


def split_cause(table: Table, name: Name) -> tuple[Column, str]:
    """The column that a cause names, and the part of its clock, if any."""
    stem, part = without_clock_part(name)
    by_text = {str(column.name): column for column in table.columns}
    if str(name) in by_text or not part:
        return by_text[str(name)], ""
    column = by_text[str(stem)]
    if column.kind is not Kind.TIME and column.filled:
        raise Refusal(Note("given_no_clock", cause=name, name=stem, part=part))
    return column, part


def _clock_binnings(column: Column, clock: Array, part: str) -> list[Binning]:
    """Made afresh: a batch of one day has no binning of its hours, and they are still accepted."""
    if not column.filled:
        return []
    values, bin_of_level = np.unique(clock_part(clock, part), return_inverse=True)
    counts = np.bincount(bin_of_level, column.counts)
    binning = Binning(column, bin_of_level, len(values), part == "hour", True, counts, part)
    return [binning] if len(values) > 1 else []


def is_implied(binning: Binning, accepted: Accepted, indicator: Indicator, seed: int) -> bool:
    """Whether a number is a function of several accepted causes, as their sum or ratio is.

    A sharp rule on such a number is accepted, and no model would draw its edge well enough.
    A near-copy of one cause is not implied: accepting the month must not accept an hour's outage.
    """
    causes = [each for each in accepted.binnings if each.ordered]
    if not binning.ordered or binning.column.kind is Kind.TIME or len(causes) < 2:
        return False
    rows = indicator.at_hand
    rows = rows[~np.any([each.column.missing[rows] for each in (binning, *causes)], axis=0)]
    if len(rows) < 20 * len(causes):
        return False
    scores = binning.scores[binning.bins[rows]]
    spread = scores.var() + TINY
    for cause in causes:
        if cell_means(cause.coarse(32)[cause.bins[rows]], scores).var() > NEAR_COPY * spread:
            return False
    nuisance = Nuisance(causes, rows, None, np.ones(len(rows)), seed)
    nuisance.start([scores])
    nuisance.add_curves([scores], [scores - nuisance.fit([scores])[0].mean])
    nuisance.add_products([scores - nuisance.fit([scores])[0].mean])
    return bool((scores - nuisance.fit([scores])[0].mean).var() < (1 - IMPLIED) * spread)


def without_selection_bias(
    indicator: Indicator, hits: list[Hit], binnings: Sequence[Binning], settings: GateOptions
) -> list[Hit]:
    """`hits`, less those that this column brings about by causing another one's holes.

    Where a column is why another is missing, the rows that have the other are no fair sample. A
    hit on that other stands only if it is larger than anything its lost rows could account for.
    """
    if not settings.given or not hits:
        return hits
    column = indicator.column
    followers = {
        other
        for other in {binning.column for hit in hits for binning in hit.binnings}
        if other.holes and column.name in settings.given_for(other.name)
    }
    if followers and not isinstance(settings.given, Mapping):
        # One list for all columns does not say whose cause this one is.
        own = [cells_of(binning) for binning in binnings if binning.column is column]
        followers = {
            other for other in followers if any(are_related(each, other.missing) for each in own)
        }
    return [
        hit
        for hit in hits
        if followers.isdisjoint(binning.column for binning in hit.binnings)
        or _outweighs_lost_rows(indicator, hit)
    ]


def _outweighs_lost_rows(indicator: Indicator, hit: Hit) -> bool:
    if hit.span is None:
        return False
    lost, inside = hit.binnings[0].column.missing[indicator.rows], hit.covers(indicator.rows)
    residuals = indicator.missing - indicator.propensities_within(lost)
    share = inside.sum() / (~lost).sum()
    rate = indicator.missing[~lost].mean()
    values, gaps = (
        np.count_nonzero(lost & ~indicator.missing),
        np.count_nonzero(lost & indicator.missing),
    )
    # At worst, the lost rows with a value all lay on one side of the range, and the rest not.
    excess = residuals[inside].sum()
    sides = (1 - share, share) if excess > 0 else (share, 1 - share)
    return bool(abs(excess) > MARGIN * (values * rate * sides[0] + gaps * (1 - rate) * sides[1]))


def cells_of(binning: Binning) -> Array:
    """Each row's broad cell of a binning, or -1 for a hole."""
    groups = binning.coarse(ORDERED_CELLS if binning.ordered else MOST_CELLS)
    return np.asarray(np.append(groups, -1).take(binning.bins))


def are_related(first: Array, second: Array) -> bool:
    """Pearson's test of two sets of cells, on the rows where both are known."""
    known = (first >= 0) & (second >= 0)
    if not known.any():
        return False
    height, width = int(first.max()) + 1, int(second.max()) + 1
    counts = np.bincount((first * width + second)[known], minlength=height * width)
    counts = counts.reshape(height, width)
    down, across = counts.sum(axis=1), counts.sum(axis=0)
    expected = np.outer(down, across) / known.sum()
    df = (np.count_nonzero(down) - 1) * (np.count_nonzero(across) - 1)
    spread = ((counts - expected) ** 2 / np.maximum(expected, TINY)).sum()
    return bool(df and chi_square_tail(spread, df) < LIKELY)
