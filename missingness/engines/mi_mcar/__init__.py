"""MI-MCAR: do a column's holes depend on the observed values of the others?

Each column's holes are compared with each other column on the rows where that one is known. This
needs no imputation, and stays exact when columns go missing together.
"""

from collections.abc import Sequence

import numpy as np

from missingness.engines.holes import hole_entropy
from missingness.engines.mi_mcar.explain import Explanation, explain
from missingness.engines.mi_mcar.search import Search, search
from missingness.engines.together import TOGETHER, go_together, with_twins
from missingness.engines.views import all_views
from missingness.parallel import map_threads
from missingness.results import Finding
from missingness.settings import Settings
from missingness.table import Column, Table
from missingness.verdict import SMALLEST_P, Evidence, is_excused

NOTHING_TO_COMPARE = "no other column that could explain the holes is known in those rows"


def run(table: Table, tested: Sequence[Column], settings: Settings) -> Evidence:
    by_causes: dict[object, list[Column]] = {}
    for column in tested:
        by_causes.setdefault(frozenset(settings.given_for(column.name)), []).append(column)
    twins = {first: rest for each in by_causes.values() for first, rest in with_twins(each).items()}
    searches = search(table, list(twins), all_views(table.columns), settings, 1 / len(twins))
    untested = {
        column.name: NOTHING_TO_COMPARE
        for found in searches
        if not found.compared
        for column in (found.holes.column, *twins[found.holes.column])
    }
    findings = to_findings(table, searches, twins, settings)
    return Evidence(
        p_value=float(
            np.exp(min((hit.log_p for each in searches for hit in each.hits), default=0))
        ),
        mutual_information=sum(finding.mutual_information for finding in findings),
        findings=findings,
        untested=untested,
        warnings=list(dict.fromkeys(text for each in searches for text in each.cautions)),
    )


def to_findings(
    table: Table, searches: Sequence[Search], twins: dict[Column, list[Column]], settings: Settings
) -> list[Finding]:
    """A finding for each column with a significant hit, shared with those that go with it."""
    hits = {
        found.holes.column: [hit for hit in found.hits if hit.log_p <= np.log(settings.alpha)]
        for found in searches
    }

    def explain_one(found: Search) -> Explanation:
        column = found.holes.column
        return explain(found.holes, hits[column], settings.min_effect * hole_entropy(table, column))

    explained = map_threads(
        explain_one, [each for each in searches if hits[each.holes.column]], len(table)
    )
    if not explained:
        return []
    reasons = {each.holes.column: each for each in explained}
    effects = {
        column: reason.information / hole_entropy(table, column)
        for column, reason in reasons.items()
    }
    columns = list(hits)
    together = go_together(table, columns)
    findings, told = [], set()
    for column in sorted(reasons, key=lambda each: -effects[each]):
        if column in told:
            continue
        reason = reasons[column]
        causes = {view.column for hit in hits[column] if len(hit.views) < 3 for view in hit.views}
        causes |= {view.column for view in reason.views}
        # A column with a cause of its own keeps a finding of its own.
        mates = [
            other
            for other, close in zip(columns, together[columns.index(column)], strict=True)
            if close
            and other is not column
            and other not in told
            and settings.given_for(other.name) == settings.given_for(column.name)
            and _shares_the_holes(other, reason)
            and (other not in reasons or reasons[other].views[0].column in causes)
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
        findings.append(
            Finding(
                column=column.name,
                missing_with=names,
                related_to=reason.related_to,
                p_value=max(float(np.exp(log_p)), SMALLEST_P),
                mutual_information=reason.information,
                effect=min(effect, 1.0),
                description=reason.describe(names),
                excused=is_excused(
                    effects[column], max(reasons[each].gap for each in sharing), settings
                ),
                breakdown=reason.breakdown(),
            )
        )
    return findings


def _shares_the_holes(other: Column, reason: Explanation) -> bool:
    """Whether `other` is missing too in the rows that the description is about."""
    described = reason.holes.missing & reason.causes[0].inside
    shared = other.missing[reason.holes.rows][described]
    return bool(shared.sum() >= TOGETHER * len(shared))
