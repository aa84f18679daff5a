"""The distance between two vectors."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import refuse_where
from bayesaction.kernels.geometric_median import geometric_medians
from bayesaction.losses.base import Loss, signed_error
from bayesaction.losses.nodes import optimality_on_nodes
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points

_SMALLEST_RISK = 1e-140
_LARGEST_HESSIAN = 500  # Longer vectors get their errors from batches.


@dataclass(frozen=True)
class Euclidean(Loss):
    """The straight-line distance between vectors.

    Formula: the length of action - θ.
    Domain: θ a real vector, on the last axis.
    Bayes action: the geometric median.
    """

    event_ndim = 1
    convex = True

    def __call__(self, theta: Any, action: Any) -> Array:
        error = signed_error(theta, action)
        loss: Array = np.sqrt(np.einsum("...i,...i->...", error, error))
        return loss

    def optimum(self, posterior: Posterior) -> Optimum:
        return replace(map_tiles(self._optimum, posterior), optimality=optimality_on_nodes(posterior))

    def _optimum(self, posterior: Posterior) -> Optimum:
        points = posterior.as_points()
        medians, lines = geometric_medians(points.tile.values, points.tile.weights, points.moments().mean)
        low, high = medians, medians
        if lines.any():
            low, high = _middle_segments(points, medians, lines)
        risk = self.risk(posterior, medians)
        if (risk < _SMALLEST_RISK).any():
            spread = np.not_equal(*points.support()).any(axis=1)
            refuse_where(
                (risk < _SMALLEST_RISK) & spread, "The distances in {cell} are too small to square. Rescale it."
            )
        return Optimum.between(low, high, risk)

    def influences(self, points: Points, optimum: Optimum) -> Iterable[Array] | None:
        """Each draw's unit vector, through the inverse of the risk's Hessian.

        Distances are softened for the Hessian, or the few draws nearest to the median would make up most of it.
        """
        components = points.event_shape[0]
        if components > min(_LARGEST_HESSIAN, points.size):
            return None
        offsets, shares = points.tile.values - optimum.action[..., np.newaxis], points.tile.shares()
        distances = np.sqrt(np.einsum("cid,cid->cd", offsets, offsets))
        typical = Points(distances.T, points.tile.weights).quantile(0.5).high[:, np.newaxis]
        on_atom = typical[..., np.newaxis] == 0  # Most of the mass is at the median, which then cannot move.
        softened = np.hypot(distances, np.where(typical > 0, typical, 1.0) * 2 * points.size ** (-1 / 3))
        leaning = offsets / softened[:, np.newaxis]
        pulls = shares / softened
        hessians = np.eye(components) * pulls.sum(axis=1).reshape(-1, 1, 1)
        hessians -= (leaning * pulls[:, np.newaxis]) @ leaning.mT
        units = offsets / np.where(distances > 0, distances, 1.0)[:, np.newaxis]
        influences: Array = np.where(on_atom, 0.0, np.linalg.inv(hessians)) @ units
        return influences.transpose(1, 2, 0)


def _middle_segments(points: Points, medians: Floats, lines: Floats) -> tuple[Floats, Floats]:
    """On a line the median is that of each component, and may be a whole segment."""
    each = points.quantile(0.5)
    first = np.take_along_axis(lines, (lines != 0).argmax(axis=1, keepdims=True), axis=1)
    falling = np.sign(lines) * np.sign(first) < 0
    tied = (first != 0) & (each.low < each.high).any(axis=1, keepdims=True)
    ends = np.where(falling, [each.high, each.low], [each.low, each.high])
    low, high = np.where(tied, ends, medians)
    return low, high
