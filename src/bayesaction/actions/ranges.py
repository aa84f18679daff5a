"""Actions between bounds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.actions.base import ActionSpace
from bayesaction.actions.polytope import Polytope
from bayesaction.arrays import Floats
from bayesaction.errors import InputError


@dataclass(frozen=True, eq=False)
class Interval(ActionSpace):
    """Any number from `low` to `high`, both included. Each may differ by cell, and align by label."""

    low: Any = -np.inf
    high: Any = np.inf

    per_entry = ("low", "high")
    couples_cells = False

    def ends(self, size: int) -> tuple[Floats, Floats]:
        """The least and greatest action of each cell or entry."""
        low, high = (np.ceil(self.low), np.floor(self.high)) if self.integer else (self.low, self.high)
        return np.full(size, low, np.float64), np.full(size, high, np.float64)

    def check(self) -> None:
        low, high = self.ends(np.broadcast(self.low, self.high).size)
        if (empty := (low > high) | (low == np.inf) | (high == -np.inf)).any():
            first = [np.broadcast_to(end, empty.shape)[empty][0] for end in (self.low, self.high)]
            raise InputError(f"{type(self).__name__}({first[0]:g}, {first[1]:g}) is empty. Widen its bounds.")

    def clipped(self, action: Floats) -> Floats:
        low, high = (
            np.array(list(end.values()) if isinstance(end, dict) else end, float) for end in (self.low, self.high)
        )
        return np.clip(action, low.max(), np.maximum(high.min(), low.max()))

    def polytope(self, size: int) -> Polytope:
        return Polytope(*self.ends(size), self.integer)


@dataclass(frozen=True, eq=False)
class Integers(Interval):
    """Any whole number from `low` to `high`, both included."""

    integer = True


@dataclass(frozen=True, eq=False)
class Box(Interval):
    """A vector whose entries each lie from `low` to `high`. The bounds set its length."""

    @property
    def shape(self) -> tuple[int, ...] | None:
        return np.broadcast_shapes(*map(_shape, (self.low, self.high))) or None


def _shape(bound: Any) -> tuple[int, ...]:
    return (len(bound),) if isinstance(bound, dict) else np.shape(bound)
