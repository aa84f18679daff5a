"""Ranks within each draw."""

import numpy as np

from bayesaction.arrays import Array, Floats, Indices
from bayesaction.kernels.compile import kernel


@kernel
def rank_spans(scores: Floats, order: Indices) -> Array:
    """From (draws, items) scores and their sorting order, the first and last rank of each item's run of ties.

    The result is shaped (draws, 2, items). Single precision holds every rank, and every half rank, exactly.
    """
    draws, items = scores.shape
    spans = np.empty((draws, 2, items), np.float32)
    for draw in range(draws):
        row, places, start = scores[draw], order[draw], 0
        for stop in range(1, items + 1):
            if stop == items or row[places[stop]] != row[places[start]]:
                for place in range(start, stop):
                    spans[draw, 0, places[place]], spans[draw, 1, places[place]] = start + 1, stop
                start = stop
    return spans
