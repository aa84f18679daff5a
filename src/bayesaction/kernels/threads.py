"""The one thread pool."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from itertools import count
from typing import TypeVar

from bayesaction.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")

_chosen_threads: int | None = None
_this_thread = threading.local()


def set_threads(threads: int | None) -> None:
    """Set how many threads share the work.

    `None` restores the default: ``BAYESACTION_THREADS`` if it is set, else every core this process may use.
    """
    global _chosen_threads
    _chosen_threads = None if threads is None else _checked(threads, "The thread count")


def get_threads() -> int:
    """How many threads share the work."""
    if _chosen_threads:
        return _chosen_threads
    if setting := os.environ.get("BAYESACTION_THREADS"):
        return _checked(setting, "BAYESACTION_THREADS")
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _checked(threads: object, source: str) -> int:
    if not str(threads).isdecimal() or int(str(threads)) < 1:
        raise InputError(f"{source} must be a whole number, 1 or more, not {threads!r}.")
    return int(str(threads))


@cache
def _pool(helpers: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool but none of its threads."""
    return ThreadPoolExecutor(helpers, thread_name_prefix="bayesaction")


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For work that is itself one of many parallel jobs."""
    before, _this_thread.busy = getattr(_this_thread, "busy", False), True
    try:
        yield
    finally:
        _this_thread.busy = before


def map_threads(function: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Apply `function` to each job, the caller working beside the pool. A nested call runs serially.

    If jobs fail, the error of the earliest is raised, so a message does not depend on timing.
    """
    if len(jobs) < 2 or getattr(_this_thread, "busy", False) or (threads := get_threads()) == 1:
        return [function(job) for job in jobs]

    results: dict[int, Result] = {}
    failures: dict[int, BaseException] = {}
    tickets = count()

    def work() -> None:
        index = 0
        try:
            with on_one_thread():
                while not failures and (index := next(tickets)) < len(jobs):
                    results[index] = function(jobs[index])
        except BaseException as error:  # Ctrl-C too must stop the other threads.
            failures[index] = error

    pool = _pool(threads - 1, os.getpid())
    # The context carries NumPy's floating-point error settings.
    helpers = [pool.submit(copy_context().run, work) for _ in range(min(threads, len(jobs)) - 1)]
    work()
    wait([helper for helper in helpers if not helper.cancel()])
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(jobs))]
