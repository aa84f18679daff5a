"""Draws that cannot be seen as one (draws, cells) array without a copy, and so are copied a tile at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from bayesaction.arrays import Array


@dataclass(frozen=True, eq=False)
class LazyDraws:
    """Slices like a (draws, cells, *event) array. `read(draws, cells)` makes the values when asked."""

    read: Callable[[range, range], Array]
    draws: range
    cells: range
    event_shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.draws), len(self.cells), *self.event_shape)

    def __getitem__(self, key: tuple[slice, slice]) -> Self:
        return replace(self, draws=self.draws[key[0]], cells=self.cells[key[1]])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.read(self.draws, self.cells), dtype)


def flatten(values: Array, event_ndim: int) -> Array | LazyDraws:
    """See a (chain, draw, *cells, *event) array as (draws, cells, *event), without copying it."""
    last = values.ndim - event_ndim
    draws, cells, event = math.prod(values.shape[:2]), math.prod(values.shape[2:last]), values.shape[last:]
    try:
        return values.reshape((draws, cells, *event), copy=False)
    except ValueError:
        values = values if last > 2 else values[:, :, np.newaxis]
        return LazyDraws(partial(_read, values, event_ndim), range(draws), range(cells), event, values.dtype)


def _read(values: Array, event_ndim: int, draws: range, cells: range) -> Array:
    if len(draws) < math.prod(values.shape[:2]):
        values = values[np.newaxis, *np.unravel_index(draws, values.shape[:2])]
    last = values.ndim - event_ndim
    try:
        merged = values.reshape((*values.shape[:2], -1, *values.shape[last:]), copy=False)
        block = merged[:, :, cells.start : cells.stop]
    except ValueError:
        index: Any = (slice(None), slice(None), *np.unravel_index(cells, values.shape[2:last]))
        block = values[index]
    return block.reshape(len(draws), len(cells), *values.shape[last:])
