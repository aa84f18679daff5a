"""Cross-entropies: θ is a probability, and the action is the label to announce."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError, refuse_where
from bayesaction.losses.classes import on_simplex
from bayesaction.losses.finite import FiniteLoss
from bayesaction.losses.nodes import optimality_on_nodes
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior


class CrossEntropy(FiniteLoss):
    """Minus the log of the probability that θ gives to the chosen label."""

    @abstractmethod
    def surprises(self, theta: Array) -> Array:
        """The loss of every label, on a last axis."""

    def __call__(self, theta: Any, action: Any) -> Array:
        with np.errstate(divide="ignore"):
            surprises = self.surprises(np.asarray(theta, np.float64))
        labels = np.arange(surprises.shape[-1])
        if not np.isin(action, labels).all():
            raise InputError(f"The action of {self} is a label from 0 to {labels[-1]}. Pass one of those.")
        # Choosing, not multiplying, makes 0·log 0 = 0.
        loss: Array = np.where(np.asarray(action)[..., np.newaxis] == labels, surprises, 0.0).sum(axis=-1)
        return loss

    def risks(self, posterior: Posterior) -> Floats:
        return posterior.expect(self.surprises)

    def optimum_of_tile(self, posterior: Posterior) -> Optimum:
        self._check_probabilities(posterior)
        optimum = super().optimum_of_tile(posterior)
        optimum.optimality = optimality_on_nodes(posterior)
        if (hopeless := np.isinf(optimum.risk)).any():
            outcomes = posterior.expect(lambda theta: (theta != 0) & (theta != 1)).reshape(posterior.cells, -1)
            refuse_where(
                hopeless & ~outcomes.any(axis=1),
                f"{{cell}} holds only 0s and 1s, but in {self} θ is a probability and the action is the label. "
                "For outcomes use LogLoss (log_loss), whose action is their probability.",
            )
            refuse_where(
                hopeless,
                "Every label has infinite risk in {cell}, since each has probability 0 in some draw. "
                "Store the probabilities with more digits, or use a CostMatrix.",
            )
        return optimum

    def _check_probabilities(self, posterior: Posterior) -> None:
        low, high = posterior.support()
        refuse_where(
            (low < 0) | (high > 1),
            f"{{cell}} has values outside 0 to 1, but {self} needs probabilities. "
            "Transform logits first; for observed labels use LogLoss (log_loss).",
        )


@dataclass(frozen=True)
class BinaryCrossEntropy(CrossEntropy):
    """Cross-entropy of a 0 or 1 label under the probability θ.

    Formula: -[a·log θ + (1 - a)·log(1 - θ)].
    Domain: 0 ≤ θ ≤ 1; the action a is 0 or 1.
    Bayes action: 1 if E[log θ] > E[log(1 - θ)], which is not the same as E[θ] > 1/2.
    """

    def choice_count(self, posterior: Posterior) -> int:
        return 2

    def surprises(self, theta: Array) -> Array:
        # Stacked through transposes so that draws stay side by side in memory.
        return -np.stack([np.log1p(-theta).T, np.log(theta).T]).T


@dataclass(frozen=True)
class CategoricalCrossEntropy(CrossEntropy):
    """Cross-entropy of a class under the probability vector θ.

    Formula: -log θ[a].
    Domain: θ on the simplex, classes on the last axis; the action a is a class.
    Bayes action: the class of greatest E[log θ[k]], which need not have the greatest E[θ[k]].
    """

    event_ndim = 1

    def choice_count(self, posterior: Posterior) -> int:
        return posterior.event_shape[0]

    def surprises(self, theta: Array) -> Array:
        surprises: Floats = -np.log(theta)
        return surprises

    def _check_probabilities(self, posterior: Posterior) -> None:
        super()._check_probabilities(posterior)
        off = posterior.expect(lambda theta: ~on_simplex(theta))
        refuse_where(
            off > 0,
            "The probabilities of {cell} do not sum to 1 over the classes. Put the classes on the last axis, "
            "or name their dimension with event_dim= (--event-dim).",
        )

    def action_labels(self, posterior: Posterior) -> Array | None:
        return posterior.components
