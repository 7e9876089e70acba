"""Two forms, of which nearly every row has just one."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import missingness

ROWS = 4_000


@pytest.mark.parametrize(("width", "slips"), [(1, 0.0), (4, 0.0), (4, 0.03)])
@pytest.mark.parametrize("is_known", [True, False])
def test_what_picks_the_form_must_be_in_the_table(width, slips, is_known):
    rng = np.random.default_rng(0)
    source = rng.normal(size=ROWS)
    first = rng.random(ROWS) < expit(2 * source)
    holes = np.repeat([first, ~first], width, axis=0).T ^ (rng.random((ROWS, 2 * width)) < slips)
    frame = pd.DataFrame(rng.normal(size=holes.shape)).mask(holes).add_prefix("x")
    frame = frame.assign(y=source + rng.normal(size=ROWS), source=source if is_known else 0.0)
    assert missingness.mi_us(frame, "y").passed is is_known


def test_a_fallback_that_the_first_reading_calls_for_passes():
    rng = np.random.default_rng(0)
    level = rng.normal(size=ROWS)
    skipped = rng.random(ROWS) < 0.5
    frame = pd.DataFrame(
        {
            "quick": pd.Series(level).mask(skipped),
            "exact": pd.Series(level + rng.normal(size=ROWS)).where(skipped | (level > 1.3)),
            "y": level + rng.normal(size=ROWS),
        }
    )
    assert missingness.mi_us(frame, "y").passed
