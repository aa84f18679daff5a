"""Losses that measure the error in proportion to θ."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import refuse_where
from bayesaction.kernels.exponential import above_tangent
from bayesaction.losses.base import Align, Loss, signed_error
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles


class RelativeLoss(Loss):
    """A loss that divides by θ."""

    convex = True
    takes_negative: ClassVar[bool] = True

    def bind(self, posterior: Posterior, align: Align) -> Loss:
        bound = super().bind(posterior, align)
        map_tiles(self._check_domain, posterior)
        return bound

    def _check_domain(self, posterior: Posterior) -> None:
        low, high = posterior.support()
        if not self.takes_negative:
            refuse_where(
                low < 0, f"{{cell}} can be negative, but {self} is for a scale. Pass the scale, not its logarithm."
            )
        if posterior.continuous:
            refuse_where(
                (low < 0) & (high > 0),
                f"{{cell}} has a density on both sides of 0, where {self} is infinite. "
                "Use a posterior that keeps to one side, such as a lognormal or a truncated normal.",
            )
        elif ((low <= 0) & (high >= 0)).any():
            refuse_where(
                posterior.probabilities(np.zeros(1))[:, 0] > 0,
                f"{{cell}} can be 0, but {self} divides by θ. Use a loss that does not, such as absolute.",
            )

    def _refuse_infinite(self, inverse_moment: Floats) -> None:
        refuse_where(
            ~np.isfinite(inverse_moment),
            f"{{cell}} has so much mass near 0 that {self} is infinite for every action but 0. Use another loss.",
        )

    def _at(self, posterior: Posterior, action: Floats) -> Optimum:
        return Optimum(action, self.risk(posterior, action))


@dataclass(frozen=True)
class RelativeSquared(RelativeLoss):
    """Squared error in proportion to θ.

    Formula: ((action - θ)/θ)².
    Domain: θ ≠ 0, with a finite E[1/θ²].
    Bayes action: E[1/θ]/E[1/θ²], the mean after reweighting by 1/θ².
    """

    def __call__(self, theta: Any, action: Any) -> Array:
        loss: Array = np.square(signed_error(theta, action) / theta)
        return loss

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(self._optimum, posterior)

    def _optimum(self, posterior: Posterior) -> Optimum:
        first, second = posterior.expect(np.reciprocal), posterior.expect(lambda theta: 1 / (theta * theta))
        self._refuse_infinite(second)
        return self._at(posterior, first / second)

    def slope(self, theta: Array, action: Array) -> Array:
        slope: Array = 2 * (action - theta) / theta / theta
        return slope


@dataclass(frozen=True)
class RelativeAbsolute(RelativeLoss):
    """Absolute error in proportion to θ, as in the mean absolute percentage error.

    Formula: |(action - θ)/θ|.
    Domain: θ ≠ 0, with a finite E[1/|θ|].
    Bayes action: the median after reweighting by 1/|θ|.
    """

    def __call__(self, theta: Any, action: Any) -> Array:
        loss: Array = np.abs(signed_error(theta, action) / theta)
        return loss

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(self._optimum, posterior)

    def _optimum(self, posterior: Posterior) -> Optimum:
        total = posterior.expect(_inverse_size)
        self._refuse_infinite(total)
        median = posterior.reweighted(_inverse_size).quantile(0.5)
        return Optimum.between(median.low, median.high, total * (median.excess + median.shortfall))

    def slope(self, theta: Array, action: Array) -> Array:
        slope: Array = np.sign(action - theta) / np.abs(theta)
        return slope


@dataclass(frozen=True)
class Stein(RelativeLoss):
    """Stein's loss for a scale or a variance.

    Formula: action/θ - log(action/θ) - 1.
    Domain: θ > 0, with a finite E[1/θ].
    Bayes action: 1/E[1/θ], the harmonic mean.
    """

    takes_negative = False

    def __call__(self, theta: Any, action: Any) -> Array:
        with np.errstate(divide="ignore"):
            # The plain formula cancels where the ratio is near 1.
            return above_tangent(np.log(np.maximum(np.divide(action, theta, dtype=np.float64), 0.0)))

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(lambda tile: self._at(tile, 1 / tile.expect(np.reciprocal)), posterior)

    def slope(self, theta: Array, action: Array) -> Array:
        return np.where(action > 0, (action - theta) / theta / action, -np.inf)


def _inverse_size(theta: Array) -> Floats:
    """A θ of 0 has no weight, and must not gain any."""
    return np.where(theta == 0, 0.0, 1 / np.abs(theta))
