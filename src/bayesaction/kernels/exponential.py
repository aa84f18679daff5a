"""exp(x) - x - 1 to full precision at any x, in a loop that vectorises.

The plain formula loses every digit near 0, expm1 loses half of them, and neither vectorises on most processors.
"""

import math

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.kernels.compile import fusing_kernel

_LOG2_HIGH, _LOG2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10  # The first has 21 spare bits.
_ROUNDER = 1.5 * 2.0**52 + 1022  # Adding this leaves a whole number, biased as an exponent, in the lowest bits.
_LEAST, _MOST = -700.0, 710.0
_SERIES = tuple(1 / math.factorial(power) for power in range(2, 14))


def above_tangent(exponents: Array) -> Floats:
    """exp(x) - x - 1, written over `exponents` if they are a dense float64 array."""
    result = np.asarray(exponents, np.float64)
    flat = result.ravel("K")
    if not np.may_share_memory(flat, result):
        result = result.copy()
        flat = result.ravel()
    _above_tangent(flat)
    return result[()]


@fusing_kernel
def _above_tangent(values: Floats) -> None:
    c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13 = _SERIES
    for index in range(len(values)):
        value = values[index]
        clipped = _LEAST if value < _LEAST else _MOST if value > _MOST else value
        rounded = np.float64(clipped * (1 / math.log(2)) + _ROUNDER)
        doublings = rounded - _ROUNDER
        power = 2 * np.int64(rounded.view(np.int64) << 52).view(np.float64)
        rest = clipped - doublings * _LOG2_HIGH - doublings * _LOG2_LOW
        square = rest * rest
        fourth = square * square
        low = (c2 + c3 * rest) + square * (c4 + c5 * rest)
        middle = (c6 + c7 * rest) + square * (c8 + c9 * rest)
        high = (c10 + c11 * rest) + square * (c12 + c13 * rest)
        curve = square * (low + fourth * (middle + fourth * high))
        # With no doublings the first two terms are exactly 0.
        result = (power - 1) + (power * rest - value) + power * curve
        values[index] = np.inf if power == np.inf else result
