"""What every action space is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np

from bayesaction.actions.polytope import Polytope
from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError, InputTypeError
from bayesaction.posteriors.driver import take_cells


class ActionSpace(ABC):
    """A feasible set of numbers or vectors. Each is a frozen dataclass."""

    per_entry: ClassVar[tuple[str, ...]] = ()
    """The fields with one value for each cell or, where the action is a vector, for each of its entries."""
    couples_cells: ClassVar[bool] = True
    """Whether the scalar actions of all the cells are constrained together."""
    integer: bool = False
    _by_cell = True

    @property
    def shape(self) -> tuple[int, ...] | None:
        """The shape of one action, if the space settles it."""
        return None

    @abstractmethod
    def polytope(self, size: int) -> Polytope:
        """The bound space as constraints on a flat vector."""

    def clipped(self, action: Floats) -> Floats:
        """A trial action, brought into the range in which a loss over this space should be defined."""
        return action

    def bind(self, align: Callable[[Any, str], Array]) -> Self:
        """A checked copy, its `per_entry` fields lined up and made float arrays."""
        kind = type(self).__name__
        names = {name: f"{kind}'s {name}" for name in self.per_entry}
        bound = self._changed({name: numbers(align(getattr(self, name), text), text) for name, text in names.items()})
        bound.check()
        return bound

    def check(self) -> None:  # noqa: B027
        """Refuse a bound space that is empty or makes no sense."""

    def for_one_vector(self) -> Self:
        """The bound space of a vector action. Its fields run along the vector, so every cell keeps them whole."""
        return self._changed({"_by_cell": False})

    def take_cells(self, cells: slice) -> Self:
        if not self._by_cell:
            return self
        return self._changed({name: take_cells(getattr(self, name), cells) for name in self.per_entry})

    def _changed(self, values: dict[str, Any]) -> Self:
        other = copy(self)
        other.__dict__.update(values)
        return other


def numbers(value: Any, name: str) -> Floats:
    try:
        floats = np.array(value, np.float64)
    except (TypeError, ValueError):
        raise InputTypeError(f"{name} must be numbers, not {value!r}.") from None
    if np.isnan(floats).any():
        raise InputError(f"{name} is NaN or missing. Give a number.")
    return floats
