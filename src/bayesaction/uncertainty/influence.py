"""The error of an action at which the mean slope is zero: the slope's error over the risk's curvature."""

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.losses.base import Loss
from bayesaction.posteriors.points import Points

_REACH = 2.0  # In standard errors of the slope.
_MOST_ROUNDS = 12


def invert_slope(points: Points, loss: Loss, action: Array, slope_mcse: Floats, ess: Floats) -> Floats:
    """Measure the curvature across the step over which the mean slope changes by its own noise.

    A derivative at one point would be zero or infinite where the loss has a kink.
    """

    def mean_slope(at: Array) -> Array:
        slope = loss.slope(points.tile.theta, at)
        assert slope is not None
        return points.tile.average(slope)

    wanted = _REACH * slope_mcse
    step = _REACH * np.sqrt(points.moments().variance.reshape(points.cells, -1).mean(axis=1) / ess)
    settled = ~(wanted > 0)  # A settled cell stays put, so that its error does not depend on its neighbours.
    for _ in range(_MOST_ROUNDS):
        change = (mean_slope(action + step) - mean_slope(action - step)) / 2
        # NaN means that the step left the loss's domain.
        correction = np.clip(np.nan_to_num(wanted / np.abs(change), nan=0.0), 1 / 8, 8)
        step = np.where(settled, step, step * correction)
        settled |= np.abs(correction - 1) < 0.2
        if settled.all():
            break
    return np.where(wanted > 0, step / _REACH, slope_mcse)
