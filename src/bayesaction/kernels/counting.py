"""Distinct values with their masses, and the choice between counting them and smoothing them."""

import math

import numpy as np

from bayesaction.arrays import Floats, Indices, Mask
from bayesaction.kernels.compile import kernel
from bayesaction.kernels.weights import weight_at, weights_of

# Counting is given up when more values than this are within noise of the most frequent.
_MOST_CONTENDERS = 24
_FEWEST_TO_SMOOTH = 10
_NEIGHBOURS = 32
_TIED = 1 - 1e-12  # Sums of the same weights differ by rounding.


@kernel
def tally(
    values: Floats, order: Indices, weights: Floats | None, starts_chain: Mask, table: Floats, places: Indices
) -> Indices:
    """Fill each cell's table and each draw's place in it, and return the number of distinct values.

    The table's rows are the distinct values in order, their masses, the summed squares of their runs' masses,
    and their numbers of runs. A run is a stretch of a chain that repeats one value: one draw's worth of evidence.
    """
    cells, draws = values.shape
    sizes, run_mass = np.empty(cells, np.intp), np.empty(draws)
    for cell in range(cells):
        row, row_weights = values[cell], weights_of(weights, cell)
        value, mass, square, runs = table[cell, 0], table[cell, 1], table[cell, 2], table[cell, 3]
        head, total = 0, 0.0
        for draw in range(draws):
            run_mass[draw] = 0.0
            if starts_chain[draw] or row[draw] != row[head]:
                head = draw
            run_mass[head] += weight_at(row_weights, draw)
            total += weight_at(row_weights, draw)
        last, recurs, unit = -1, False, 1 / total
        for rank in range(draws):
            draw = order[cell, rank]
            if run_mass[draw] > 0:
                if last < 0 or row[draw] != value[last]:
                    last += 1
                    value[last], mass[last], square[last], runs[last] = row[draw], 0.0, 0.0, 0.0
                else:
                    recurs = True
                mass[last] += run_mass[draw]
                square[last] += (run_mass[draw] * unit) ** 2
                # Chains that set out from one point have not come back to it.
                if not (starts_chain[draw] and draw > 0 and row[draw] == row[0]):
                    runs[last] += 1
            places[cell, draw] = max(last, 0)
        for draw in range(1, draws):  # The sort may have put a repeat before the head of its run.
            if row[draw] == row[draw - 1] and not starts_chain[draw]:
                places[cell, draw] = places[cell, draw - 1]
        copied = recurs and not _on_lattice(value[: last + 1])
        for place in range(last + 1):
            mass[place] /= total
            if copied:  # Resampling or shuffling parted the copies of one draw.
                square[place] = mass[place] * mass[place]
        sizes[cell] = last + 1
    return sizes


@kernel
def _on_lattice(value: Floats) -> bool:
    """Whether gaps often repeat, as those of rounded values do. Only then can independent draws often be equal."""
    equal = 0
    for place in range(len(value) - 2):
        gap = value[place + 1] - value[place]
        equal += abs(value[place + 2] - value[place + 1] - gap) < 0.03 * gap
    return equal > 0.08 * len(value)


@kernel
def most_frequent(sizes: Indices, table: Floats, always: bool, leaders: Indices, tied: Indices, whole: Mask) -> None:
    """Fill in the places of each cell's most probable values, how many tie, and whether all are whole numbers.

    `leaders` is left as it came where there are no more values, or, unless `always`, where they call for smoothing.
    """
    for cell in range(len(sizes)):
        size = sizes[cell]
        value, mass, runs = table[cell, 0, :size], table[cell, 1, :size], table[cell, 3, :size]
        all_whole, heaviest, recurring = True, 0.0, -1
        for place in range(size):
            # From 2^53 every float is whole, which says nothing.
            all_whole = all_whole and value[place] == np.floor(value[place]) and abs(value[place]) < 2.0**53
            heaviest = max(heaviest, mass[place])
            if runs[place] > 1 and (recurring < 0 or mass[place] > mass[recurring]):
                recurring = place
        whole[cell] = all_whole
        # Whole numbers in single runs that fill their range are a table of frequencies, or sorted.
        listed = size < _FEWEST_TO_SMOOTH or (recurring < 0 and value[-1] - value[0] < 2 * size)
        plain = always or heaviest > 0.5 or (all_whole and listed)
        if plain or (recurring >= 0 and _countable(value, mass, runs, recurring)):
            # Any other value seen in one run may be a sampler that stuck, and does not compete.
            tied[cell] = _rank(mass, runs, 0.0 if plain or all_whole else 2.0, leaders[cell])


@kernel
def _rank(mass: Floats, runs: Floats, fewest_runs: float, leaders: Indices) -> int:
    """An insertion sort in which the earlier of two equal masses stays ahead."""
    filled = 0
    for place in range(len(mass)):
        if runs[place] >= fewest_runs:
            slot = filled
            while slot > 0 and mass[place] * _TIED > mass[leaders[slot - 1]]:
                if slot < len(leaders):
                    leaders[slot] = leaders[slot - 1]
                slot -= 1
            if slot < len(leaders):
                leaders[slot] = place
                filled = min(filled + 1, len(leaders))
    tied = 0
    for place in range(len(mass)):
        if runs[place] >= fewest_runs and mass[place] >= mass[leaders[0]] * _TIED:
            tied += 1
    return tied


@kernel
def _countable(value: Floats, mass: Floats, runs: Floats, top: int) -> bool:
    """Whether few values rival the top one, or it recurs more than rounding and resampling can explain."""
    within_noise = mass[top] * (1 - 3 / math.sqrt(runs[top]))
    contenders, all_runs = 0, 0.0
    for place in range(len(mass)):
        all_runs += runs[place]
        if mass[place] >= within_noise:
            contenders += 1
    resampled = len(value) > max(_MOST_CONTENDERS, all_runs / 10) and not _on_lattice(value)
    if contenders <= _MOST_CONTENDERS and not resampled:
        return True
    low, high = max(top - _NEIGHBOURS, 0), min(top + _NEIGHBOURS, len(value) - 1)
    others = -runs[top]
    for place in range(low, high + 1):
        others += runs[place]
    # Samplers write as few as six digits, which makes the odd pair of draws equal.
    by_rounding = 1e-5 * abs(value[top]) * others / (value[high] - value[low])
    rate = max(others / (high - low) - 1, min(by_rounding, 1.0))
    # A geometric tail allows for Metropolis repeats that have lost their order.
    return bool((rate / (1 + rate)) ** (runs[top] - 1) * float(len(value)) ** 3.0 < 1)
