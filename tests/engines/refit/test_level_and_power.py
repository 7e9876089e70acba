"""Rules, outages and holes that go together: each false alarm beside a real one."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer

from missingness import mi_mcar, mi_us

REFIT = {"method": "refit", "alpha": 0.05, "n_resamples": 19}
ROWS = 1000
# The days on which y steps up, and the chance of a hole on those days and on the others.
STEPS = {
    "rule": (range(750, ROWS), 0, 1),
    "outage": (range(400, 440), 1, 0),
    "outage among random holes": (range(400, 440), 1, 0.05),
    "short outage among many holes": (range(400, 420), 1, 0.15),
}
ANSWERS = {
    "flags": lambda rng, size: rng.random(size) < 0.3,
    "counts": lambda rng, size: rng.poisson(1, size),
    "mostly zero": lambda rng, size: (rng.random(size) < 0.3) * rng.lognormal(size=size),
}


def failures(run, seeds):
    return sum(not run(np.random.default_rng(seed)).passed for seed in range(seeds))


def stepping(rng, name, hidden_source=False):
    days, inside, outside = STEPS[name]
    table = pd.DataFrame({"day": range(ROWS), "z": rng.normal(size=ROWS), "v": rng.random(ROWS)})
    step, source = table.day.isin(days), hidden_source & (rng.random(ROWS) < 0.1)
    table["y"] = 3 * step + table.z + 1.5 * source + rng.normal(size=ROWS)
    table["v"] = table.v.mask((rng.random(ROWS) < np.where(step, inside, outside)) | source)
    return table


# A level of 0.05 gives more than 4 alarms in 20 tables 3 times in 1,000.
@pytest.mark.parametrize("name", STEPS)
def test_a_step_in_both_the_holes_and_the_target_is_explained(name):
    assert failures(lambda rng: mi_us(stepping(rng, name), "y", **REFIT), 20) <= 4


@pytest.mark.parametrize("name", STEPS)
def test_a_hidden_source_is_found_beside_a_step(name):
    assert failures(lambda rng: mi_us(stepping(rng, name, True), "y", **REFIT), 2) == 2


def test_an_outage_in_one_shop_is_explained():
    def run(rng, hidden_source=0):
        table = pd.DataFrame({"day": rng.integers(365, size=ROWS), "v": rng.random(ROWS)})
        table["shop"] = rng.choice(list("abcde"), ROWS)
        down, lost = table.day.between(150, 190) & (table.shop == "c"), rng.random(ROWS) < 0.1
        table["y"] = 3 * down + hidden_source * lost + rng.normal(size=ROWS)
        return mi_us(table.assign(v=table.v.mask(down | lost)), "y", **REFIT)

    assert failures(run, 20) <= 4
    assert failures(lambda rng: run(rng, hidden_source=1), 2) == 2


def survey(rng, kind, caused=False):
    """Some people skip more questions than others. With `caused`, q1 also leads them to skip q0."""
    answers = ANSWERS[kind](rng, (ROWS, 12)).astype(float)
    skipped = rng.random(answers.shape) < rng.beta(0.7, 2, (ROWS, 1))
    skipped[:, 0] |= caused & (answers[:, 1] > 0) & (rng.random(ROWS) < 0.4)
    return pd.DataFrame(answers).add_prefix("q").mask(skipped)


@pytest.mark.parametrize(
    ("kind", "imputer"), [*((kind, "chained") for kind in ANSWERS), ("flags", SimpleImputer())]
)
def test_rows_may_differ_in_how_much_they_skip(kind, imputer):
    options = {**REFIT, "columns": "q0", "imputer": imputer}
    assert failures(lambda rng: mi_mcar(survey(rng, kind), **options), 12) <= 3
    assert failures(lambda rng: mi_mcar(survey(rng, kind, caused=True), **options), 2) == 2


def stores(rng, down, elsewhere):
    table = pd.DataFrame({"z": rng.normal(size=ROWS), "v": rng.normal(size=ROWS)})
    table["store"] = [f"s{row % 60}" for row in range(ROWS)]
    table["v"] = table.v.mask((table.store == down) | (rng.random(ROWS) < elsewhere))
    return table


# s0 is the level that a regression does without.
@pytest.mark.parametrize(("down", "elsewhere"), [("s7", 0), ("s7", 0.1), ("s0", 0.1)])
def test_an_outage_in_a_small_category_is_found(down, elsewhere):
    result = mi_mcar(stores(np.random.default_rng(0), down, elsewhere), **REFIT)
    assert not result.passed
    assert result.findings[0].related_to == ("store",)


def test_small_categories_alone_raise_no_alarm():
    assert failures(lambda rng: mi_mcar(stores(rng, None, 0.05), **REFIT), 12) <= 3
