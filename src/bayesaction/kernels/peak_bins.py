"""A histogram whose bins follow the quantiles, so that it suits any location, scale and tail."""

import math

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import kernel
from bayesaction.kernels.weights import weight_at, weights_of

# The rows of a histogram. VARIANCE is that of the log of the bin's density.
CENTRE, WIDTH, MASS, VARIANCE = range(4)

_NEIGHBOURS = 16


@kernel
def most_bins(draws: float) -> int:
    return max(int(min(1.6 * math.sqrt(draws), draws / 2.5) + 1e-6), 1)


@kernel
def fill_histograms(
    cells: Indices,
    sizes: Indices,
    table: Floats,
    places: Indices,
    weights: Floats | None,
    bins: Floats,
    batches: Floats,
    ends: Floats,
) -> Indices:
    """For some cells of a tally: the bins, their weights in each batch of draws, and the least and greatest draw.

    Returns the numbers of bins.
    """
    draws, batch_count = places.shape[1], batches.shape[1]
    counts, bin_of, mass = np.empty(len(cells), np.intp), np.empty(draws, np.intp), np.empty(draws)
    square = np.empty(draws)
    for slot in range(len(cells)):
        cell = cells[slot]
        size, row_weights = sizes[cell], weights_of(weights, cell)
        _trim(table[cell, 1, :size], table[cell, 2, :size], mass, square)
        counts[slot] = _fill(table[cell, 0, :size], mass, square, bins[slot], bin_of, ends[slot])
        for batch in range(batch_count):
            for draw in range(batch * draws // batch_count, (batch + 1) * draws // batch_count):
                batches[slot, batch, bin_of[places[cell, draw]]] += weight_at(row_weights, draw)
    return counts


@kernel
def _trim(mass: Floats, square: Floats, trimmed: Floats, trimmed_square: Floats) -> None:
    """Cut down a mass that dwarfs its neighbours: one long run or one great weight is no evidence of a peak."""
    size, total, heaviest = len(mass), 0.0, 0.0
    for place in range(size):
        heaviest = max(heaviest, mass[place])
    harmless = 0.25 * (1 - heaviest) / math.sqrt(size)
    for place in range(size):
        trimmed[place], trimmed_square[place] = mass[place], square[place]
        if mass[place] > harmless and size > 1:
            low, high, nearby = max(place - _NEIGHBOURS, 0), min(place + _NEIGHBOURS, size - 1), -mass[place]
            for other in range(low, high + 1):
                nearby += mass[other]
            kept = min(max(harmless, 8 * nearby / (high - low)) / mass[place], 1.0)
            trimmed[place] *= kept
            trimmed_square[place] *= kept * kept
        total += trimmed[place]
    for place in range(size):
        trimmed[place] /= total
        trimmed_square[place] /= total * total


@kernel
def _fill(value: Floats, mass: Floats, square: Floats, bins: Floats, bin_of: Indices, ends: Floats) -> int:
    """Edges lie midway between distinct values, so rounded draws and whole numbers leave no comb."""
    one_draw = 0.0  # The mass of one effective draw.
    for place in range(len(value)):
        one_draw += square[place]
    wanted = min(most_bins(1 / one_draw), bins.shape[1])
    # Draws of next to no weight would stretch the outer bins.
    first, last, passed, beyond = 0, len(value) - 1, 0.0, 0.0
    while passed + mass[first] < 0.05 * one_draw:
        bin_of[first] = 0
        passed, first = passed + mass[first], first + 1
    while beyond + mass[last] < 0.05 * one_draw:
        beyond, last = beyond + mass[last], last - 1
    ends[0], ends[1] = value[first], value[last]

    # Bins thin out towards the ends, where a skewed peak may sit, down to about four draws.
    even = min(1.0, 4 * wanted * one_draw)
    count, level, place = 0, 0, first
    while place <= last:
        level += 1
        share = level / wanted
        goal = even * share + (1 - even) * (1 - math.cos(math.pi * share)) / 2 if level < wanted else 2.0
        start, held, moment, squared = place, 0.0, 0.0, 0.0
        while place <= last and passed + held + mass[place] / 2 < goal:
            held += mass[place]
            moment += mass[place] * (value[place] - value[start])
            squared += square[place]
            bin_of[place] = count
            place += 1
        if place > start:
            # The outer values are owed as much room beyond them as within.
            before = value[min(max(start, first + 1), last)] - value[max(start - 1, first)]
            after = value[min(place, last)] - value[max(min(place, last) - 1, first)]
            width = value[place - 1] - value[start] + (before + after) / 2
            bins[CENTRE, count] = value[start] + moment / held
            bins[WIDTH, count] = max(width, 1e-16 * abs(value[start]), 1e-307)
            bins[MASS, count], square[count] = held, squared
            count, passed = count + 1, passed + held
    for place in range(last + 1, len(value)):
        bin_of[place] = count - 1

    for each in range(count):  # A bin's own weights make its variance follow its noise, so count only if great.
        squared = held = 0.0
        for other in range(max(each - 2, 0), min(each + 3, count)):
            squared, held = squared + square[other], held + bins[MASS, other]
        bins[VARIANCE, each] = max(squared / held, square[each] / bins[MASS, each] / 1.5) / bins[MASS, each]
    return count
