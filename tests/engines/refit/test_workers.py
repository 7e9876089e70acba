import io
import os
import sys
import time
import warnings

import pytest
from joblib import parallel_config
from sklearn.impute import SimpleImputer

from benchmarks.scenarios import SCENARIOS
from missingness import MissingnessError, mi_us, progress
from missingness.engines.refit import workers

QUICK = {"alpha": 0.25, "n_resamples": 3}


@pytest.fixture
def table():
    return SCENARIOS["mcar_split_questionnaire"].table(0, 300)


@pytest.fixture
def stderr(monkeypatch):
    def replace(terminal, quiet):
        stream = io.StringIO()
        stream.isatty = lambda: terminal
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr(sys, "stderr", stream)
        monkeypatch.setattr(progress, "QUIET_SECONDS", quiet)
        return stream

    return replace


@pytest.mark.parametrize(
    ("terminal", "quiet", "shown"), [(True, 0, True), (True, 60, False), (False, 0, False)]
)
def test_progress_shows_only_for_a_long_run_on_a_terminal(stderr, terminal, quiet, shown):
    stream = stderr(terminal, quiet)
    with workers.start_workers(1) as started:
        list(started.map("Refitting", time.sleep, [0.01] * 3))
    assert ("Refitting" in stream.getvalue()) == shown


@pytest.mark.parametrize("method", ["refit", "paper"])
def test_progress_shows_before_the_first_refit(stderr, table, method):
    stream, seen = stderr(True, 0), []

    class Slow(SimpleImputer):
        def fit_transform(self, x):
            deadline = time.monotonic() + 5
            while "Preparing" not in stream.getvalue() and time.monotonic() < deadline:
                time.sleep(0.01)
            seen.append(stream.getvalue())
            return super().fit_transform(x)

    mi_us(table, "y", method=method, imputer=Slow(), **QUICK)
    assert "Preparing" in seen[0]


def test_workers_also_prepare_the_experiments(table):
    class Telling(SimpleImputer):
        def fit_transform(self, x):
            raise ValueError(f"in process {os.getpid()}.")

    with pytest.raises(MissingnessError, match="in process") as raised:
        mi_us(table, "y", method="refit", imputer=Telling(), n_jobs=2, **QUICK)
    assert f"in process {os.getpid()}." not in str(raised.value)


def test_threads_as_workers_change_nothing(table):
    alone, filters = mi_us(table, "y", method="refit", **QUICK), list(warnings.filters)
    with parallel_config(backend="threading"):
        assert mi_us(table, "y", method="refit", n_jobs=2, **QUICK).resampling == alone.resampling
    assert warnings.filters == filters
