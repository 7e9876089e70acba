"""A test between the screen and the full one: logistic models on a part of the shared design."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.engines.blocks import USED
from missingness.engines.learning import Learner
from missingness.engines.mi_us.confirm import Confirmer, Score
from missingness.engines.mi_us.events import Event
from missingness.engines.mi_us.responses import Response
from missingness.engines.mi_us.screen import Screening
from missingness.table import Array, Column


class QuickTest:
    """For one response. The blocks that it needs are found once, and serve every event."""

    def __init__(
        self,
        confirmer: Confirmer,
        shared: Learner,
        screening: Screening,
        events: Sequence[Event],
        response: Response,
    ) -> None:
        self.confirmer, self.screening = confirmer, screening
        self.events, self.response = events, response
        aside = frozenset().union(*(event.left_out for event in events))
        views = [view for view in shared.views if view.column not in aside]
        holes = sum((event.missing for event in events), np.zeros(len(response.values)))
        self.shared, fit = shared.with_trees_on(views, holes, response.values)
        self.for_target = fit.usage > USED
        self.outgrew_screen = len(self.shared.blocks) > len(shared.blocks)

    def adds_to_screen(self, at: int) -> bool:
        """False where nothing predicts the event's holes, so that the screen had it right."""
        has_units = self.confirmer.table.units is not None
        return bool(self.outgrew_screen or has_units or self.screening.causes[at].any())

    def score(
        self, at: int, emphasis: Array | None = None, without: frozenset[Column] = frozenset()
    ) -> Score:
        event = self.events[at]
        event = replace(event, left_out=event.left_out | without)
        causes, wanted = self.screening.causes[at], self.for_target.copy()
        wanted[: len(causes)] |= causes
        return self.confirmer.quickly(event, self.response, self.shared, wanted, emphasis)
