"""Quick, rough measures of association, for choosing what a model should look at."""

from collections.abc import Sequence

import numpy as np

from missingness.engines.core.tails import TINY, chi_square_tail
from missingness.model.table import Array


def standard(values: Array) -> Array:
    centred = values - values.mean()
    return np.asarray(centred / (centred.std() + TINY))


def between(groups: Array, scaled: Sequence[Array]) -> list[float]:
    """For each standardised response, the log p-value of a difference between the groups' means."""
    groups = groups.astype(np.intp, copy=False)
    sizes = np.bincount(groups)
    df, count = np.count_nonzero(sizes) - 1, len(groups)
    spread = np.array(
        [np.bincount(groups, each) ** 2 @ (1 / np.maximum(sizes, 1)) for each in scaled]
    )
    # What the groups explain is not noise.
    noise = np.maximum(count - spread, 0.05 * count) / max(count - df - 1, 1)
    return list(chi_square_tail(spread / noise, df)) if df else [0.0] * len(scaled)
