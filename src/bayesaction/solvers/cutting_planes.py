"""A convex loss in each cell, under any linear constraints: tangents to each risk make a linear programme."""

import numpy as np

from bayesaction.actions.polytope import Polytope
from bayesaction.arrays import Floats
from bayesaction.losses.base import Loss
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior

_MOST_ROUNDS = 80
_CLOSED = 1e-9  # A gap that the linear programme's own tolerances cannot resolve.


def solve_by_cuts(posterior: Posterior, loss: Loss, space: Polytope, free: Floats) -> Optimum:
    """Kelley's method, on HiGHS. The tangents lie under the risks, so each programme's value is a lower bound."""
    from scipy import sparse
    from scipy.optimize import Bounds, LinearConstraint, milp

    cells, best = posterior.cells, space.any_point()
    least = loss.risk(posterior, free)
    reach = np.where(best != free, np.abs(best - free), 1.0)
    risk = loss.risk(posterior, best)
    unit = np.abs(least).mean() * 1e-3 or 1.0  # HiGHS's tolerances are absolute.
    rows = [
        LinearConstraint(np.hstack([each.A, np.zeros_like(each.A)]), each.lb, each.ub) for each in space.constraints()
    ]

    def add_tangents(action: Floats) -> Floats:
        slope = posterior.expect(loss.slope, action, kinks=loss.kinks(action)) / unit  # type: ignore[arg-type]
        value = loss.risk(posterior, action)
        usable = np.isfinite(slope + value)
        tangents = sparse.hstack([sparse.diags_array(np.where(usable, slope, 0.0)), -sparse.eye_array(cells)])
        rows.append(LinearConstraint(tangents, ub=np.where(usable, slope * action - value / unit, np.inf)))
        return value

    for action in (free - reach, free + reach):
        add_tangents(np.clip(action, space.low, space.high))
    bound = float(least.sum())
    for _ in range(_MOST_ROUNDS):
        found = milp(
            np.r_[np.zeros(cells), np.ones(cells)],
            integrality=np.r_[np.full(cells, space.integer), np.zeros(cells)],
            bounds=Bounds(np.r_[space.low, least / unit], np.r_[space.high, np.full(cells, np.inf)]),
            constraints=rows,
            options={"mip_rel_gap": 0.0},
        )
        if found.x is None:
            break
        bound = found.fun * unit
        action = np.round(found.x[:cells]) if space.integer else found.x[:cells]
        action = action if space.holds(action) or space.integer else space.pulled_inside(action, best)
        if (value := add_tangents(action)).sum() < risk.sum() and space.holds(action):
            best, risk = action, value
        if risk.sum() - bound <= _CLOSED * np.abs(risk).sum():
            return Optimum(best + 0.0, risk)
    return Optimum(best + 0.0, risk, optimality="bounded", gap=np.array(risk.sum() - bound))
