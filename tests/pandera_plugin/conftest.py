import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def clean():
    """Holes in income that depend on nothing."""
    rng = np.random.default_rng(0)
    rows = 600
    return pd.DataFrame(
        {
            "job": rng.choice(["fixed", "freelance", "part-time"], rows),
            "age": rng.integers(18, 70, rows),
            "spend": rng.normal(size=rows),
            "income": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
        }
    )


@pytest.fixture
def faulty(clean):
    """Most freelancers have no income, and those with none spend more."""
    lost = (clean["job"] == "freelance") & (clean.index % 4 > 0)
    frame = clean.assign(income=clean["income"].mask(lost))
    return frame.assign(spend=frame["spend"] + 2 * frame["income"].isna())
