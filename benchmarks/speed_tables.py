"""The tables that the speed benchmark times."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.scenarios import SCENARIOS


def complete(rows: int, columns: int = 20) -> np.ndarray:
    """Independent normal columns, one per line."""
    return np.random.default_rng(0).normal(size=(columns, rows))


def standard(
    rows: int, columns: int = 20, holed: int = 10, cause: str | None = None
) -> pd.DataFrame:
    """10% holes in the first `holed` columns, and a target `y`.

    The holes of x0 follow the column `cause` if there is one: x19 fails MI-MCAR, and x0 MI-US.
    """
    values = complete(rows, columns)
    rng = np.random.default_rng(1)
    y = values[:6].sum(axis=0) / 2 + rng.normal(size=rows)
    for at in range(holed):
        chance = expit(-2.5 + values[int(cause[1:])]) if cause and at == 0 else 0.1
        values[at, rng.random(rows) < chance] = np.nan
    return pd.DataFrame(values.T, copy=False).add_prefix("x").assign(y=y)


def mixed(rows: int) -> pd.DataFrame:
    """An id, a timestamp, amounts, counts and categories."""
    return SCENARIOS["mcar_mixed"].table(0, rows)
