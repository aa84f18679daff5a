"""A sign of life during long work, on a terminal only."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.5
_stage = "Working"


def show_stage(stage: str) -> None:
    global _stage
    _stage = stage


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the stage and the time taken, once the work has lasted long enough to wonder about."""
    if not sys.stderr.isatty():
        yield
        return
    finished = threading.Event()
    watcher = threading.Thread(target=_watch, args=(finished, time.monotonic()), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _watch(finished: threading.Event, start: float) -> None:
    if finished.wait(_QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        while True:
            status.update(Text(f"{_stage} ({time.monotonic() - start:.0f} s)"))
            if finished.wait(0.2):
                return
