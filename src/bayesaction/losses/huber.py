"""Huber's loss."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.losses.base import Loss, signed_error
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.parameters import POSITIVE, Range
from bayesaction.posteriors.base import PerCell, Posterior
from bayesaction.posteriors.driver import map_tiles

_NEGLIGIBLE = 1e-13  # Of the typical clipped residual.
_MOST_STEPS = 200


@dataclass(frozen=True)
class Huber(Loss):
    """Huber's loss: squared near θ and linear far from it.

    Formula: e²/2 if |e| ≤ delta, else delta·(|e| - delta/2), where e = action - θ.
    Domain: real θ; delta > 0.
    Bayes action: the point at which e, clipped to ±delta, has mean 0.
    """

    delta: Any

    parameters: ClassVar[dict[str, Range]] = {"delta": POSITIVE}
    convex = True

    def __call__(self, theta: Any, action: Any) -> Array:
        error = signed_error(theta, action)
        clipped = np.clip(error, -self.delta, self.delta)
        loss: Array = clipped * (error - clipped / 2)
        return loss

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(_optimum, posterior, self)

    def slope(self, theta: Array, action: Array) -> Array:
        slope: Array = np.clip(action - theta, -self.delta, self.delta)
        return slope

    def kinks(self, action: Array) -> tuple[PerCell, ...]:
        return action - self.delta, action + self.delta


def _optimum(posterior: Posterior, loss: Huber) -> Optimum:
    median = posterior.quantile(0.5)
    middle, deviation = median.low + (median.high - median.low) / 2, median.excess + median.shortfall
    root = _newton(posterior, loss, middle, _NEGLIGIBLE * np.minimum(loss.delta, deviation))
    # The risk is flat only in a gap that splits the mass in half, where every residual is clipped.
    low, high = median.low + loss.delta, median.high - loss.delta
    low, high = np.where(low < high, [low, high], root)
    return Optimum.between(low, high, loss.risk(posterior, root))


def _newton(posterior: Posterior, loss: Huber, median: Floats, tolerance: Floats) -> Floats:
    """The root lies within delta of the median. A step that would leave the bracket halves it instead."""
    action, low, high = median, median - loss.delta, median + loss.delta
    for _ in range(_MOST_STEPS):
        kinks = loss.kinks(action)
        slope = posterior.expect(lambda theta, loss, at: loss.slope(theta, at), loss, action, kinks=kinks)
        if not (moving := np.abs(slope) > tolerance).any():
            break
        low, high = np.where(slope < 0, action, low), np.where(slope > 0, action, high)
        step = action - slope / (posterior.cdf(kinks[1]) - posterior.cdf(kinks[0]))
        step = np.where((step == action) | ((low < step) & (step < high)), step, low + (high - low) / 2)
        if not (moving := moving & (np.abs(step - action) > tolerance)).any():
            break
        action = np.where(moving, step, action)
    return action
