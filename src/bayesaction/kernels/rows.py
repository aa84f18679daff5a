"""One pass over rows of probabilities."""

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.kernels.compile import summing_kernel


@summing_kernel
def furthest_from_one(rows: Floats, tolerance: float) -> tuple[int, float]:
    """The first row that has a negative entry or misses a sum of 1 by over `tolerance`, or -1; and the worst miss."""
    worst = 0.0
    for row in range(len(rows)):
        total, negative = 0.0, False
        for column in range(rows.shape[1]):
            total += rows[row, column]
            negative |= rows[row, column] < 0
        if negative or not np.abs(total - 1) <= tolerance:
            return row, np.inf
        worst = max(worst, np.abs(total - 1))
    return -1, worst
