"""Testing every column of a batch against a baseline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np
from scipy.special import expit

from missingness.engines.drift.batch import Batch
from missingness.engines.drift.changes import Change
from missingness.engines.drift.comparison import Comparison, Sign
from missingness.engines.drift.mechanism import Cause, Mechanism, Model
from missingness.engines.drift.scanning import screen
from missingness.engines.drift.variation import widest
from missingness.engines.phrases import percents
from missingness.engines.together import go_together
from missingness.results import Finding
from missingness.settings import Name, Settings
from missingness.table import Array, Table
from missingness.verdict import FEWEST_VALUES, OUTAGE_GAP, SMALLEST_P, Evidence, join_names

SURELY_EXPECTED = 30
# Rates that vary by this much, in log odds, may well be zero in some batches.
WILD = 1.0
SIMILAR_RATES = 0.1


@dataclass(frozen=True, eq=False)
class _Outcome:
    comparison: Comparison
    signs: list[Sign]
    log_p: float
    usual_chances: Array
    unfamiliar: Mapping[Cause, Array]


class Detection:
    """Tests the columns `tested`, which both the table and the baseline have.

    The inputs of their models are tested first, whether asked for or not: a change there must
    not pass for the explanation of another.
    """

    def __init__(
        self, table: Table, mechanism: Mechanism, tested: Sequence[str], settings: Settings
    ) -> None:
        self.table, self.settings = table, settings
        self.batch = batch = Batch(table, mechanism)
        self.tested = [
            name for name in tested if batch.columns[name].holes or batch.models[name].holes
        ]
        self.log_share = -float(np.log(max(len(self.tested), 1)))
        self.log_alpha = float(np.log(settings.alpha)) + self.log_share
        self.log_ps: dict[str, float] = {}
        self.changes: dict[str, Change] = {}
        self.unsettled: dict[str, Array | float] = {}
        self.variations = {name: model.variation for name, model in batch.models.items()}
        self.leaders: dict[str, str] = {}
        self.unfamiliar: dict[str, Mapping[Cause, Array]] = {}
        self.views = batch.views
        plain = [
            batch.columns[name]
            for name in self.tested
            if 0 < batch.columns[name].holes < table.rows
            and all(cause.faint for cause in batch.models[name].causes)
        ]
        self.suspects = screen(batch.pool, plain, self.views)

    def run(self) -> Evidence:
        batch = self.batch
        for name in self._inputs_first():
            model = batch.models[name]
            if name not in batch.columns:
                self.unsettled[name] = model.rate
            elif batch.columns[name].holes or model.holes:
                self._test(model)
        self._forget_filled_values()
        findings = self._findings()
        return Evidence(
            p_value=self._p_value(self.tested),
            mutual_information=sum(finding.mutual_information for finding in findings),
            findings=findings,
            notes=[*self._notes()],
        )

    def _inputs_first(self) -> list[str]:
        graph: dict[str, list[str]] = {}
        waiting = list(self.tested)
        while waiting:
            if (name := waiting.pop()) not in graph:
                graph[name] = [str(each) for each in self.batch.models[name].inputs]
                waiting += graph[name]
        return list(TopologicalSorter(graph).static_order())

    def _test(self, model: Model) -> None:
        name, inputs = str(model.column), [str(each) for each in model.inputs]
        moved = [each for each in inputs if each in self.unsettled]
        leaders = [each for each in moved if each in self.changes and each in self.tested]
        outcomes = []
        if not moved or (len(leaders) == len(moved) and self._may_follow(name, leaders)):
            outcomes.append(self._compare(model, {}))
            if outcomes[0].log_p > self.log_alpha:
                # Whatever has happened to these holes is told of the column that they follow.
                leaders += [self.leaders[each] for each in inputs if each in self.leaders]
                if leaders:
                    self.leaders[name] = leaders[0]
                moved = []
        if moved:
            self.variations[name] = widest([self.variations[each] for each in (name, *moved)])
            outcomes.append(self._compare(model, self.unsettled))
        # A changed input may or may not take these holes along: the smaller surprise counts.
        outcome = max(outcomes, key=lambda each: each.log_p)
        self.log_ps[name], self.unfamiliar[name] = outcome.log_p, outcome.unfamiliar
        if outcome.log_p <= self.log_alpha:
            self.changes[name] = self._change(outcome.comparison, outcome.signs)
        if name not in self.leaders and (name not in self.changes or self.changes[name].excused):
            self._test_ceiling(model)
        if name in self.changes and not self.changes[name].excused:
            self.unsettled[name] = outcomes[-1].usual_chances

    def _test_ceiling(self, model: Model) -> None:
        """The guarantee: whatever the model allows for, only familiar rows excuse a large rise."""
        name = str(model.column)
        rate = self.batch.columns[name].holes / self.table.rows
        if rate < OUTAGE_GAP:
            return
        comparison = self.batch.compare_strictly(model, self.unsettled)
        sample, highest = comparison.sample, model.variation.highest
        explained = expit(comparison.linear - sample.tilt + highest)
        if rate - np.average(explained, weights=sample.stands_for) < OUTAGE_GAP:
            return
        if (sign := comparison.rate_sign(highest)).corrected <= self.log_alpha:
            self.log_ps[name] = min(self.log_ps[name], sign.corrected)
            self.changes[name] = self._change(comparison, [sign])

    def _change(self, comparison: Comparison, signs: Sequence[Sign]) -> Change:
        return Change(self.batch, comparison, signs, self.log_alpha, self.settings)

    def _may_follow(self, name: str, leaders: Sequence[str]) -> bool:
        """Not where it is now empty or complete, or the baseline never saw them missing."""
        return 0 < self.batch.columns[name].holes < self.table.rows and all(
            self.batch.models[each].holes >= SURELY_EXPECTED for each in leaders
        )

    def _forget_filled_values(self) -> None:
        """Holes that were filled with zeros make "is 0" explain the holes that went with them."""
        filled = {
            name
            for name, change in self.changes.items()
            if change.overall.now < change.overall.before and not change.excused
        }
        self.views = [view for view in self.views if str(view.column.name) not in filled]
        for name, change in list(self.changes.items()):
            if filled.intersection(map(str, change.related_to)):
                del self.changes[name]
                self.unsettled.pop(name, None)
                self._test(self.batch.models[name])
        self.leaders = {name: by for name, by in self.leaders.items() if by in self.changes}

    def _compare(self, model: Model, unsettled: Mapping[str, Array | float]) -> _Outcome:
        name = str(model.column)
        comparison, expected = self.batch.compare(model, unsettled)
        views = self.views if self._has_inputs(model) else []
        suspects = self.suspects.get(comparison.sample.column)
        raw = comparison.signs(views, float(np.exp(self.log_alpha)), suspects)
        signs = comparison.beyond(raw, self.variations[name])
        if self._has_stopped(comparison):
            signs[0] = raw[0]
        log_p = min(sign.corrected for sign in signs)
        return _Outcome(comparison, signs, log_p, expit(expected.linear), expected.unfamiliar)

    def _has_inputs(self, model: Model) -> bool:
        return all(str(each) in self.batch.columns for each in model.inputs)

    def _has_stopped(self, comparison: Comparison) -> bool:
        """Whether the values, or the holes, are gone. No accepted batch makes that usual."""
        sample = comparison.sample
        holes, expected = sample.column.holes, float(sample.stands_for @ comparison.chances)
        if self.table.rows - holes < FEWEST_VALUES:
            return self.table.rows - expected > SURELY_EXPECTED
        return not holes and expected > SURELY_EXPECTED and comparison.model.variation.fall < WILD

    def _p_value(self, names: Sequence[str]) -> float:
        log_p = min((self.log_ps[name] for name in names), default=0.0) - self.log_share
        return max(float(np.exp(min(log_p, 0.0))), SMALLEST_P)

    def _findings(self) -> list[Finding]:
        """Columns that changed alike, and go missing together, share a finding."""
        changes = {name: self.changes[name] for name in self.tested if name in self.changes}
        if not changes:
            return []
        names = [name for name in self.tested if name in changes or name in self.leaders]
        columns = [self.batch.columns[name] for name in names]
        complete = np.array([not column.holes for column in columns])
        together = go_together(self.table, columns) | np.outer(complete, complete)
        findings = []
        told: set[object] = set()
        for name in sorted(changes, key=lambda n: (changes[n].excused, -changes[n].effect, n)):
            if name in told:
                continue
            change, mates = changes[name], [name]
            for other, close in zip(names, together[names.index(name)], strict=True):
                if close and other not in (*told, name) and self._is_alike(other, name):
                    mates.append(other)
            told.update(mates)
            missing_with = tuple(self.batch.columns[each].name for each in mates[1:])
            findings.append(
                Finding(
                    column=change.column.name,
                    missing_with=missing_with,
                    related_to=change.related_to,
                    p_value=self._p_value(mates),
                    mutual_information=change.information,
                    effect=change.effect,
                    description=change.describe(missing_with),
                    excused=change.excused,
                    breakdown=change.breakdown(),
                )
            )
        return findings

    def _is_alike(self, other: str, name: str) -> bool:
        change, theirs = self.changes[name], self.changes[self.leaders.get(other, other)]
        if not change.column.holes:
            # The sentence gives one rate for the baseline, which must be true of them all.
            before, their_before = (self.batch.models[each].rate for each in (name, other))
            return abs(before - their_before) <= SIMILAR_RATES * before
        return set(theirs.related_to) <= set(change.related_to)

    def _notes(self) -> Iterator[str]:
        columns, models = self.batch.columns, self.batch.models
        if first_holes := [
            f"{name} ({columns[name].holes:,})"
            for name in self.tested
            if not models[name].holes and name not in self.changes
        ]:
            yield (
                "Holes in columns that had none in the baseline, but too few to tell from "
                f"chance: {join_names(first_holes)}."
            )
        strange: dict[tuple[Name, ...], tuple[float, list[str]]] = {}
        for name in self.tested:
            for cause, rows in self.unfamiliar[name].items():
                share = float(np.average(rows, weights=self.batch.pool.uniform))
                strange.setdefault(cause.columns, (share, []))[1].append(name)
        for causes, (share, names) in strange.items():
            yield (
                f"A cause has changed: in {percents(share)[0]} of rows, {join_names(causes)} has "
                "values that are new to the baseline. Those rows were judged by the usual rate of "
                f"{join_names(dict.fromkeys(names))}."
            )
        if partly := [name for name in self.tested if not self._has_inputs(models[name])]:
            yield (
                f"New causes were not looked for in {join_names(partly)}: a column that "
                "explained the holes in the baseline is absent or excluded."
            )


def absent_column(name: Name, rate: float | None) -> Finding:
    """`rate` is the share of its holes in the baseline, and None for the group column."""
    before = "named the units" if rate is None else f"was filled in {percents(1 - rate)[0]} of rows"
    description = f"{name} is absent from the table. In the baseline it {before}."
    return Finding(name, (), (), SMALLEST_P, float(np.log(2)), 1.0, description)
