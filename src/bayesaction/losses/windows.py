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
OfEnds = Callable[[Floats, Floats], Floats]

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

    def best(self, lasts: Indices, costs: Floats, action: OfEnds) -> Optimum:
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


def balance(posterior: Posterior, places: Floats, ends: Ends, cost: OfEnds, action: OfEnds) -> Optimum:
    """The window of least cost under a density, from a sorted (cells, places) scan and its few deepest valleys."""
    costs = np.stack([cost(*ends(place)) for place in places.T], axis=1)
    firsts, lasts = _valley_floors(posterior, places, ends, cost, costs)
    windows = [ends(middle) for middle in np.fmax(firsts + (lasts - firsts) / 2, places[:, :1]).T]
    found = np.where(np.isnan(firsts), np.inf, np.stack([cost(*window) for window in windows], axis=1))
    tied = found <= found.min(axis=1, keepdims=True) * (1 + _ROUNDING)
    actions = np.stack([action(*window) for window in windows], axis=1)
    best = np.arange(len(places)), tied.argmax(axis=1)
    others = np.fromiter((row[keep][1:] for row, keep in zip(actions, tied, strict=True)), object, len(places))
    extremes = action(*ends(firsts[best])), action(*ends(lasts[best]))
    return Optimum(actions[best], found[best], *extremes, others, "searched")


def _valley_floors(
    posterior: Posterior, places: Floats, ends: Ends, cost: OfEnds, costs: Floats
) -> tuple[Floats, Floats]:
    """The first and last place of least cost in each valley, in order: (cells, valleys), with NaN for none.

    The window gains by moving towards its denser end. That sign is sharp where the cost itself is flat to rounding.
    """
    padded = np.pad(costs, ((0, 0), (1, 1)), constant_values=np.inf)
    valleys = np.where((costs <= padded[:, :-2]) & (costs <= padded[:, 2:]), costs, np.inf)
    cells, index = np.arange(len(places)), np.arange(places.shape[1])
    floors: list[Floats] = []
    while not floors or (len(floors) < _VALLEYS and np.isfinite(valleys).any()):
        lowest, depth = valleys.argmin(axis=1, keepdims=True), valleys.min(axis=1, keepdims=True)
        higher = costs > depth * (1 + _ROUNDING)
        left = np.where(higher & (index < lowest), index, 0).max(axis=1)
        right = np.where(higher & (index > lowest), index, index[-1]).min(axis=1)
        start, stop = places[cells, left], places[cells, right]
        first = last = _bisect(posterior, ends, start, stop, np.greater)
        if (right - left > 2).any():
            last = _bisect(posterior, ends, start, stop, np.greater_equal)
            last = np.where(last - first > 1e-9 * (stop - start), last, first)
        refined = cost(*ends(first + (last - first) / 2)) <= depth[:, 0] * (1 + _ROUNDING)
        floor = np.where(refined, [first, last], places[cells, lowest[:, 0]])
        floors.append(np.where(np.isfinite(depth[:, 0]), floor, np.nan))
        valleys[(index >= left[:, np.newaxis]) & (index <= right[:, np.newaxis])] = np.inf
    firsts, lasts = np.sort(np.stack(floors, axis=-1))
    return firsts, lasts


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
