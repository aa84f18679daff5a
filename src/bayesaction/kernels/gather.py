"""Copies a block of draws into a tile: float64, with each cell's draws side by side."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import void
from numba.core.cgutils import voidptr_t
from numba.extending import intrinsic

from bayesaction.arrays import Array, Floats
from bayesaction.kernels.compile import kernel, summing_kernel

_STRIP = 8  # Draws to a cache line of the tile.
_AHEAD = 16  # Draws.
_LINE_BYTES, _MOST_PREFETCHED = 64, 2048


def _prefetch_signature(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [voidptr_t, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [voidptr_t], kind)
        builder.call(prefetch, [builder.inttoptr(arguments[0], voidptr_t), flag(0), flag(3), flag(1)])  # To read data.

    return void(address), generate


# Asks for an address to be brought into cache. It is only a hint, so one past the array does no harm.
_prefetch = intrinsic(_prefetch_signature)


@kernel
def transpose_into(block: Array, tile: Floats) -> None:
    """tile[cell, draw] = block[draw, cell], in an order that uses every cache line whole."""
    draws, cells = block.shape
    whole = draws - draws % _STRIP
    row_bytes = min(cells * block.itemsize, _MOST_PREFETCHED)
    for first in range(0, whole, _STRIP):
        # A tile's part of a row is too short for the processor to guess what comes next.
        for later in range(first + _AHEAD, first + _AHEAD + _STRIP):
            for byte in range(0, row_bytes + _LINE_BYTES, _LINE_BYTES):
                _prefetch(np.intp(block.ctypes.data) + later * block.strides[0] + byte)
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
