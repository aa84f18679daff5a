"""One shared resource: put a price on it, let each cell respond alone, and find the price that clears it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayesaction.actions.polytope import Polytope
from bayesaction.arrays import Floats
from bayesaction.errors import InputError, refuse_where
from bayesaction.losses.base import Loss
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.solvers.knapsack import best_combination
from bayesaction.solvers.risk_table import RiskTable
from bayesaction.solvers.scan import first_scan

_MOST_ROUNDS = 60
_FEW_CELLS = 32


class Clearing(NamedTuple):
    """The price, and the responses just above and just below it, whose costs lie either side of the total."""

    price: float
    thrifty: Floats
    lavish: Floats


def solve_budget(posterior: Posterior, loss: Loss, space: Polytope) -> Optimum:
    """`space` has one row of positive costs. If that row is an equality the price may be negative."""
    cost = space.matrix[0]
    direct = loss.priced_optimum(posterior)
    if direct is not None:
        clearing = _clear(lambda price: np.clip(direct(price * cost), space.low, space.high), space)
        action = _blend(clearing, space)
        if not space.integer:
            return _result(posterior, loss, action, clearing.price, 0.0)
        start = np.clip(np.floor(action)[:, np.newaxis] + np.arange(-1.0, 3.0), 0, space.high[:, np.newaxis])
    else:
        count = 16 if loss.convex else 256 if posterior.cells <= _FEW_CELLS else 48
        start = map_tiles(first_scan, posterior, space.low, space.high, count, space.integer)

    table = RiskTable(posterior, loss, cost, space.integer)
    table.add(np.column_stack([space.low, start, space.high]))
    refuse_where(
        table.least_priced(0.0) == np.inf,
        "The risk of {cell} is infinite at every amount that was tried. Allow other actions, or check the loss.",
    )
    for _ in range(_MOST_ROUNDS):
        clearing = _clear(table.respond, space)
        if not table.refine(clearing.thrifty, clearing.lavish):
            break
    bound = table.least_priced(clearing.price).sum() - clearing.price * space.at_most[0]

    action = _blend(clearing, space)
    if loss.convex and not space.integer:
        return _result(posterior, loss, action, clearing.price, 0.0)
    if not space.integer:
        # Between two responses the risk may bulge, or be infinite; then whole table entries do better.
        blended = _result(posterior, loss, action, clearing.price, None)
        if blended.risk.sum() - bound <= 1e-9 * np.abs(blended.risk).sum():
            return blended
    action, gap = best_combination(table, space, clearing.price, clearing.thrifty, bound)
    combined = _result(posterior, loss, action, clearing.price, gap if loss.convex else None)
    return combined if space.integer or (space.holds(action) and combined.risk.sum() < blended.risk.sum()) else blended


def _result(posterior: Posterior, loss: Loss, action: Floats, price: float, gap: float | None) -> Optimum:
    optimum = Optimum(action, loss.risk(posterior, action), details={"shadow_price": np.array(price)})
    if gap is None:
        optimum.optimality = "searched"
    elif gap > 1e-12 * np.abs(optimum.risk).sum():
        optimum.optimality, optimum.gap = "bounded", np.array(gap)
    return optimum


def _clear(respond: Callable[[float], Floats], space: Polytope) -> Clearing:
    """Spending falls as the price rises, so halve the range of prices until its ends are neighbouring floats."""
    cost, total = space.matrix[0], space.at_most[0]
    free = respond(0.0)
    if space.at_least[0] <= cost @ free <= total:
        return Clearing(0.0, free, free)
    sign = 1.0 if cost @ free > total else -1.0

    def price_of(bits: int) -> float:
        return sign * float(np.int64(bits).view(np.float64))  # Halving the bits serves every scale alike.

    near, far = 0, int(np.float64(1e150).view(np.int64))
    at_near, at_far = free, respond(price_of(far))
    if sign * (cost @ at_far - total) > 1e-12 * total:
        raise InputError("No feasible actions fit the total. Raise it, or allow smaller actions.")
    while far - near > 1:
        response = respond(price_of(middle := (near + far) // 2))
        if sign * (cost @ response - total) > 0:
            near, at_near = middle, response
        else:
            far, at_far = middle, response
    return Clearing(price_of(far), *((at_far, at_near) if sign > 0 else (at_near, at_far)))


def _blend(clearing: Clearing, space: Polytope) -> Floats:
    """Spend what is left between the two responses: under a convex loss every unit there saves the same."""
    cost, total = space.matrix[0], space.at_most[0]
    extra = np.maximum(clearing.lavish - clearing.thrifty, 0.0)
    if not extra.any():
        return clearing.thrifty
    # A hair is held back, so that the cost stays within the total in whatever order it is summed.
    left = total * (1 - 1e-14 * (space.at_least[0] < total)) - cost @ clearing.thrifty
    action: Floats = clearing.thrifty + extra * np.clip(left / (cost @ extra), 0, 1)
    return action
