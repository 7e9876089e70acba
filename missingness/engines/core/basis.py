"""Binnings as numeric features. A hole always scores zero, the mean of the known values."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from missingness.engines.core.binning import Binning, in_content_order
from missingness.model.table import Array

# Limits on work. A term for a rarer label would be far from normal.
MOST_TERMS = 96
TERMS_PER_CATEGORY = 4
RAREST_TERM = 0.04
MOST_LEVELS = 24
# Every scan of a table asks for the same terms.
_SCORES: "WeakKeyDictionary[Binning, list[Array]]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Term:
    """One bounded score per bin of a binning, and a last one for its holes."""

    binning: Binning
    scores: Array

    @property
    def is_rank(self) -> bool:
        return self.binning.ordered and not self.scores[-1]

    def at(self, rows: Array | slice) -> Array:
        return np.asarray(self.scores.take(self.binning.bins[rows]))


def main_terms(binnings: Sequence[Binning]) -> list[Term]:
    """The terms whose products are worth trying: ranks, and the common categories."""
    if (
        len(binnings) * TERMS_PER_CATEGORY > MOST_TERMS
        and sum(map(len, map(_terms_of, binnings))) > MOST_TERMS
    ):
        binnings = in_content_order(binnings)
    ranked = [
        (place, term) for binning in binnings for place, term in enumerate(_terms_of(binning))
    ]
    return [term for _, term in sorted(ranked, key=lambda each: each[0])[:MOST_TERMS]]


def hole_terms(binnings: Sequence[Binning]) -> list[Term]:
    """Flags for the holes of columns: where one is missing, the others may count differently."""
    terms = []
    for binning in {binning.column: binning for binning in binnings}.values():
        share = 1 - binning.column.filled / len(binning.bins)
        if RAREST_TERM <= share <= 1 - RAREST_TERM:
            flag = (np.arange(binning.size + 1) == binning.size) - share
            terms.append(Term(binning, (flag / np.sqrt(share * (1 - share))).astype(np.float32)))
    return terms[: MOST_TERMS // 3]


def _terms_of(binning: Binning) -> list[Term]:
    if binning not in _SCORES:
        _SCORES[binning] = _scores_of(binning)
    return [Term(binning, scores) for scores in _SCORES[binning]]


def _scores_of(binning: Binning) -> list[Array]:
    shares = binning.counts / binning.counts.sum()
    if shares.max() > 1 - RAREST_TERM:
        return []
    if binning.ordered:
        lines = binning.ranks[None]
    else:
        common = np.argsort(-shares, kind="stable")[
            : 1 if binning.size == 2 else TERMS_PER_CATEGORY
        ]
        lines = np.arange(binning.size) == common[shares[common] >= RAREST_TERM, None]
    return list(_standardise(binning, lines))


def straight(binning: Binning) -> Array:
    """Features by bin: a normal score, or a flag for each common category."""
    if binning.ordered:
        return _standardise(binning, binning.scores[None])
    return flags(binning, MOST_LEVELS)


def flags(binning: Binning, most: int) -> Array:
    groups = binning.coarse(most)
    lines = groups == np.arange(1 if binning.size == 2 else groups.max() + 1)[:, None]
    return _centre(binning, lines)


def curves(binning: Binning, knots: int) -> Array:
    """Features by bin that bend at `knots` places, with the straight line taken out."""
    scores = binning.scores
    if binning.size <= knots + 2:
        at = scores
    else:
        # Knots follow the rows, and also reach into the tails.
        by_rows = np.interp(np.linspace(0, 1, knots + 2), binning.ranks, scores)
        at = (by_rows + np.linspace(scores[0], scores[-1], knots + 2)) / 2
    tents = _centre(binning, np.array([np.interp(scores, at, line) for line in np.eye(len(at))]))
    line = _standardise(binning, scores[None])
    shares = np.append(binning.counts, 0) / binning.counts.sum()
    return np.asarray(tents - (tents * shares) @ line.T * line, dtype=np.float32)


def _centre(binning: Binning, lines: Array) -> Array:
    centred = np.zeros((len(lines), binning.size + 1), dtype=np.float32)
    centred[:, :-1] = lines - (lines @ binning.counts / binning.counts.sum())[:, None]
    return centred


def _standardise(binning: Binning, lines: Array) -> Array:
    centred = _centre(binning, lines)
    spread = np.sqrt(centred[:, :-1] ** 2 @ binning.counts / binning.counts.sum())
    return np.asarray(centred / spread[:, None], dtype=np.float32)
