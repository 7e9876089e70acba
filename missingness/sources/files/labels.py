"""Labels that differ only in how they were typed."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from missingness.model.table import Array

# Past these, letter case can be all that tells two codes apart.
MOST_LABELS = 200
SHORTEST_WORD = 3


def loosely(name: str) -> str:
    """A column name without its letter case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def respellings(labels: Sequence[str], counts: Array) -> dict[str, str]:
    """Maps "dream" and "Dream." to "Dream", if that is the commonest of them."""
    alike = defaultdict(list)
    for label, count in zip(labels, counts, strict=True):
        word = label.casefold().removesuffix(".")
        if len(word) >= SHORTEST_WORD and not any(map(str.isdigit, word)):
            alike[word].append((-count, label))
    return {label: min(group)[1] for group in alike.values() for _, label in sorted(group)[1:]}
