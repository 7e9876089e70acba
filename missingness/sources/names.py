"""Matching the column names in the options with those of a source."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from missingness.errors import MissingnessError, unknown_name
from missingness.settings import Name, Settings
from missingness.table import CLOCK_PARTS

MOST_COLUMNS = 5_000


def resolve_names(settings: Settings, names: Iterable[Name]) -> tuple[Settings, list[Name]]:
    """`settings` with each name as the source spells it, and the columns to read."""
    names = list(names)
    # Stored suites turn the column 0 into "0", so names are matched by their text.
    by_text = {str(name): name for name in names}

    def find(option: str, name: Name) -> Name:
        if str(name) not in by_text:
            raise unknown_name(f"column in {option}", name, names)
        return by_text[str(name)]

    exclude = tuple(find("exclude", name) for name in settings.exclude)
    ignored = set(exclude)

    def usable(option: str, name: Name) -> Name:
        found = find(option, name)
        if found in ignored:
            raise MissingnessError(f"{found!r} is in both {option} and exclude. Choose one.")
        return found

    target = None if settings.target is None else usable("target", settings.target)
    group = None if settings.group is None else usable("group", settings.group)
    if target is not None and target == group:
        raise MissingnessError(f"{target!r} cannot be both the target and the group.")

    def ordinary(option: str, name: Name) -> Name:
        found = usable(option, name)
        if found in (target, group):
            role = "target" if found == target else "group"
            raise MissingnessError(f"{found!r} is the {role}, so it cannot be in {option}.")
        return found

    def causes(listed: tuple[Name, ...]) -> tuple[Name, ...]:
        def cause(name: Name) -> Name:
            column, _, part = str(name).rpartition(":")
            if str(name) not in by_text and part in CLOCK_PARTS:
                return f"{ordinary('given', column)}:{part}"
            return ordinary("given", name)

        return tuple(map(cause, listed))

    given: Any = settings.given
    values: Any = settings.missing_values
    resolved = replace(
        settings,
        target=target,
        group=group,
        exclude=exclude,
        columns=settings.columns and tuple(ordinary("columns", name) for name in settings.columns),
        given={find("given", name): causes(each) for name, each in given.items()}
        if isinstance(given, Mapping)
        else causes(given),
        missing_values={find("missing_values", name): each for name, each in values.items()}
        if isinstance(values, Mapping)
        else values,
    )
    wanted = [name for name in names if name not in ignored]
    _check_wanted(wanted, reserved={target, group})
    return resolved, wanted


def _check_wanted(names: list[Name], reserved: set[Name | None]) -> None:
    if repeated := [text for text, count in Counter(map(str, names)).items() if count > 1]:
        raise MissingnessError(
            f"Column names repeat: {', '.join(map(repr, repeated))}. "
            "Rename or drop the copies, or list the names in exclude."
        )
    if len(names) > MOST_COLUMNS:
        raise MissingnessError(
            f"The table has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Pass exclude=[...] for those that cannot explain a hole."
        )
    if not set(names) - reserved:
        raise MissingnessError("The table has no columns to test. Check the source and exclude.")
