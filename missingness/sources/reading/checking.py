"""Holding an engine's count of holes to what Python sees in the sample, which has the last word."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from missingness.columns.encoding import find_holes
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.table import Array
from missingness.options import ReadOptions
from missingness.parallel import map_threads
from missingness.sources.source import Plan, Sample, Source

Holes = Mapping[Name, Array]
MOST_TAUGHT = 100


def checked_sample(source: Source, names: Sequence[Name], settings: ReadOptions) -> Sample:
    """A sample whose counts, shares and rows agree with `find_holes`."""
    sample = source.sample(names, settings)
    seen = _holes_in(sample, names, settings)
    # An engine that overlooked a spelling is told it, so that rare holes still get their rows.
    overlooked = {
        name: dict.fromkeys(sample.frame.iloc[seen[name] & ~counted, names.index(name)].dropna())
        for name, counted in sample.counted.items()
        if (seen[name] & ~counted).any()
    }
    if any(overlooked.values()):
        taught = {
            name: (
                *settings.missing_values_of(name),
                *islice(overlooked.get(name, ()), MOST_TAUGHT),
            )
            for name in names
        }
        # Other rows are drawn, since these could no longer show what else was overlooked.
        again = settings.but(missing_values=taught, random_state=settings.random_state + 1)
        sample = source.sample(names, again)
        seen = _holes_in(sample, names, settings)
    known = np.ones(len(sample.frame), bool) if settings.target is None else ~seen[settings.target]
    if any((seen[name] != counted).any() for name, counted in sample.counted.items()):
        return _corrected(sample, seen, known)
    if known.all():
        return sample
    lost = sample.without_target + int((~known).sum())
    draws = None if sample.draws is None else sample.draws[known]
    return replace(sample, frame=sample.frame[known], draws=draws, without_target=lost)


def _holes_in(sample: Sample, names: Sequence[Name], settings: ReadOptions) -> Holes:
    doubted = [name for name in names if name in sample.counted or name == settings.target]
    columns = dict(zip(names, (values for _, values in sample.frame.items()), strict=True))

    def holes(name: Name) -> Array:
        return find_holes(columns[name], settings.missing_values_of(name))

    return dict(zip(doubted, map_threads(holes, doubted, len(sample.frame)), strict=True))


def _corrected(sample: Sample, seen: Holes, known: Array) -> Sample:
    """Estimate the counts that were wrong, and keep only the rows that a valid plan would."""
    census, plan, counted = sample.census, sample.plan, sample.counted
    assert census is not None and sample.draws is not None
    weights = 1 / _chances(plan, counted, len(known))

    def share(part: Array, among: Array, otherwise: float) -> float:
        return float(weights @ (part & among) / (weights @ among)) if among.any() else otherwise

    rows = max(round(census.rows * share(known, np.ones_like(known), 1)), int(known.sum()))
    holes = {}
    for name, count in census.holes.items():
        found = seen[name] & known
        estimate = count * share(found, counted[name], 1)
        estimate += (census.rows - count) * share(found, ~counted[name], 0)
        holes[name] = int(np.clip(round(estimate), found.sum(), rows - (known & ~found).sum()))
    # Extra rows are fair only if every hole (or every value) had the same chance of being one.
    fair = replace(
        plan,
        missing={n: s for n, s in plan.missing.items() if not (seen[n] & ~counted[n]).any()},
        filled={n: s for n, s in plan.filled.items() if not (counted[n] & ~seen[n]).any()},
    )
    kept = known & (sample.draws < _chances(fair, seen, len(known)))
    disputed = [name for name in counted if (seen[name] != counted[name]).any()]
    return Sample(
        sample.frame[kept],
        replace(census, rows=rows, holes=holes),
        fair,
        sample.draws[kept],
        sample.without_target + census.rows - rows,
        zoneless=sample.zoneless,
        notes=(Note("estimated_counts", columns=disputed),),
    )


def _chances(plan: Plan, holes: Holes, rows: int) -> Array:
    """Each row's chance of being in the sample."""
    chances = np.full(rows, plan.keep)
    for name, share in plan.missing.items():
        chances = np.maximum(chances, share * holes[name])
    for name, share in plan.filled.items():
        chances = np.maximum(chances, share * ~holes[name])
    return chances
