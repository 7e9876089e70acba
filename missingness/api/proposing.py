"""The greedy search for causes: accept the one that each alarm names first, and test again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from missingness.engines import mi_mcar
from missingness.engines.core.binning import all_binnings, binnings_of
from missingness.engines.core.eligibility import examine
from missingness.engines.mi_mcar.accepted import are_related, cells_of, split_cause
from missingness.engines.scan.explain import PLAIN_SHARE
from missingness.engines.suggest.barred import barred_binnings, likely_group
from missingness.engines.suggest.nested import wider_holes
from missingness.engines.suggest.reach import reach_notes
from missingness.model.entries import Entry, cause_name
from missingness.model.evidence import Dependence, Evidence
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.proposal import Ground, Proposal
from missingness.model.table import Column, Role, Table
from missingness.options import McarOptions
from missingness.verdict.decision import weigh

# Past so many alarms, or so many rounds, nobody would read the causes.
MOST_FINDINGS, MOST_ROUNDS = 12, 5
# A cause that all but shows in this batch would raise an alarm in the next.
NEAR_ALARM = 0.2
check = partial(weigh, examine=partial(examine, engine=mi_mcar.run))


def propose(table: Table, settings: McarOptions) -> tuple[Proposal, Evidence, Table, McarOptions]:
    """With MI-MCAR's evidence on the table under the proposed settings."""
    evidence = check(table, settings)
    alarms = evidence.alarms(settings.min_effect)
    proposal = Proposal(had_alarms=bool(alarms))
    if 0 < len(alarms) <= MOST_FINDINGS:
        named = {
            *(settings.columns or ()),
            *(y for x in table.columns for y in settings.given_for(x.name)),
        }
        holed = [table[name] for each in alarms for name in each.names]
        unit = likely_group(table, holed) if settings.group is None else None
        if unit is not None and unit.name not in named:
            table, settings = (
                replace(_without(table, [unit.name]), group=unit),
                settings.but(group=unit.name),
            )
            proposal.notes.append(Note("holes_cluster", group=unit.name))
        settings = _with_causes(table, settings, proposal)
        causes = dict.fromkeys(each.split.columns[0] for each in proposal.incidents)
        ids = [x for x in causes if table[x].role is Role.ROW_ID and x not in named]
        table, settings = _without(table, ids), settings.but(exclude=(*settings.exclude, *ids))
        proposal.notes += [Note("row_id", name=name) for name in ids]
        proposal.notes += reach_notes(
            all_binnings(table.columns), {x: [*y] for x, y in proposal.reasons.items()}
        )
        evidence = check(table, settings)
    left = [each.column for each in evidence.alarms(settings.min_effect)]
    proposal.notes += [Note("many_causes", columns=left)] * bool(left)
    return proposal, evidence, table, settings


def _with_causes(table: Table, settings: McarOptions, proposal: Proposal) -> McarOptions:
    """The rows of an incident are set aside, so that they make no bystander look like a cause."""
    barred = {(x.column.name, x.part) for x in barred_binnings(table, all_binnings(table.columns))}
    given = _by_column(table, settings)
    for ground in wider_holes(table, {name for name, _ in barred}, settings):
        (cause,) = ground.split.columns
        given[ground.column] += (cause,)
        proposal.reasons[ground.column] = {cause: ground}
    trial = settings.but(alpha=max(settings.alpha, NEAR_ALARM))
    for _ in range(MOST_ROUNDS):
        trial = trial.but(given=dict(given))
        changed, named = list[Name](), set[Name]()
        for found in _alarms(table, trial):
            if found.column in named:
                # A cause's own holes can look dependent until it is accepted.
                changed += found.names
                continue
            if (allowed := _along_allowed(found, table, trial, barred)) is None:
                proposal.incidents += [Ground.of(found)] * (found.p_value <= settings.alpha)
                if where := found.splits[0].loose:
                    entry = Entry(found.column, found.missing_with, segment=where)
                    trial, changed = (
                        trial.but(accept=(*trial.accept, entry)),
                        [*changed, *found.names],
                    )
                continue
            for name in found.names:
                features = (x for x in allowed.splits[0].features[:3] if x.column != name)
                causes = (cause_name(x) for x in features if (x.column, x.part) not in barred)
                for cause in [each for each in causes if each not in given[name]]:
                    given[name] += (cause,)
                    proposal.reasons.setdefault(name, {})[cause] = Ground.of(allowed)
                    changed.append(name)
                    named.add(cause)
        if not changed:
            break
        trial = trial.but(columns=tuple(dict.fromkeys(changed)))
    return settings.but(given={name: causes for name, causes in given.items() if causes})


def _along_allowed(
    found: Dependence, table: Table, settings: McarOptions, barred: set[tuple[Name, str]]
) -> Dependence | None:
    """The finding or, if it names a time or an id, one without those that says nearly as much."""
    if ((first := found.splits[0].features[0]).column, first.part) not in barred:
        return found
    given = {split_cause(table, each)[0] for each in settings.given_for(found.column)}
    hidden = (
        x.without_values() if (x.name, "") in barred and x not in given else x
        for x in table.columns
    )
    others = _alarms(replace(table, columns=tuple(hidden)), settings.but(columns=(found.column,)))
    return next((x for x in others[:1] if x.strongest >= PLAIN_SHARE * found.strongest), None)


def _by_column(table: Table, settings: McarOptions) -> dict[Name, tuple[Name, ...]]:
    """From one list for all, a column takes an incomplete cause only if its holes follow that.

    To name it for a column would say so, and excuse what that does to the cause's own holes.
    """
    if isinstance(settings.given, Mapping):
        return {each.name: settings.given_for(each.name) for each in table.columns}

    def follows(column: Column, name: Name) -> bool:
        cause = split_cause(table, name)[0]
        cells = map(cells_of, binnings_of(cause))
        return not cause.holes or any(are_related(each, column.missing) for each in cells)

    return {
        x.name: tuple(y for y in settings.given_for(x.name) if follows(x, y)) for x in table.columns
    }


def _alarms(table: Table, settings: McarOptions) -> list[Dependence]:
    return check(table, settings).alarms(settings.min_effect)


def _without(table: Table, names: Sequence[Name]) -> Table:
    return replace(table, columns=tuple(each for each in table.columns if each.name not in names))
