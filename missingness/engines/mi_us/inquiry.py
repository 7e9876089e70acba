"""A table's p-value from its hypotheses. Neither `alpha` nor `min_effect` has a say in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from missingness.engines.scan.search import SUSPECT
from missingness.model.evidence import Dependence
from missingness.model.table import Column
from missingness.progress import Show

# No message shows a smaller p-value, so none is looked for.
CERTAIN = np.log(1e-15)

Describe = Callable[[], Dependence]


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """`screened`, and what `confirm` gives, are log p-values corrected for its share of alpha.

    It is about some `columns`, or about all. A blunt screen is given some `log_slack`.
    """

    screened: float
    confirm: Callable[[], tuple[float, Describe]]
    columns: tuple[Column, ...] = ()
    log_slack: float = 0.0

    @property
    def least(self) -> float:
        return self.screened - self.log_slack

    @cached_property
    def confirmed(self) -> tuple[float, Describe]:
        """The larger of the two p-values."""
        log_p, describe = self.confirm()
        return max(self.least, log_p), describe


def suspects_among(hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    return [each for each in hypotheses if each.least <= np.log(SUSPECT)]


def table_log_p(hypotheses: Sequence[Hypothesis], show: Show) -> float:
    """The smallest of the suspects' confirmed p-values or, without a suspect, of the screen's."""
    if not (suspects := suspects_among(hypotheses)):
        return min(0.0, *(each.screened for each in hypotheses))
    log_p = 0.0
    for done, each in enumerate(suspects):
        # A confirmation never lies below its screen, so the others could not lower the minimum.
        if max(each.least, CERTAIN) < log_p:
            show("Examining", done, len(suspects))
            log_p = min(log_p, each.confirmed[0])
    return log_p
