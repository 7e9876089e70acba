"""Writes each package's __init__.pyi, from which editors and type checkers read the options.

python tests/stubs.py
"""

import inspect
import re
import textwrap
from pathlib import Path

import gx_missingness
import missingness
import pandera_checks
from gx_missingness.expectations import MissingnessExpectation
from missingness.api.calls import parameter_for

HEAD = """\
# Written by `python tests/stubs.py` from missingness/options.py. Do not edit.
import datetime
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self
"""
KEYWORD = inspect.Parameter.KEYWORD_ONLY
# The functions' own annotations name these in full.
FULL_NAME = re.compile(r"\b((?:[a-z_]+\.)+)[A-Z]\w+")
SHORTER = {
    r"\b(typing|collections\.abc)\.": "",
    r"\bBaseline\b": "missingness.api.baselines.Baseline",
    r"(missingness\.api\.baselines\.){2}": "missingness.api.baselines.",
}
GX_OPTIONS = {"severity": ("Literal['critical', 'warning', 'info']", "critical")}


def written(kind):
    text = kind if isinstance(kind, str) else inspect.formatannotation(kind)
    for long, short in SHORTER.items():
        text = re.sub(long, short, text)
    return text


def definition(name, parameters, returns, doc):
    lines = []
    for each in parameters:
        if each.kind is KEYWORD and "*" not in lines:
            lines.append("*")
        text = "**" * (each.kind is each.VAR_KEYWORD) + each.name
        text += f": {written(each.annotation)}" * (each.annotation is not each.empty)
        lines.append(text + f" = {each.default!r}" * (each.default is not each.empty))
    listed = "".join(f"    {each},\n" for each in lines)
    body = textwrap.indent(f'"""{doc}\n"""', "    ")
    return f"def {name}(\n{listed}) -> {written(returns)}:\n{body}\n"


def function(name, value):
    signature = inspect.signature(value)
    parameters = signature.parameters.values()
    return definition(name, parameters, signature.return_annotation, inspect.getdoc(value))


def subclass(name, base, method):
    body = textwrap.indent(f'"""{inspect.getdoc(base)}"""\n\n{method}', "    ")
    return f"class {name}({base.__module__}.{name}):\n{body}"


def expectation(name, value):
    """Any option may also be a suite parameter, which is a mapping."""
    own = [parameter_for(value.options, each) for each in value.options.names()]
    own = [each.replace(annotation=f"{each.annotation} | dict[str, str]") for each in own]
    if "baseline" in value.success_keys:
        own.insert(0, inspect.Parameter("baseline", KEYWORD, annotation="Any"))
    own += [
        inspect.Parameter(x, KEYWORD, annotation=y, default=z) for x, (y, z) in GX_OPTIONS.items()
    ]
    first = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    last = inspect.Parameter("gx_options", inspect.Parameter.VAR_KEYWORD, annotation="Any")
    doc = "\n".join(f"- {each}: {value.options.meaning(each)}" for each in value.options.names())
    # Some editors take a pydantic model's signature from its fields, and others from __init__.
    fields = [
        f"{x.name}: {x.annotation} = {x.default!r}\n"
        for x in own
        if x.name in value.options.names()
    ]
    method = definition("__init__", [first, *own, last], "None", doc)
    return subclass(name, value, "".join([*fields, "\n", method]))


def stub_of(package):
    imports, parts = [], []
    for name in sorted(package.__all__):
        value = getattr(package, name)
        if value is missingness.Baseline:
            fit = function("fit", value.fit.__func__).replace(
                "(\n", "(  # type: ignore[override]\n", 1
            )
            parts.append(subclass(name, value, f"@classmethod\n{fit}"))
        elif isinstance(value, type) and issubclass(value, MissingnessExpectation):
            parts.append(expectation(name, value))
        elif inspect.isfunction(value) and "__signature__" in vars(value):
            parts.append(function(name, value))
        else:
            imports.append(f"from {value.__module__} import {name} as {name}\n")
    body = "\n".join(parts)
    code = re.sub(r'(?s)""".*?"""', "", body)
    modules = sorted({f"import {each[:-1]}\n" for each in FULL_NAME.findall(code)})
    return f"{HEAD}\n{''.join([*modules, *imports])}\n__version__: str\n\n{body}"


STUBS = {
    Path(each.__file__).with_suffix(".pyi"): each
    for each in (missingness, gx_missingness, pandera_checks)
}

if __name__ == "__main__":
    for path, package in STUBS.items():
        path.write_text(stub_of(package))
