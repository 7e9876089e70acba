"""A result as a notebook shows it."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape


def page(heading: str, *blocks: str) -> str:
    """`blocks` are HTML. The classes keep notebooks from reading a $ in a name as mathematics."""
    title = f"<p><strong>{escape(heading)}</strong></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{title}{"".join(blocks)}</div>'


def each_in(tag: str, texts: Iterable[object], attributes: str = "") -> str:
    return "".join(f"<{tag}{attributes}>{escape(str(text))}</{tag}>" for text in texts)


def folded(title: str, text: str) -> str:
    return f"<details><summary>{escape(title)}</summary>{each_in('code', [text])}</details>"


def lists(sections: Mapping[str, Sequence[str]]) -> str:
    return "".join(f"{each_in('p', [x])}<ul>{each_in('li', sections[x])}</ul>" for x in sections)


def table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Nothing, if it has no rows."""
    left = ' style="text-align:left"'
    body = "".join(f"<tr>{each_in('td', row, left)}</tr>" for row in rows)
    top = f"<thead><tr>{each_in('th', head, left)}</tr></thead>"
    return f"<table>{top}<tbody>{body}</tbody></table>" if rows else ""
