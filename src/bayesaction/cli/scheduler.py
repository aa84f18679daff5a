"""The Dask scheduler that a user names."""

from collections.abc import Iterator
from contextlib import contextmanager

from bayesaction.errors import InputError, import_extra, listing
from bayesaction.posteriors.chunks import import_dask

LOCAL_SCHEDULERS = ("threads", "processes", "synchronous")
_SECONDS_TO_CONNECT = 10


@contextmanager
def using_scheduler(name: str | None) -> Iterator[None]:
    if name is None:
        yield
    elif name in LOCAL_SCHEDULERS:
        with import_dask().config.set(scheduler=name):
            yield
    else:
        remedy = f"Give a running Dask scheduler's address, as tcp://HOST:PORT, or one of {listing(LOCAL_SCHEDULERS)}."
        if ":" not in name:
            raise InputError(f"There is no scheduler {name!r}. {remedy}")
        distributed = import_extra("distributed", "dask", "A Dask cluster")
        try:
            client = distributed.Client(name, timeout=_SECONDS_TO_CONNECT)
        except (OSError, ValueError) as error:
            raise InputError(f"No scheduler answers at {name}. {remedy}") from error
        with client:
            yield
