"""Slides a window along each cell's sorted points.

`before` holds the share of weight before each point, and then 1; it has one row, or one for each cell. Both kernels
return, for the window that starts at each point, the position of its last point and its cost. Only the first of
equal points starts a window, and none that is infinite: the others get an infinite cost.
"""

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import kernel


@kernel
def windows_of_width(values: Floats, before: Floats, widths: Floats, rounding: float) -> tuple[Indices, Floats]:
    """The cost is the share of weight outside. Each window reaches further by `rounding` of its ends' size."""
    lasts, costs = np.empty(values.shape, np.intp), np.full(values.shape, np.inf)
    for cell in range(len(values)):
        row, shares, width = values[cell], before[min(cell, len(before) - 1)], widths[min(cell, len(widths) - 1)]
        stop = 0
        for first in range(len(row)):
            if _starts_window(row, first):
                reach = row[first] + width + rounding * (abs(row[first]) + width)
                while stop < len(row) and row[stop] <= reach:
                    stop += 1
                lasts[cell, first], costs[cell, first] = stop - 1, shares[first] + (1 - shares[stop])
    return lasts, costs


@kernel
def windows_of_mass(values: Floats, before: Floats, masses: Floats) -> tuple[Indices, Floats]:
    """The cost is the width."""
    lasts, costs = np.empty(values.shape, np.intp), np.full(values.shape, np.inf)
    for cell in range(len(values)):
        row, shares, mass = values[cell], before[min(cell, len(before) - 1)], masses[min(cell, len(masses) - 1)]
        last = 0
        for first in range(len(row)):
            while last < len(row) and shares[last + 1] - shares[first] < mass:
                last += 1
            if last == len(row):
                break
            if _starts_window(row, first):
                lasts[cell, first], costs[cell, first] = last, row[last] - row[first]
    return lasts, costs


@kernel
def _starts_window(row: Floats, place: int) -> bool:
    starts: bool = row[place] < np.inf and (place == 0 or row[place] != row[place - 1])
    return starts
