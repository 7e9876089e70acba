"""The complete rows of a logistic equation, which are most of the arithmetic on a long table."""

from dataclasses import dataclass

import numpy as np

from missingness.model.table import Array

# Past this, exp overflows. The sampler only passes through such places while it warms up.
LARGEST_LOG_ODDS = 700.0


@dataclass(frozen=True, eq=False)
class Answers:
    """`weights @ against + offset` is each row's log odds against the answer that it gave.

    The weights are the coefficients at `slots`. NumPy's vector instructions make this several
    times quicker than the compiled model, which takes one exponential at a time.
    """

    slots: Array
    against: Array
    offset: Array | float = 0.0

    def log_likelihood(self, weights: Array) -> tuple[float, Array]:
        """Its value and its gradient."""
        log_odds = weights @ self.against + self.offset
        capped = np.minimum(log_odds, LARGEST_LOG_ODDS)
        odds = np.exp(capped)
        total = 1 + odds
        return -(np.log(total) + (log_odds - capped)).sum(), -(self.against @ (odds / total))
