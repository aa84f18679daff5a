"""The tile driver: runs a function over cache-sized groups of cells, on the thread pool."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np

from bayesaction.arrays import Indices
from bayesaction.errors import CellError
from bayesaction.kernels.memory import reuse_freed_tiles
from bayesaction.kernels.threads import map_threads
from bayesaction.posteriors.base import Posterior

Result = TypeVar("Result")

reuse_freed_tiles()


def map_tiles(
    function: Callable[..., Result], posterior: Posterior, *per_cell: Any, width: int | None = None
) -> Result:
    """Call function(tile, *per_cell) for each tile of cells, and join the results.

    A tile is a posterior of the same class, small enough that many queries on it stay in cache.
    """
    if posterior.in_chunks:
        in_tiles: Callable[..., Result] = partial(map_tiles, function, width=width)
        return posterior.map_chunks(in_tiles, *per_cell)
    width = width or posterior.cells_per_tile()
    if posterior.cells <= width or posterior.indivisible:
        return function(posterior, *per_cell)

    def run(start: int) -> Result:
        cells = slice(start, start + width)
        with numbered_among(range(start, posterior.cells)):
            return function(posterior.take_cells(cells), *(take_cells(each, cells) for each in per_cell))

    starts = range(0, posterior.cells, width)
    sizes = [min(width, posterior.cells - start) for start in starts]
    joined: Result = join(map_threads(run, starts), sizes)
    return joined


@contextmanager
def numbered_among(cells: range | Indices) -> Iterator[None]:
    """While working on some of the cells, make an error name its cell's place among them all."""
    try:
        yield
    except CellError as error:
        error.cell = int(cells[error.cell])
        raise


def take_cells(value: Any, cells: slice | Indices) -> Any:
    """These cells' share of a value. Numbers, and arrays with a first axis of one, serve all cells."""
    if isinstance(value, np.ndarray):
        return value[cells] if value.ndim and len(value) > 1 else value
    if isinstance(value, dict):
        return {key: take_cells(each, cells) for key, each in value.items()}
    return value.take_cells(cells) if hasattr(value, "take_cells") else value


def join(parts: Sequence[Any], sizes: Sequence[int], order: Indices | None = None) -> Any:
    """Join arrays along the cells, through tuples, dicts and dataclasses. An absent array becomes blanks.

    `order` rearranges the cells once they are joined.
    """
    first = next((part for part in parts if part is not None), None)
    if isinstance(first, np.ndarray):
        blank = None if first.dtype == object else False if first.dtype == bool else np.nan
        joined = np.concatenate(
            [
                np.full((size, *first.shape[1:]), blank) if part is None else part
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
        return joined[order] if order is not None and len(order) == len(joined) else joined
    if isinstance(first, tuple):
        columns = [join([part and part[index] for part in parts], sizes, order) for index in range(len(first))]
        return type(first)(*columns) if hasattr(first, "_fields") else tuple(columns)
    if isinstance(first, dict):
        keys = dict.fromkeys(key for part in parts for key in part or ())
        return {key: join([(part or {}).get(key) for part in parts], sizes, order) for key in keys}
    if dataclasses.is_dataclass(first) and not isinstance(first, type):
        names = [field.name for field in dataclasses.fields(first)]
        return type(first)(**{name: join([getattr(part, name) for part in parts], sizes, order) for name in names})
    return first
