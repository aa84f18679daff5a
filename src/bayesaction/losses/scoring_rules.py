"""Proper scoring rules: θ is an outcome, and the action is a probability for each outcome."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError, refuse_where
from bayesaction.losses.base import Align, Loss
from bayesaction.losses.classes import ClassLoss, class_count, class_labels, on_simplex
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points

MOST_CLASSES = 100_000


class ScoringRule(ClassLoss):
    """A loss that is least when the forecast is the outcomes' own probabilities."""

    convex = True
    action_sums_to_one = True

    def bind(self, posterior: Posterior, align: Align) -> Loss:
        super().bind(posterior, align)
        count = class_count(posterior) or self._count_from_range(posterior)
        return self.with_classes(posterior, np.arange(float(count)))

    def _count_from_range(self, posterior: Posterior) -> int:
        highest = posterior.support()[1]
        refuse_where(
            highest >= MOST_CLASSES,
            f"{{cell}} can exceed {MOST_CLASSES:,}, but {self} needs classes numbered from 0. Group the outcomes.",
        )
        return max(int(highest.max()) + 1, 2)

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(self._optimum, posterior)

    def _optimum(self, posterior: Posterior) -> Optimum:
        probabilities = self.probabilities(posterior)
        forecast = probabilities / probabilities.sum(axis=1, keepdims=True)
        return Optimum(forecast, self.risk(posterior, forecast))

    def influences(self, points: Points, optimum: Optimum) -> Iterable[Array]:
        theta = points.tile.theta
        if self.classes is None:
            return np.moveaxis(theta, -1, 0)
        return ((theta == each).astype(np.float64) for each in self.classes)

    def action_axis(self, posterior: Posterior) -> tuple[str, Array | None] | None:
        if self.classes is None:
            return None
        labels = class_labels(posterior)
        return "class", np.arange(len(self.classes)) if labels is None else labels

    def _forecast(self, action: Any) -> Floats:
        forecast = np.asarray(action, np.float64)
        if forecast.ndim == 0 or not on_simplex(forecast).all():
            raise InputError(f"The action of {self} is a probability for each class. Give ones that sum to 1.")
        return forecast


@dataclass(frozen=True)
class LogLoss(ScoringRule):
    """The log score of a forecast of probabilities, in nats.

    Formula: -log action[θ], which is infinite for an outcome given probability 0.
    Domain: θ a class, or a vector of class probabilities; the action a probability vector.
    Bayes action: the predictive probabilities. The risk is their entropy.
    """

    def by_class(self, action: Any) -> Floats:
        forecast = self._forecast(action)
        surplus = forecast.sum(axis=-1, keepdims=True) - 1  # Charged, or rounding up would lower the loss.
        with np.errstate(divide="ignore"):
            losses: Floats = surplus - np.log(forecast)
        return losses


@dataclass(frozen=True)
class Brier(ScoringRule):
    """The Brier score of a forecast of probabilities.

    Formula: the sum over classes k of (action[k] - 1[θ = k])².
    Domain: θ a class, or a vector of class probabilities; the action a probability vector.
    Bayes action: the predictive probabilities. The risk is 1 - the sum of their squares.
    """

    def by_class(self, action: Any) -> Floats:
        forecast = self._forecast(action)
        squares = forecast**2
        losses: Floats = (1 - forecast) ** 2 + (squares.sum(axis=-1, keepdims=True) - squares)
        return losses
