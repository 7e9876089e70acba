"""The functions' advice in the command's own terms: exclude=['a'] becomes --exclude a."""

import csv
import io
import json
import shlex
from collections.abc import Mapping
from typing import Any

from missingness.model.text import Call, Option, Part, parts_of

COMMANDS = {"suggest": "suggest FILE", "baseline": "baseline FILE -o PATH"}


def in_flags(text: str) -> str:
    return "".join(
        f"`{as_command(part)}`" if isinstance(part, Call) else as_command(part)
        for part in parts_of(text)
    )


def as_command(part: Part) -> str:
    if isinstance(part, Option):
        return as_flags(part.name, part.value)
    return f"missingness {COMMANDS[part.command]}" if isinstance(part, Call) else part


def as_flags(option: str, value: Any) -> str:
    """An option as it can be pasted into a shell."""
    flag = f"--{option.replace('_', '-')}"
    if value is ...:
        return flag
    if option == "accept":
        arguments = [json.dumps(each, ensure_ascii=False) for each in value]
    elif isinstance(value, Mapping):
        arguments = [f"{column}={_joined(items)}" for column, items in value.items()]
    else:
        arguments = [_joined(value)]
    return " ".join(f"{flag} {shlex.quote(argument)}" for argument in arguments)


def _joined(items: Any) -> str:
    if not isinstance(items, list | tuple):
        return str(items)
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(items)
    return line.getvalue()
