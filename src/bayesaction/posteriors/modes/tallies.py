"""The distinct values of a tile's cells, and the most frequent of them."""

from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Array, Floats, Indices, Mask
from bayesaction.kernels.counting import most_frequent, tally
from bayesaction.posteriors.sampling import Sampling

_RUNNERS_UP = 12


class Tally(NamedTuple):
    sizes: Indices
    table: Floats
    """For each cell, rows of values, masses, squared masses and runs, filled as far as its size."""
    places: Indices
    weights: Floats | None
    ordered: bool
    """Whether the order of the draws says anything about their noise."""


class Counted(NamedTuple):
    leaders: Floats
    """The most frequent values of each cell, padded with NaN. All are NaN where the draws call for smoothing."""
    probability: Floats
    others: Array | None
    whole: Mask
    chances: Floats
    """Roughly each leader's chance of being the true mode."""

    def mcse(self, leaders: Floats) -> Floats:
        """The root mean square move of the action, given what the leaders stand for: (cells, leaders, *event)."""
        moves = np.nan_to_num(leaders - leaders[:, :1]).T * np.sqrt(self.chances).T
        mcse: Floats = np.hypot.reduce(moves.T, axis=1)
        return mcse


def make_tally(values: Floats, weights: Floats | None, sampling: Sampling | None) -> Tally:
    """Tally (cells, draws) values."""
    cells, draws = values.shape
    starts_chain = np.zeros(draws, bool)
    starts_chain[sampling.chain_starts[:-1] if sampling else 0] = True
    table, places = np.empty((cells, 4, draws)), np.empty((cells, draws), np.intp)
    sizes = tally(values, np.argsort(values, axis=1), weights, starts_chain, table, places)
    return Tally(sizes, table, places, weights, sampling is not None and not sampling.independent)


def count(found: Tally, always: bool) -> Counted:
    cells, _, draws = found.table.shape
    places = np.full((cells, min(1 + _RUNNERS_UP, draws)), -1)
    tied, whole = np.zeros(cells, np.intp), np.empty(cells, bool)
    most_frequent(found.sizes, found.table, always, places, tied, whole)
    rows = np.arange(cells)[:, np.newaxis]
    leaders, masses, squares = (np.where(places < 0, np.nan, found.table[rows, row, places]) for row in range(3))
    probability = np.nan_to_num(masses[:, 0])
    odds = np.nan_to_num(np.exp(-((masses - masses[:, :1]) ** 2) / (2 * (squares + squares[:, :1]))))
    others = np.full(cells, None) if (tied > 1).any() else None
    for cell in np.flatnonzero(tied > 1):
        assert others is not None
        values, later = found.table[cell, :2, places[cell, 0] + 1 : found.sizes[cell]]
        others[cell] = values[np.abs(later / probability[cell] - 1) <= 1e-12]
    return Counted(leaders, probability, others, whole, odds / np.maximum(odds.sum(axis=1, keepdims=True), 1))
