"""Which holes come after which values, as one visit's reading decides whether the next is made.

Later holes are an effect of an earlier column, so conditioning on them can make its holes look
informative. Under a cause that is observed, each column is innocent given the earlier ones alone.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import shortest_path

from missingness.engines.mi_us.events import Event
from missingness.engines.mi_us.screen import Screening
from missingness.table import Column

FOLLOWS_Z = 4.0
ONE_WAY = 2.5
FAINT = 0.25


def later_columns(events: Sequence[Event], screening: Screening) -> list[frozenset[Column]]:
    """For each event, the columns whose holes follow its values at any remove, one way only."""
    place = {column: at for at, column in enumerate(screening.hidden)}
    strength = np.zeros((len(place), len(place)))
    for event, scores in zip(events, np.abs(screening.follows), strict=True):
        for column in (event.column, *event.mates):
            if column in place:
                strength[:, place[column]] = np.maximum(strength[:, place[column]], scores)
    # A column's strong links to later holes give its own holes faint links to later values.
    leads = strength > np.maximum(FOLLOWS_Z, FAINT * strength.max(axis=1, initial=0))
    leads &= strength > ONE_WAY * strength.T
    if not leads.any():
        return [frozenset()] * len(events)
    reaches = np.isfinite(shortest_path(leads, unweighted=True))
    later = []
    for event in events:
        own = [place[column] for column in event.left_out if column in place]
        after = reaches[own].any(axis=0) & ~reaches[:, own].any(axis=1)
        later.append(frozenset(screening.hidden[at] for at in np.flatnonzero(after).tolist()))
    return later
