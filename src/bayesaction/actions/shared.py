"""Actions that share a resource, or are tied together by other linear constraints."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.actions.base import ActionSpace, numbers
from bayesaction.actions.polytope import Polytope
from bayesaction.actions.ranges import Integers, Interval
from bayesaction.arrays import Floats
from bayesaction.errors import InputError, InputTypeError, listing
from bayesaction.orders import labels_on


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

    `matrix` has a row for each constraint. Its columns may be labelled like the action, and its rows like the sides.
    """

    matrix: Any
    at_least: Any = -np.inf
    at_most: Any = np.inf
    low: Any = -np.inf
    high: Any = np.inf
    integer: bool = False

    per_entry = ("low", "high")

    def _rows(self) -> dict[str, Any]:
        """Each row by its name, which is its position unless the rows are labelled."""
        matrix = self.matrix
        if hasattr(matrix, "iter_rows"):  # Polars iterates over columns.
            matrix = list(matrix.iter_rows(named=True))
        if not hasattr(matrix, "__len__") or not len(matrix):
            raise InputTypeError(f"LinearConstraints' matrix needs a row for each constraint, not {matrix!r}.")
        rows = _by_label(matrix) or {str(place): row for place, row in enumerate(matrix)}
        if len(rows) < len(matrix):
            raise InputError("LinearConstraints' matrix has a label more than once. Give each its own.")
        return (
            rows if all(hasattr(row, "__len__") and getattr(row, "ndim", 1) for row in rows.values()) else {"0": matrix}
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(next(iter(self._rows().values()))),)

    def _side(self, side: str, names: list[str]) -> Floats:
        if not (labelled := _by_label(given := getattr(self, side))):
            return numbers(given, side)
        if sorted(labelled) != sorted(names):
            raise InputError(
                f"{side} has the labels {listing(labelled)}, but the matrix's rows are {listing(names)}. "
                "Label them alike, or pass a list in the rows' order."
            )
        return numbers([labelled[name] for name in names], side)

    def bind(self, align: Any) -> "LinearConstraints":
        name, rows = "LinearConstraints' matrix", self._rows()
        matrix = numbers([align(row, f"A row of {name}") for row in rows.values()], name).reshape(len(rows), -1)
        sides = {side: self._side(side, list(rows)) for side in ("at_least", "at_most")}
        if not np.isfinite(matrix).all() or any(each.shape not in ((), matrix.shape[:1]) for each in sides.values()):
            raise InputError(f"{name} must be finite, and at_least and at_most need one value for each of its rows.")
        sides = {side: np.full(len(matrix), values) for side, values in sides.items()}
        return super().bind(align)._changed({"matrix": matrix, **sides})

    def polytope(self, size: int) -> Polytope:
        bounds = (Integers if self.integer else Interval)(self.low, self.high)
        return Polytope(*bounds.ends(size), self.integer, self.matrix, self.at_least, self.at_most)


def _by_label(values: Any) -> dict[str, Any]:
    """The entries along the first axis, if that is labelled."""
    if hasattr(values, "iloc"):
        return {str(label): values.iloc[place] for place, label in enumerate(values.index)}
    if (labels := labels_on(values, 0)) is not None:
        return dict(zip(map(str, labels), values, strict=True))
    return {str(label): each for label, each in values.items()} if isinstance(values, dict) else {}
