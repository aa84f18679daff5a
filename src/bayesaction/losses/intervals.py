"""Losses whose action is an interval: its low and its high end, on a last axis."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.errors import InputError
from bayesaction.kernels.windows import windows_of_mass
from bayesaction.losses.base import Loss, SlopeNoise
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.parameters import FRACTION, Range
from bayesaction.losses.pinball import Pinball
from bayesaction.losses.windows import Sorted, balance
from bayesaction.posteriors.base import PerCell, Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points

_SHORT_BY_ROUNDING = 1 - 1e-11  # Nine weights of 0.1 must reach a mass of 0.9.
_SHORT_BY_QUADRATURE = 1 - 1e-8
_PLACES = 33


class IntervalLoss(Loss):
    """A decision under it also has `coverage`, the probability that θ lies in the interval."""

    def ends(self, action: Any) -> tuple[Floats, Floats]:
        interval = np.asarray(action, np.float64)
        if interval.shape[-1:] != (2,):
            raise InputError(f"The action of {self} is an interval. Give its low and high end on the last axis.")
        return interval[..., 0], interval[..., 1]

    def kinks(self, action: Array) -> tuple[Floats, Floats]:
        return self.ends(action)

    def coverage(self, posterior: Posterior, action: Array) -> Floats:
        return posterior.expect(_inside, *self.ends(action), kinks=self.kinks(action))

    def action_axis(self, posterior: Posterior) -> tuple[str, Array]:
        return "end", np.array(["low", "high"])

    def details(self) -> Mapping[str, Callable[[Posterior, Optimum], Array]]:
        return {"coverage": lambda posterior, optimum: self.coverage(posterior, optimum.action)}


def _inside(theta: Array, low: Floats, high: Floats) -> Floats:
    return ((low <= theta) & (theta <= high)).astype(np.float64)


def _interval(low: Any, high: Any) -> Floats:
    return np.stack([low, high], axis=-1)


@dataclass(frozen=True)
class IntervalScore(IntervalLoss):
    """The interval score: an interval's width, and a penalty for how far it misses θ.

    Formula: high - low + (2/alpha)·[(low - θ)⁺ + (θ - high)⁺].
    Domain: real θ; 0 < alpha < 1.
    Bayes action: the central interval of probability 1 - alpha, from the quantile alpha/2 to 1 - alpha/2.
    """

    alpha: Any

    parameters: ClassVar[dict[str, Range]] = {"alpha": FRACTION}
    convex = True

    def __call__(self, theta: Any, action: Any) -> Array:
        low, high = self.ends(action)
        loss: Array = high - low + 2 / self.alpha * (np.maximum(low - theta, 0) + np.maximum(theta - high, 0))
        return loss

    @property
    def _sides(self) -> tuple[Pinball, Pinball]:
        """The score is 2/alpha times the sum of these two, one for each end."""
        return Pinball(self.alpha / 2), Pinball(1 - self.alpha / 2)

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(_central_interval, posterior, self)

    def influences(self, points: Points, optimum: Optimum) -> Iterable[Array]:
        return [side.slope(points.tile.theta, end) for side, end in zip(self._sides, optimum.action.T, strict=True)]

    def action_mcse(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> Floats | None:
        return noise and _interval(*(side.action_mcse(points, *own) for side, *own in self._each_end(optimum, noise)))

    def doubts(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> dict[str, Mask]:
        if noise is None:
            return {}
        lower, upper = (side.doubts(points, *own) for side, *own in self._each_end(optimum, noise))
        return {phrase: lower[phrase] | upper[phrase] for phrase in lower}

    def _each_end(self, optimum: Optimum, noise: SlopeNoise) -> Iterable[tuple[Pinball, Any, Any]]:
        for end, side in enumerate(self._sides):
            yield side, Optimum(optimum.action[:, end], optimum.risk), SlopeNoise(*(each[:, end] for each in noise))


def _central_interval(posterior: Posterior, loss: IntervalScore) -> Optimum:
    lower, upper = (side.optimum(posterior) for side in loss._sides)
    risk = 2 / loss.alpha * (lower.risk + upper.risk)
    return Optimum.between(_interval(lower.low, upper.low), _interval(lower.high, upper.high), risk)


@dataclass(frozen=True)
class ShortestInterval(IntervalLoss):
    """The width of an interval that must hold a given probability.

    Formula: high - low. The risk is infinite unless P(low ≤ θ ≤ high) ≥ mass.
    Domain: real θ; 0 < mass < 1.
    Bayes action: the shortest such interval, which under a single peak is that of highest density.
    """

    mass: Any

    parameters: ClassVar[dict[str, Range]] = {"mass": FRACTION}
    convergence_rate = 1 / 3
    risk_is_mean = False

    def __call__(self, theta: Any, action: Any) -> Array:
        low, high = self.ends(action)
        loss: Array = high - low + np.zeros_like(theta, np.float64)
        return loss

    def risk(self, posterior: Posterior, action: Array) -> Floats:
        low, high = self.ends(action)
        return np.where(self.coverage(posterior, action) >= self.mass * _SHORT_BY_QUADRATURE, high - low, np.inf)

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(_shortest_interval, posterior, self.mass)

    def terms(self, points: Points, action: Array) -> Array:
        """The width, and each draw's influence on it: one that falls outside calls for a wider interval."""
        ordered, step = Sorted.of(points), np.minimum(self.mass, 1 - self.mass) / 3
        wider, narrower = (_shortest_of(ordered, self.mass + side * step).risk for side in (1, -1))
        low, high = self.ends(action)
        inside = _inside(points.tile.theta, low, high)
        terms: Array = high - low + (wider - narrower) / (2 * step) * (points.tile.average(inside) - inside)
        return terms


def _shortest_interval(posterior: Posterior, mass: PerCell) -> Optimum:
    if not posterior.continuous:
        return _shortest_of(Sorted.of(posterior.as_points()), mass)
    quantile_at = posterior.quantile_function()

    def ends(level: Floats) -> tuple[Floats, Floats]:
        return quantile_at(level), quantile_at(np.minimum(level + mass, 1.0))

    places = np.outer(np.broadcast_to(1 - mass, posterior.cells), np.linspace(0, 1, _PLACES))
    return balance(posterior, places, ends, lambda low, high: high - low, _interval)


def _shortest_of(ordered: Sorted, mass: PerCell) -> Optimum:
    found = ordered.best(*windows_of_mass(*ordered, np.ravel(mass) * _SHORT_BY_ROUNDING), _interval)
    return Optimum(found.action, found.risk, others=found.others)
