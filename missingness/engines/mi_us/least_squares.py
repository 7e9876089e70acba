"""Many regressions on one design, each without a few of its blocks, from one Gram matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from missingness.engines.core.binning import cell_means
from missingness.engines.core.tails import TINY
from missingness.engines.nuisance.model import Nuisance
from missingness.engines.nuisance.normal_equations import (
    FAINT_RIDGE,
    gram,
    inverse_root,
    sums_by_level,
)
from missingness.model.table import Array

# A term is kept if it lowers the error, which it does from a t-score of 1.
CAUSE_Z = 1.0
# Limits on work.
MOST_CAUSES = 120
FEW_FEATURES = 20
CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Solution:
    """The regressions of some `lines`. `scores` are t-scores but for the size of the residuals."""

    lines: Sequence[int]
    slopes: Array
    scores: Array
    spare: float


class LeastSquares:
    """The design is never held whole. The factor's effects are removed unshrunk, level by level."""

    def __init__(
        self, nuisance: Nuisance, lines: Sequence[Array], with_factor: bool = True
    ) -> None:
        self.nuisance, self.lines, self.blocks = nuisance, lines, nuisance.block_of_feature
        self.factor = nuisance.levels(nuisance.rows) if with_factor else None
        self.means = np.array([line.mean() for line in lines], dtype=np.float32)
        size, rows = len(self.blocks), len(nuisance.weights)
        self.gram, self.moments = np.zeros((size, size)), np.zeros((size, len(lines)))
        self.variances = np.array([line.var() for line in lines])
        for span in nuisance.spans():
            features = nuisance.features(span)
            self.gram += gram(features)
            self.moments += features @ self._centred(range(len(lines)), span).T
        self.spare = float(rows)
        if self.factor is not None:
            self._remove_levels(self.factor)
        ridge = (
            FAINT_RIDGE * np.abs(np.diag(self.gram))
            + 1e-3
            + 1e-6 * rows * (self.factor is not None)
        )
        root = inverse_root(self.gram + np.diag(ridge))
        self.inverse = root.T @ root
        self.spare -= float((self.inverse * self.gram).sum())
        self.slopes = self.inverse @ self.moments

    def solve(self, lines: Sequence[int], dropped: Array) -> Solution:
        """Leaving blocks out needs no new fit: their part is put back."""
        features = np.flatnonzero(dropped[self.blocks])
        across = self.inverse[:, features]
        pull = np.linalg.solve(across[features], across.T).T
        slopes = self.slopes[:, lines] - pull @ self.slopes[features][:, lines]
        slopes[features] = 0
        variances = np.diag(self.inverse) - (across * pull).sum(axis=1)
        scores = slopes / np.sqrt(np.maximum(variances, TINY))[:, None]
        return Solution(lines, slopes, scores, max(self.spare + len(features), 1.0))

    def residuals(self, solutions: Sequence[Solution]) -> Iterator[Array]:
        """For each solution in turn. A pass over the rows serves as many as memory allows."""
        rows, each = len(self.nuisance.weights), len(solutions[0].lines)
        at_once = max(1, max(CELLS_AT_ONCE // rows, len(self.blocks) // 6) // each)
        for start in range(0, len(solutions), at_once):
            batch = solutions[start : start + at_once]
            slopes = np.hstack([solution.slopes for solution in batch]).T.astype(np.float32)
            lines = [line for solution in batch for line in solution.lines]
            left = np.empty((len(lines), rows), dtype=np.float32)
            for span in self.nuisance.spans():
                left[:, span] = self._centred(lines, span) - slopes @ self.nuisance.features(span)
            if self.factor is not None:
                for line in left:
                    line -= cell_means(self.factor, line)
            yield from np.split(left, len(batch))

    def causes(self, line: int, dropped: Array) -> Array:
        """The blocks that may predict a line; none, if it looks unrelated to them all."""
        scale = np.maximum(np.diag(self.gram), 1e-3) * self.variances[line]
        squares = self.moments[:, line] ** 2 / (scale + TINY) * ~dropped[self.blocks]
        squares[0] = 0
        count = len(squares)
        one_clear = squares.max() > ndtri(0.01 / count) ** 2
        related = one_clear or squares.sum() > count + 4 * np.sqrt(count)
        bar = max(CAUSE_Z**2, np.sort(squares)[-MOST_CAUSES:][0]) if count > FEW_FEATURES else 0.0
        return np.asarray((np.bincount(self.blocks, squares >= bar) > 0) & related)

    def _centred(self, lines: Sequence[int], span: slice) -> Array:
        values = np.array([self.lines[at][span] for at in lines], dtype=np.float32)
        values -= self.means[list(lines), None]
        return values

    def _remove_levels(self, factor: Array) -> None:
        sizes = np.bincount(factor)
        sums = np.zeros((len(self.blocks) + len(self.lines), len(sizes)))
        for span in self.nuisance.spans():
            both = np.vstack(
                [self.nuisance.features(span), self._centred(range(len(self.lines)), span)]
            )
            sums += sums_by_level(both, factor[span], np.ones(both.shape[1]), len(sizes))
        by_feature, by_line = np.split(sums / np.sqrt(np.maximum(sizes, 1)), [len(self.blocks)])
        self.gram -= by_feature @ by_feature.T
        self.moments -= by_feature @ by_line.T
        self.spare -= int(np.count_nonzero(sizes))
