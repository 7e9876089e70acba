"""Baselines, and the test of a batch against one."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from missingness.api.calls import taking, warn
from missingness.columns.matching import column_named
from missingness.engines.drift.eligibility import examine_batch
from missingness.engines.drift.fitting import Fitting
from missingness.engines.drift.history import pool_periods, pool_tables
from missingness.errors import MissingnessError
from missingness.model.mechanism import Mechanism
from missingness.model.text import say
from missingness.options import BaselineOptions, DriftOptions
from missingness.results import Result
from missingness.sources.opening import open_source
from missingness.sources.reading.batches import read_batch, read_history
from missingness.sources.reading.timeline import MOST_VALUES, Timeline
from missingness.stored import STORED_OPTIONS
from missingness.stored.atomic import write_text
from missingness.stored.reading import from_plain
from missingness.stored.writing import to_plain, to_text
from missingness.verdict.decision import decide
from missingness.wording.baselines import cautions, headline, write_baseline
from missingness.wording.notes import worded_refusals, write_all


@dataclass(frozen=True)
class Baseline:
    """How holes arise in accepted data. Make one with `fit` or `load`, and pass it to `drift`."""

    mechanism: Mechanism
    options: Mapping[str, Any] = field(hash=False)

    @classmethod
    @taking(BaselineOptions)
    def fit(cls, data: Any, **options: Any) -> "Baseline":
        """Learn from one accepted table, or from a list of them and how much they differ.

        With `time`, one table is cut into such batches. The options for columns, missing values
        and zones are stored for `drift` to use. A list of batches shares `max_rows`. A batch that
        is far from the others in some column is left out of that column's history, with a warning.
        """
        settings = BaselineOptions.parse(options)
        batches = data if isinstance(data, list | tuple) else [data]
        if settings.time is not None and len(batches) != 1:
            raise MissingnessError("time cuts one table into batches. Pass one, or leave it out.")
        tables, settings = read_history(batches, settings)
        with worded_refusals():
            if settings.time is None or not tables:
                pool, numbers = pool_tables(tables)
            else:
                timeline = Timeline(open_source(batches[0]), settings, MOST_VALUES)
                periods = timeline.numbers_in(column_named(tables[1], settings.time, "time"))
                pool, numbers = pool_periods(tables[1], periods)
            mechanism = Fitting(pool, numbers).mechanism
        warn(write_all(next((each.warnings for each in tables.values() if each.warnings), ())))
        used = {number for each in numbers for number in each}
        warn(
            cautions(
                mechanism,
                [n for n in range(1, len(batches) + 1) if n not in used and len(batches) > 1],
            )
        )
        plain = settings.to_dict()
        stored = {name: plain[name] for name in STORED_OPTIONS}
        return cls(mechanism, {k: v for k, v in stored.items() if v not in (None, [], {})})

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Baseline":
        return cls(*from_plain(stored, "The stored value"))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Baseline":
        name = os.fspath(path)
        try:
            content = Path(path).read_bytes()
        except OSError as error:
            template = "Cannot read the baseline {name}: {why}. Make one with {baseline()}."
            raise MissingnessError(say(template, name=name, why=error.strerror)) from error
        try:
            plain = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise MissingnessError(
                f"{name} is damaged or is not a baseline: it is not JSON ({error}). "
                "Restore it, or fit and save a new one."
            ) from error
        return cls(*from_plain(plain, name))

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes, as strict JSON."""
        return to_plain(self.mechanism, self.options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the baseline as JSON. If that fails, an earlier file stays whole."""
        text = to_text(self.to_dict())
        # A label read from broken bytes holds characters that only an escape can write.
        write_text(path, text.encode(errors="backslashreplace").decode() + "\n")

    def __repr__(self) -> str:
        return f"<{headline(self.mechanism)}>"

    def __str__(self) -> str:
        return str(write_baseline(self.mechanism))


@taking(DriftOptions)
def drift(data: Any, baseline: Baseline | str | os.PathLike[str], **options: Any) -> Result:
    """Test whether the holes in `data` arise as they did in `baseline`, or in the one at that path.

    The options that the baseline stores apply, unless others are passed.
    """
    chosen = {option: value for option, value in options.items() if value is not None}
    own = DriftOptions.parse(options)
    if isinstance(baseline, str | os.PathLike):
        baseline = Baseline.load(baseline)
    if not isinstance(baseline, Baseline):
        raise MissingnessError(
            f"baseline must be a Baseline or the path of one, not {type(baseline).__name__}. "
            "Make one with missingness.Baseline.fit(data)."
        )
    inherited = DriftOptions.parse(baseline.options)
    wanted = own.but(
        **{name: getattr(inherited, name) for name in baseline.options.keys() - chosen}
    )
    table, settings = read_batch(data, wanted, inherited, baseline.mechanism)
    result = decide(table, settings, partial(examine_batch, mechanism=baseline.mechanism))
    warn(result.warnings)
    return result
