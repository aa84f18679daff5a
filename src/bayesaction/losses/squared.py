"""Squared error, and its lopsided form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.losses.base import Loss, SlopeNoise, signed_error
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.parameters import POSITIVE, Range
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.points import Points


@dataclass(frozen=True)
class Squared(Loss):
    """Squared error.

    Formula: |action - θ|².
    Domain: real or complex θ.
    Bayes action: the mean.
    """

    takes_complex = True
    convex = True

    def __call__(self, theta: Any, action: Any) -> Array:
        error = signed_error(theta, action)
        loss: Array = np.square(np.abs(error) if error.dtype.kind == "c" else error)
        return loss

    def optimum(self, posterior: Posterior) -> Optimum:
        return Optimum(*posterior.moments())

    def priced_optimum(self, posterior: Posterior) -> Callable[[Floats], Floats]:
        mean = posterior.moments().mean
        return lambda price: mean - price / 2

    def slope(self, theta: Array, action: Array) -> Array:
        slope: Array = 2 * (action - theta)
        return slope

    def action_mcse(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> Floats | None:
        return noise and noise.mcse / 2


@dataclass(frozen=True)
class AsymmetricSquared(Loss):
    """Squared error, with overestimates costing `c` times as much as underestimates.

    Formula: e² if e < 0, else c·e², where e = action - θ.
    Domain: real θ; c > 0.
    Bayes action: the expectile 1/(1 + c).
    """

    c: Any

    parameters: ClassVar[dict[str, Range]] = {"c": POSITIVE}
    convex = True

    def __call__(self, theta: Any, action: Any) -> Array:
        error = signed_error(theta, action)
        loss: Array = self._weighted(error) * error
        return loss

    def _weighted(self, error: Array) -> Array:
        weighted: Array = np.minimum(error, 0) + self.c * np.maximum(error, 0)
        return weighted

    def optimum(self, posterior: Posterior) -> Optimum:
        expectile = posterior.expectile(self.c)
        return Optimum(expectile.value, expectile.squared_shortfall + self.c * expectile.squared_excess)

    def slope(self, theta: Array, action: Array) -> Array:
        return 2 * self._weighted(action - theta)
