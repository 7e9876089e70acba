"""A test between the screen and the full one: logistic models on a part of the shared design."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from missingness.engines.core.risk_sets import RiskSet
from missingness.engines.mi_us.confirm import Confirmer, Score
from missingness.engines.mi_us.responses import Response
from missingness.engines.mi_us.screen import Screening
from missingness.engines.nuisance.model import Nuisance
from missingness.engines.nuisance.terms import USED
from missingness.table import Array, Column


class QuickTest:
    """For one response. The blocks that it needs are found once, and serve every risk set."""

    def __init__(
        self,
        confirmer: Confirmer,
        shared: Nuisance,
        screening: Screening,
        risk_sets: Sequence[RiskSet],
        response: Response,
    ) -> None:
        self.confirmer, self.screening = confirmer, screening
        self.risk_sets, self.response = risk_sets, response
        aside = frozenset().union(*(risk_set.left_out for risk_set in risk_sets))
        binnings = [binning for binning in shared.binnings if binning.column not in aside]
        holes = sum((risk_set.missing for risk_set in risk_sets), np.zeros(len(response.values)))
        self.shared, fit = shared.with_trees_on(binnings, holes, response.values)
        self.for_target = fit.edf > USED
        self.outgrew_screen = len(self.shared.blocks) > len(shared.blocks)

    def adds_to_screen(self, at: int) -> bool:
        """False where nothing predicts the risk set's holes, so that the screen had it right."""
        has_units = self.confirmer.table.units is not None
        return bool(self.outgrew_screen or has_units or self.screening.causes[at].any())

    def score(
        self, at: int, emphasis: Array | None = None, without: frozenset[Column] = frozenset()
    ) -> Score:
        risk_set = self.risk_sets[at]
        risk_set = replace(risk_set, left_out=risk_set.left_out | without)
        causes, wanted = self.screening.causes[at], self.for_target.copy()
        wanted[: len(causes)] |= causes
        return self.confirmer.quickly(risk_set, self.response, self.shared, wanted, emphasis)
