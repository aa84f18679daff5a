"""Coordinates in which a box has no walls."""

from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Floats


class Unbounding(NamedTuple):
    """Each component is left alone, or becomes the log of its distance to one bound, or its logit between two.

    Points have their components on the last axis.
    """

    low: Floats
    high: Floats

    def free(self, points: Floats) -> Floats:
        has_low, has_high = np.isfinite(self.low), np.isfinite(self.high)
        with np.errstate(all="ignore"):
            logs = np.where(has_low, np.log(points - self.low), 0) - np.where(has_high, np.log(self.high - points), 0)
        return np.where(has_low | has_high, logs, points)

    def bounded(self, free: Floats) -> Floats:
        points = free.copy()
        with np.errstate(all="ignore"):
            for axis, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
                values = free[..., axis]
                if np.isfinite(high - low):
                    gap = (high - low) / (1 + np.exp(np.abs(values)))
                    points[..., axis] = np.where(values < 0, low + gap, high - gap)
                elif np.isfinite(low) or np.isfinite(high):
                    points[..., axis] = low + np.exp(values) if np.isfinite(low) else high - np.exp(-values)
        return points

    def log_stretch(self, points: Floats) -> Floats:
        """The log Jacobian of `bounded`, at the points that it gave. It is not finite on or beyond a wall."""
        total = np.zeros(points.shape[:-1])
        with np.errstate(all="ignore"):
            for axis, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
                total += np.log(points[..., axis] - low) if np.isfinite(low) else 0.0
                total += np.log(high - points[..., axis]) if np.isfinite(high) else 0.0
                total -= np.log(high - low) if np.isfinite(high - low) else 0.0
        return total
