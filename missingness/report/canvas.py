"""What all plots share: size, colours, labels that stay text, and the way to SVG."""

import io
import re
import textwrap
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's blue and vermilion, which colour-blind readers tell apart.
BLUE, VERMILION = "#0072b2", "#d55e00"
INK, GREY, PALE = "#1c2530", "#5b6673", "#dfe4ea"
# Narrow enough to be read on a phone without zooming.
WIDTH = 4.8
ROW = 0.25
FONT = 9.5
LABEL_WIDTH = 26
LINE_WIDTH = 56


def canvas(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    axes = figure.subplots()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=FONT, colors=INK, pad=5)
    axes.set_axisbelow(True)
    return figure, axes


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def label_axis(axes: Axes, text: str) -> None:
    """Centred under the whole figure, where a long name has room."""
    axes.figure.supxlabel(shorten(text, LINE_WIDTH), fontsize=FONT, color=GREY, parse_math=False)


def label_right(axes: Axes, labels: Sequence[str]) -> None:
    side = axes.secondary_yaxis("right")
    side.spines[:].set_visible(False)
    side.set_yticks(range(len(labels)), labels, parse_math=False)
    side.tick_params(length=0, labelsize=FONT - 1, colors=GREY, pad=6)


def shorten(label: object, width: int = LABEL_WIDTH) -> str:
    """At most `width` narrow letters. The middle goes, since names often differ at the end."""
    text = "".join(
        " " if unicodedata.category(each) in ("Cc", "Cs") else each for each in str(label)
    )
    if text_width(text) <= width:
        return text
    return _start(text, width // 2) + "…" + _start(text[::-1], (width - 1) // 2)[::-1]


def wrap(text: str) -> str:
    """A title on two lines at most."""
    text = shorten(text, 2 * LINE_WIDTH - LABEL_WIDTH)
    return "\n".join(textwrap.wrap(text, LINE_WIDTH * len(text) // text_width(text)))


def shorten_all(labels: Iterable[object], width: int = LABEL_WIDTH) -> list[str]:
    """Labels that would look alike keep the part in which they differ."""
    whole = [str(label) for label in labels]
    short = [shorten(label, width) for label in whole]
    for clash in [text for text, count in Counter(short).items() if count > 1]:
        places = [place for place, text in enumerate(short) if text == clash]
        letters = zip(*(whole[place] for place in places), strict=False)
        shared = next((at for at, each in enumerate(letters) if len(set(each)) > 1), 0)
        if shared > width // 4:
            for place in places:
                short[place] = shorten("…" + whole[place][shared - width // 4 :], width)
    return short


def text_width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


def to_svg(figure: Figure) -> str:
    """Markup to stand inside HTML. Text stays text, so the browser finds a font for any script."""
    buffer = io.StringIO()
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "missingness", "svg.image_inline": True}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(buffer, format="svg", transparent=True, metadata=metadata)
    document = buffer.getvalue()
    opening, rest = document[document.index("<svg") :].split(">", 1)
    opening = re.sub(r' (xmlns[:\w]*|width|height)="[^"]*"', "", opening)
    # The ids of groups would repeat from one plot to the next.
    rest = re.sub(r'<g id="[^"]*"', "<g", rest)
    return f'{opening} style="--inches: {figure.get_figwidth():g}">{rest}'


def _start(text: str, width: int) -> str:
    text = text[:width]
    while text_width(text) > width:
        text = text[:-1]
    return text
