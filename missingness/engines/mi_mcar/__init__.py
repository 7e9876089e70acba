"""MI-MCAR: do a column's holes depend on the observed values of the others?

Each column's holes are compared with each other column on the rows where that one is known. This
needs no imputation, and stays exact when columns go missing together.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from missingness.engines.core.binning import all_binnings
from missingness.engines.core.indicator import hole_entropy
from missingness.engines.core.together import TOGETHER, go_together, with_twins
from missingness.engines.mi_mcar.accepted import split_cause
from missingness.engines.mi_mcar.search import Search, search
from missingness.engines.scan.explain import Explanation, explain
from missingness.engines.scan.search import significant
from missingness.engines.scan.spots import find_outage
from missingness.model.evidence import Causes, Dependence, Evidence, with_further
from missingness.model.limits import FEWEST_VALUES
from missingness.model.notes import Note
from missingness.model.table import Array, Column, Spot, Table
from missingness.options import GateOptions
from missingness.parallel import map_threads


def run(table: Table, tested: Sequence[Column], settings: GateOptions) -> Evidence:
    by_causes: dict[object, list[Column]] = {}
    for column in tested:
        by_causes.setdefault(frozenset(settings.given_for(column.name)), []).append(column)
    twins = {first: rest for each in by_causes.values() for first, rest in with_twins(each).items()}
    searches = search(table, list(twins), all_binnings(table.columns), settings)
    log_p = min((hit.log_p for each in searches for hit in each.hits), default=0.0)
    found = _dependences(table, searches, twins, settings)
    outages = [x for each in searches for x in _outage(table, each, twins, settings)]
    return Evidence(
        p_value=min([float(np.exp(log_p)), *(each.p_value for each in outages)]),
        dependences=with_further(found, outages, settings.alpha, settings.min_effect),
        untested={
            column.name: Note("nothing_known_beside")
            for each in searches
            if not each.is_compared
            for column in (each.indicator.column, *twins[each.indicator.column])
        },
        warnings=[note for each in searches for note in each.cautions],
    )


def _outage(
    table: Table, found: Search, twins: dict[Column, list[Column]], settings: GateOptions
) -> Iterator[Dependence]:
    null, column = found.indicator, found.indicator.column
    accepted = {split_cause(table, name)[0].name for name in settings.given_for(column.name)}

    def expected_in(spot: Spot, rows: Array) -> float | None:
        if not accepted:
            return column.holes / table.rows
        counts = null.count(rows[null.rows].astype(np.intp), null.propensities, 2)
        is_known = counts.sampled[1] >= FEWEST_VALUES and spot.where.name not in accepted
        return counts.rate(1).expected if is_known else None

    if outage := find_outage(table, column, expected_in):
        names = column.name, tuple(each.name for each in twins[column])
        yield outage.dependence(
            *names, Causes((outage.split,), is_given=bool(accepted)), len(twins)
        )


def _dependences(
    table: Table,
    searches: Sequence[Search],
    twins: dict[Column, list[Column]],
    settings: GateOptions,
) -> list[Dependence]:
    """One for each column with a significant hit, shared with those that go with it."""
    hits = {each.indicator.column: significant(each.hits, settings.alpha) for each in searches}

    def explain_one(found: Search) -> Explanation:
        column = found.indicator.column
        least = settings.min_effect * hole_entropy(table, column)
        return explain(found.indicator, hits[column], least, found.binnings)

    explained = map_threads(
        explain_one, [each for each in searches if hits[each.indicator.column]], len(table)
    )
    if not (reasons := {each.indicator.column: each for each in explained}):
        return []
    effects = {
        column: reason.information / hole_entropy(table, column)
        for column, reason in reasons.items()
    }
    columns = list(hits)
    together = go_together(table, columns)
    found, told = [], set()
    for column in sorted(reasons, key=lambda each: -effects[each]):
        if column in told:
            continue
        reason = reasons[column]
        causes = {
            binning.column
            for hit in hits[column]
            if len(hit.binnings) < 3
            for binning in hit.binnings
        }
        causes |= {binning.column for binning in reason.binnings}
        # A column with a cause of its own keeps a finding of its own.
        mates = [
            other
            for other, close in zip(columns, together[columns.index(column)], strict=True)
            if close
            and other is not column
            and other not in told
            and settings.given_for(other.name) == settings.given_for(column.name)
            and _shares_the_holes(other, reason)
            and (other not in reasons or reasons[other].binnings[0].column in causes)
        ]
        told |= {column, *mates}
        sharing = [each for each in (column, *mates) if each in reasons]
        effect = sum(reasons[each].information for each in sharing) / sum(
            hole_entropy(table, each) for each in sharing
        )
        names = tuple(
            each.name
            for each in (*twins[column], *mates, *(twin for mate in mates for twin in twins[mate]))
        )
        log_p = min(hit.log_p for each in sharing for hit in hits[each])
        found.append(
            Dependence(
                column=column.name,
                missing_with=names,
                related_to=reason.related_to,
                p_value=float(np.exp(log_p)),
                information=reason.information,
                effect=min(effect, 1.0),
                account=reason.account(hole_entropy(table, column)),
                strongest=effects[column],
                gap=max(reasons[each].gap for each in sharing),
            )
        )
    return found


def _shares_the_holes(other: Column, reason: Explanation) -> bool:
    """Whether `other` is missing too in the rows that the description is about."""
    described = reason.indicator.missing & reason.causes[0].inside
    shared = other.missing[reason.indicator.rows][described]
    return bool(shared.sum() >= TOGETHER * len(shared))
