"""Losses that are linear on each side of θ, whose Bayes action is a quantile."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.losses.base import Loss, SlopeNoise, signed_error
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.parameters import FRACTION, Range
from bayesaction.posteriors.base import PerCell, Posterior
from bayesaction.posteriors.points import Points

# Half-width, in standard errors of the level, of the window that measures the density at the quantile.
# At 1.96 it holds so few draws that its own noise costs a point of coverage.
_WINDOW = 3.0
_FEWEST_DRAWS_BEYOND = 4


class TwoSidedLinear(Loss):
    """A cost for each unit by which the action is under θ, and another for each unit over."""

    convex = True

    @abstractmethod
    def unit_costs(self) -> tuple[PerCell, PerCell]:
        """The costs of a unit under and of a unit over."""

    @property
    def level(self) -> PerCell:
        under, over = self.unit_costs()
        return under / (under + over)

    def __call__(self, theta: Any, action: Any) -> Array:
        under, over = self.unit_costs()
        error = signed_error(theta, action)
        loss: Array = np.maximum(over * error, -under * error)
        return loss

    def optimum(self, posterior: Posterior) -> Optimum:
        under, over = self.unit_costs()
        low, high, excess, shortfall = posterior.quantile(self.level)
        return Optimum.between(low, high, under * shortfall + over * excess)

    def priced_optimum(self, posterior: Posterior) -> Callable[[Floats], Floats]:
        under, over = self.unit_costs()
        quantile_at = posterior.quantile_function()

        def respond(price: Floats) -> Floats:
            level = (under - price) / (under + over)
            return np.where(
                level <= 0, -np.inf, np.where(level >= 1, np.inf, quantile_at(level.clip(1e-300, 1 - 1e-16)))
            )

        return respond

    def slope(self, theta: Array, action: Array) -> Array:
        under, over = self.unit_costs()
        slope: Array = np.sign(action - theta)
        slope *= (under + over) / 2
        slope += (over - under) / 2
        return slope

    def action_mcse(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> Floats | None:
        """Woodruff's method: how far the quantile moves when its level moves by the CDF's error."""
        if noise is None:
            return None
        level, level_mcse = self.level, self._level_mcse(points, noise)
        lower = np.maximum(level - _WINDOW * level_mcse, 0.0)
        upper = np.minimum(level + _WINDOW * level_mcse, 1.0)
        down = optimum.action - points.quantile(lower).low
        up = points.quantile(upper).high - optimum.action
        # On an atom the quantile stays put or jumps a whole step, and the interval must reach that far.
        on_atom = (down == 0) | (up == 0)
        return np.where(on_atom, (up + down) / 1.95, (up + down) * level_mcse / (upper - lower))

    def doubts(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> dict[str, Mask]:
        if noise is None:
            return {}
        level = np.broadcast_to(self.level, points.cells)
        draws_beyond = (np.minimum(level, 1 - level) / self._level_mcse(points, noise)) ** 2
        low, high = points.support() if (draws_beyond < _FEWEST_DRAWS_BEYOND).any() else (0.0, 0.0)
        extreme = (level < 0.2) | (level > 0.8)
        return {"too few draws beyond the quantile": (draws_beyond < _FEWEST_DRAWS_BEYOND) & extreme & (low < high)}

    def _level_mcse(self, points: Points, noise: SlopeNoise) -> Floats:
        """An atom at the quantile flattens the slope, so its noise is scaled to the binomial variance."""
        per_variance = np.where(noise.variance > 0, noise.mcse**2 / noise.variance, 1 / points.size)
        return np.sqrt(per_variance * self.level * (1 - self.level))


@dataclass(frozen=True)
class Absolute(TwoSidedLinear):
    """Absolute error.

    Formula: |action - θ|.
    Domain: real θ.
    Bayes action: the median.
    """

    def unit_costs(self) -> tuple[PerCell, PerCell]:
        return 1.0, 1.0


@dataclass(frozen=True)
class Pinball(TwoSidedLinear):
    """The pinball, or quantile, loss.

    Formula: q·(-e) if e < 0, else (1 - q)·e, where e = action - θ.
    Domain: real θ; 0 < q < 1.
    Bayes action: the quantile q, never interpolated.
    """

    q: Any

    parameters: ClassVar[dict[str, Range]] = {"q": FRACTION}

    def unit_costs(self) -> tuple[PerCell, PerCell]:
        return self.q, 1 - self.q
