"""The loss of picking an option, where θ is the vector of what each option pays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.losses.finite import FiniteLoss
from bayesaction.posteriors.base import Posterior


@dataclass(frozen=True)
class Payoff(FiniteLoss):
    """θ[action] where θ holds losses, and minus that where it holds utilities."""

    is_utility: bool

    event_ndim = 1

    @property
    def sign(self) -> float:
        return -1.0 if self.is_utility else 1.0

    @property
    def name(self) -> str:
        return "utility" if self.is_utility else "loss"

    def __call__(self, theta: Any, action: Any) -> Array:
        losses: Array = np.asarray(theta[..., np.arange(theta.shape[-2]), action], np.float64)
        losses *= self.sign
        return losses

    def choice_count(self, posterior: Posterior) -> int:
        return posterior.event_shape[0]

    def risks(self, posterior: Posterior) -> Floats:
        risks: Floats = self.sign * posterior.moments().mean
        return risks

    def risk(self, posterior: Posterior, action: Array) -> Floats:
        risk: Floats = self.risks(posterior)[np.arange(posterior.cells), action]
        return risk

    def action_labels(self, posterior: Posterior) -> Array | None:
        return posterior.components

    def __str__(self) -> str:
        return f"each option's {self.name}"
