"""Losses whose action is one of a few choices."""

from abc import abstractmethod

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.losses.base import Loss
from bayesaction.losses.optimum import Optimum, nearest_rivals
from bayesaction.losses.wrapper import layers
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points


class FiniteLoss(Loss):
    """The action is a position among the choices, and the solver compares them all."""

    @abstractmethod
    def choice_count(self, posterior: Posterior) -> int: ...

    def risks(self, posterior: Posterior) -> Floats:
        """The risk of every choice, shaped (cells, choices). Override it to get them all in one pass."""
        choices = range(self.choice_count(posterior))
        return np.stack([self.risk(posterior, np.full(posterior.cells, each)) for each in choices], axis=1)

    def optimum_of_tile(self, posterior: Posterior) -> Optimum:
        return Optimum.cheapest(self.risks(posterior))

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(_optimum_of_tile, posterior, self)

    def rivals(self, points: Points, optimum: Optimum) -> Array | None:
        return nearest_rivals(self.risks(points), optimum.action)

    def action_shape(self, posterior: Posterior) -> tuple[int, ...]:
        return ()

    def kinks(self, action: Array) -> tuple[Floats, ...]:
        return ()


def listed_actions(loss: Loss, posterior: Posterior) -> Array | None:
    """Where a loss's action is one of a list, that list: their labels, or else their positions."""
    if loss.action_shape(posterior):
        return None
    labels = loss.action_labels(posterior)
    finite = next((each for each in layers(loss) if isinstance(each, FiniteLoss)), None)
    return np.arange(finite.choice_count(posterior)) if labels is None and finite else labels


def _optimum_of_tile(posterior: Posterior, loss: FiniteLoss) -> Optimum:
    return loss.optimum_of_tile(posterior)
