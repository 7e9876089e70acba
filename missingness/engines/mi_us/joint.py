"""Many columns whose holes each shift the target a little."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from missingness.engines import regression
from missingness.engines.learning import USED, Learner
from missingness.engines.mi_us.confirm import Confirmer
from missingness.engines.mi_us.events import Event
from missingness.engines.mi_us.responses import Response
from missingness.engines.mi_us.screen import Screening
from missingness.engines.tails import TINY, whitened_tail
from missingness.table import Array

RIDGE = 0.1


@dataclass(frozen=True)
class Parts:
    """What the joint test needs of a score."""

    z: float
    parts: Array


@dataclass(frozen=True)
class Joint:
    log_p: float
    z: dict[Event, float]


def screen_jointly(z: Array, residuals: Array) -> Array:
    """A log p-value for each response, from the screen's scores and residuals."""
    correlation = _correlation(residuals)
    return np.array([whitened_tail(each, correlation, RIDGE)[0] for each in z.T])


def confirm_jointly(
    confirmer: Confirmer,
    shared: Learner,
    screening: Screening,
    events: Mapping[int, Event],
    place: int,
    response: Response,
    examined: Mapping[Event, Parts],
) -> Joint:
    """Give a logistic model to each event that other columns predict; the screen had the rest right.

    `events` and `place` give the positions of the events and of the response in the screening.
    """
    units = confirmer.table.units
    aside = frozenset().union(*(event.left_out for event in events.values()))
    screened = len(shared.blocks) + 1
    shared.add_trees_on(
        [view for view in shared.views if view.column not in aside], response.values
    )
    for_target = shared.fit([response.values])[0].usage > USED
    curved = len(shared.blocks) + 1 > screened
    z, lines = {}, []
    for at, event in events.items():
        if event in examined or screening.causes[at].any() or curved or units is not None:
            wanted = for_target.copy()
            wanted[:screened] |= screening.causes[at]
            score = examined.get(event) or confirmer.quickly(event, response, shared, wanted)
            z[event] = score.z
            line = np.zeros(len(event.missing), dtype=np.float32)
            line[event.rows] = score.parts
        else:
            z[event] = float(screening.z[at, place])
            line = screening.residuals[at] * screening.left[place]
        lines.append(line if units is None else np.bincount(units, line))
    correlation = _correlation(lines)
    return Joint(whitened_tail(np.array([*z.values()]), correlation, RIDGE)[0], z)


def _correlation(lines: Array | Sequence[Array]) -> Array:
    products = regression.gram(np.asarray(lines, dtype=np.float32))
    scale = np.sqrt(np.diag(products)) + TINY
    return np.asarray(products / np.outer(scale, scale))
