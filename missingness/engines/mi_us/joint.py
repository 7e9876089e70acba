"""Many columns whose holes each shift the target a little: in any way, or as an echo.

An echo is a shift that the data leads one to expect. If holes follow a column's values where they
are known, and so does the target, both may go on following them where they are hidden. That fixes
the sign and the rows of the shift in every column at once, which makes one sharp test of many.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from missingness.engines import regression
from missingness.engines.learning import USED, Learner
from missingness.engines.mi_us.confirm import Confirmer, Score
from missingness.engines.mi_us.events import Event
from missingness.engines.mi_us.responses import Response
from missingness.engines.mi_us.screen import Screening
from missingness.engines.tails import TINY, whitened_tail
from missingness.table import Array

RIDGE = 0.1
ECHO_RIDGE = 0.3
DOMINANT = 0.4


@dataclass(frozen=True, eq=False)
class Part:
    """What a joint test keeps of one event's score."""

    z: float
    spread: float
    by_unit: Array

    @classmethod
    def of(cls, score: Score, units: Array | None) -> "Part":
        line = np.zeros(len(score.event.missing), dtype=np.float32)
        line[score.event.rows] = score.parts
        return cls(score.z, score.spread, line if units is None else np.bincount(units, line))


@dataclass(frozen=True)
class Joint:
    """A confirmed joint test, and each event's own score."""

    log_p: float
    z: dict[Event, float]


def screen_jointly(z: Array, residuals: Array, events: list[int]) -> Array:
    """A log p-value for each response, from the screen's scores and residuals of these events."""
    correlation = _correlation(residuals)[events][:, events]
    return np.array(
        [whitened_tail(each, correlation, _ridge(residuals))[0] for each in z[events].T]
    )


def screen_echo(screening: Screening) -> Array:
    """A log p-value for each response."""
    spread = np.sqrt(np.einsum("ij,ij->i", screening.echo, screening.echo) + TINY)
    return np.asarray(log_ndtr(-screening.echo.sum(axis=1) / spread))


@dataclass(frozen=True, eq=False)
class JointTest:
    """The joint tests of `events`, which are keyed by their places in the screening."""

    confirmer: Confirmer
    shared: Learner
    screening: Screening
    events: Mapping[int, Event]
    place: int
    response: Response
    refuted: Mapping[Event, Part]

    def confirm(self, as_echo: bool) -> Joint:
        """Give a logistic model to each event that other columns predict.

        The screen had the others right. One that carries much of the result, or that was a suspect
        in its own right, gets the full treatment.
        """
        units, screening = self.confirmer.table.units, self.screening
        aside = frozenset().union(*(event.left_out for event in self.events.values()))
        views = [view for view in self.shared.views if view.column not in aside]
        shared = self.shared.with_trees_on(views, self.response.values)
        for_target = shared.fit([self.response.values])[0].usage > USED
        screened = screening.causes.shape[1]
        suspicious = len(for_target) > screened or units is not None
        says = (screening.echo_sizes if as_echo else screening.z**2)[:, self.place]
        own, parts = {}, []
        for at, event in self.events.items():
            own[event] = float(screening.z[at, self.place])
            emphasis = screening.emphasis(at, self.place) if as_echo else None
            if emphasis is not None and not emphasis[event.rows].any():
                continue
            if event in self.refuted and not as_echo:
                part = self.refuted[event]
            elif event in self.refuted or says[at] > DOMINANT * says.sum():
                part = Part.of(
                    self.confirmer.confirm(event, self.response, False, 0.0, emphasis), units
                )
            elif as_echo or suspicious or screening.causes[at].any():
                wanted = for_target.copy()
                wanted[:screened] |= screening.causes[at]
                part = Part.of(
                    self.confirmer.quickly(event, self.response, shared, wanted, emphasis), units
                )
            else:
                part = Part(own[event], 1.0, screening.residuals[at])
            own[event] = part.z
            parts.append(part)
        return Joint(_combine(parts, as_echo) if parts else 0.0, own)


def _combine(parts: Sequence[Part], as_echo: bool) -> float:
    z = np.array([part.z for part in parts])
    lines = [part.by_unit for part in parts]
    correlation = _correlation(lines)
    if not as_echo:
        return whitened_tail(z, correlation, _ridge(lines))[0]
    expected = [part.spread for part in parts]
    weights = np.linalg.solve(correlation + ECHO_RIDGE * np.eye(len(z)), expected)
    return float(log_ndtr(-(weights @ z) / np.sqrt(weights @ correlation @ weights + TINY)))


def _ridge(lines: Array | Sequence[Array]) -> float:
    """The more events per row, the less their correlations can be trusted."""
    return RIDGE + 4 * len(lines) / len(lines[0])


def _correlation(lines: Array | Sequence[Array]) -> Array:
    products = regression.gram(np.asarray(lines, dtype=np.float32))
    scale = np.sqrt(np.diag(products)) + TINY
    return np.asarray(products / np.outer(scale, scale))
