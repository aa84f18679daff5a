"""Gaussian mixtures of a scalar θ: each entry of each vector is a cell."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.kernels.exponential import above_tangent
from bayesaction.kernels.mixtures import mixture_quantiles
from bayesaction.posteriors.base import Expectile, Moments, PerCell, Posterior, Quantile
from bayesaction.posteriors.distributions.normal import normal
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.gaussian.components import Components
from bayesaction.posteriors.gaussian.mixtures import Mixtures

_MOST_STEPS = 1000


class Marginals(Mixtures):
    """`chosen` picks cells from the flat (batch, entries), so that nothing is rearranged until a tile needs it."""

    def __init__(self, joint: Components, chosen: range | None = None) -> None:
        self._joint, (batch, self._count, self._entries) = joint, joint.means.shape
        self._chosen = range(batch * self._entries) if chosen is None else chosen
        self.cells, self.dtype = len(self._chosen), joint.means.dtype

    def take_cells(self, cells: slice) -> Self:
        chosen = self._chosen[cells]
        rows = slice(chosen.start // self._entries, -(-chosen.stop // self._entries))
        skipped = rows.start * self._entries
        return type(self)(self._joint.take_cells(rows), range(chosen.start - skipped, chosen.stop - skipped))

    def cells_per_tile(self) -> int:
        return self._cells_of_components

    def _by_cell(self, values: Array) -> Array:
        """From (1 or batch, 1 or entries, ...) to (cells, ...)."""
        shape = (len(self._joint.means), self._entries, *values.shape[2:])
        whole = values if values.shape == shape else np.tile(values, np.floor_divide(shape, values.shape))
        return whole.reshape(-1, *shape[2:])[self._chosen.start : self._chosen.stop]

    @cached_property
    def _rows(self) -> tuple[Floats, Array, Floats]:
        """Weights, means and standard deviations, shaped (cells, components)."""
        joint = self._joint
        arrays = (joint.weights[..., None], joint.means, np.sqrt(joint.variances()))
        weights, means, deviations = (self._by_cell(each.swapaxes(1, 2)).copy() for each in arrays)
        return weights, means, deviations

    @property
    def mixtures(self) -> Components:
        weights, means, deviations = self._rows
        return Components(weights, means[..., None], deviations[..., None, None])

    def moments(self) -> Moments:
        return Moments(*map(self._by_cell, self._joint.moments()))

    def expect(self, function: Callable[..., Array], *per_cell: Any, kinks: Sequence[PerCell] = ()) -> Array:
        if self.dtype.kind == "c":
            return super().expect(function, *per_cell)
        return map_tiles(_expect, self, function, len(kinks), *kinks, *per_cell)

    def quantile(self, level: PerCell) -> Quantile:
        return map_tiles(_quantile, self, level)

    def expectile(self, ratio: PerCell) -> Expectile:
        return map_tiles(_expectile, self, ratio)

    def cdf(self, point: PerCell) -> Floats:
        below: Floats = map_tiles(lambda tile, at: tile._partial_moments(at, 1)[0], self, point)
        return below

    def density(self, point: Array) -> Floats:
        """Infinite on an atom."""
        return super().density(point) if self.dtype.kind == "c" else map_tiles(_density, self, point)

    def landmarks(self, count: int) -> Floats:
        return map_tiles(_landmarks, self, count)

    def cumulant(self, rate: PerCell) -> Floats:
        return map_tiles(_cumulant, self, rate)

    def support(self) -> tuple[Floats, Floats]:
        return self.quantile(0.0).low, self.quantile(1.0).high

    def reweighted(self, factor: Callable[[Array], Array]) -> Posterior:
        return self.as_points().reweighted(factor)

    def _partial_moments(self, point: PerCell, side: int) -> Floats:
        """E[gapᵏ; gap ≥ 0] for k = 0, 1 and 2, where gap = side·(point - θ)."""
        from scipy.special import ndtr

        weights, means, deviations = self._rows
        gaps = side * (np.reshape(point, (-1, 1)) - means)
        with np.errstate(all="ignore"):
            scores = np.where(deviations > 0, gaps / deviations, np.where(gaps >= 0, np.inf, -np.inf))
            mass = ndtr(scores)
            gaps[mass * weights == 0] = 0
            first = gaps * mass + deviations * np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)
            second = gaps * first + deviations**2 * mass
        return np.stack([np.einsum("ck,ck->c", weights, each) for each in (mass, first, second)])


def _expect(tile: Marginals, function: Callable[..., Array], kink_count: int, *rest: Any) -> Array:
    """Each component is integrated on its own scale, however narrow or far from the others."""
    (weights, means, deviations), kinks, per_cell = tile._rows, rest[:kink_count], rest[kink_count:]
    spread = (deviations * weights).any(axis=0)
    values = [
        normal(means[:, each], deviations[:, each]).expect(function, *per_cell, kinks=kinks)[np.newaxis]
        for each in np.flatnonzero(spread)
    ]
    if not spread.all():
        values.append(function(means[:, ~spread].T, *per_cell))
    terms = np.concatenate(values).T
    shares = weights[:, np.argsort(~spread, kind="stable")]
    total: Array = (shares * np.where(shares > 0, terms, 0)).sum(axis=-1).T
    return total


def _density(tile: Marginals, point: PerCell) -> Floats:
    weights, means, deviations = tile._rows
    offsets = np.reshape(point, (-1, 1)) - means
    with np.errstate(all="ignore"):  # NaN beside an atom, and for an atom with no weight.
        heights = weights / deviations * np.where(offsets == 0, 1, np.exp(-((offsets / deviations) ** 2) / 2))
    density: Floats = np.nansum(heights, axis=1) / np.sqrt(2 * np.pi)
    return density


def _landmarks(tile: Marginals, count: int) -> Floats:
    """Quantiles would miss a light, narrow component, so the heaviest few are marked, and an atom on both sides."""
    heaviest = np.argsort(-tile._rows[0], axis=1)[:, : count // 6 if tile._count > 1 else 0]
    means, deviations = (np.take_along_axis(each, heaviest, 1) for each in tile._rows[1:])
    quantiles = Posterior.landmarks(tile, count - 3 * heaviest.shape[1])
    reach = np.maximum(deviations, 1e-11 * np.ptp(quantiles, axis=1, keepdims=True) + 4 * np.spacing(np.abs(means)))
    return np.sort(np.hstack([quantiles, means - reach, means, means + reach]))


def _quantile(tile: Marginals, level: PerCell) -> Quantile:
    from scipy.special import ndtri

    (weights, means, deviations), levels = tile._rows, np.full(tile.cells, level, np.float64)
    own = means + deviations * np.where(deviations > 0, ndtri(levels)[:, None], 0)
    low, high = own.min(axis=1, where=weights > 0, initial=np.inf), own.max(axis=1, where=weights > 0, initial=-np.inf)
    low, high = np.where(levels == 1, high, low), np.where(levels == 0, low, high)
    if (low < high).any():
        low, high = mixture_quantiles(weights, means, deviations, levels, low, high)
    return Quantile(low, high, tile._partial_moments(low, 1)[1], tile._partial_moments(low, -1)[1])


def _expectile(tile: Marginals, ratio: PerCell) -> Expectile:
    """The equation is convex or concave throughout, so Newton's steps from the mean never overshoot."""
    value, variance = tile.moments()
    for _ in range(_MOST_STEPS):
        over, under = tile._partial_moments(value, 1), tile._partial_moments(value, -1)
        # An atom at the point counts on the side that gives the steeper slope.
        slope = np.where(ratio > 1, ratio * over[0] + (1 - over[0]), ratio * (1 - under[0]) + under[0])
        moved = value - (ratio * over[1] - under[1]) / slope
        if (np.abs(moved - value) <= 1e-14 * np.sqrt(variance) + 4 * np.spacing(np.abs(value))).all():
            break
        value = moved
    return Expectile(value, over[2], under[2])


def _cumulant(tile: Marginals, rate: PerCell) -> Floats:
    from scipy.special import logsumexp

    (weights, means, deviations), rates = tile._rows, np.reshape(rate, (-1, 1))
    shifts, spreads = rates * (means - tile.moments().mean[:, None]), (rates * deviations) ** 2 / 2
    large = logsumexp(shifts + spreads, axis=1, b=weights)
    # The shifts average to zero, and would drown a small result in their rounding.
    exponents = np.minimum(shifts + spreads, 700)
    small = np.log1p((weights * (above_tangent(exponents) + spreads)).sum(axis=1))
    return np.where(large < 1, small, large)
