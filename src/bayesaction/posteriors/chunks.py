"""Draws held by Dask, regrouped so that each chunk has every draw of some cells. Dask is imported on use."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from bayesaction.arrays import Array, Indices
from bayesaction.errors import InputError, import_extra
from bayesaction.kernels.memory import machine_bytes
from bayesaction.kernels.threads import get_threads
from bayesaction.posteriors.lazy import LazyDraws, flatten

Grid = tuple[tuple[int, ...], ...]
"""For each axis of the cells, the lengths of its chunks."""
Task = Any
"""A Dask `Delayed`."""

# A worker holds a few chunks for each thread, and copies some on their way in.
CHUNKS_IN_FLIGHT = 16


def is_chunked(values: object) -> bool:
    return type(values).__module__.startswith("dask.array")


def import_dask(module: str = "dask") -> Any:
    return import_extra(module, "dask", "Working through draws in chunks")


def task(function: Callable[..., Any], *settings: Any) -> Callable[..., Task]:
    """Delay function(*settings, *inputs). Dask would take dataclasses among the inputs apart, but not settings."""
    delayed: Callable[..., Task] = import_dask().delayed(partial(function, *settings))
    return delayed


def compute(*tasks: Task) -> tuple[Any, ...]:
    dask = import_dask()
    return tuple(dask.compute(*tasks, num_workers=dask.config.get("num_workers", None) or get_threads()))


def cluster_workers() -> list[dict[str, Any]] | None:
    """What the current `distributed` client knows of its workers, if there is one."""
    client = getattr(import_dask("dask.base").get_scheduler(), "__self__", None)
    return list(client.scheduler_info(n_workers=-1)["workers"].values()) if client else None


def chunk_bytes() -> int:
    """Dask's own setting, or less if a worker has too little memory for it."""
    setting = import_dask("dask.utils").parse_bytes(import_dask().config.get("array.chunk-size"))
    rooms = [each["memory_limit"] // each["nthreads"] for each in cluster_workers() or () if each["memory_limit"]]
    return int(min([setting, *(room // CHUNKS_IN_FLIGHT for room in rooms)]))


def grid_within(limit: float, shape: tuple[int, ...], cell_bytes: int, like: Any = None) -> Grid:
    """Chunks of about `limit` bytes, whose edges follow those of `like` where they can."""
    normalize = import_dask("dask.array.core").normalize_chunks
    cells = max(int(limit // cell_bytes), 1)
    grid: Grid = normalize("auto", shape, limit=cells, dtype=np.dtype(np.uint8), previous_chunks=like) if shape else ()
    return grid


def fitted(shape: tuple[int, ...], cell_bytes: int, grid: Grid | None) -> Grid:
    """This grid, unless its chunks are too large."""
    if cell_bytes > machine_bytes() / 2:
        raise InputError(f"The draws of one decision take {cell_bytes // 10**6:,} MB, too much for memory. Thin them.")
    limit = chunk_bytes()
    fits = grid is not None and math.prod(map(max, grid)) * cell_bytes <= limit
    return grid if grid is not None and fits else grid_within(limit, shape, cell_bytes, grid)


class Box(NamedTuple):
    """The cells of one chunk, among all those of `whole`. It is small to send, unlike their positions."""

    ranges: tuple[range, ...]
    whole: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.ranges))

    def cells(self) -> Indices:
        return np.ravel(np.ravel_multi_index(np.ix_(*self.ranges), self.whole) if self.whole else 0)


@dataclass(frozen=True, eq=False)
class Chunks:
    """`load(cells)` is a task for those cells' draws, shaped (chain, draw, *any cell axes, *event)."""

    grid: Grid
    load: Callable[[Indices], Task]

    @classmethod
    def of(cls, array: Any, event_ndim: int) -> Self:
        """From a Dask array shaped (chain, draw, *cells, *event), however that is chunked."""
        last = array.ndim - event_ndim
        shape = array.shape[2:last]
        grid = fitted(shape, array.nbytes // math.prod(shape), array.chunks[2:last])
        # A cluster's other method has buffers that cannot spill to disk, and stalls for good on small workers.
        merged = array.rechunk((-1, -1, *grid, *(-1,) * event_ndim), block_size_limit=chunk_bytes(), method="tasks")
        return cls(grid, partial(_load, merged.to_delayed().ravel(), grid, event_ndim))

    @cached_property
    def boxes(self) -> list[Box]:
        edges = [np.cumsum((0, *lengths)).tolist() for lengths in self.grid]
        spans = [list(map(range, each[:-1], each[1:])) for each in edges]
        return [Box(ranges, tuple(map(sum, self.grid))) for ranges in product(*spans)]


def _load(blocks: Array, grid: Grid, event_ndim: int, cells: Indices) -> Task:
    block, place, size = np.zeros_like(cells), np.zeros_like(cells), np.ones_like(cells)
    for lengths, index in zip(grid, np.unravel_index(cells, tuple(map(sum, grid))) if grid else (), strict=True):
        ends = np.cumsum(lengths)
        along = ends.searchsorted(index, side="right")
        length = np.take(lengths, along)
        block, place, size = block * len(lengths) + along, (place + 1) * length + index - ends[along], size * length
    used, owners = np.unique(block, return_inverse=True)
    if len(used) == 1 and np.array_equal(place, np.arange(size[0])):
        return blocks[used[0]]
    return task(_gather, owners, place, event_ndim)(*blocks[used])


def _gather(owners: Indices, places: Indices, event_ndim: int, *blocks: Array) -> Array:
    leading, event = blocks[0].shape[:2], blocks[0].shape[blocks[0].ndim - event_ndim :]
    gathered = np.empty((*leading, len(places), *event), np.result_type(*blocks))
    for owner, block in enumerate(blocks):
        gathered[:, :, owners == owner] = block.reshape(*leading, -1, *event)[:, :, places[owners == owner]]
    return gathered


@dataclass(frozen=True, eq=False)
class ChunkedDraws(LazyDraws):
    """Every cell of a variable. A slice of the cells is plain `LazyDraws`, computed when it is read."""

    chunks: Chunks

    @classmethod
    def of(cls, chunks: Chunks, draws: int, event_shape: tuple[int, ...], dtype: np.dtype[Any]) -> Self:
        cells = range(math.prod(map(sum, chunks.grid)))
        return cls(partial(_read, chunks, len(event_shape)), range(draws), cells, event_shape, dtype, chunks)

    def __getitem__(self, key: tuple[slice, slice]) -> Any:
        if self.cells[key[1]] == self.cells:
            return super().__getitem__(key)
        return LazyDraws(self.read, self.draws[key[0]], self.cells[key[1]], self.event_shape, self.dtype)

    def first_chunk(self) -> Array:
        return _read(self.chunks, len(self.event_shape), self.draws, self.chunks.boxes[0].cells())


def flatten_chunked(array: Any, event_ndim: int) -> ChunkedDraws:
    """See a Dask array shaped (chain, draw, *cells, *event) as (draws, cells, *event)."""
    event_shape = array.shape[array.ndim - event_ndim :]
    return ChunkedDraws.of(Chunks.of(array, event_ndim), math.prod(array.shape[:2]), event_shape, array.dtype)


def chunks_of(values: Array | LazyDraws) -> Chunks:
    """Of (draws, cells) values, which may be in memory."""
    if isinstance(values, ChunkedDraws):
        return values.chunks
    return Chunks.of(
        import_dask("dask.array").from_array(np.asarray(values)[np.newaxis], (1, -1, "auto"), name=False), 0
    )


def draws_of_chunk(event_ndim: int, draws: range, block: Array) -> Array | LazyDraws:
    return flatten(block, event_ndim)[draws.start : draws.stop : draws.step, :]


def _read(chunks: Chunks, event_ndim: int, draws: range, cells: range | Indices) -> Array:
    picked = task(_copy_of_draws, event_ndim, draws)(chunks.load(np.asarray(cells, np.intp)))
    values: Array = compute(picked)[0]
    return values


def _copy_of_draws(event_ndim: int, draws: range, block: Array) -> Array:
    return np.asarray(draws_of_chunk(event_ndim, draws, block))
