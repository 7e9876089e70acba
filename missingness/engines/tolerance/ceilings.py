"""From what holes cost a model to the share of each column that may go missing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from missingness.engines.core.tails import TINY
from missingness.engines.core.together import nearly_same
from missingness.engines.tolerance.scoring import Mixed, Predictions, outputs
from missingness.model.limits import FEWEST_ROWS
from missingness.model.table import Array, Table
from missingness.model.tolerance import Limit
from missingness.progress import progress

# Each of so many parts of the rows is blanked in turn, and their spread is the sampling error.
FOLDS = 4
# A predicted number has changed once it moves by this share of the predictions' spread.
NOTABLE_MOVE = 0.1


@dataclass(frozen=True)
class Harm:
    """The `loss` with holes in all rows, and the most that it is per share of the rows."""

    loss: float = 1.0
    changed: float = 1.0
    even: float = np.inf
    worst: float = np.inf
    error: str | None = None


class Study:
    """`blanked` predicts with holes in some rows of some columns, which it takes by their places.

    `loss` is the share of its lead that a stand-in for the model has lost.
    """

    def __init__(
        self,
        model: Any,
        table: Table,
        blanked: Callable[[Mapping[int, Array]], Predictions],
        loss: Callable[[Mixed], float],
        max_loss: float,
    ) -> None:
        self.model, self.table, self.max_loss = model, table, max_loss
        self._blanked, self._loss, self._sound = blanked, loss, blanked({})
        self._rng, self._all = np.random.default_rng(0), np.ones(len(table), dtype=bool)
        self._folds = self._rng.permutation(len(table)) % FOLDS
        self._outputs = outputs(self._mixed(self._sound, self._all), None)
        cells = [np.zeros(len(table), int), *(x.codes + 1 for x in table.columns if x.is_code)]
        self._labels = sparse.vstack(
            [sparse.csr_array((self._all * 1.0, (x, np.arange(len(x))))) for x in cells]
        )
        self._label_rows = self._labels.sum(axis=1)

    def limits(self) -> list[Limit]:
        columns, harms = self.table.columns, []
        with progress() as show:
            for at in range(len(columns)):
                show("Blanking", at, len(columns))
                harms.append(self._harm([at]))
        worst = np.array([each.worst for each in harms])
        holed = np.flatnonzero(
            [x.holes and not y.error for x, y in zip(columns, harms, strict=True)]
        )
        together = (
            nearly_same([columns[at].missing for at in holed], None)
            if len(holed)
            else np.eye(0, dtype=bool)
        )
        for group in {tuple(holed[line].tolist()) for line in together if line.sum() > 1}:
            worst[[*group]] = np.maximum(worst[[*group]], self._harm(group).worst)
        shares = self._shares(np.array([each.even for each in harms]), worst)
        rates = (each.holes / len(self.table) for each in columns)
        return [
            Limit(
                column.name,
                harm.loss,
                harm.changed,
                rate,
                int(1e3 * (rate + share * (1 - rate))) / 1e3,
                harm.error,
            )
            for column, harm, rate, share in zip(columns, harms, rates, shares, strict=True)
        ]

    @cached_property
    def _has_own_threshold(self) -> bool:
        likeliest = self.model.classes_[self._outputs.argmax(axis=1)]
        return bool((likeliest != self._sound("predict")).any())

    def _mixed(self, damaged: Predictions, rows: Array) -> Mixed:
        return Mixed(self.model, self._sound, damaged, rows)

    def _harm(self, places: Sequence[int]) -> Harm:
        damaged = self._blanked(dict.fromkeys(places, self._all))
        try:
            now = outputs(self._mixed(damaged, self._all), None)
        except Exception as error:
            return Harm(error=type(error).__name__)
        moves = ((now - self._outputs) ** 2).sum(axis=1)
        if not moves.any():
            return Harm(0.0, 0.0, 0.0, 0.0)
        loss = self._loss(self._mixed(damaged, self._all))
        # A few blanked rows can cost more than all, since they are then ranked against the others.
        parts = [FOLDS * self._loss(self._mixed(damaged, self._folds == x)) for x in range(FOLDS)]
        even, noise = max(float(np.mean(parts)), loss, 0.0), np.std(parts, ddof=1) / FOLDS**0.5
        # A label bears the loss as far as its predictions move. A harmless one sets no limit.
        rows, moved = self._label_rows, self._labels @ moves / moves.sum()
        counts = (rows >= FEWEST_ROWS) & (moved * (even + noise) > self.max_loss)
        times = max([1.0, *(moved * len(moves) / rows.clip(1))[counts]])
        if not is_classifier(self.model):
            is_changed = moves > NOTABLE_MOVE**2 * self._outputs.var()
        elif self._has_own_threshold:
            is_changed = damaged("predict") != self._sound("predict")
        else:
            is_changed = now.argmax(axis=1) != self._outputs.argmax(axis=1)
        return Harm(
            loss, float(is_changed.mean()), float(even), float(times * even + times**0.5 * noise)
        )

    def _shares(self, even: Array, worst: Array) -> Array:
        """Each column may cost the same, and that as much as all of them together allow."""
        budgets = np.geomspace(self.max_loss / len(even) / FOLDS**2, self.max_loss, 200)[:, None]
        shares = np.minimum(budgets / (even + TINY), self.max_loss / (worst + TINY)).clip(0, 1)
        shares[:, np.isinf(even)], even = 0, np.where(np.isinf(even), 0, even)

        def within(total: float) -> Array:
            return np.asarray(shares[max(int((shares @ even <= total).sum()) - 1, 0)])

        def together(shares: Array) -> float:
            """The greater loss, with the holes in the same rows or in different ones."""
            ways = draws[0] < shares[:, None], draws < shares[:, None]
            holes = ({at: rows for at, rows in enumerate(each) if rows.any()} for each in ways)
            try:
                losses = [self._loss(self._mixed(self._blanked(x), self._all)) for x in holes]
            except Exception:
                return np.inf
            return max(TINY, *losses)

        # The losses need not add up, and a larger trial shows more clearly how far they do.
        trial, draws = within(FOLDS * self.max_loss), self._rng.random((len(even), len(self.table)))
        found = within(self.max_loss * (trial @ even + TINY) / together(trial))
        # Columns that stand in for each other may cost nothing alone, and so have no budget to cut.
        excess = together(found) / self.max_loss
        return found / excess if excess > 2 else found
