"""Actions that share a resource, or are tied together by other linear constraints."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.actions.base import ActionSpace, numbers
from bayesaction.actions.polytope import Polytope
from bayesaction.actions.ranges import Integers, Interval
from bayesaction.errors import InputError


@dataclass(frozen=True, eq=False)
class Budget(ActionSpace):
    """Amounts, none negative, with cost·action ≤ total. `cost` may differ by cell, and align by label.

    The decision's `shadow_price` is the risk that one more unit of `total` would save.
    """

    cost: Any
    total: float
    integer: bool = False

    per_entry = ("cost",)

    def check(self) -> None:
        total = numbers(self.total, "Budget's total")
        if total.ndim or not 0 <= total < np.inf:
            raise InputError(f"Budget's total must be one finite number, 0 or more, not {self.total}.")
        if not (valid := (self.cost > 0) & np.isfinite(self.cost)).all():
            raise InputError(f"Budget's cost must be finite and greater than 0, not {self.cost[~valid][0]:g}.")

    def polytope(self, size: int) -> Polytope:
        cost, total = np.full(size, self.cost), np.array([self.total], np.float64)
        most = np.floor(total / cost * (1 + 1e-12)) if self.integer else total / cost
        return Polytope(np.zeros(size), most, self.integer, cost[np.newaxis], np.array([-np.inf]), total)


@dataclass(frozen=True, eq=False)
class Simplex(ActionSpace):
    """Shares, none negative, that sum to 1."""

    def polytope(self, size: int) -> Polytope:
        return Polytope(np.zeros(size), np.ones(size), False, np.ones((1, size)), np.ones(1), np.ones(1))


@dataclass(frozen=True, eq=False)
class LinearConstraints(ActionSpace):
    """Vectors with at_least ≤ matrix·action ≤ at_most, whose entries lie from `low` to `high`.

    `matrix` has a row for each constraint. A row may be labelled, as may the columns of a frame.
    """

    matrix: Any
    at_least: Any = -np.inf
    at_most: Any = np.inf
    low: Any = -np.inf
    high: Any = np.inf
    integer: bool = False

    per_entry = ("low", "high")

    def _rows(self) -> list[Any]:
        if hasattr(self.matrix, "iterrows"):
            return [row for _, row in self.matrix.iterrows()]
        one_row = isinstance(self.matrix, dict) or np.isscalar(next(iter(self.matrix), 0.0))
        return [self.matrix] if one_row else list(self.matrix)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self._rows()[0]),)

    def bind(self, align: Any) -> "LinearConstraints":
        name = "LinearConstraints' matrix"
        matrix = numbers([align(row, f"A row of {name}") for row in self._rows()], name).reshape(len(self._rows()), -1)
        sides = {side: numbers(getattr(self, side), side) for side in ("at_least", "at_most")}
        if not np.isfinite(matrix).all() or any(each.shape not in ((), matrix.shape[:1]) for each in sides.values()):
            raise InputError(f"{name} must be finite, and at_least and at_most need one value for each of its rows.")
        sides = {side: np.full(len(matrix), values) for side, values in sides.items()}
        return super().bind(align)._changed({"matrix": matrix, **sides})

    def polytope(self, size: int) -> Polytope:
        bounds = (Integers if self.integer else Interval)(self.low, self.high)
        return Polytope(*bounds.ends(size), self.integer, self.matrix, self.at_least, self.at_most)
