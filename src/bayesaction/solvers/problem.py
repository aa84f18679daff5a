"""A decision problem, free of labels."""

from dataclasses import dataclass

from bayesaction.actions.base import ActionSpace
from bayesaction.losses.base import Loss
from bayesaction.posteriors.base import Posterior


@dataclass(slots=True, eq=False)
class Problem:
    posterior: Posterior
    loss: Loss
    actions: ActionSpace | None = None

    def on(self, posterior: Posterior) -> "Problem":
        """The same problem under another posterior for the same cells."""
        return Problem(posterior, self.loss, self.actions)
