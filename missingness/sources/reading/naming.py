"""Matching the column names in the options with those of a source."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from missingness.columns.nested import Layout
from missingness.errors import MissingnessError, unknown_name
from missingness.model.plain import Name
from missingness.model.table import without_clock_part
from missingness.model.text import say
from missingness.options import Options

MOST_COLUMNS = 5_000


def resolve_names(settings: Options, layout: Layout[Any]) -> tuple[Options, list[Name]]:
    """`settings` with each name as the source spells it, and the columns to read.

    To name a parent is to name its fields.
    """
    names = [name for name, _ in layout.columns]
    fields: dict[Name, list[Name]] = {}
    for child, parent in reversed(list(layout.parents.items())):
        fields[parent] = [child, *fields.get(child, ()), *fields.get(parent, ())]
    # Stored suites turn the column 0 into "0", so names are matched by their text.
    by_text = layout.aliases | {str(name): name for name in names}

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

    # A field that an option names outlives the exclusion of its parent.
    lists = settings.given.values() if isinstance(settings.given, Mapping) else [settings.given]
    named = {target, group, *(settings.columns or ())}
    named |= {
        each for listed in lists for name in listed for each in (name, without_clock_part(name)[0])
    }
    ignored |= {each for name in exclude for each in fields.get(name, ()) if each not in named}

    def with_fields(listed: Iterable[Name]) -> tuple[Name, ...]:
        every = (each for name in listed for each in (name, *fields.get(name, ())))
        return tuple(
            each
            for each in dict.fromkeys(every)
            if each not in ignored and each not in (target, group)
        )

    def for_fields(option: str, lists: Mapping[Name, tuple[Any, ...]]) -> dict[Name, Any]:
        merged: dict[Name, tuple[Any, ...]] = {}
        for name, listed in lists.items():
            for each in (found := find(option, name), *fields.get(found, ())):
                merged[each] = (*merged.get(each, ()), *listed)
        return merged

    def causes(listed: tuple[Name, ...]) -> tuple[Name, ...]:
        def cause(name: Name) -> Name:
            column, part = without_clock_part(name)
            if str(name) not in by_text and part:
                return f"{ordinary('given', column)}:{part}"
            return ordinary("given", name)

        return with_fields(map(cause, listed))

    given: Any = settings.given
    values: Any = settings.missing_values
    if isinstance(settings.not_missing, Mapping):
        for name in settings.not_missing:
            find("not_missing", name)
    if (time := getattr(settings, "time", None)) is not None:
        settings = settings.but(time=ordinary("time", time))
    if isinstance(delays := getattr(settings, "delay", None), Mapping):
        listed = for_fields("delay", {name: (each,) for name, each in delays.items()})
        settings = settings.but(delay={name: max(each) for name, each in listed.items()})
    resolved = settings.but(
        target=target,
        group=group,
        exclude=exclude,
        personal=(*for_fields("personal", dict.fromkeys(settings.personal, ())),),
        not_personal=(*for_fields("not_personal", dict.fromkeys(settings.not_personal, ())),),
        columns=settings.columns
        and with_fields(ordinary("columns", name) for name in settings.columns),
        given=for_fields("given", {name: causes(each) for name, each in given.items()})
        if isinstance(given, Mapping)
        else causes(given),
        missing_values=for_fields("missing_values", values)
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
            say(
                "The table has {count:,} columns, and the limit is {limit:,}. "
                "Pass {exclude=} for those that cannot explain a missing value.",
                count=len(names),
                limit=MOST_COLUMNS,
            )
        )
    if not set(names) - reserved:
        raise MissingnessError("The table has no columns to test. Check the source and exclude.")
