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
    """What to minimise in place of the mean loss."""

    @abstractmethod
    def terms(self, losses: Points) -> Array:
        """From a tile of finite losses, each draw's influence on the criterion. Their mean is its value."""


def _one_number(value: Any, allowed: Range, name: str) -> None:
    if not isinstance(checked_parameter(value, allowed, name), float):
        raise InputTypeError(f"{name} must be one number, not {value!r}.")


@dataclass(frozen=True)
class CVaR(Criterion):
    """The mean of the worst 1 - level of the losses, also called expected shortfall."""

    level: float

    def __post_init__(self) -> None:
        _one_number(self.level, FRACTION, "CVaR's level")

    def terms(self, losses: Points) -> Array:
        # Rockafellar and Uryasev's form, which splits an atom at the threshold where a plain tail mean cannot.
        threshold = losses.quantile(self.level).low
        terms: Array = threshold + np.maximum(losses.tile.theta - threshold, 0) / (1 - self.level)
        return terms


@dataclass(frozen=True)
class Entropic(Criterion):
    """log(E[exp(aversion·loss)])/aversion: the sure loss that is as bad, under exponential utility."""

    aversion: float

    def __post_init__(self) -> None:
        _one_number(self.aversion, POSITIVE, "Entropic's aversion")

    def terms(self, losses: Points) -> Array:
        tile, worst = losses.tile, losses.support()[1]
        exponents = np.minimum(self.aversion * (tile.theta - worst), 0)  # So that nothing overflows.
        # expm1 keeps the digits of a slight aversion, and exp those of a tiny mean.
        slight = tile.average(np.exp(exponents)) > 0.5
        growth = np.where(slight, np.expm1(exponents), np.exp(exponents))
        mean = tile.average(growth)
        value = np.where(slight, np.log1p(mean), np.log(np.abs(mean)))
        terms: Array = worst + (value + (growth - mean) / (mean + slight)) / self.aversion
        return terms


@dataclass(frozen=True, eq=False)
class RiskAverse(Wrapper):
    criterion: Criterion

    def risk(self, posterior: Posterior, action: Array) -> Floats:
        if not isinstance(posterior, Points):
            raise posterior.cannot(f"the whole distribution of the loss, for {self.criterion}")
        return map_tiles(_mean_of_terms, posterior, self, action)

    def terms(self, points: Points, action: Array) -> Array:
        losses = self.inner.terms(points, action)
        finite = np.isfinite(losses)
        if finite.all():
            return self.criterion.terms(Points(losses, points.tile.weights))
        terms = self.criterion.terms(Points(np.where(finite, losses, 0.0), points.tile.weights))
        return np.where(finite, terms, losses)

    def __str__(self) -> str:
        return f"{self.criterion} of {self.inner}"


def _mean_of_terms(points: Points, loss: Loss, action: Array) -> Floats:
    return points.tile.average(loss.terms(points, action))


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
