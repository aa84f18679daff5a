"""Slides a window along sorted rows."""

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import kernel


@kernel
def count_up_to(keys: Floats, targets: Floats) -> Indices:
    """How many of each row's keys are at most each of its targets. Both rise along the row."""
    counts = np.empty(targets.shape, np.intp)
    for row in range(len(targets)):
        count = 0
        for place in range(targets.shape[1]):
            while count < keys.shape[1] and keys[row, count] <= targets[row, place]:
                count += 1
            counts[row, place] = count
    return counts
