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

    @property
    def couples_cells(self) -> bool:
        """Whether the cells' scalar actions are decided together."""
        shared = self.actions and self.actions.couples_cells and not self.loss.action_shape(self.posterior)
        return self.loss.couples_cells or bool(shared)

    def on(self, posterior: Posterior) -> "Problem":
        """The same problem under another posterior for the same cells."""
        return Problem(posterior, self.loss, self.actions)
