"""Refitting for many drawn masks: in parallel, with an early stop and a progress bar."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from missingness.engines.refit.models.learner import Rng
from missingness.table import Array

Refit = Callable[[Rng], Array]

TIE = 1e-9
DRAWS_PER_WORKER = 4
FEWEST_EXCEEDANCES = 3
QUIET_SECONDS = 2.0


def resample(
    refit: Refit,
    rng: Rng,
    count: int,
    n_jobs: int,
    settled: Callable[[Array], bool] = lambda null: False,
) -> Array:
    """A row of statistics for each of `count` draws, or for as many as make `settled` true.

    Each draw has its own generator and is looked at in its turn, so workers change nothing.
    """
    null: list[Array] = []
    workers = effective_n_jobs(n_jobs)
    step = 1 if workers == 1 else DRAWS_PER_WORKER * workers
    with Parallel(n_jobs) as pool, _progress(count) as show:
        while len(null) < count:
            generators = rng.spawn(min(step, count - len(null)))
            for statistics in pool(delayed(_run)(refit, each) for each in generators):
                null.append(statistics)
                if settled(np.array(null)):
                    return np.array(null)
            show(len(null))
    return np.array(null)


def exceedances(observed: float, null: Array) -> int:
    """How many draws reach `observed`. Near-ties count as ties."""
    return int(np.count_nonzero(null >= observed - TIE * max(1.0, abs(observed))))


def p_value(observed: float, null: Array) -> float:
    """Equations 6 and 9 of the paper.

    After a stop at the h-th exceedance in l draws it is (h + 1) / (l + 1). That is no smaller than
    the h / l of Besag and Clifford (1991), so it is valid too.
    """
    return (1 + exceedances(observed, null)) / (1 + len(null))


def enough_exceedances(count: int, alpha: float) -> int:
    """With this many, the p-value of all `count` draws is sure to be above `alpha`."""
    return max(math.floor(alpha * (count + 1) + TIE), FEWEST_EXCEEDANCES)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums round differently on several threads, and workers would compete for them."""
    with _controller().limit(limits=1):
        yield


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def _run(refit: Refit, rng: Rng) -> Array:
    with one_thread():
        return refit(rng)


@contextmanager
def _progress(count: int) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, once a run has proved long. Logs stay clean."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("Refitting", total=count)
    began = time.monotonic()

    def show(done: int) -> None:
        bar.update(task, completed=done)
        if time.monotonic() - began >= QUIET_SECONDS:
            bar.start()

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
