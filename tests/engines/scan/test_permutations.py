"""The scan's closed-form tails against those of real permutations of the holes."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from missingness.columns.encoding import encode
from missingness.engines.core.binning import all_binnings
from missingness.engines.core.indicator import Indicator
from missingness.engines.scan.nulls import FittedNull, UniformNull
from missingness.engines.scan.search import scan
from missingness.engines.scan.shapes import along
from missingness.model.table import Table

ROWS, SHUFFLES = 600, 6_000


def shuffled(holes, count=SHUFFLES):
    """A table with `count` columns that hold the same number of holes, and its causes' binnings."""
    rng = np.random.default_rng(holes)
    causes = {
        "skewed": rng.lognormal(size=ROWS),
        "count": rng.poisson(1.0, ROWS),
        "label": rng.choice([f"s{at}" for at in range(30)], ROWS),
    }
    values = np.where(np.arange(ROWS) < holes, np.nan, 1.0)
    columns = [encode(at, pd.Series(rng.permutation(values))) for at in range(count)]
    binnings = all_binnings([encode(name, pd.Series(each)) for name, each in causes.items()])
    return Table(tuple(columns), ROWS), binnings


@pytest.mark.parametrize("holes", [8, 60, 300])
@pytest.mark.parametrize("shape", ["trend", "curve", "overdispersion"])
def test_a_tail_is_the_share_of_permutations_that_reach_it(holes, shape):
    table, binnings = shuffled(holes)
    binning = binnings[0]
    hits = along(UniformNull(table, table.columns).tally(binning), [binning], [1.0])
    tails = np.exp([hit.log_tail for hit in hits if hit.shape == shape])
    for level in (0.05, 0.01, 0.002):
        assert (tails <= level).sum() <= binom.isf(0.001, SHUFFLES, 1.2 * level)
    # The cap on single bins makes the last one cautious where holes are few.
    assert (tails <= 0.05).mean() >= (0.02 if shape == "overdispersion" else 0.04)


@pytest.mark.parametrize("holes", [8, 60, 300])
def test_the_whole_scan_keeps_its_level_and_does_not_waste_it(holes):
    table, binnings = shuffled(holes, 3_000)
    hits = scan(UniformNull(table, table.columns), binnings)
    alarms = len({hit.place for hit in hits if hit.log_p <= np.log(0.05)})
    assert 0.012 * 3_000 <= alarms <= binom.isf(0.001, 3_000, 0.05)


def test_a_fitted_null_with_one_rate_agrees_with_the_uniform_one():
    table, binnings = shuffled(60, 300)
    binning, compared = binnings[0], 0
    for hit in along(UniformNull(table, table.columns).tally(binning), [binning], [1.0]):
        if hit.shape == "trend":
            null = FittedNull(Indicator.of(table, table.columns[hit.place]))
            fitted = next(along(null.tally(binning), [binning], [2.0]))
            assert fitted.log_tail == pytest.approx(hit.log_tail, rel=0.01, abs=0.01)
            compared += 1
    assert compared > 100
