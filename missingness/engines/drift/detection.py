"""Testing every column of a batch against a baseline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter

import numpy as np
from scipy.special import expit, logit

from missingness.columns.matching import is_among
from missingness.engines.core.tails import share_interval
from missingness.engines.core.together import go_together
from missingness.engines.drift.batch import Batch
from missingness.engines.drift.changes import ColumnChange
from missingness.engines.drift.comparison import Comparison, Sign
from missingness.engines.drift.scanning import screen
from missingness.engines.drift.values import candidates, tested
from missingness.engines.drift.variation import FAR_Z, spread_along, widest
from missingness.engines.scan.spots import find_outage, known_rate, segment_of
from missingness.model.evidence import Dependence, Evidence, Rate, Shift, with_further
from missingness.model.limits import FEWEST_VALUES, FURTHER_SHARE, OUTAGE_GAP
from missingness.model.mechanism import Cause, ColumnModel, Mechanism
from missingness.model.notes import Note
from missingness.model.plain import Name
from missingness.model.table import Array, Spot, Table
from missingness.options import GateOptions

# A column that changed this surely, and this much, no longer explains the holes of others.
CHANGED_P, CHANGED_EFFECT = 0.01, 0.002
SURELY_EXPECTED = 30
# Rates that vary by this much, in log odds, may well be zero in some batches.
WILD = 1.0
MOST_REPLACED = 1.5
SIMILAR_RATES = 0.1


@dataclass(frozen=True, eq=False)
class _Tested:
    comparison: Comparison
    signs: list[Sign]
    log_p: float
    usual_propensities: Array
    unfamiliar: Mapping[Cause, Array]


class Detection:
    """Tests the columns `tested`, which both the table and the baseline have.

    The inputs of their models are tested first, whether asked for or not: a change there must
    not pass for the explanation of another.
    """

    def __init__(
        self, table: Table, mechanism: Mechanism, tested: Sequence[str], settings: GateOptions
    ) -> None:
        self.table, self.settings = table, settings
        self.batch = batch = Batch(table, mechanism)
        self.watched = tested
        self._vanishing: dict[str, ColumnChange] = {}
        self.tested = [
            name for name in tested if batch.columns[name].holes or batch.models[name].holes
        ]
        self.log_share = -float(np.log(max(len(self.tested), 1)))
        self.log_changed = float(np.log(CHANGED_P)) + self.log_share
        self.log_ps: dict[str, float] = {}
        self.tests: dict[str, list[tuple[Comparison, list[Sign]]]] = {}
        self.changes: dict[str, ColumnChange] = {}
        self.unsettled: dict[str, Array | float] = {}
        self.variations = {name: model.variation for name, model in batch.models.items()}
        self.leaders: dict[str, str] = {}
        self.unfamiliar: dict[str, Mapping[Cause, Array]] = {}
        self.binnings = batch.binnings
        plain = [
            batch.columns[name]
            for name in self.tested
            if 0 < batch.columns[name].holes < table.rows
            and all(cause.faint for cause in batch.models[name].causes)
        ]
        self.suspects = screen(batch.pool, plain, self.binnings)

    def run(self) -> Evidence:
        batch = self.batch
        for name in self._inputs_first():
            model = batch.models[name]
            if name not in batch.columns:
                self.unsettled[name] = model.rate
            elif batch.columns[name].holes or model.holes:
                self._test(model)
        self._forget_filled_values()
        self.changes = self._changes_to_report()
        self.leaders = {name: by for name, by in self.leaders.items() if by in self.changes}
        disguised = [*self._disguised()]
        outages = [each for name in self.tested for each in self._outage(name)]
        p_value = min([self._p_value(self.tested), *(x.p_value for x in (*disguised, *outages))])
        disguised = [each for each in disguised if each.p_value <= self.settings.alpha]
        findings = with_further(
            self._findings(), outages, self.settings.alpha, self.settings.min_effect
        )
        findings = _with_replacements(findings, disguised)
        return Evidence(p_value=p_value, dependences=findings, notes=[*self._notes()])

    def _outage(self, name: str) -> Iterator[Dependence]:
        """In a label or an hour whose rows the sample hardly has."""
        comparison = self.tests[name][0][0]
        model, indicator, usual = comparison.model, comparison.indicator, dict[object, float]()

        def expected_in(spot: Spot, rows: Array) -> float | None:
            own = comparison.propensities[rows[indicator.rows]]
            known = known_rate(model, spot, indicator.column.name) or 0.0
            rate = max(own.mean() if len(own) else model.rate, known, model.rate)
            usual[segment_of(spot)] = rate
            spread = np.hypot(
                spread_along(model.variation, [spot.where.name]), model.variation.rise
            )
            return float(expit(logit(rate) + FAR_Z * spread + np.log(model.clump)))

        if model.unit is None and (
            outage := find_outage(self.table, indicator.column, expected_in)
        ):
            overall = Rate(indicator.column.holes / self.table.rows, model.rate, self.table.rows)
            inside = replace(outage.split.inside, expected=usual[outage.split.where])
            outside = replace(outage.split.outside, expected=model.rate)
            cause = replace(outage.split, inside=inside, outside=outside)
            sides = tuple(
                (
                    share_interval(x.expected, model.rows, model.rows),
                    share_interval(x.seen, x.rows, x.rows),
                )
                for x in (cause.inside, cause.outside)
            )
            shift = Shift(overall, model.rate, cause, sides, is_modelled=True)
            yield outage.dependence(indicator.column.name, (), shift, len(self.tested))

    def _disguised(self) -> Iterator[Dependence]:
        """Any column may have an outage in disguise, also one without holes."""
        log_share = float(np.log(FURTHER_SHARE / (len(self.watched) or 1)))
        for name in self.watched:
            change, kept = self._vanishing.get(name), self.settings.not_missing_of(name)
            vanished = change.overall.expected - change.overall.seen if change else 0.0
            for each in candidates(self.batch, name, vanished) if kept != "all" else ():
                if not is_among(each.value, kept):
                    found = tested(self.batch, name, each, self.binnings, log_share)
                    yield from filter(None, [found])

    def _inputs_first(self) -> list[str]:
        graph: dict[str, list[str]] = {}
        waiting = list(self.tested)
        while waiting:
            if (name := waiting.pop()) not in graph:
                graph[name] = [str(each) for each in self.batch.models[name].inputs]
                waiting += graph[name]
        return list(TopologicalSorter(graph).static_order())

    def _test(self, model: ColumnModel) -> None:
        name, inputs = str(model.column), [str(each) for each in model.inputs]
        moved = [each for each in inputs if each in self.unsettled]
        leaders = [each for each in moved if each in self.changes and each in self.tested]
        outcomes = []
        if not moved or (len(leaders) == len(moved) and self._may_follow(name, leaders)):
            outcomes.append(self._compare(model, {}))
            if outcomes[0].log_p > self.log_changed:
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
        self.unfamiliar[name] = outcome.unfamiliar
        self.tests[name] = [(outcome.comparison, outcome.signs)]
        if name not in self.leaders:
            self.tests[name] += self._against_ceiling(model)
        self.log_ps[name] = min(sign.log_p for _, signs in self.tests[name] for sign in signs)
        if change := self._change(name, self.log_changed, CHANGED_EFFECT):
            self.changes[name] = change
        if name in self.changes and not self.changes[name].is_trifle:
            self.unsettled[name] = outcomes[-1].usual_propensities

    def _against_ceiling(self, model: ColumnModel) -> list[tuple[Comparison, list[Sign]]]:
        """The guarantee: whatever the model allows for, only familiar rows excuse a large rise."""
        rate = self.batch.columns[str(model.column)].holes / self.table.rows
        if rate - model.rate * (not model.causes) < OUTAGE_GAP:
            return []
        comparison = self.batch.compare_strictly(model, self.unsettled)
        indicator, highest = comparison.indicator, model.variation.highest
        explained = expit(comparison.linear - indicator.tilt + highest)
        if rate - np.average(explained, weights=indicator.stands_for) < OUTAGE_GAP:
            return []
        return [(comparison, [comparison.rate_sign(highest)])]

    def _change(self, name: str, log_alpha: float, min_effect: float) -> ColumnChange | None:
        """From the column's first test that is significant, unless a later one is no trifle."""
        change = None
        for comparison, signs in self.tests[name]:
            is_significant = min(sign.log_p for sign in signs) <= log_alpha
            if is_significant and (change is None or change.is_trifle):
                steady = {str(each) for each in comparison.model.inputs} - self.unsettled.keys()
                inputs = [self.batch.columns[each] for each in sorted(steady)]
                places = self.binnings, inputs
                change = ColumnChange(comparison, signs, *places, log_alpha, min_effect)
        return change

    def _changes_to_report(self) -> dict[str, ColumnChange]:
        alpha, min_effect = self.settings.alpha, self.settings.min_effect
        if (alpha, min_effect) == (CHANGED_P, CHANGED_EFFECT):
            return self.changes
        log_alpha = float(np.log(alpha)) + self.log_share
        changes = {name: self._change(name, log_alpha, min_effect) for name in self.tested}
        return {name: change for name, change in changes.items() if change}

    def _may_follow(self, name: str, leaders: Sequence[str]) -> bool:
        """Not where it is now empty or complete, or the baseline never saw them missing."""
        return 0 < self.batch.columns[name].holes < self.table.rows and all(
            self.batch.models[each].holes >= SURELY_EXPECTED for each in leaders
        )

    def _forget_filled_values(self) -> None:
        """Holes that were filled with zeros make "is 0" explain the holes that went with them."""
        self._vanishing = {
            name: change
            for name, change in self.changes.items()
            if change.overall.seen < change.overall.expected and not change.is_trifle
        }
        filled = set(self._vanishing)
        self.binnings = [each for each in self.binnings if str(each.column.name) not in filled]
        for name, change in list(self.changes.items()):
            if filled.intersection(map(str, change.related_to)):
                del self.changes[name]
                self.unsettled.pop(name, None)
                self._test(self.batch.models[name])

    def _compare(self, model: ColumnModel, unsettled: Mapping[str, Array | float]) -> _Tested:
        name = str(model.column)
        comparison, expected = self.batch.compare(model, unsettled)
        binnings = self.binnings if self._has_inputs(model) else []
        if comparison.indicator.units is None:
            # The holes are known to follow that column, in a way that could not be stored.
            binnings = [each for each in binnings if each.column.name != model.unit]
        suspects = self.suspects.get(comparison.indicator.column)
        raw = comparison.signs(binnings, suspects)
        signs = comparison.beyond(raw, self.variations[name])
        if self._has_stopped(comparison):
            signs[0] = raw[0]
        log_p = min(sign.log_p for sign in signs)
        return _Tested(comparison, signs, log_p, expit(expected.linear), expected.unfamiliar)

    def _has_inputs(self, model: ColumnModel) -> bool:
        return all(str(each) in self.batch.columns for each in model.inputs)

    def _has_stopped(self, comparison: Comparison) -> bool:
        """Whether the values, or the holes, are gone. No accepted batch makes that usual."""
        indicator = comparison.indicator
        holes, expected = (
            indicator.column.holes,
            float(indicator.stands_for @ comparison.propensities),
        )
        if self.table.rows - holes < FEWEST_VALUES:
            return self.table.rows - expected > SURELY_EXPECTED
        return not holes and expected > SURELY_EXPECTED and comparison.model.variation.fall < WILD

    def _p_value(self, names: Sequence[str]) -> float:
        log_p = min((self.log_ps[name] for name in names), default=0.0) - self.log_share
        return float(np.exp(min(log_p, 0.0)))

    def _findings(self) -> list[Dependence]:
        """Columns that changed alike, and go missing together, share a finding."""
        changes = {name: self.changes[name] for name in self.tested if name in self.changes}
        if not changes:
            return []
        names = [name for name in self.tested if name in changes or name in self.leaders]
        columns = [self.batch.columns[name] for name in names]
        together = go_together(self.table, columns)
        findings = []
        told: set[object] = set()
        for name in sorted(changes, key=lambda n: (changes[n].is_trifle, -changes[n].effect, n)):
            if name in told:
                continue
            change, mates = changes[name], [name]
            for other, close in zip(names, together[names.index(name)], strict=True):
                if close and other not in (*told, name) and self._is_alike(other, name):
                    mates.append(other)
            told.update(mates)
            missing_with = [self.batch.columns[each].name for each in mates[1:]]
            findings.append(change.dependence(self._p_value(mates), missing_with))
        return findings

    def _is_alike(self, other: str, name: str) -> bool:
        change, theirs = (
            self.changes[name],
            self.changes[other if other in self.changes else self.leaders[other]],
        )
        if not change.column.holes:
            # The sentence gives one rate for the baseline, which must be true of them all.
            before, their_before = (self.batch.models[each].rate for each in (name, other))
            return abs(before - their_before) <= SIMILAR_RATES * before
        return set(theirs.related_to) <= set(change.related_to)

    def _notes(self) -> Iterator[Note]:
        columns, models = self.batch.columns, self.batch.models
        if first_holes := [
            Note("with_count", name=name, count=columns[name].holes)
            for name in self.tested
            if not models[name].holes and name not in self.changes
        ]:
            yield Note("first_holes", columns=first_holes)
        strange: dict[tuple[Name, ...], tuple[float, list[str]]] = {}
        for name in self.tested:
            for cause, rows in self.unfamiliar[name].items():
                share = float(np.average(rows, weights=self.batch.pool.uniform))
                strange.setdefault(cause.columns, (share, []))[1].append(name)
        for causes, (share, names) in strange.items():
            yield Note("cause_changed", share=share, causes=causes, columns=[*dict.fromkeys(names)])
        if partly := [name for name in self.tested if not self._has_inputs(models[name])]:
            yield Note("cause_absent", columns=partly)


def _with_replacements(
    found: list[Dependence], disguised: Sequence[Dependence]
) -> list[Dependence]:
    """A value that took the place of a column's holes is told in their finding."""
    for each in disguised:
        assert isinstance(each.account, Shift)
        for at, other in enumerate(found):
            shift = other.account
            if (
                each.column in other.names
                and isinstance(shift, Shift)
                and _replaces(each.account, shift)
            ):
                found[at] = replace(other, account=replace(shift, replaced_by=each.account.value))
                break
        else:
            found.append(each)
    return found


def _replaces(value: Shift, holes: Shift) -> bool:
    """Whether the holes that vanished account for a value's rise. More is a fault of its own."""
    rise = value.overall.seen - value.overall.expected
    return holes.has_vanished and rise <= MOST_REPLACED * (
        holes.overall.expected - holes.overall.seen
    )
