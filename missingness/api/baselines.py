"""Baselines, and the test of a batch against one."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from missingness.api.calls import taking, warn
from missingness.api.fitting import fit
from missingness.engines.history.batch import Batch
from missingness.engines.history.fitting import causes_of
from missingness.errors import MissingnessError
from missingness.model.counts import History
from missingness.model.text import say
from missingness.options import BaselineOptions, DriftOptions
from missingness.results import Result
from missingness.sources.opening import open_source
from missingness.sources.reading.batches import read_batch, read_history, unwatched
from missingness.sources.reading.counting import counted
from missingness.stored.atomic import write_text
from missingness.stored.places import open_file
from missingness.stored.reading import from_plain, parsed
from missingness.stored.writing import stored_options, to_file, to_plain
from missingness.verdict.decision import decide
from missingness.wording.baselines import cautions, headline, write_baseline
from missingness.wording.notes import worded_refusals, write_all


@dataclass(frozen=True, eq=False)
class Baseline:
    """How values go missing in accepted data. Make one with `fit` or `load`, for `drift`.

    >>> missingness.Baseline.fit(credit).save("credit.json")
    >>> missingness.Baseline.load("credit.json")
    <Baseline of 4,454 rows and 14 columns>
    """

    history: History
    options: Mapping[str, Any]

    @classmethod
    @taking(BaselineOptions)
    def fit(cls, data: Any, **options: Any) -> Self:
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
            history = fit(batches, tables, settings)
        warn(write_all(next((each.warnings for each in tables.values() if each.warnings), ())))
        warn(cautions(history, [x for x in range(1, len(batches) + 1) if x not in tables]))
        return cls(history, stored_options(settings))

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(*from_plain(stored, "The stored value"))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From a path, or from a URL as `memory` takes it."""
        name = os.fspath(path)
        if (content := open_file(name).content) is None:
            template = "Cannot read the baseline {name}: no such file. Make one with {baseline()}."
            raise MissingnessError(say(template, name=name))
        return cls(*from_plain(parsed(content, name), name))

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes, as strict JSON."""
        return to_plain(self.history, self.options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the baseline as JSON. If that fails, an earlier file stays whole."""
        write_text(path, to_file(self.to_dict()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Baseline) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(headline(self.history))

    def __repr__(self) -> str:
        return f"<{headline(self.history)}>"

    def __str__(self) -> str:
        return str(self.description)

    @property
    def description(self) -> str:
        """Each column's rate and its clear causes, and the batches that were left out."""
        history = self.history
        return write_baseline(history, {name: causes_of(history, name) for name in history.columns})


@taking(DriftOptions)
def drift(data: Any, baseline: Baseline | str | os.PathLike[str], **options: Any) -> Result:
    """Test whether values go missing in `data` as in `baseline`, or in the one at that path.

    The options that the baseline stores apply, unless others are passed.

    >>> missingness.drift(credit[1::2], missingness.Baseline.fit(credit[::2])).passed
    True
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
    source, history = open_source(data), baseline.history
    table, settings = read_batch(source, wanted, inherited, history.columns)
    table = replace(table, warnings=(*table.warnings, *unwatched(table, settings, history.columns)))
    batch = Batch(history, table, settings, partial(counted, table, count=source.count))
    result = decide(table, settings, batch.examine)
    warn(result.warnings)
    return result
