import numpy as np
import pandas as pd
import pytest

from missingness import write_report


@pytest.fixture(scope="session")
def awkward():
    """Names that a page or a plot could take for markup, with a finding for each test."""
    rng = np.random.default_rng(0)
    x, hidden, noise = rng.normal(size=(3, 600))
    return pd.DataFrame(
        {
            "<script>alert(1)</script>": np.where(x > 0.5, np.nan, noise),
            "$x^2$": x,
            "顧客の年収": np.where(hidden > 0.5, np.nan, rng.normal(size=600)),
            "$\\unknown{$ & more": np.where(rng.random(600) < 0.1, np.nan, rng.normal(size=600)),
            "email": [f"person{row}@example.org" for row in range(600)],
            "<b>y</b>": hidden + rng.normal(size=600),
        }
    )


@pytest.fixture(scope="session")
def awkward_report(awkward, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(awkward, path, target="<b>y</b>", title="</title><i>Orders</i>")
    return path
