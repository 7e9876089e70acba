"""Baselines, and the test of a batch against one."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Unpack

from missingness.api import baseline_file
from missingness.api.gates import announce
from missingness.atomic import write_text
from missingness.engines.drift.fitting import learn
from missingness.engines.drift.history import pool_short
from missingness.engines.drift.judging import judge_drift
from missingness.engines.drift.mechanism import Mechanism
from missingness.engines.drift.wording import write_batches, write_cautions, write_model
from missingness.errors import MissingnessError, MissingnessWarning
from missingness.results import Result
from missingness.settings import GateOptions, ReadOptions, Settings, parse_settings
from missingness.sources.clocks import in_zone
from missingness.sources.reading import open_source, read_table
from missingness.table import Table
from missingness.verdict import FEWEST_ROWS, join_names

SMALLEST_SAMPLE_OF_A_BATCH = 10_000
VERDICT_OPTIONS = ("alpha", "min_effect", "on_untested")


@dataclass(frozen=True)
class Baseline:
    """How holes arise in accepted data. Make one with `fit` or `load`, and pass it to `drift`."""

    mechanism: Mechanism
    options: Mapping[str, Any] = field(hash=False)

    @classmethod
    def fit(cls, data: Any, **options: Unpack[ReadOptions]) -> "Baseline":
        """Learn from one accepted table, or from a list of them and how much they differ.

        `columns`, `exclude`, `missing_values`, `group` and `timezone` are as in `mi_mcar`, and are
        stored for `drift` to use. A list of batches shares `max_rows`. A batch that is far from the
        others in some column is left out of that column's history, with a warning.
        """
        for option in VERDICT_OPTIONS:
            if options.get(option) is not None:
                raise MissingnessError(f"{option} does not apply to a baseline. Pass it to drift.")
        settings = parse_settings("drift", options)
        batches = data if isinstance(data, list | tuple) else [data]
        tables, settings = _read_batches(batches, settings)
        history = pool_short(tables)
        if not history:
            rows = sum(table.rows for table in tables.values())
            raise MissingnessError(
                f"There are {rows} rows to learn from, and a baseline needs {FEWEST_ROWS}."
            )
        mechanism = learn(history)
        messages = [*next((each.warnings for each in tables.values() if each.warnings), ())]
        used = {number for numbers in history for number in numbers}
        if skipped := [number for number in range(1, len(batches) + 1) if number not in used]:
            messages.append(f"Skipped, with under {FEWEST_ROWS} rows: {write_batches(skipped)}.")
        for message in (*messages, *write_cautions(mechanism.models)):
            warnings.warn(message, MissingnessWarning, stacklevel=2)
        plain = settings.to_dict()
        stored = {name: plain[name] for name in baseline_file.STORED_OPTIONS}
        return cls(mechanism, {k: v for k, v in stored.items() if v not in (None, [], {})})

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Baseline":
        return cls(*baseline_file.from_plain(stored, "The stored value"))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Baseline":
        name = os.fspath(path)
        try:
            content = Path(path).read_bytes()
        except OSError as error:
            raise MissingnessError(
                f"Cannot read the baseline {name}: {error.strerror}. "
                "Make one with missingness.Baseline.fit(data).save(path)."
            ) from error
        try:
            plain = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise MissingnessError(
                f"{name} is damaged or is not a baseline: it is not JSON ({error}). "
                "Restore it, or fit and save a new one."
            ) from error
        return cls(*baseline_file.from_plain(plain, name))

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes, as strict JSON."""
        return baseline_file.to_plain(self.mechanism, self.options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the baseline as JSON. If that fails, an earlier file stays whole."""
        text = baseline_file.to_text(self.to_dict())
        # A label read from broken bytes holds characters that only an escape can write.
        write_text(path, text.encode(errors="backslashreplace").decode() + "\n")

    def __repr__(self) -> str:
        learnt = self.mechanism
        batches = f" in {learnt.batches} batches" if learnt.batches > 1 else ""
        return f"<Baseline of {learnt.rows:,} rows{batches} and {len(learnt.models):,} columns>"

    def __str__(self) -> str:
        models = self.mechanism.models
        rates = [write_model(model) for model in models if model.holes]
        lines = [*(rates or ["No values are missing."]), *write_cautions(models)]
        return "\n  ".join([f"{repr(self)[1:-1]}.", *lines])


def drift(
    data: Any, baseline: Baseline | str | os.PathLike[str], **options: Unpack[GateOptions]
) -> Result:
    """Test whether the holes in `data` arise as they did in `baseline`, or in the one at that path.

    It takes the options of `mi_mcar`, except `given` and `method`. `columns`, `exclude`,
    `missing_values`, `group` and `timezone` are the baseline's own, unless others are passed.
    """
    chosen = {option: value for option, value in options.items() if value is not None}
    own = parse_settings("drift", options)
    if isinstance(baseline, str | os.PathLike):
        baseline = Baseline.load(baseline)
    if not isinstance(baseline, Baseline):
        raise MissingnessError(
            f"baseline must be a Baseline or the path of one, not {type(baseline).__name__}. "
            "Make one with missingness.Baseline.fit(data)."
        )
    inherited = parse_settings("drift", baseline.options)
    wanted = replace(
        own, **{name: getattr(inherited, name) for name in baseline.options if name not in chosen}
    )
    source = open_source(data)
    present = {str(name) for name in source.names()}
    # A name that the baseline knows is no slip of the pen: its absence is a finding.
    modelled = {str(model.column) for model in baseline.mechanism.models}
    known = modelled | {
        str(name) for name in (*inherited.exclude, inherited.group) if name is not None
    }
    if isinstance(inherited.missing_values, Mapping):
        known |= set(map(str, inherited.missing_values))
    table, _ = read_table(source, _without(wanted, known - present))
    if str(wanted.group) == str(inherited.group) and str(wanted.group) in modelled:
        table = _with_holes_of_group(table)
    return announce(judge_drift(_on_its_clocks(table, baseline), baseline.mechanism, wanted))


def _with_holes_of_group(table: Table) -> Table:
    """The group's values explain nothing, but it can have an outage like any column."""
    if table.group is None:
        return table
    return replace(table, columns=(*table.columns, table.group.without_values()))


def _on_its_clocks(table: Table, baseline: Baseline) -> Table:
    """A stored hour means one in the baseline's zone, in whichever zone the batch arrives."""
    zones = {str(model.column): model.zone for model in baseline.mechanism.models}
    columns = (
        each if each.offsets is None else in_zone(each, zones.get(str(each.name)))
        for each in table.columns
    )
    return replace(table, columns=tuple(columns))


def _without(settings: Settings, absent: set[str]) -> Settings:
    """The settings for reading a table that lacks some columns."""
    values = settings.missing_values
    return replace(
        settings,
        columns=tuple(name for name in settings.columns or () if str(name) not in absent) or None,
        exclude=tuple(name for name in settings.exclude if str(name) not in absent),
        group=None if str(settings.group) in absent else settings.group,
        missing_values={name: each for name, each in values.items() if str(name) not in absent}
        if isinstance(values, Mapping)
        else values,
    )


def _read_batches(batches: Sequence[Any], settings: Settings) -> tuple[dict[int, Table], Settings]:
    """By their numbers, from 1. A day without rows may come without columns too."""
    if not batches:
        raise MissingnessError("The list of batches is empty. Pass at least one table.")
    if isinstance(most := settings.max_rows, int):
        each = max(most // len(batches), min(most, SMALLEST_SAMPLE_OF_A_BATCH))
        settings = replace(settings, max_rows=each)
    sources = enumerate(map(open_source, batches), start=1)
    read = {number: read_table(source, settings) for number, source in sources if source.names()}
    tables = {at: _with_holes_of_group(table) for at, (table, _) in read.items() if table.rows}
    names = {number: {str(each.name) for each in table.columns} for number, table in tables.items()}
    for first, second in pairwise(names):
        if odd := names[first] ^ names[second]:
            raise MissingnessError(
                f"Batches {first} and {second} differ in their columns: only one has "
                f"{join_names(sorted(odd))}. Pass batches that have the same columns."
            )
    return tables, next((resolved for _, resolved in read.values()), settings)
