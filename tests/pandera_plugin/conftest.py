import warnings

import numpy as np
import pandas as pd
import pandera.config
import pytest


@pytest.fixture(autouse=True, scope="module", params=["native", "narwhals"])
def back_end(request):
    """Every test runs under both of Pandera's back ends."""
    if request.param == "native":
        yield request.param
        return
    if not hasattr(pandera.config.CONFIG, "use_narwhals_backend"):
        pytest.xfail("this Pandera has no narwhals back end")
    with warnings.catch_warnings(action="ignore"):
        pandera.config.set_config(use_narwhals_backend=True)
    yield request.param
    with warnings.catch_warnings(action="ignore"):
        pandera.config.set_config(use_narwhals_backend=False)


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
