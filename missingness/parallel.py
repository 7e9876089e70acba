"""Spreading array work over the machine's cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

FEWEST_ROWS = 20_000
MOST_THREADS = 4


def map_threads(work: Callable[[Item], Output], items: Iterable[Item], rows: int) -> list[Output]:
    """`work` on each item, in order. Short arrays hold the interpreter, so they get one thread."""
    if rows < FEWEST_ROWS:
        return [work(item) for item in items]
    from joblib import cpu_count

    with ThreadPoolExecutor(min(MOST_THREADS, cpu_count())) as pool:
        return list(pool.map(work, items))
