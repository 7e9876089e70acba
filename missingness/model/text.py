"""Text that knows where it names an option, so that the command can show a flag in its place."""

from collections.abc import Iterable
from dataclasses import dataclass
from string import Formatter
from typing import Any

MOST_NAMES = 8
CALLS = {
    "suggest": "missingness.suggest(data)",
    "baseline": "missingness.Baseline.fit(data).save(path)",
}


@dataclass(frozen=True)
class Option:
    """An option to pass. A `value` of `...` is left to the reader."""

    name: str
    value: Any
    written: str

    def __str__(self) -> str:
        return f"{self.name}={self.written}"


@dataclass(frozen=True)
class Call:
    """Another public function to use, by the name of its command."""

    command: str

    def __str__(self) -> str:
        return CALLS[self.command]


Part = str | Option | Call


class Text(str):
    """As a string, it names options as Python does."""

    parts: tuple[Part, ...] = ()

    @classmethod
    def of(cls, *pieces: Part) -> "Text":
        text = cls("".join(map(str, pieces)))
        text.parts = tuple(part for piece in pieces for part in parts_of(piece))
        return text


def parts_of(piece: Part) -> tuple[Part, ...]:
    return piece.parts if isinstance(piece, Text) else (piece,)


def say(template: str, /, **facts: Any) -> Text:
    """`str.format`, with these fields too:

    - `{columns:names}` lists names, as in "a, b and c".
    - `{exclude=}` is that option with the fact of its name, or with "..." if there is none.
    - `{max_rows=all}` is that option with a fixed word.
    - `{suggest()}` is a call of that function.
    """
    formatter, pieces = Formatter(), list[Part]()
    for literal, field, spec, conversion in formatter.parse(template):
        pieces.append(literal)
        if field is None:
            continue
        name, is_option, word = field.partition("=")
        if field.endswith("()"):
            pieces.append(Call(field.removesuffix("()")))
        elif is_option:
            pieces.append(_option(name, word, facts.get(name, ...), spec))
        elif spec == "names":
            pieces.append(join_names(facts[name]))
        elif isinstance(facts[name], Text) and not conversion:
            pieces.append(facts[name])
        else:
            pieces.append(format(formatter.convert_field(facts[name], conversion), spec or ""))
    return Text.of(*pieces)


def _option(name: str, word: str, value: Any, spec: str | None) -> Option:
    if word:
        return Option(name, word, f'"{word}"')
    if value is ...:
        return Option(name, value, "[...]")
    return Option(name, value, format(value, spec) if spec else repr(value))


def joined(texts: Iterable[str], separator: str = " ") -> Text:
    return Text.of(*[piece for text in texts for piece in (separator, text)][1:])


def join_names(names: Iterable[object], most: int = MOST_NAMES) -> str:
    """Names as a sentence lists them: "a, b and c"."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)
