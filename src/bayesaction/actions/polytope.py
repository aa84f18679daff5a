"""The form in which the solvers for vectors see any action space."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.errors import InputError

_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Polytope:
    """low ≤ action ≤ high, and at_least ≤ matrix·action ≤ at_most."""

    low: Floats
    high: Floats
    integer: bool = False
    matrix: Floats = field(default_factory=lambda: np.empty((0, 1)))
    at_least: Floats = field(default_factory=lambda: np.empty(0))
    at_most: Floats = field(default_factory=lambda: np.empty(0))

    def holds(self, action: Floats) -> bool:
        """Bounds must hold exactly, and the other constraints to rounding."""
        rows, slack = (self.matrix * action).sum(axis=1), _ROUNDING * np.abs(self.matrix * action).sum(axis=1)
        within = (self.low <= action).all() and (action <= self.high).all()
        whole = not self.integer or (action == np.round(action)).all()
        return bool(within and whole and (self.at_least - slack <= rows).all() and (rows <= self.at_most + slack).all())

    def on_simplex(self) -> "Polytope":
        """Those of its points that are probability vectors."""
        size = len(self.low)
        matrix = np.vstack([np.broadcast_to(self.matrix, (len(self.matrix), size)), np.ones(size)])
        sides = {"at_least": np.r_[self.at_least, 1.0], "at_most": np.r_[self.at_most, 1.0]}
        return replace(self, low=np.maximum(self.low, 0), high=np.minimum(self.high, 1), matrix=matrix, **sides)

    def constraints(self) -> list[Any]:
        """For SciPy, which wants equalities apart from inequalities."""
        from scipy.optimize import LinearConstraint

        equal = self.at_least == self.at_most
        return [
            LinearConstraint(self.matrix[rows], self.at_least[rows], self.at_most[rows])
            for rows in (equal, ~equal)
            if rows.any()
        ]

    def extreme(self, direction: Floats, low: Floats, high: Floats) -> Floats | None:
        """The feasible point between `low` and `high` that is least in a direction, if there is one."""
        from scipy.optimize import Bounds, milp

        found = milp(
            direction,
            constraints=self.constraints(),
            integrality=np.full(len(low), int(self.integer)),
            bounds=Bounds(np.maximum(low, self.low), np.minimum(high, self.high)),
        )
        if found.x is None:
            return None
        return np.clip(np.round(found.x) if self.integer else found.x, self.low, self.high)

    def any_point(self) -> Floats:
        point = self.extreme(np.zeros(len(self.low)), self.low, self.high)
        if point is None:
            raise InputError("No action meets all the constraints: the action space is empty. Loosen one.")
        return point

    def pulled_inside(self, action: Floats, centre: Floats) -> Floats:
        """The feasible point nearest to `action` on the way from a feasible `centre`."""
        step = np.clip(action, self.low, self.high) - centre
        if not len(self.matrix):
            return np.clip(action, self.low, self.high)
        equal = self.at_least == self.at_most
        if equal.any():  # Entries on a bound stay there, or the rest of the way would be cut short.
            free = self.matrix[equal] * ((self.low < action) & (action < self.high))
            for directions in (free, self.matrix[equal]):
                step -= np.linalg.lstsq(directions, self.matrix[equal] @ step)[0]
        rows = np.concatenate([self.matrix[~equal] @ step, step])
        start = np.concatenate([self.matrix[~equal] @ centre, centre])
        ends = np.where(rows > 0, np.r_[self.at_most[~equal], self.high], np.r_[self.at_least[~equal], self.low])
        moving = np.abs(rows) > _ROUNDING * np.abs(rows).max()
        fraction = np.clip(((ends - start)[moving] / rows[moving]).min(initial=1.0), 0, 1)
        inside: Floats = np.clip(centre + fraction * step, self.low, self.high)
        return inside
