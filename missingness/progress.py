"""A progress bar for long runs."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Takes the name of a stage, the tasks that are done, and their number.
Show = Callable[[str, int, int], None]

QUIET_SECONDS = 2.0


@contextmanager
def progress() -> Iterator[Show]:
    """A bar on a terminal, once a run has proved long. Logs stay clean."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("Preparing", total=None)

    def show(stage: str, done: int, total: int) -> None:
        if done:
            bar.update(task, completed=done)
        else:
            bar.reset(task, description=stage, total=total)

    # A timer, since a single task can take most of a run.
    delay = threading.Timer(QUIET_SECONDS, bar.start)
    delay.start()
    try:
        yield show
    finally:
        delay.cancel()
        delay.join()
        if bar.live.is_started:
            bar.stop()
