"""Any loss, over a list of actions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError, InputTypeError, refuse_where
from bayesaction.losses.finite import FiniteLoss
from bayesaction.losses.nodes import optimality_on_nodes
from bayesaction.losses.optimum import Optimum, nearest_rivals
from bayesaction.losses.wrapper import Wrapper
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.points import Points

MOST_CHOICES = 1_000_000


def labels_and_values(choices: Any) -> tuple[Array, list[Any]]:
    """What to call each choice, and what to hand to the loss. They differ for a mapping or a frame."""
    if isinstance(choices, str | bytes | set | frozenset) or not hasattr(choices, "__len__"):
        raise InputTypeError(
            f"Cannot use {choices!r} as actions. Pass a list of choices, or a space such as Interval(low, high)."
        )
    if not 0 < len(choices) <= MOST_CHOICES:
        raise InputError(
            f"There must be 1 to {MOST_CHOICES:,} choices, not {len(choices):,}. For a range use Integers."
        )
    if hasattr(choices, "iterrows"):
        names, values = list(choices.index), [row for _, row in choices.iterrows()]
    else:
        names = list(choices.to_numpy() if hasattr(choices, "to_numpy") else choices)
        values = list(choices.values()) if isinstance(choices, Mapping) else names
    numeric = all(isinstance(each, int | float | complex | np.number) for each in names)
    return np.array(names) if numeric else np.fromiter(names, object, len(names)), values


@dataclass(frozen=True, eq=False)
class OverChoices(Wrapper, FiniteLoss):
    """The action is a position in `values`, which are the inner loss's own actions."""

    values: Array
    labels: Array | None

    def choice_count(self, posterior: Posterior) -> int:
        return len(self.values)

    def __call__(self, theta: Any, action: Any) -> Array:
        return self.inner(theta, self._value(action))

    def _value(self, action: Any) -> Array:
        value: Array = self.values[np.asarray(action, np.intp)]
        return value

    def risk(self, posterior: Posterior, action: Array) -> Floats:
        return self.inner.risk(posterior, self._value(action))

    def terms(self, points: Points, action: Array) -> Array:
        return self.inner.terms(points, self._value(action))

    def optimum_of_tile(self, posterior: Posterior) -> Optimum:
        optimum = super().optimum_of_tile(posterior)
        refuse_where(optimum.risk == np.inf, "None of the choices is feasible for {cell}. Offer one that is.")
        optimum.optimality = optimality_on_nodes(posterior)
        return optimum

    def rivals(self, points: Points, optimum: Optimum) -> Array | None:
        risks = self.risks(points)
        rivals = nearest_rivals(risks, optimum.action)
        return None if rivals is None else np.where(np.take_along_axis(risks, rivals, 1) < np.inf, rivals, np.nan)

    def action_labels(self, posterior: Posterior) -> Array | None:
        return self.labels

    def action_shape(self, posterior: Posterior) -> tuple[int, ...]:
        return ()
