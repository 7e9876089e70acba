"""Views as numeric features. A hole always scores zero, the mean of the known values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines.views import View, in_content_order
from missingness.table import Array

MOST_TERMS = 96
TERMS_PER_CATEGORY = 4
RAREST_TERM = 0.04
MOST_LEVELS = 24


@dataclass(frozen=True, eq=False)
class Term:
    """One bounded score per bin of a view, and a last one for its holes."""

    view: View
    scores: Array

    @property
    def is_rank(self) -> bool:
        return self.view.ordered and not self.scores[-1]

    def at(self, rows: Array | slice) -> Array:
        return np.asarray(self.scores.take(self.view.bins[rows]))


def main_terms(views: Sequence[View]) -> list[Term]:
    """The terms whose products are worth trying: ranks, and the common categories."""
    if (
        len(views) * TERMS_PER_CATEGORY > MOST_TERMS
        and sum(map(len, map(_terms_of, views))) > MOST_TERMS
    ):
        views = in_content_order(views)
    ranked = [(place, term) for view in views for place, term in enumerate(_terms_of(view))]
    return [term for _, term in sorted(ranked, key=lambda each: each[0])[:MOST_TERMS]]


def hole_terms(views: Sequence[View]) -> list[Term]:
    """Flags for the holes of columns: where one is missing, the others may count differently."""
    terms = []
    for view in {view.column: view for view in views}.values():
        share = 1 - view.column.filled / len(view.bins)
        if RAREST_TERM <= share <= 1 - RAREST_TERM:
            flag = (np.arange(view.size + 1) == view.size) - share
            terms.append(Term(view, (flag / np.sqrt(share * (1 - share))).astype(np.float32)))
    return terms[: MOST_TERMS // 3]


def _terms_of(view: View) -> list[Term]:
    shares = view.counts / view.counts.sum()
    if shares.max() > 1 - RAREST_TERM:
        return []
    if view.ordered:
        lines = view.ranks[None]
    else:
        common = np.argsort(-shares, kind="stable")[: 1 if view.size == 2 else TERMS_PER_CATEGORY]
        lines = np.arange(view.size) == common[shares[common] >= RAREST_TERM, None]
    return [Term(view, scores) for scores in _standardise(view, lines)]


def straight(view: View) -> Array:
    """Features by bin: a normal score, or a flag for each common category."""
    if view.ordered:
        return _standardise(view, view.scores[None])
    return flags(view, MOST_LEVELS)


def flags(view: View, most: int) -> Array:
    groups = view.coarse(most)
    lines = groups == np.arange(1 if view.size == 2 else groups.max() + 1)[:, None]
    return _centre(view, lines)


def curves(view: View, knots: int) -> Array:
    """Features by bin that bend at `knots` places, with the straight line taken out."""
    scores = view.scores
    if view.size <= knots + 2:
        at = scores
    else:
        # Knots follow the rows, and also reach into the tails.
        by_rows = np.interp(np.linspace(0, 1, knots + 2), view.ranks, scores)
        at = (by_rows + np.linspace(scores[0], scores[-1], knots + 2)) / 2
    tents = _centre(view, np.array([np.interp(scores, at, line) for line in np.eye(len(at))]))
    line = _standardise(view, scores[None])
    shares = np.append(view.counts, 0) / view.counts.sum()
    return np.asarray(tents - (tents * shares) @ line.T * line, dtype=np.float32)


def _centre(view: View, lines: Array) -> Array:
    centred = np.zeros((len(lines), view.size + 1), dtype=np.float32)
    centred[:, :-1] = lines - (lines @ view.counts / view.counts.sum())[:, None]
    return centred


def _standardise(view: View, lines: Array) -> Array:
    centred = _centre(view, lines)
    spread = np.sqrt(centred[:, :-1] ** 2 @ view.counts / view.counts.sum())
    return np.asarray(centred / spread[:, None], dtype=np.float32)
