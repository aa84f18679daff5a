"""Expectiles by Newton's method, which ends exactly: the slope is piecewise linear and bends one way."""

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.kernels.compile import kernel, summing_kernel
from bayesaction.kernels.weights import weight_at, weights_of

_NEGLIGIBLE = 1e-14  # Of the draws' own spread: an absolute tolerance would fail on tiny values.
_MOST_STEPS = 2000  # Above the number of doublings that float64 can hold.


@kernel
def expectiles(tile: Floats, weights: Floats | None, totals: Floats, ratios: Floats) -> Floats:
    """Three rows: the point where ratio·E[excess] = E[shortfall], and the mean squares of those two."""
    result = np.empty((3, len(tile)))
    for cell in range(len(tile)):
        row = weights_of(weights, cell)
        total = totals[min(cell, len(totals) - 1)]
        point, ratio, last_under, steps_on_piece = 0.0, 1.0, -1.0, 0  # The first step goes to the mean.
        for steps in range(_MOST_STEPS):
            under, over, excess, shortfall, excess2, shortfall2 = _sided_sums(tile[cell], row, point)
            result[0, cell], result[1, cell], result[2, cell] = point, excess2 / total, shortfall2 / total
            # Draws at the point itself join the side that the step leaves them on.
            level = max(total - under - over, 0.0) if total - under - over > _NEGLIGIBLE * total else 0.0
            pull = shortfall - ratio * excess
            step = pull / (ratio * (under + level) + over if pull > 0 else ratio * under + over + level)
            steps_on_piece = steps_on_piece + 1 if under == last_under else 0
            settled = abs(pull) <= _NEGLIGIBLE * shortfall or point + step == point or steps_on_piece > 3
            if steps > 0 and settled:
                break
            point, ratio, last_under = point + step, ratios[min(cell, len(ratios) - 1)], under
    return result


@summing_kernel
def _sided_sums(
    values: Floats, weights: Floats | None, point: float
) -> tuple[float, float, float, float, float, float]:
    under = over = excess = shortfall = excess2 = shortfall2 = 0.0
    for draw in range(len(values)):
        weight, error = weight_at(weights, draw), point - values[draw]
        under += weight if error > 0 else 0.0
        over += weight if error < 0 else 0.0
        above = weight * error if error > 0 else 0.0
        below = weight * error if error < 0 else 0.0
        excess += above
        shortfall -= below
        excess2 += above * error
        shortfall2 += below * error
    return under, over, excess, shortfall, excess2, shortfall2
