"""Caution: judging an action by its bad outcomes, not by its mean loss alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError, InputTypeError
from bayesaction.losses.base import Loss
from bayesaction.losses.parameters import FRACTION, POSITIVE, Range, checked_parameter
from bayesaction.losses.wrapper import Wrapper
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points

_PROBABILITY = Range(lambda value: (value >= 0) & (value < 1), "from 0 up to, but not including, 1")


class Criterion(ABC):
    """What to minimise in place of the mean loss: the least, over t, of t + E[cost(loss - t)].

    Both criteria have this form (Ben-Tal and Teboulle's optimised certainty equivalent). It is a plain mean once
    t is known, which gives its Monte Carlo error; and an error in t hardly changes it.
    """

    @abstractmethod
    def anchor(self, losses: Points) -> Floats:
        """The best t."""

    @abstractmethod
    def cost(self, excess: Array) -> Array: ...

    def terms(self, losses: Points) -> Array:
        """From a tile of finite losses, each draw's influence on the criterion. Their mean is its value."""
        anchor = self.anchor(losses)
        terms: Array = anchor + self.cost(losses.tile.theta - anchor)
        return terms


def _one_number(value: Any, allowed: Range, name: str) -> None:
    if not isinstance(checked_parameter(value, allowed, name), float):
        raise InputTypeError(f"{name} must be one number, not {value!r}.")


@dataclass(frozen=True)
class CVaR(Criterion):
    """The mean of the worst 1 - level of the losses, also called expected shortfall."""

    level: float

    def __post_init__(self) -> None:
        _one_number(self.level, FRACTION, "CVaR's level")

    def anchor(self, losses: Points) -> Floats:
        return losses.quantile(self.level).low

    def cost(self, excess: Array) -> Array:
        """This splits an atom at the threshold, which a plain mean of the tail cannot."""
        return np.divide(np.maximum(excess, 0), 1 - self.level)


@dataclass(frozen=True)
class Entropic(Criterion):
    """log(E[exp(aversion·loss)])/aversion: the sure loss that is as bad, under exponential utility."""

    aversion: float

    def __post_init__(self) -> None:
        _one_number(self.aversion, POSITIVE, "Entropic's aversion")

    def anchor(self, losses: Points) -> Floats:
        worst = losses.support()[1]  # So that nothing overflows.
        mean = losses.tile.average(np.exp(self.aversion * np.minimum(losses.tile.theta - worst, 0)))
        anchor: Floats = worst + np.log(mean) / self.aversion
        return anchor

    def cost(self, excess: Array) -> Array:
        return np.divide(np.expm1(self.aversion * excess), self.aversion)


@dataclass(frozen=True, eq=False)
class RiskAverse(Wrapper):
    criterion: Criterion

    def risk(self, posterior: Posterior, action: Array) -> Floats:
        return map_tiles(_cautious_risk, posterior, self, action)

    def terms(self, points: Points, action: Array) -> Array:
        losses = self.inner.terms(points, action)
        finite = np.isfinite(losses)
        if finite.all():
            return self.criterion.terms(Points(losses, points.tile.weights))
        terms = self.criterion.terms(Points(np.where(finite, losses, 0.0), points.tile.weights))
        return np.where(finite, terms, losses)

    def __str__(self) -> str:
        return f"{self.criterion} of {self.inner}"


def _cautious_risk(posterior: Posterior, loss: RiskAverse, action: Array) -> Floats:
    points = posterior.as_points()
    if points is posterior:
        return points.tile.average(loss.terms(points, action))

    def value(anchor: Floats) -> Floats:
        beyond = posterior.expect(_cost_beyond, loss, action, anchor, kinks=loss.inner.kinks(action))
        return np.add(anchor, beyond)

    # Quadrature nodes place the anchor roughly, and a parabola through three accurate values does the rest.
    at_nodes = Points(np.nan_to_num(loss.inner(points.tile.theta, action)), points.tile.weights)
    anchor, step = loss.criterion.anchor(at_nodes), np.sqrt(at_nodes.moments().variance) / 50
    before, here, after = value(anchor - step), value(anchor), value(anchor + step)
    shift = np.clip(np.nan_to_num((before - after) / (2 * (before - 2 * here + after))), -10, 10)
    return np.fmin(here, value(anchor + shift * step))


def _cost_beyond(theta: Array, loss: RiskAverse, action: Array, anchor: Floats) -> Array:
    return loss.criterion.cost(loss.inner(theta, action) - anchor)


@dataclass(frozen=True)
class Chance:
    """Allows only actions under which a bad outcome has probability `at_most`.

    `bad` is a number, for the outcome that the loss exceeds it; or a function, written like a loss, that is true
    where the outcome is bad.
    """

    bad: float | Callable[..., Any] | str
    at_most: float

    def __post_init__(self) -> None:
        _one_number(self.at_most, _PROBABILITY, "Chance's at_most")
        if not callable(self.bad) and not isinstance(self.bad, str) and not np.isfinite(self.bad):
            raise InputError(f"Chance's bad must be a function or a finite loss, not {self.bad!r}.")


@dataclass(frozen=True, eq=False)
class Exceeds(Wrapper):
    threshold: float

    def __call__(self, theta: Any, action: Any) -> Array:
        return self.inner(theta, action) > self.threshold


@dataclass(frozen=True, eq=False)
class Limited(Wrapper):
    """The inner loss, but with infinite risk wherever the bad outcome is too likely."""

    bad: Loss
    at_most: float

    def risk(self, posterior: Posterior, action: Array) -> Floats:
        allowed = self.bad.risk(posterior, action) <= self.at_most * (1 + 1e-12)
        return np.where(allowed, self.inner.risk(posterior, action), np.inf)

    def terms(self, points: Points, action: Array) -> Array:
        return self.inner.terms(points, action)

    def take_cells(self, cells: slice) -> Self:
        return super().take_cells(cells).changed(bad=self.bad.take_cells(cells))
