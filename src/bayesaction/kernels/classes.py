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
        place, lowest, second, undefined = 0, np.inf, np.inf, False
        for choice in range(choices):  # Free of branches, which would be coin tosses.
            risk = risks[cell, choice]
            larger = risk if risk > lowest else lowest
            second = larger if larger < second else second
            place = choice if risk < lowest else place
            lowest = risk if risk < lowest else lowest
            undefined |= np.isnan(risk)
        bound = lowest + tolerance * abs(lowest) if lowest > -np.inf else lowest
        least[cell], tied[cell] = np.nan if undefined else lowest, choices > 1 and second <= bound
        if second <= bound:
            for choice in range(place - 1, -1, -1):
                place = choice if risks[cell, choice] <= bound else place
        first[cell] = place
    return first, least, tied
