"""What a `given` accepts: its own views, what they imply, and where they cannot be known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines.holes import Holes
from missingness.engines.learning import Learner
from missingness.engines.shapes import Hit
from missingness.engines.tails import TINY, chi_square_tail
from missingness.engines.views import View, clock_part
from missingness.errors import MissingnessError
from missingness.settings import Name, Settings
from missingness.table import CLOCK_PARTS, Array, Column, Kind, Table

NEARLY_UNIQUE = 0.9
RELATED = float(np.log(0.01))
ORDERED_CELLS = 4
MOST_CELLS = 500
IMPLIED = 0.97
NEAR_COPY = 0.9
MARGIN = 2.0


@dataclass(frozen=True)
class Accepted:
    """The `views` of some causes. The holes of their `columns` are accepted with them."""

    views: tuple[View, ...] = ()
    columns: tuple[Column, ...] = ()

    def covers(self, view: View) -> bool:
        return any(each.column is view.column and each.part == view.part for each in self.views)


def accept(
    table: Table, given: Sequence[Name], views: Sequence[View], timezone: str | None
) -> Accepted:
    """A timestamp is accepted whole, or only as "name:hour" or "name:weekday".

    A job runs by the local clock or by UTC, so both are accepted unless `timezone` says which.
    """
    found: list[View] = []
    columns = []
    for name in given:
        column, part = split_cause(table, name)
        columns.append(column)
        if part and column.name in given:
            continue
        own = [view for view in views if view.column is column and not is_unique_text(column)]
        found += _clock_views(column, column.clock, part) if part else own
        if not timezone and column.offsets is not None and column.offsets.any():
            for each in [part] if part else [view.part for view in own if view.part]:
                found += _clock_views(column, column.levels, each)
    return Accepted(tuple(found), tuple(dict.fromkeys(columns)))


def split_cause(table: Table, name: Name) -> tuple[Column, str]:
    """The column that a cause names, and the part of its clock, if any."""
    stem, _, part = str(name).rpartition(":")
    by_text = {str(column.name): column for column in table.columns}
    if str(name) in by_text or part not in CLOCK_PARTS:
        return by_text[str(name)], ""
    column = by_text[stem]
    if column.kind is not Kind.TIME and column.filled:
        raise MissingnessError(
            f"given has {name!r}, but {stem!r} is not a timestamp, so it has no {part}. "
            f"Convert it to a timestamp, or accept all of it as {stem!r}."
        )
    return column, part


def is_unique_text(column: Column) -> bool:
    """Ids, free text and lists, whose values can explain nothing."""
    return column.kind is Kind.OPAQUE or (
        column.kind is Kind.CATEGORY and len(column.levels) >= max(NEARLY_UNIQUE * column.filled, 2)
    )


def _clock_views(column: Column, clock: Array, part: str) -> list[View]:
    """Made afresh: a batch of one day has no view of its hours, and they are still accepted."""
    if not column.filled:
        return []
    values, bin_of_level = np.unique(clock_part(clock, part), return_inverse=True)
    counts = np.bincount(bin_of_level, column.counts)
    view = View(column, bin_of_level, len(values), part == "hour", True, counts, part)
    return [view] if len(values) > 1 else []


def is_implied(view: View, accepted: Accepted, holes: Holes, seed: int) -> bool:
    """Whether a number is a function of several accepted causes, as their sum or ratio is.

    A sharp rule on such a number is accepted, and no model would draw its edge well enough.
    A near-copy of one cause is not implied: accepting the month must not accept an hour's outage.
    """
    causes = [each for each in accepted.views if each.ordered]
    if not view.ordered or view.column.kind is Kind.TIME or len(causes) < 2:
        return False
    rows = np.arange(len(view.bins))[holes.rows]
    rows = rows[~np.any([each.column.missing[rows] for each in (view, *causes)], axis=0)]
    if len(rows) < 20 * len(causes):
        return False
    scores = view.scores[view.bins[rows]]
    spread = scores.var() + TINY
    for cause in causes:
        cells = cause.coarse(32)[cause.bins[rows]]
        means = np.bincount(cells, scores) / np.maximum(np.bincount(cells), 1)
        if means[cells].var() > NEAR_COPY * spread:
            return False
    learner = Learner(causes, rows, None, seed)
    learner.start([scores])
    learner.add_curves([scores], [scores - learner.fit([scores])[0].mean])
    learner.add_products([scores - learner.fit([scores])[0].mean])
    return bool((scores - learner.fit([scores])[0].mean).var() < (1 - IMPLIED) * spread)


def without_echoes(
    holes: Holes, hits: list[Hit], views: Sequence[View], settings: Settings
) -> list[Hit]:
    """`hits`, less those that only echo the part of this column in another one's holes.

    Where a column is why another is missing, the rows that have the other are no fair sample. A
    hit on that other stands only if it is larger than anything its lost rows could account for.
    """
    if not settings.given or not hits:
        return hits
    column = holes.column
    followers = {
        other
        for other in {view.column for hit in hits for view in hit.views}
        if other.holes and column.name in settings.given_for(other.name)
    }
    if followers and not isinstance(settings.given, Mapping):
        # One list for all columns does not say whose cause this one is.
        own = [cells_of(view) for view in views if view.column is column]
        followers = {
            other for other in followers if any(are_related(each, other.missing) for each in own)
        }
    return [
        hit
        for hit in hits
        if followers.isdisjoint(view.column for view in hit.views)
        or _outweighs_lost_rows(holes, hit)
    ]


def _outweighs_lost_rows(holes: Holes, hit: Hit) -> bool:
    if hit.span is None:
        return False
    bins = hit.views[0].bins[holes.rows]
    lost = bins == hit.views[0].size
    inside = (bins >= hit.span[0]) & (bins < hit.span[1])
    residuals = holes.missing - holes.chances_within(lost)
    share = inside.sum() / (~lost).sum()
    rate = holes.missing[~lost].mean()
    values, gaps = np.count_nonzero(lost & ~holes.missing), np.count_nonzero(lost & holes.missing)
    # At worst, the lost rows with a value all lay on one side of the range, and the rest not.
    excess = residuals[inside].sum()
    sides = (1 - share, share) if excess > 0 else (share, 1 - share)
    return bool(abs(excess) > MARGIN * (values * rate * sides[0] + gaps * (1 - rate) * sides[1]))


def cells_of(view: View) -> Array:
    """Each row's broad cell of a view, or -1 for a hole."""
    groups = view.coarse(ORDERED_CELLS if view.ordered else MOST_CELLS)
    return np.asarray(np.append(groups, -1).take(view.bins))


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
    return bool(df and chi_square_tail(spread, df) < RELATED)
