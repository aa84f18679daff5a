"""What autocorrelation adds to a histogram's noise, measured on batches of the draws."""

import math

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import summing_kernel
from bayesaction.kernels.peak_bins import MASS, VARIANCE

BLOCKS = 12


@summing_kernel
def clumping(counts: Indices, bins: Floats, batches: Floats, ratios: Floats) -> None:
    """Fill in, for each pair of neighbouring blocks of bins, the variance of their ratio over what is expected."""
    contrast = np.empty(bins.shape[2])
    for slot in range(len(counts)):
        for pair in range(BLOCKS - 1):
            start = pair * counts[slot] // BLOCKS
            middle, stop = (pair + 1) * counts[slot] // BLOCKS, (pair + 2) * counts[slot] // BLOCKS
            for each in range(start, stop):
                contrast[each] = 1.0 if each < middle else -1.0
            if start < middle < stop:
                ratios[slot, pair] = _inflation(bins[slot], batches[slot], contrast, start, stop)


@summing_kernel
def drifting(hills: Indices, bins: Floats, batches: Floats, peaks: Floats, reaches: Floats, factors: Floats) -> None:
    """Fill in the inflation of the variance of each hill's tilt about its peak, and of the hill's mass.

    `peaks` and `reaches` are shares of the hill's mass: below the peak, and of the windows that were fitted.
    """
    contrast = np.empty(bins.shape[2])
    for hill in range(len(hills)):
        slot, start, stop = hills[hill, 0], hills[hill, 1], hills[hill, 2]
        total = passed = 0.0
        for each in range(start, stop):
            total += bins[slot, MASS, each]
        for each in range(start, stop):
            offset = ((passed + bins[slot, MASS, each] / 2) / total - peaks[hill]) / (0.4 * reaches[hill])
            contrast[each] = offset * math.exp(-offset * offset / 2)
            passed += bins[slot, MASS, each]
        factors[hill, 0] = _inflation(bins[slot], batches[slot], contrast, start, stop)
        for each in range(len(contrast)):
            contrast[each] = 1.0 if start <= each < stop else 0.0
        factors[hill, 1] = _inflation(bins[slot], batches[slot], contrast, 0, len(contrast))


@summing_kernel
def _inflation(bins: Floats, batches: Floats, contrast: Floats, start: int, stop: int) -> float:
    """The variance of a contrast between bins, as the batches show it, over that which the bins claim."""
    mean = mass = claimed = 0.0
    for batch in range(len(batches)):
        for each in range(start, stop):
            mean, mass = mean + contrast[each] * batches[batch, each], mass + batches[batch, each]
    if mass == 0:
        return 1.0
    mean /= mass
    for each in range(start, stop):
        scaled = (contrast[each] - mean) * bins[MASS, each]
        claimed += scaled * scaled * bins[VARIANCE, each]
    squares = products = previous = 0.0
    for batch in range(len(batches)):
        current = 0.0
        for each in range(start, stop):
            current += (contrast[each] - mean) * batches[batch, each]
        squares, products, previous = squares + current * current, products + current * previous, current
    # Batches that are not much longer than the autocorrelation time still share some with their neighbours.
    return max(squares + products, 0.0) / claimed if claimed > 1e-25 else 1.0
