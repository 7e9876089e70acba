"""A memory: a baseline, with a journal of what the runs have seen."""

from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from missingness.errors import MissingnessError
from missingness.model.counts import History
from missingness.options import MonitorOptions
from missingness.stored.fields import Label, StoredValue, Whole
from missingness.stored.reading import from_plain, parsed
from missingness.stored.writing import stored_options, to_file, to_plain

# The options under which counts mean something else.
BINDING = "time", "period", "timezone", "missing_values", "not_missing", "group"


class Visit(BaseModel, defer_build=True):
    """The most `rows` that a period has had, and the `night` on which `columns` were judged again.

    A night is the start of its tested period.
    """

    start: StoredValue
    rows: Whole
    night: Label = ""
    columns: list[Label] = []


class Journal(BaseModel, defer_build=True):
    """`timeless` has the rows without a time: before the latest night, and on it.

    The first run found the `late` columns, the `clocks`, and those that are `steady` in a period.
    """

    options: dict[str, Any]
    visits: list[Visit]
    late: dict[Label, Whole] = {}
    clocks: list[Label] = []
    steady: list[Label] = []
    timeless: tuple[Whole, Whole] = (0, 0)


@dataclass(frozen=True)
class Memory:
    """The journal has a visit for each period of the history."""

    history: History
    journal: Journal

    @classmethod
    def read(cls, content: bytes, settings: MonitorOptions) -> Self:
        name = str(settings.memory)
        history, _ = from_plain(plain := parsed(content, name), name)
        try:
            journal = Journal.model_validate(plain.get("memory"))
        except ValidationError:
            journal = None
        if journal is None or len(journal.visits) != len(history.counts.periods):
            raise MissingnessError(
                f"{name} is a baseline, but no memory or a damaged one. Pass another path."
            )
        for option, value in binding(settings).items():
            if (old := journal.options.get(option)) != value:
                raise MissingnessError(
                    f"The memory {name} was made with {option}={old!r}, not {value!r}. Pass the "
                    "same, or another path to start a new memory from the table."
                )
        return cls(history, journal)

    def text(self, settings: MonitorOptions) -> str:
        plain = to_plain(self.history, stored_options(settings))
        return to_file(plain | {"memory": self.journal.model_dump(exclude_defaults=True)})


def binding(settings: MonitorOptions) -> dict[str, Any]:
    plain = settings.to_dict() | {"time": str(settings.time)}
    return {name: plain[name] or None for name in BINDING}
