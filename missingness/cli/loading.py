"""From a file and the flags to a frame and the functions' options."""

import csv
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

from missingness.cli.flags import READING
from missingness.errors import MissingnessError, unknown_name
from missingness.model.table import without_clock_part
from missingness.sources.files import Hints, Loaded, Sheet, Spelling, interpret, open_file
from missingness.sources.files.formats import STANDARD_INPUT
from missingness.sources.files.labels import loosely
from missingness.sources.files.sheet import latest_tab, writable

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
CHOICES = {"decimal": (".", ","), "date_order": ("dmy", "mdy")}


@dataclass(frozen=True)
class Input:
    """`inherited` holds the options that a baseline brings, as far as they fit this file."""

    name: str
    file: Loaded
    options: dict[str, Any]
    inherited: dict[str, Any]


def load(
    path: str,
    flags: Mapping[str, Any],
    known: Sequence[str] = (),
    stored: Mapping[str, Any] | None = None,
    only_model: bool = False,
) -> Input:
    """Read the file, with its names spelt as the `known` ones and a baseline's `stored` options.

    `only_model` leaves alone all columns but the target and the predictors.
    """
    flags = {name: value for name, value in flags.items() if value not in (None, [], ())}
    for name, choices in CHOICES.items():
        if flags.get(name, choices[0]) not in choices:
            raise unknown_name(f"value of --{name.replace('_', '-')}", flags[name], choices)
    layout = _layout(flags)
    shown = "standard input" if path == STANDARD_INPUT else path
    latest_tab.set("")
    with _reading(shown):
        sheet = open_file(path, layout)
    sheet.rename(_Names(sheet.names).respellings(known))
    names = _Names(sheet.names)
    options = _options(flags, names)
    inherited = _inherited(stored or {}, set(sheet.names))
    chosen = inherited | options
    ignored = _excluded(sheet, chosen)
    if only_model:
        ignored = set(sheet.names) - {options["target"], *options["predictors"]}
    text = {names.find("text", name) for name in names.listed(flags.get("text", ()))}
    spelling = Spelling(
        missing=_for_each(sheet, chosen.get("missing_values", [])),
        not_missing=_for_each(sheet, chosen.get("not_missing", [])),
        text=[name for name in sheet.names if text.intersection(sheet.lineage(name))],
        ignored=ignored,
        decimal=flags.get("decimal"),
        date_order=flags.get("date_order"),
    )
    with _reading(shown):
        return Input(Path(shown).name, interpret(sheet, spelling), options, inherited)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except MissingnessError as error:
        raise MissingnessError(f"Cannot read {name}: {error}") from error


def _inherited(stored: Mapping[str, Any], present: set[str]) -> dict[str, Any]:
    def of_present(values: Any) -> Any:
        is_by_column = isinstance(values, Mapping)
        return (
            {name: values[name] for name in values if name in present} if is_by_column else values
        )

    return {
        **{
            option: of_present(stored.get(option, []))
            for option in ("missing_values", "not_missing")
        },
        "exclude": [name for name in map(str, stored.get("exclude", ())) if name in present],
        "group": stored.get("group") if str(stored.get("group")) in present else None,
    }


def _layout(flags: Mapping[str, Any]) -> Hints:
    separator = SEPARATOR_NAMES.get(flags.get("separator", ""), flags.get("separator"))
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise MissingnessError(f"--separator must be one character, or tab, not {separator!r}.")
    if flags.get("header_line", 0) < 0:
        raise MissingnessError("--header-line must be a line number, or 0 for no header.")
    return Hints(separator, flags.get("encoding"), flags.get("sheet"), flags.get("header_line"))


def _options(flags: Mapping[str, Any], names: "_Names") -> dict[str, Any]:
    options = {}
    for option, value in flags.items():
        if option in ("target", "group", "time"):
            options[option] = names.find(option, value)
        elif option in ("columns", "exclude", "predictors", "sweep", "personal", "not_personal"):
            value = [names.find(option, name) for name in names.listed(value)]
        elif option == "odds":
            value = [_ratio(item) for each in value for item in _split(each)]
        elif option in ("given", "missing_values", "not_missing"):
            value = names.per_column(option, value)
            value = _with_all(value) if option == "not_missing" else value
        elif option == "delay":
            value = _delays(names.per_column(option, value))
        elif option == "accept":
            value = [entry for each in value for entry in _entries(each)]
        elif (
            option == "max_rows" and (digits := value.replace(",", "").replace("_", "")).isdecimal()
        ):
            value = int(digits)
        if option not in READING:
            options.setdefault(option, value)
    return options


