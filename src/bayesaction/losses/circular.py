"""A loss for angles."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.losses.base import Loss, SlopeNoise, signed_error
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points

_NO_DIRECTION = 1e-12  # A mean resultant this short is rounding.
_TIGHT = 0.999  # From here, 1 - the resultant's length has lost too many digits to serve as the risk.
_UNIFORM_DEVIATION = np.pi / np.sqrt(3)
_CLEAR_DIRECTION = 4.0  # The resultant's length, in its standard errors.


@dataclass(frozen=True)
class Circular(Loss):
    """The loss between two angles, in radians.

    Formula: 1 - cos(action - θ).
    Domain: θ in radians, with any number of whole turns.
    Bayes action: the mean direction atan2(E[sin θ], E[cos θ]), from -π to π.
    """

    def __call__(self, theta: Any, action: Any) -> Array:
        loss: Array = 2 * np.sin(signed_error(theta, action) / 2) ** 2  # 1 - cos cancels at small angles.
        return loss

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(_optimum, posterior, self)

    def slope(self, theta: Array, action: Array) -> Array:
        slope: Array = np.sin(action - theta)
        return slope

    def kinks(self, action: Array) -> tuple[Floats, ...]:
        return ()

    def action_mcse(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> Floats | None:
        """The risk's curvature is the resultant's length. No error exceeds that of an angle chosen at random."""
        return noise and np.fmin(noise.mcse / np.maximum(1 - optimum.risk, 0), _UNIFORM_DEVIATION)

    def doubts(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> dict[str, Mask]:
        if noise is None:
            return {}
        return {"the angles have no clear direction": 1 - optimum.risk < _CLEAR_DIRECTION * noise.mcse + _NO_DIRECTION}


def _optimum(posterior: Posterior, loss: Circular) -> Optimum:
    sine, cosine = posterior.expect(np.sin), posterior.expect(np.cos)
    direction, length = np.arctan2(sine, cosine), np.hypot(sine, cosine)
    low, high = np.where(length < _NO_DIRECTION, [[-np.pi], [np.pi]], direction)
    return Optimum.between(low, high, loss.risk(posterior, direction) if (length > _TIGHT).any() else 1 - length)
