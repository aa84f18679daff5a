"""What a solver finds."""

from dataclasses import dataclass, field, fields
from typing import Literal, Self

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.kernels.classes import least_of_rows
from bayesaction.posteriors.driver import take_cells

Optimality = Literal["exact", "bounded", "searched"]

# Risks this close, in proportion, differ by rounding alone.
TIE_TOLERANCE = 1e-12


@dataclass(slots=True, eq=False)
class Optimum:
    """The best action of each cell. Every array has the cells on its first axis."""

    action: Array
    risk: Floats
    low: Array | None = None
    high: Array | None = None
    """The ends of the set of optimal actions. Equal or NaN ends mean no tie."""
    others: Array | None = None
    """Objects: `None`, or an array of the other isolated optima."""
    optimality: Optimality = "exact"
    gap: Floats | None = None
    """How far `risk` may lie above the least possible, where the answer is bounded; 0-d if cells are coupled."""
    density: Floats | None = None
    """The height of the peak, where the action is a density's mode."""
    details: dict[str, Array] = field(default_factory=dict)
    """Further results, each of which becomes an attribute of the decision unless it starts with ``_``."""

    def take_cells(self, cells: slice) -> Self:
        return type(self)(**{each.name: take_cells(getattr(self, each.name), cells) for each in fields(self)})

    @classmethod
    def between(cls, low: Array, high: Array, risk: Floats) -> Self:
        """The midpoint of an interval of optima."""
        return cls(low + (high - low) / 2, risk, low, high)

    @classmethod
    def cheapest(cls, risks: Floats) -> Self:
        """The position of the first least entry in each row of (cells, choices) risks, and its ties."""
        action, least, tied = least_of_rows(np.ascontiguousarray(risks, np.float64), TIE_TOLERANCE)
        others = np.full(len(risks), None) if tied.any() else None
        if others is not None:
            close = risks[tied] <= (least + TIE_TOLERANCE * np.abs(np.nan_to_num(least)))[tied, np.newaxis]
            for cell, row in zip(np.flatnonzero(tied), close, strict=True):
                others[cell] = row.nonzero()[0][1:]
        return cls(action, least, others=others)


def nearest_rivals(risks: Floats, best: Array, most: int = 32) -> Array | None:
    """Positions of the least (cells, choices) risks other than the `best`, least first."""
    if risks.shape[1] < 2:
        return None
    others = risks.copy()
    others[np.arange(len(risks)), best] = np.nan  # Sorts last, after infinite risks.
    return np.argsort(others, axis=1, kind="stable")[:, : min(most, risks.shape[1] - 1)]
