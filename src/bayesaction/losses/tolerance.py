"""Zero-one loss that forgives a small error."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.kernels.windows import windows_of_width
from bayesaction.losses.base import Loss, signed_error
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.parameters import POSITIVE, Range
from bayesaction.losses.windows import Sorted, balance
from bayesaction.posteriors.base import PerCell, Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points

# In floating point 0.8 - 0.7 exceeds 0.1. An error is forgiven this much more, in proportion to the numbers' size.
_ROUNDING = 2.0**-50
_LANDMARKS = 48


@dataclass(frozen=True)
class ZeroOneWithin(Loss):
    """Zero-one loss that counts any error within a tolerance as a hit.

    Formula: 1 if |action - θ| > tolerance, else 0.
    Domain: real θ; tolerance > 0.
    Bayes action: the centre of the most probable window of width 2·tolerance.
    """

    tolerance: Any

    parameters: ClassVar[dict[str, Range]] = {"tolerance": POSITIVE}
    convergence_rate = 1 / 3

    def __call__(self, theta: Any, action: Any) -> Array:
        reach = self.tolerance + 2 * _ROUNDING * (np.abs(action) + self.tolerance)
        loss: Array = (np.abs(signed_error(theta, action)) > reach).astype(np.float64)
        return loss

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(_optimum, posterior, self)

    def kinks(self, action: Array) -> tuple[PerCell, PerCell]:
        return action - self.tolerance, action + self.tolerance


def _optimum(posterior: Posterior, loss: ZeroOneWithin) -> Optimum:
    found = _of_density(posterior, loss) if posterior.continuous else _of_points(posterior.as_points(), loss)
    found.risk = loss.risk(posterior, found.action)
    return found


def _of_points(points: Points, loss: ZeroOneWithin) -> Optimum:
    ordered = Sorted.of(points)
    lasts, missed = windows_of_width(*ordered, 2 * np.ravel(loss.tolerance), _ROUNDING)
    found = ordered.best(lasts, missed, _centre)
    # The centre may move until an end draw drops out. Where other windows are as good, they are the ties to report.
    play = np.maximum(loss.tolerance - (found.action - found.low), 0)
    several = False if found.others is None else [others is not None for others in found.others]
    play = np.where(several | (play <= _ROUNDING * (np.abs(found.action) + loss.tolerance)), 0.0, play)
    found.low, found.high = found.action - play, found.action + play
    return found


def _of_density(posterior: Posterior, loss: ZeroOneWithin) -> Optimum:
    def ends(centre: Floats) -> tuple[Floats, Floats]:
        return centre - loss.tolerance, centre + loss.tolerance

    def cost(low: Floats, high: Floats) -> Floats:
        return 2 - (posterior.cdf(high) - posterior.cdf(low))  # Kept from 0, as the CDF's rounding is absolute.

    landmarks, tolerance = posterior.landmarks(_LANDMARKS), np.reshape(loss.tolerance, (-1, 1))
    places = np.sort(np.concatenate([landmarks - tolerance, landmarks, landmarks + tolerance], axis=1))
    return balance(posterior, places, ends, cost, _centre)


def _centre(low: Floats, high: Floats) -> Floats:
    return low + (high - low) / 2
