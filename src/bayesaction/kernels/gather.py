"""Copies a block of draws into a tile: float64, with each cell's draws side by side."""

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.kernels.compile import kernel, summing_kernel

_STRIP = 8  # Draws to a cache line of the tile.


@kernel
def transpose_into(block: Array, tile: Floats) -> None:
    """tile[cell, draw] = block[draw, cell], in an order that uses every cache line whole."""
    draws, cells = block.shape
    whole = draws - draws % _STRIP
    for first in range(0, whole, _STRIP):
        for cell in range(cells):
            for offset in range(_STRIP):
                draw = np.uintp(first + offset)  # Unsigned, so that Numba skips its negative-index test.
                tile[cell, draw] = block[draw, cell]
    for last in range(whole, draws):
        for cell in range(cells):
            tile[cell, last] = block[last, cell]


@summing_kernel
def all_finite(flat: Floats) -> bool:
    poison = 0.0
    for index in range(len(flat)):
        poison += flat[index] * 0.0
    return poison == 0.0
