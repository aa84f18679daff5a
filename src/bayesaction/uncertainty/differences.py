"""The error of a scalar action under a loss that has no slope of its own, from differences of the loss."""

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.losses.base import Loss
from bayesaction.posteriors.points import Points
from bayesaction.uncertainty.mean_error import MeanError, mean_error

# Half-widths, in standard errors of the action, over which the slope and the curvature are measured. Where the
# loss jumps, the slope's noise grows as its step shrinks, and a step in proportion to the error then follows
# Chernoff's cube-root law. Where it is smooth the steps hardly matter.
_SLOPE_STEP = 0.35
_CURVATURE_STEP = 5.0
_MOST_ROUNDS = 8


def difference_mcse(
    points: Points, loss: Loss, action: Floats, bounds: tuple[Floats, Floats], least_step: float
) -> tuple[Floats, MeanError]:
    """The error that agrees with the steps it was measured over, or NaN if there is none; and the slope's error."""
    low, high = bounds
    ends = points.landmarks(4)
    start = mcse = (ends[:, -2 % ends.shape[1]] - ends[:, 1 % ends.shape[1]]) / points.size**0.5 * 2
    # A positive action stays positive, since many losses are undefined at zero.
    room = np.minimum((high - low) / 2, np.where((ends[:, 0] > 0) & (action > 0), 0.9 * action, np.inf))

    def stencil(steps: float) -> tuple[Floats, Floats]:
        step = np.minimum(np.maximum(steps * mcse, least_step), room)
        step = np.floor(step) if least_step else step
        return np.clip(action, low + step, high - step), step

    for _ in range(_MOST_ROUNDS):
        centre, step = stencil(_SLOPE_STEP)
        slopes: Array = (loss.terms(points, centre + step) - loss.terms(points, centre - step)) / (2 * step)
        slope = mean_error(points, slopes)
        centre, step = stencil(_CURVATURE_STEP)
        before, here, after = (loss.risk(points, centre + side * step) for side in (-1, 0, 1))
        found = slope.mcse * step**2 / np.maximum(before - 2 * here + after, 0)
        settled = np.abs(found / mcse - 1) < 0.2
        # A settled cell keeps its steps, so that its error does not depend on its neighbours.
        mcse = np.where(settled, mcse, mcse * np.clip(np.nan_to_num(found / mcse, nan=0.0) ** 0.7, 1 / 4, 4))
        if settled.all():
            break
    return np.where(settled & (found > 1e-3 * start) & np.isfinite(found), found, np.nan), slope
