"""Arrays in a file that are too large to load, handed to Dask to read a chunk at a time."""

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from bayesaction.arrays import Array
from bayesaction.kernels.memory import machine_bytes
from bayesaction.kernels.threads import get_threads
from bayesaction.posteriors.chunks import chunk_bytes, cluster_workers, grid_within, import_dask

LOADED_BYTES = 1 << 28
"""A variable up to this size is loaded whole, unless streaming is asked for."""


@dataclass(frozen=True)
class _Stored:
    """An unloaded xarray variable, whose faults are reported like any other of its file's."""

    variable: Any
    guard: Callable[[], AbstractContextManager[None]]

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "dtype", "ndim"):
            return getattr(self.variable, name)
        raise AttributeError(name)

    def __getitem__(self, key: tuple[slice, ...]) -> Array:
        with self.guard():
            values: Array = self.variable[key].values
        return values


def streamed(variable: Any, draw_dims: Sequence[Hashable], guard: Callable[[], AbstractContextManager[None]]) -> Any:
    """The xarray variable backed by Dask."""
    arrays, chunks = import_dask("dask.array"), _chunks(variable, draw_dims)
    data = arrays.from_array(_Stored(variable, guard), chunks, name=False, fancy=False, meta=variable[:0].values)
    return variable.copy(data=data)


def _chunks(variable: Any, draw_dims: Sequence[Hashable]) -> Any:
    """Every draw of some cells, following the file's own chunks so that each of those is unpacked once."""
    stored = variable.encoding.get("preferred_chunks", {})
    cell_dims = [dim for dim in variable.dims if dim not in draw_dims]
    shape, like = tuple(variable.sizes[dim] for dim in cell_dims), tuple(stored.get(dim, 1) for dim in cell_dims)
    cell_bytes, limit = variable.nbytes // math.prod(shape), chunk_bytes()
    if math.prod(like) * cell_bytes > limit:  # The file's chunks are a few draws of many cells.
        if cluster_workers() is not None:  # It regroups them on disk.
            return grid_within(limit, variable.shape, variable.dtype.itemsize, tuple(map(stored.get, variable.dims)))
        room = min(machine_bytes() / (8 * get_threads()), math.prod(like) * cell_bytes)
        limit = max(limit, int(room))
    grid = dict(zip(cell_dims, grid_within(limit, shape, cell_bytes, like if stored else None), strict=True))
    return tuple(grid.get(dim, -1) for dim in variable.dims)
