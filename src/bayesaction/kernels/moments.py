"""Mean and variance in one pass over the draws, where they lie.

Sums are taken about a typical draw and in float64. Raw sums of squares cancel at a large offset, and a
float32 running sum drifts.
"""

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.kernels.compile import summing_kernel
from bayesaction.kernels.weights import weight_at, weights_of

# A shift this many variances from the mean costs three digits; the cell is then summed again about its mean.
_FAR = 1e3
_WIDE = 8


@summing_kernel
def moments(block: Array, weights: Floats | None, totals: Floats) -> Floats:
    """Rows of means and variances for a (draws, cells) block of any layout. Bad draws give NaN."""
    draws, cells = block.shape
    shift = np.empty(cells)
    for cell in range(cells):
        one, two, three = block[0, cell], block[draws // 2, cell], block[draws - 1, cell]
        shift[cell] = max(min(one, two), min(max(one, two), three))

    across = cells >= _WIDE and block.strides[1] == block.itemsize and len(totals) == 1
    result = np.zeros((2, cells))
    if across:
        _sum_across_cells(block, weights_of(weights, 0), shift, result[0], result[1])
    for cell in range(cells):
        mean, variance = shift[cell], 0.0
        total = totals[min(cell, len(totals) - 1)]
        for attempt in range(3):
            if across and attempt == 0:
                first, second = result[0, cell], result[1, cell]
            else:
                column, own = block[:, cell], weights_of(weights, cell)
                if column.strides[0] == column.itemsize:
                    first, second = _sum_along_draws(np.ascontiguousarray(column), own, mean)
                else:
                    first, second = _sum_along_draws(column, own, mean)
            offset = first / total
            mean, variance = mean + offset, second / total - offset * offset
            if offset * offset <= _FAR * variance:
                break
        result[0, cell], result[1, cell] = mean, 0.0 if variance < 0 else variance
    return result


@summing_kernel
def _sum_across_cells(block: Array, weights: Floats | None, shift: Floats, first: Floats, second: Floats) -> None:
    """Several draws at a time, so that the running sums are stored less often."""
    for start in range(0, len(block), 4):
        last = len(block) - 1
        # No copies: this only tells the compiler that it may vectorise. Rows past the end get no weight.
        one, two = np.ascontiguousarray(block[start]), np.ascontiguousarray(block[min(start + 1, last)])
        three, four = (
            np.ascontiguousarray(block[min(start + 2, last)]),
            np.ascontiguousarray(block[min(start + 3, last)]),
        )
        shares = (
            weight_at(weights, start),
            weight_at(weights, start + 1) if start + 1 <= last else 0.0,
            weight_at(weights, start + 2) if start + 2 <= last else 0.0,
            weight_at(weights, start + 3) if start + 3 <= last else 0.0,
        )
        for cell in range(len(one)):
            values, total, squares = (one[cell], two[cell], three[cell], four[cell]), first[cell], second[cell]
            for place in range(4):
                deviation = _counted(values[place] - shift[cell], shares[place])
                total += shares[place] * deviation
                squares += shares[place] * deviation * deviation
            first[cell], second[cell] = total, squares


@summing_kernel
def _counted(deviation: float, weight: float) -> float:
    """A huge draw of no weight must not overflow, but one that is not finite must still show."""
    return deviation if weight > 0 else deviation * 0.0


@summing_kernel
def _sum_along_draws(values: Array, weights: Floats | None, shift: float) -> tuple[float, float]:
    first = second = 0.0
    for draw in range(len(values)):
        deviation = _counted(values[draw] - shift, weight_at(weights, draw))
        first += weight_at(weights, draw) * deviation
        second += weight_at(weights, draw) * deviation * deviation
    return first, second