def _delays(listed: Any) -> Any:
    """A column's own comes last. What is no number is left for the option to refuse."""
    if isinstance(listed, dict):
        return {name: _delays(each) for name, each in listed.items()}
    text = ",".join(listed if "=" in "".join(listed) else listed[-1:])
    return int(text) if text.isdecimal() else text


def _with_all(kept: Any) -> Any:
    if isinstance(kept, dict):
        return {name: _with_all(values) for name, values in kept.items()}
    return "all" if "all" in kept else kept


def _entries(argument: str) -> list[Any]:
    """From JSON, or from the file that holds it."""
    try:
        is_json = argument.lstrip().startswith(("{", "["))
        entries = json.loads(argument if is_json else Path(argument).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise MissingnessError(
            f"--accept takes an entry as JSON, or a file with a list of them: {error}"
        ) from error
    return entries if isinstance(entries, list) else [entries]


class _Names:
    """The file's column names, which flags may spell in any letter case."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._alike: dict[str, set[str]] = {}
        for name in names:
            self._alike.setdefault(loosely(name), set()).add(name)

    def match(self, name: str) -> str | None:
        alike = self._alike.get(loosely(name), set())
        return name if name in alike else min(alike) if len(alike) == 1 else None

    def respellings(self, others: Sequence[str]) -> dict[str | None, str]:
        return {self.match(name): name for name in others if self.match(name) not in others}

    def find(self, option: str, name: str) -> str:
        found = self.match(name)
        if found is None:
            raise unknown_name(f"column in --{option.replace('_', '-')}", name, self._names)
        return found

    def listed(self, arguments: Sequence[str]) -> list[str]:
        """Arguments split at their commas, unless one is a column's whole name."""
        return [
            item
            for each in arguments
            for item in ([each] if self.match(each) else _split(each))
            if item
        ]

    def per_column(self, option: str, arguments: Sequence[str]) -> Any:
        """A list from `a,b`, or a list for each column once an argument is `column=a,b`."""
        for_all: list[str] = []
        own: dict[str, list[str]] = {}
        for argument in arguments:
            cuts = [at for at, letter in enumerate(argument) if letter == "="]
            cut = next((at for at in cuts if self.match(argument[:at])), cuts[0] if cuts else None)
            if cut is None or argument.startswith('"') or self.match(argument):
                chosen, items = for_all, argument
            else:
                chosen = own.setdefault(self.find(option, argument[:cut]), [])
                items = argument[cut + 1 :]
            listed = self.listed([items])
            chosen += [self.match(each) or each for each in listed] if option == "given" else listed
        if not own:
            return for_all
        return {name: [*for_all, *own.get(name, ())] for name in (self._names if for_all else own)}


def _for_each(sheet: Sheet, option: Any) -> dict[str, Any]:
    """An option's values for each column. A field takes those of its parents too."""
    if not isinstance(option, dict):
        return dict.fromkeys(sheet.names, option)
    return {
        name: "all"
        if option.get(name) == "all"
        else [value for each in sheet.lineage(name) for value in option.get(each, ())]
        for name in sheet.names
    }


def _excluded(sheet: Sheet, options: Mapping[str, Any]) -> set[str]:
    """The excluded columns, with those of their fields that no other option asks for."""
    excluded = set(options.get("exclude", ()))
    given = _for_each(sheet, options.get("given", []))
    asked = {options.get("target"), options.get("group"), *options.get("columns", ())}
    asked |= {
        each for cause in chain(*given.values()) for each in (cause, without_clock_part(cause)[0])
    }
    within = {name for name in sheet.names if excluded.intersection(sheet.lineage(name))}
    return excluded | {name for name in within if asked.isdisjoint(sheet.lineage(name))}


def _ratio(text: str) -> float:
    try:
        return float(Fraction(text))
    except (ValueError, ZeroDivisionError) as error:
        raise MissingnessError(f"--odds must list numbers, such as 1/2,2, not {text!r}.") from error


def _split(argument: str) -> list[str]:
    rows = csv.reader(writable(argument).splitlines(), skipinitialspace=True)
    return [item.strip() for row in rows for item in row]
