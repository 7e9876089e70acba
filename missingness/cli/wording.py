"""The functions' advice in the command's own terms: exclude=['a'] becomes --exclude a."""

import ast
import csv
import io
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from missingness.impact_settings import ImpactOptions
from missingness.settings import OPTIONS

_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_INSIDE = rf"""(?:{_STRING}|[^'"{{}}\[\]])"""
_LIST = rf"\[{_INSIDE}*\]"
_VALUE = rf"{_STRING}|{_LIST}|\{{(?:{_LIST}|{_INSIDE})*\}}|\d+(?:\.\d+)?(?:e-\d+)?|\.\.\."
_OPTIONS = "|".join([*OPTIONS["mi_mcar"], "target", *ImpactOptions.__annotations__])
KEYWORD = re.compile(rf"(?<![^\s(])({_OPTIONS})=({_VALUE})(?![\w/]|\.\w)")
COMMANDS = {
    "missingness.suggest(data)": "suggest FILE",
    "missingness.Baseline.fit(data).save(path)": "baseline FILE -o PATH",
}


def in_flags(text: str) -> str:
    def translate(match: re.Match[str]) -> str:
        try:
            return as_flags(match[1], ast.literal_eval(match[2]))
        except (ValueError, SyntaxError):
            return match[0]

    for call, command in COMMANDS.items():
        text = text.replace(call, f"`missingness {command}`")
    return KEYWORD.sub(translate, text)


def as_flags(option: str, value: Any) -> str:
    """An option as it can be pasted into a shell."""
    flag = f"--{option.replace('_', '-')}"
    if value in (..., [...]):
        return flag
    if isinstance(value, Mapping):
        arguments = [f"{column}={_joined(items)}" for column, items in value.items()]
    else:
        arguments = [_joined(value) if isinstance(value, list | tuple) else str(value)]
    return " ".join(f"{flag} {shlex.quote(argument)}" for argument in arguments)


def _joined(items: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(items)
    return line.getvalue()
