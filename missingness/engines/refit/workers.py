"""Running many fits: in parallel, each on one thread, behind one progress bar."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from missingness.progress import Show, progress

Item = TypeVar("Item")
Output = TypeVar("Output")

TASKS_PER_WORKER = 4


@dataclass(frozen=True)
class Workers:
    pool: Parallel
    batch: int
    show: Show

    def map(
        self, stage: str, work: Callable[[Item], Output], items: Sequence[Item]
    ) -> Iterator[Output]:
        """`work` on each item, in order. A caller that stops reading wastes at most one batch."""
        for start in range(0, len(items), self.batch):
            self.show(stage, start, len(items))
            batch = items[start : start + self.batch]
            yield from self.pool(delayed(_run)(work, item) for item in batch)


@contextmanager
def start_workers(n_jobs: int) -> Iterator[Workers]:
    count = effective_n_jobs(n_jobs)
    # Workers that are threads share the warning filters, and may leave each other's in place.
    with warnings.catch_warnings(), _one_thread(), Parallel(n_jobs) as pool, progress() as show:
        yield Workers(pool, 1 if count == 1 else TASKS_PER_WORKER * count, show)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums round differently on several threads, and workers would compete for them."""
    with _controller().limit(limits=1):
        yield


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def _run(work: Callable[[Item], Output], item: Item) -> Output:
    with _one_thread():
        return work(item)
