"""Divides a histogram into hills, at dips that noise cannot explain."""

import math

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import kernel
from bayesaction.kernels.peak_bins import MASS, VARIANCE, WIDTH


@kernel
def find_hills(counts: Indices, bins: Floats, hills: Indices) -> int:
    """Fill in the hills that may be highest, and return their number.

    A row holds the histogram, the hill's first and end bin, the first and end bin of its top, and a number
    that it shares with the hills from which no unmistakable dip parts it.
    """
    most = bins.shape[2]
    bounds, spans = np.empty((8 * most, 2)), np.empty((8 * most, 2), np.intp)
    sides, cuts = np.empty((most + 1, 2)), np.empty((most + 1, 2), np.intp)
    found = massif = 0
    for slot in range(len(counts)):
        stretches = _stretches(bins[slot], counts[slot], bounds, spans)
        highest = -np.inf
        for each in range(stretches):
            highest = max(highest, bounds[each, 0])
        start, pending, cuts[0, 0], cuts[0, 1] = 0, 1, counts[slot], 1
        while pending:
            stop = cuts[pending - 1, 0]
            cut, unmistakable = _deepest_dip(bounds[:stretches], spans, start, stop, sides)
            if cut > 0:
                cuts[pending, 0], cuts[pending, 1] = cut, unmistakable
                pending += 1
                continue
            top, top_level, ceiling = 0, -np.inf, -np.inf
            for each in range(stretches):
                if start <= spans[each, 0] and spans[each, 1] <= stop:
                    # A little above the lower bound, or a narrow peak would lose to any broad one.
                    level = (7 * bounds[each, 0] + bounds[each, 1]) / 8
                    ceiling = max(ceiling, bounds[each, 1])
                    if level > top_level:
                        top, top_level = each, level
            if ceiling >= highest:
                hills[found, 0], hills[found, 1], hills[found, 2] = slot, start, stop
                hills[found, 3], hills[found, 4], hills[found, 5] = spans[top, 0], spans[top, 1], massif
                found += 1
            start, pending, massif = stop, pending - 1, massif + cuts[pending - 1, 1]
    return found


@kernel
def _stretches(bins: Floats, count: int, bounds: Floats, spans: Indices) -> int:
    """Lower and upper bounds on the mean log density over stretches of bins, of every length."""
    clear = math.sqrt(2 * math.log(count) + 0.5)  # About the greatest of so many standard normals.
    total, length = 0, 1
    while length <= count:
        for start in range(0, count - length + 1, max(length // 4, 1)):
            mass = width = variance = 0.0
            for each in range(start, start + length):
                mass, width = mass + bins[MASS, each], width + bins[WIDTH, each]
                variance += bins[VARIANCE, each] * bins[MASS, each] * bins[MASS, each]
            level, error = math.log(mass / width), math.sqrt(variance) / mass
            # The log of a few spacings has a long upper tail.
            bounds[total, 0], bounds[total, 1] = level - clear * error * (1 + error), level + clear * error
            spans[total, 0], spans[total, 1] = start, start + length
            total += 1
        length *= 2
    return total


@kernel
def _deepest_dip(bounds: Floats, spans: Indices, start: int, stop: int, sides: Floats) -> tuple[int, int]:
    """The bin at which to part two hills, or 0 if there is no clear dip; and 1 if the dip is unmistakable.

    Clear dips arise by chance in a few smooth cells of a thousand, unmistakable ones hardly ever.
    """
    # For each edge, the greatest lower bound before it and after it.
    for edge in range(start, stop + 1):
        sides[edge, 0] = sides[edge, 1] = -np.inf
    for each in range(len(bounds)):
        first, end = spans[each, 0], spans[each, 1]
        if start <= first and end <= stop:
            sides[end, 0], sides[first, 1] = max(sides[end, 0], bounds[each, 0]), max(sides[first, 1], bounds[each, 0])
    for step in range(1, stop - start + 1):
        sides[start + step, 0] = max(sides[start + step, 0], sides[start + step - 1, 0])
        sides[stop - step, 1] = max(sides[stop - step, 1], sides[stop - step + 1, 1])
    cut, deepest, unmistakable = 0, 0.0, 0
    for each in range(len(bounds)):
        first, end = spans[each, 0], spans[each, 1]
        if start < first and end < stop:
            depth = min(sides[first, 0], sides[end, 1]) - bounds[each, 1]
            if depth > deepest:
                cut, deepest = (first + end) // 2, depth
            if depth > (bounds[each, 1] - bounds[each, 0]) / 4:
                unmistakable = 1
    return cut, unmistakable
