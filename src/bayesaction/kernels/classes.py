"""Loops over a few classes or choices, where NumPy's reductions along a short axis are slow."""

import numpy as np

from bayesaction.arrays import Floats, Indices, Mask
from bayesaction.kernels.compile import kernel
from bayesaction.kernels.weights import weight_at, weights_of


@kernel
def shares_of(tile: Floats, weights: Floats | None, totals: Floats, values: Floats) -> Floats:
    """Each cell's share of weight on each of some sorted, distinct values."""
    shares = np.zeros((len(tile), len(values)))
    for cell in range(len(tile)):
        row = weights_of(weights, cell)
        for draw in range(tile.shape[1]):
            value = tile[cell, draw]
            place = int(min(max(value - values[0], 0.0), len(values) - 1.0))  # Right for consecutive classes.
            if values[place] != value:
                place = min(int(np.searchsorted(values, value)), len(values) - 1)
            if values[place] == value:
                shares[cell, place] += weight_at(row, draw)
        shares[cell] /= totals[min(cell, len(totals) - 1)]
    return shares


@kernel
def least_of_rows(risks: Floats, tolerance: float) -> tuple[Indices, Floats, Mask]:
    """Each row's first entry within a relative `tolerance` of its least, that least, and whether others are too."""
    cells, choices = risks.shape
    first, least, tied = np.empty(cells, np.intp), np.empty(cells), np.empty(cells, np.bool_)
    for cell in range(cells):
        lowest, undefined = np.inf, False
        for choice in range(choices):
            lowest = risks[cell, choice] if risks[cell, choice] < lowest else lowest
            undefined |= np.isnan(risks[cell, choice])
        bound = lowest + tolerance * abs(lowest) if lowest > -np.inf else lowest
        place = count = 0
        for choice in range(choices - 1, -1, -1):
            place = choice if risks[cell, choice] <= bound else place
            count += risks[cell, choice] <= bound
        first[cell], least[cell], tied[cell] = place, np.nan if undefined else lowest, count > 1
    return first, least, tied
