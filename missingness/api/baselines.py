"""Baselines, and the test of a batch against one."""

import json
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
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
from missingness.settings import GateOptions, ReadOptions, parse_settings
from missingness.sources.batches import read_batch, read_history
from missingness.verdict import FEWEST_ROWS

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
        tables, settings = read_history(batches, settings)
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
    zones = {str(model.column): model.zone for model in baseline.mechanism.models}
    table, settings = read_batch(data, wanted, inherited, zones)
    return announce(judge_drift(table, baseline.mechanism, settings))
