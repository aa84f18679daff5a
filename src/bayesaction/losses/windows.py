"""Finds the best place for a window over θ: among sorted points, or along a density."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from bayesaction.arrays import Floats, Indices, Mask
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.points import Points

Ends = Callable[[Floats], tuple[Floats, Floats]]
"""From each cell's place to the ends of its window."""

_HALVINGS = 56
_VALLEYS = 3
_ROUNDING = 1e-11


class Sorted(NamedTuple):
    """A tile's points in order, shaped (cells, points). Those with no weight come last, as infinity."""

    values: Floats
    before: Floats
    """The share of weight before each point, and then 1. It may have one row for all cells."""

    @classmethod
    def of(cls, points: Points) -> Self:
        values, weights, _ = points.tile.rows()
        if weights is None:
            return cls(np.sort(values), np.arange(points.size + 1.0)[np.newaxis] / points.size)
        values = np.where(weights > 0, values, np.inf)
        order = values.argsort()
        before = np.zeros((points.cells, points.size + 1))
        np.cumsum(np.take_along_axis(weights, order, axis=1), axis=1, out=before[:, 1:])
        return cls(np.take_along_axis(values, order, axis=1), before / before[:, -1:])

    def best(self, lasts: Indices, costs: Floats, action: Callable[[Floats, Floats], Floats]) -> Optimum:
        """The cheapest of the windows that start at each point and end at each of `lasts`.

        `action` makes an action of a window's first and last value. `low` and `high` are set to those values.
        """
        found, cells = Optimum.cheapest(costs), np.arange(len(costs))

        def ends(cell: Indices | int, start: Indices) -> tuple[Floats, Floats]:
            return self.values[cell, start], self.values[cell, lasts[cell, start]]

        first, last = ends(cells, found.action)
        for cell, others in enumerate(() if found.others is None else found.others):
            if found.others is not None and others is not None:
                found.others[cell] = action(*ends(cell, others))
        return Optimum(action(first, last), found.risk, first, last, found.others)


def balance(
    posterior: Posterior, places: Floats, ends: Ends, cost: Callable[[Floats, Floats], Floats]
) -> tuple[Floats, Floats]:
    """The first and last place of least cost, under a density. `places` is a sorted (cells, places) scan.

    The window gains by moving towards its denser end. That sign is sharp where the cost itself is flat to rounding.
    """
    costs = np.stack([cost(*ends(place)) for place in places.T], axis=1)
    padded = np.pad(costs, ((0, 0), (1, 1)), constant_values=np.inf)
    valleys = np.where((costs <= padded[:, :-2]) & (costs <= padded[:, 2:]), costs, np.inf)
    cells, index = np.arange(len(places)), np.arange(places.shape[1])
    best, least = np.stack([places[cells, costs.argmin(axis=1)]] * 2), costs.min(axis=1)
    for attempt in range(_VALLEYS):
        floor, depth = valleys.argmin(axis=1, keepdims=True), valleys.min(axis=1, keepdims=True)
        if not np.isfinite(depth).any():
            break
        higher = costs > depth * (1 + _ROUNDING)
        left = np.where(higher & (index < floor), index, 0).max(axis=1)
        right = np.where(higher & (index > floor), index, index[-1]).min(axis=1)
        bracket = places[cells, left], places[cells, right]
        first = _bisect(posterior, ends, *bracket, np.greater)
        flat = right - left > 2
        last = np.where(flat, _bisect(posterior, ends, *bracket, np.greater_equal), first) if flat.any() else first
        found = cost(*ends(first + (last - first) / 2))
        # The first valley replaces the scan's own answer unless it is worse; a later one must be better.
        better = np.isfinite(depth[:, 0]) & (found <= least * (1 - _ROUNDING if attempt else 1 + _ROUNDING))
        best, least = np.where(better, [first, last], best), np.where(better, found, least)
        valleys[(index >= left[:, np.newaxis]) & (index <= right[:, np.newaxis])] = np.inf
    return best[0], best[1]


def _bisect(
    posterior: Posterior, ends: Ends, start: Floats, stop: Floats, onwards: Callable[[Floats, Floats], Mask]
) -> Floats:
    low, high = start, stop
    for _ in range(_HALVINGS):
        middle = low + (high - low) / 2
        lower, upper = ends(middle)
        further = onwards(posterior.density(upper), posterior.density(lower))
        low, high = np.where(further, middle, low), np.where(further, high, middle)
    return np.where(high == stop, stop, low)
