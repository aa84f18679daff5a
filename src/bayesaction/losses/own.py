"""A user's own function as a loss."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, Self

import numpy as np

from bayesaction.arrays import Array
from bayesaction.errors import CellError, InputError
from bayesaction.losses.base import Loss
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import take_cells


class Calling(Enum):
    """How much the function can take in one call. Each is slower than the one before."""

    TILE = auto()
    """Any cells, in a flat list."""
    ALL_CELLS = auto()
    """All the cells in their own shape, since it closes over an array of them."""
    ONE_CELL = auto()
    ONE_DRAW = auto()


class Field(NamedTuple):
    """One variable's part of θ. `start` is where it lies in a packed θ, and `None` if it is the whole."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    categories: Array | None
    start: int | None = None

    def of(self, theta: Array) -> Array:
        """Its values, of the kind that the user passed in, and safe from the function."""
        if self.start is not None:
            theta = theta[..., self.start : self.start + math.prod(self.shape)].reshape(*theta.shape[:-1], *self.shape)
        if self.categories is not None:
            theta = self.categories[theta.astype(np.intp)]
        elif self.dtype.kind in "biu":
            theta = theta.astype(bool if self.dtype.kind == "b" else np.int64)
        theta = theta.view()
        theta.flags.writeable = False
        return theta


@dataclass(frozen=True, eq=False)
class OwnLoss(Loss):
    """`order` lists the function's arguments before the action: positions in `fields`, or keys of `constants`."""

    function: Callable[..., Any]
    name: str
    sign: float
    order: Sequence[int | str]
    fields: Sequence[Field] = ()
    constants: dict[str, Array] = field(default_factory=dict)
    calling: Calling = Calling.TILE
    cell_shape: tuple[int, ...] = ()
    shape_of_action: tuple[int, ...] = ()
    sums_entries: bool = False
    """The function gives a loss for each entry of a vector, though each depends on the others."""
    whole_action: bool = False
    choices: Sequence[Any] | None = None
    """If given, an action is a position in these."""

    takes_labels = takes_complex = True

    def take_cells(self, cells: slice) -> Self:
        return self if self.event_constants else self.changed(constants=take_cells(self.constants, cells))

    def action_shape(self, posterior: Posterior) -> tuple[int, ...]:
        return self.shape_of_action

    def __call__(self, theta: Any, action: Any) -> Array:
        losses = self.unchecked(theta, np.asarray(action))
        if self.sign < 0:
            losses = -losses
        if not losses.min() > -np.inf:
            draw, cell = np.argwhere(~(losses > -np.inf))[0]
            at = [f"{each.name} = {each.of(theta[draw : draw + 1, cell])[0]}" for each in self.fields]
            raise CellError(
                f"{self} gives {self.sign * losses[draw, cell]} for {{cell}} at {', '.join(at)} and action = "
                f"{self.spelt(np.broadcast_to(action, (losses.shape[1], *self.shape_of_action))[cell])}. Return a "
                f"number, or {'-' if self.sign < 0 else ''}inf for an infeasible action; or narrow actions=.",
                cell,
            )
        return losses

    def unchecked(self, theta: Array, action: Array) -> Array:
        """The function's values, shaped (points, cells)."""
        points, cells = theta.shape[:2]
        values = [each.of(theta) for each in self.fields]
        if self.choices is not None and self.calling in (Calling.TILE, Calling.ALL_CELLS):
            chosen = np.unique(action)  # A choice may be any object, so the function gets one at a time.
            losses = self._on_cells(values, self.spelt(chosen[0]), (points, cells))
            for choice in chosen[1:]:
                losses = np.where(action == choice, self._on_cells(values, self.spelt(choice), (points, cells)), losses)
            return losses
        if self.calling in (Calling.TILE, Calling.ALL_CELLS):
            return self._on_cells(values, self.spelt(action), (points, cells))
        action = np.broadcast_to(action, (cells, *self.shape_of_action))
        losses = np.empty((cells, points))
        for cell in range(cells):
            constants = {
                name: value if self.event_constants or not value.ndim else value[cell % len(value)]
                for name, value in self.constants.items()
            }
            losses[cell] = self._on_one_cell([each[:, cell] for each in values], constants, self.spelt(action[cell]))
        return losses.T

    @property
    def event_constants(self) -> bool:
        """One decision over all the cells, whose parameters are those of its vector's entries."""
        return not self.cell_shape

    def spelt(self, action: Any) -> Any:
        """An action as the function expects it."""
        if self.choices is not None:
            return self.choices[int(action)]
        return np.array(action, np.int64 if self.whole_action else np.result_type(action, np.float64))[()]

    def _on_cells(self, values: list[Array], action: Any, shape: tuple[int, int]) -> Array:
        if self.calling is Calling.TILE:
            return self._shaped(self.call(values, self.constants, action), shape)
        values = [each.reshape(shape[0], *self.cell_shape) for each in values]
        constants = {name: each.reshape(self.cell_shape if each.ndim else ()) for name, each in self.constants.items()}
        action = action if self.choices is not None or not np.ndim(action) else action.reshape(self.cell_shape)
        return self._shaped(self.call(values, constants, action), (shape[0], *self.cell_shape)).reshape(shape)

    def _on_one_cell(self, values: list[Array], constants: dict[str, Any], action: Any) -> Array:
        points = len(values[0])
        if self.calling is Calling.ONE_DRAW:
            columns = [each.tolist() if each.ndim == 1 else each for each in values]
            action = action.item() if isinstance(action, np.generic) else action
            return self._shaped([self.call(draw, constants, action) for draw in zip(*columns, strict=True)], (points,))
        result = self.call(values, constants, action)
        return self._shaped(np.reshape(result, (points, -1)).sum(axis=1) if self.sums_entries else result, (points,))

    def call(self, values: Sequence[Any], constants: dict[str, Any], action: Any) -> Any:
        return self.function(*[constants[key] if isinstance(key, str) else values[key] for key in self.order], action)

    def _shaped(self, result: Any, shape: tuple[int, ...]) -> Array:
        """A branch of the function may well ignore θ, so a result without the draws' axis is spread over it."""
        losses = np.asarray(result)
        if losses.dtype.kind not in "biuf" or losses.shape not in (shape, shape[1:], ()):
            found = f"the shape {losses.shape}" if losses.dtype.kind in "biuf" else f"{losses.dtype} values"
            raise InputError(f"{self} returned {found}. Return one real number for each draw, shaped {shape}.")
        losses = losses.astype(np.float64, copy=False)
        return losses if losses.shape == shape else np.broadcast_to(losses, shape)

    def __str__(self) -> str:
        return self.name
