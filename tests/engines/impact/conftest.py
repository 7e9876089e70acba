from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def bayes():
    if not all(map(find_spec, ("pymc", "nutpie"))):
        pytest.skip("needs the bayes extra")


@pytest.fixture(scope="session")
def mixed():
    """Makes a table with holes in a number, a flag, a category and the target."""

    def make(rows, binary=False, share=0.12):
        rng = np.random.default_rng(5)
        age = rng.normal(40, 10, rows)
        job = np.array(["clerk", "farmer", "nurse"])[
            np.digitize((age - 40) / 10 + rng.logistic(size=rows), [0.2, 1.5])
        ]
        owner = rng.random(rows) < 0.4
        pay = 100 + age + 20 * (job == "nurse") + rng.normal(0, 15, rows)
        y = 0.05 * (pay - 140) + 2 * owner - 3 * (job == "farmer") + rng.normal(0, 0.7, rows)
        table = pd.DataFrame(
            {
                "y": np.where(y > 0, "yes", "no") if binary else y,
                "age": age,
                "job": job,
                "owner": owner.astype(float),
                "pay": pay,
            }
        )
        holes = rng.random(table.shape) < share
        holes[:, 1] = False
        return table, table.mask(holes)

    return make
