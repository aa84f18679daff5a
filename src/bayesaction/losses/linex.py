"""The linear-exponential loss."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.kernels.exponential import above_tangent
from bayesaction.losses.base import Loss, SlopeNoise, signed_error
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.parameters import NOT_ZERO, Range
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points

# Past this relative error in E[exp(-a·θ)], the draws that matter are mostly ones that were never drawn.
_MOST_RELATIVE_ERROR = 0.15


@dataclass(frozen=True)
class Linex(Loss):
    """LINEX: exponential on one side of θ and linear on the other.

    Formula: exp(a·e) - a·e - 1, where e = action - θ. With a > 0 overestimates cost more.
    Domain: real θ with a finite E[exp(-a·θ)]; a ≠ 0.
    Bayes action: -log(E[exp(-a·θ)])/a.
    """

    a: Any

    parameters: ClassVar[dict[str, Range]] = {"a": NOT_ZERO}
    convex = True

    def __call__(self, theta: Any, action: Any) -> Array:
        return above_tangent(signed_error(theta, action) * self.a)  # NumPy reuses a temporary on the left.

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(_optimum, posterior, self)

    def slope(self, theta: Array, action: Array) -> Array:
        exponent = self.a * signed_error(theta, action)
        # Adding the tangent back is faster than expm1; the floor keeps it from swamping the sum.
        exponent = np.maximum(exponent, -40.0)
        slope: Array = self.a * (above_tangent(exponent.copy(order="K")) + exponent)
        return slope

    def action_mcse(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> Floats | None:
        return noise and noise.mcse / self.a**2

    def doubts(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> dict[str, Mask]:
        if noise is None:
            return {}
        return {"a few extreme draws decide the answer": noise.mcse > _MOST_RELATIVE_ERROR * np.abs(self.a)}


def _optimum(posterior: Posterior, loss: Linex) -> Optimum:
    """The least risk is log E[exp(a·(mean - θ))], which is log(1 + the risk of the mean)."""
    if isinstance(posterior, Points):  # The second pass needs the tile anyway, and its mean is quicker to find.
        posterior = Points.of_rows(posterior.tile.values, posterior.tile.weights)
    mean = posterior.moments().mean
    if (risk := posterior.cumulant(-loss.a)) is not None:
        return Optimum(mean - risk / loss.a, risk)
    risk = np.log1p(posterior.expect(loss, mean))
    action = mean - risk / loss.a
    if (overflowed := ~np.isfinite(risk)).any():
        # From the costliest end of θ's range no exponent is positive.
        end = np.where(loss.a > 0, *posterior.support())
        overflowed &= np.isfinite(end)
        end = np.where(overflowed, end, mean)
        level = np.log(posterior.expect(lambda theta, a, end: np.exp(np.minimum(a * (end - theta), 0)), loss.a, end))
        action = np.where(overflowed, end - level / loss.a, action)
        risk = np.where(overflowed, loss.a * (mean - end) + level, risk)
    return Optimum(action, risk)
