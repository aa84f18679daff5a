"""Integrates about one peak in two or three dimensions, by the trapezoid rule.

The lattice is whitened by the peak's curvature and stretched by sinh, so a smooth density converges exponentially
however correlated or heavy-tailed it is. Each axis is lengthened and halved until it no longer matters.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Floats

Heights = Callable[[Floats], Floats]
"""Takes (points, dimensions), and gives log densities that are never NaN."""

FELT = -50.0
"""The log of the least weight that matters, relative to the greatest."""
FURTHEST = 28.0
TOLERANCE = 1e-5  # Of the difference from a lattice half as fine.
_STRIDES = 2.0 ** np.arange(-70, 71)
_SLAB = 1 << 16


class Lattice(NamedTuple):
    centre: Floats
    axes: Floats
    """The columns are the steps in θ for a unit of each stretched coordinate."""
    ticks: list[Floats]
    log_weights: Floats
    error: float = math.inf

    def points(self, positions: np.ndarray) -> Floats:
        indices = np.unravel_index(positions, [len(each) for each in self.ticks])
        stretched = np.stack([np.sinh(each)[index] for each, index in zip(self.ticks, indices, strict=True)], axis=1)
        points: Floats = self.centre + stretched @ self.axes.T
        return points


def whitening(height: Heights, peak: Floats) -> Floats:
    """Columns along which the log density falls from the peak about as a standard normal's does."""
    size, top = len(peak), height(peak[np.newaxis])[0]
    axes, signs = np.eye(size), np.array([-1.0, 1.0])
    for attempt in range(6):
        steps = signs[:, None, None, None] * _STRIDES[:, None, None] * axes.T
        falls = top - height((peak + steps).reshape(-1, size)).reshape(steps.shape[:3])
        axes = axes * _STRIDES[np.maximum(np.logical_and.accumulate(falls < 1, axis=1).sum(axis=1).max(axis=0) - 1, 0)]
        pairs = axes.T[:, np.newaxis] / 4 + signs[:, None, None, None] * axes.T / 4
        heights = height((peak + signs[:, None, None, None, None] * pairs).reshape(-1, size)).reshape(2, 2, size, size)
        curvature = 4 * (heights[:, 0] - heights[:, 1]).sum(axis=0)
        if attempt == 5 or not np.isfinite(curvature).all():
            break
        values, vectors = np.linalg.eigh(curvature)
        axes = axes @ vectors / np.sqrt(np.clip(np.abs(values), 1e-4, 1e4))
    return axes


def settle(height: Heights, centre: Floats, axes: Floats, first: int, budget: int) -> Lattice:
    """A lattice on which component `first` of θ depends on the first coordinate alone."""
    order = np.roll(np.arange(len(centre)), -first)
    triangle = np.linalg.qr(axes[order].T).R.T
    axes = (triangle * np.sign(np.diag(triangle)))[np.argsort(order)]
    steps, ends = np.full(len(centre), 0.5), np.tile([-3.0, 3.0], (len(centre), 1))
    lattice = _evaluated(height, centre, axes, steps, ends)
    for _ in range(60):
        top = lattice.log_weights.max()
        weights = np.exp(lattice.log_weights - top)
        errors = _errors(weights)
        lattice, wanted = lattice._replace(error=errors.max()), _needed_ends(lattice, top)
        if not (wanted * [-1, 1] > ends * [-1, 1]).any():
            if errors.max() <= TOLERANCE and weights.size >= min(budget // 8, 1 << 15):
                break
            rough = errors >= errors.max() / 8
            steps = steps / np.where(rough if weights.size << len(steps) <= budget else errors == errors.max(), 2, 1)
        ends = wanted
        if np.prod(np.diff(ends)[:, 0] / steps) > budget:
            break
        lattice = _evaluated(height, centre, axes, steps, ends)
    return lattice


def _evaluated(height: Heights, centre: Floats, axes: Floats, steps: Floats, ends: Floats) -> Lattice:
    ticks = [np.arange(low, high + step / 2, step) for (low, high), step in zip(ends, steps, strict=True)]
    lattice = Lattice(centre, axes, ticks, np.empty([len(each) for each in ticks]))
    flat = lattice.log_weights.reshape(-1)
    for start in range(0, flat.size, _SLAB):
        flat[start : start + _SLAB] = height(lattice.points(np.arange(start, min(start + _SLAB, flat.size))))
    lattice.log_weights[...] += np.linalg.slogdet(axes)[1]
    for tick, step in zip(np.ix_(*ticks), steps, strict=True):
        lattice.log_weights[...] += np.log(np.cosh(tick) * step)
    return lattice


def _errors(weights: Floats) -> Floats:
    """How much of the marginal would be misplaced if each axis were half as fine."""
    others = tuple(range(1, weights.ndim))
    marginal = weights.sum(axis=others)
    inner = [
        np.abs(2 * weights[(slice(None),) * axis + (slice(None, None, 2),)].sum(axis=others) - marginal).sum()
        for axis in others
    ]
    # The marginal's log is interpolated by a quintic, whose error goes as the sixth difference.
    logs = np.log(np.maximum(marginal, 1e-20))
    misfit = np.minimum(np.abs(np.diff(logs, 6)) / 200, 1) @ marginal[3:-3]
    errors: Floats = np.array([misfit, *inner]) / marginal.sum()
    return errors


def _needed_ends(lattice: Lattice, top: float) -> Floats:
    """Just beyond the weight that is felt; or half as far again, where that reaches the edge."""
    felt, ends = lattice.log_weights > top + FELT, []
    for axis, ticks in enumerate(lattice.ticks):
        held = ticks[felt.any(axis=tuple(each for each in range(felt.ndim) if each != axis))]
        reach, edge = np.array([-held[0], held[-1]]), np.array([-ticks[0], ticks[-1]])
        reach = np.where(reach == edge, 1.5 * edge, np.minimum(np.maximum(reach, 1.5) + 0.5, edge))
        ends.append(np.minimum(np.ceil(2 * reach) / 2, FURTHEST) * [-1, 1])
    return np.array(ends)


def sheared(ticks: list[Floats]) -> tuple[Floats, float]:
    """The points of a slightly sheared lattice over the same box, and the volume of each.

    It is as good for a smooth integrand, and far better for a loss that jumps, since no row runs along the jump.
    """
    size = len(ticks)
    shear = np.where(np.eye(size), 1.0, np.sqrt([[0, 2, 3], [5, 0, 7], [11, 13, 0]])[:size, :size] / 40)
    half = np.array([len(each) // 2 for each in ticks])
    reach = np.ceil(np.abs(np.linalg.inv(shear)) @ half).astype(int)
    indices = (np.indices(2 * reach + 1, np.int32).reshape(size, -1).T - reach) @ shear.T
    steps, middle = np.array([(each[1] - each[0], each[len(each) // 2]) for each in ticks]).T
    return middle + steps * indices[(np.abs(indices) <= half).all(axis=1)], np.linalg.det(shear) * steps.prod()


def log_total(lattices: list[Lattice]) -> float:
    top = max(each.log_weights.max() for each in lattices)
    return float(top + np.log(sum(np.exp(each.log_weights - top).sum() for each in lattices)))
