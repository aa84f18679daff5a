"""A decision problem, free of labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from bayesaction.actions.base import ActionSpace
from bayesaction.losses.base import Loss
from bayesaction.posteriors.base import Posterior

Result = TypeVar("Result")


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

    def map_chunks(self, function: Callable[..., Result], *per_cell: Any) -> Result:
        """function(problem, *per_cell) for each part of the posterior that fits in memory, joined."""
        return self.posterior.map_chunks(partial(on_problem, function), self.loss, self.actions, *per_cell)


def on_problem(
    function: Callable[..., Result], posterior: Posterior, loss: Loss, actions: ActionSpace | None, *further: Any
) -> Result:
    return function(Problem(posterior, loss, actions), *further)
