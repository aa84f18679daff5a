"""What a user asks of the action beyond a low mean loss: a space to lie in, caution, a limit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesaction.actions.base import ActionSpace
from bayesaction.actions.shared import Simplex
from bayesaction.adapters.alignment import Aligner
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import Prepared
from bayesaction.arrays import Array, Indices
from bayesaction.errors import InputError, InputTypeError, suggestion
from bayesaction.losses.base import Loss
from bayesaction.losses.choices import OverChoices, labels_and_values
from bayesaction.losses.criteria import Chance, Criterion, Exceeds, Limited, RiskAverse
from bayesaction.losses.finite import listed_actions
from bayesaction.losses.own import OwnLoss
from bayesaction.solvers.problem import Problem


@dataclass(frozen=True, eq=False)
class Restrictions:
    """`actions` is a space or a list of choices. `bad` is the limit's function, made ready as a loss."""

    actions: Any = None
    criterion: Criterion | None = None
    limit: Chance | None = None
    bad: Loss | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.criterion, Criterion | None):
            raise InputTypeError(f"criterion is CVaR(level) or Entropic(aversion), not {self.criterion!r}.")
        if not isinstance(self.limit, Chance | None):
            raise InputTypeError(f"limit is a Chance(bad, at_most), not {self.limit!r}.")

    @property
    def space(self) -> ActionSpace | None:
        return self.actions if isinstance(self.actions, ActionSpace) else None

    @cached_property
    def choices(self) -> tuple[Array, list[Any]] | None:
        return None if self.actions is None or self.space else labels_and_values(self.actions)

    def problem(self, prepared: Prepared, loss: Loss, aligner: Aligner) -> Problem:
        posterior = prepared.posterior
        bound = loss.bind(posterior, aligner)
        if self.actions is None and self.criterion is None and self.limit is None:
            return Problem(posterior, bound)
        bound.check_restricted(posterior)
        if self.criterion is not None and not bound.risk_is_mean:
            raise InputError(f"{bound} is the same whatever θ, so a criterion has nothing to weigh. Leave it out.")
        cautious = bound if self.criterion is None else RiskAverse(bound, self.criterion)
        if self.limit is not None:
            cautious = Limited(cautious, self.bad or Exceeds(bound, float(str(self.limit.bad))), self.limit.at_most)
        if (listed := self._listed(bound, prepared)) is not None:
            return Problem(posterior, OverChoices(cautious, *listed))
        problem = Problem(posterior, cautious, self._bound_space(prepared, bound, aligner))
        if problem.couples_cells and cautious is not bound:
            raise InputError(
                "With actions that are tied together, a criterion or limit should judge the total loss. "
                "Write the loss as a function that sums over the cells: lambda theta, a: (...).sum(axis=-1)."
            )
        return problem

    def _listed(self, loss: Loss, prepared: Prepared) -> tuple[Array, Array | None] | None:
        """The loss's own action for each choice, and what to call it."""
        posterior = prepared.posterior
        own_labels, choices = listed_actions(loss, posterior), self.choices
        if own_labels is None and loss.action_labels(posterior) is not None:
            raise InputError(
                f"The action of {loss} is a vector of labels, which takes no restriction. "
                "Join each draw's labels into one, or write the loss as a function."
            )
        if self.space and own_labels is not None:
            raise InputError(f"The action of {loss} is a label. To allow only some, pass a list of them as actions.")
        if loss.has_structured_action and choices is None:
            raise InputError(f"{loss} searches only for the least mean loss. Pass the candidates as a list of actions.")
        if choices is None and posterior.dtype.kind == "c" and not isinstance(loss, OwnLoss):
            raise InputError(
                f"The action of {loss} is complex here, and only real ones are searched. Pass the candidates as a "
                "list of actions, or decide the real and imaginary parts apart."
            )
        if choices is None:
            return None if own_labels is None else (np.arange(len(own_labels)), own_labels)
        labels, values = choices
        if isinstance(loss, OwnLoss):
            return np.arange(len(values)), labels
        if own_labels is not None:
            return positions_among(own_labels.tolist(), values), labels
        if shape := loss.action_shape(posterior):
            align = _entry_aligner(prepared, shape)
            values = [
                align(each, "A choice") if hasattr(each, "keys") or hasattr(each, "dims") else each for each in values
            ]
        kinds = "biufc" if posterior.dtype.kind == "c" else "biuf"
        if (numbers := _finite_stack(values, shape, kinds)) is None:
            kind = f"vectors shaped {shape}" if shape else "numbers"
            raise InputError(f"The choices for {loss} must be finite {kind}. To name them, pass a dict of name: value.")
        return numbers, labels

    def _bound_space(self, prepared: Prepared, loss: Loss, aligner: Aligner) -> ActionSpace | None:
        if self.space is None:
            return None
        shape = loss.action_shape(prepared.posterior)
        if not shape:
            if isinstance(self.space, Simplex) and len(prepared.cells.shape) != 1:
                raise InputError(f"A Simplex needs one axis of cells, but they are shaped {prepared.cells.shape}.")
            return self.space.bind(aligner)
        return self.space.bind(_entry_aligner(prepared, shape)).for_one_vector()


def _finite_stack(values: list[Any], shape: tuple[int, ...], kinds: str) -> Array | None:
    """The values as one array, if each has this shape and holds finite numbers of these dtype kinds."""
    try:
        numbers = np.array(values)
    except ValueError:  # Their shapes differ.
        return None
    fits = numbers.dtype.kind in kinds and numbers.shape[1:] == shape and np.isfinite(numbers).all()
    return numbers if fits else None


def _entry_aligner(prepared: Prepared, shape: tuple[int, ...]) -> Aligner:
    """Lines values up with the entries of a vector action, which have θ's labels if they have its shape."""
    whole, outer = prepared.whole, len(prepared.cells.shape)
    alike = whole.shape[outer:] == shape
    return Aligner(whole.take_axes(range(outer, len(whole.shape))) if alike else Labels("the action", shape))


def positions_among(labels: list[Any], wanted: Sequence[Any]) -> Indices:
    position = {str(label): place for place, label in enumerate(labels)}
    found = [
        position.get(str(each)) if str(each) in position else labels.index(each) if each in labels else -1
        for each in wanted
    ]
    if -1 in found:
        stranger = wanted[found.index(-1)]
        raise InputError(f"{stranger!r} is not one of the actions. {suggestion(stranger, position)}")
    return np.array(found)


UNRESTRICTED = Restrictions()
