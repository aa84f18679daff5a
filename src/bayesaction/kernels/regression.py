"""The inner loops of the regression behind EVPPI."""

import math

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import kernel, summing_kernel

_DEPENDENT = 1e-9  # A feature with less than this share outside the chosen ones adds only rounding error.
_LOOK_AHEAD = 6  # Steps tried past the best so far: two correlated features may pay only together.


@kernel
def locate(values: Floats, knots: Floats) -> tuple[Indices, Floats]:
    """For each value, the knot at or below it and how far it lies towards the next, from 0 to 1."""
    below, fraction = np.zeros(len(values), np.intp), np.empty(len(values))
    for row in range(len(values)):
        value, count = values[row], 0
        for knot in range(1, len(knots) - 1):  # Counting vectorises; a bisection mispredicts its branches.
            count += knots[knot] <= value
        below[row] = count
        fraction[row] = min(max((value - knots[count]) / (knots[count + 1] - knots[count]), 0.0), 1.0)
    return below, fraction


@summing_kernel
def interpolate_into(heights: Floats, below: Indices, fraction: Floats, result: Floats) -> None:
    """Join each row of (functions, knots) heights by straight lines, and read it at the located values."""
    for function in range(len(heights)):
        height, line = heights[function], result[function]
        for row in range(len(below)):
            knot = np.uintp(below[row])
            line[row] = height[knot] + fraction[row] * (height[knot + np.uintp(1)] - height[knot])


@kernel
def knot_sums(
    below: Indices, fraction: Floats, target: Floats, weights: Floats, knots: int
) -> tuple[Floats, Floats, float]:
    """XᵀWX, XᵀWy and yᵀWy, where X holds the tent that stands on each knot. A value lies under two of them."""
    gram, moments, total = np.zeros((knots, knots)), np.zeros(knots), 0.0
    for row in range(len(below)):
        left, right = np.uintp(below[row]), np.uintp(below[row] + 1)
        upper = weights[row] * fraction[row]
        lower = weights[row] - upper
        gram[left, left] += lower * (1 - fraction[row])
        gram[left, right] += lower * fraction[row]
        gram[right, right] += upper * fraction[row]
        moments[left] += lower * target[row]
        moments[right] += upper * target[row]
        total += weights[row] * target[row] ** 2
    for knot in range(knots - 1):
        gram[knot + 1, knot] = gram[knot, knot + 1]
    return gram, moments, total


@summing_kernel
def select_forward(gram: Floats, moments: Floats, total: float, prices: Floats, draws: float, most: int) -> Indices:
    """Add features one at a time, and keep those up to the step at which the fit best repays their prices.

    `gram` is XᵀX, `moments` is Xᵀy and `total` is yᵀy. Feature 0, the constant, always comes first. The gain
    of a step is twice its log likelihood ratio. This is a Cholesky factorisation that picks its pivots.
    """
    size = len(gram)
    most = min(most, size)
    factor, chosen = np.zeros((most, size)), np.zeros(most, np.intp)
    left, unexplained = np.diag(gram).copy(), moments.copy()
    floor, profit, best_profit, kept = 1e-12 * total, 0.0, 0.0, 1
    for step in range(most):
        pivot, best = -1 if step else 0, -np.inf
        for feature in range(size if step else 0):
            if left[feature] > _DEPENDENT * gram[feature, feature]:
                remaining = max(total - unexplained[feature] ** 2 / left[feature], floor)
                net = (draws - step - 1) * math.log(total / remaining) - prices[feature]
                if net > best:
                    pivot, best = feature, net
        if pivot < 0 or step >= kept + _LOOK_AHEAD:
            break
        chosen[step] = pivot
        profit += best if step else 0.0
        if profit > best_profit:
            best_profit, kept = profit, step + 1

        row, length = factor[step], math.sqrt(left[pivot])
        for feature in range(size):
            row[feature] = gram[pivot, feature] / length
        for earlier in range(step):
            share = factor[earlier, pivot] / length
            for feature in range(size):
                row[feature] -= share * factor[earlier, feature]
        explained = unexplained[pivot] / length
        total = max(total - explained**2, floor)
        for feature in range(size):
            left[feature] -= row[feature] ** 2
            unexplained[feature] -= row[feature] * explained
        left[pivot] = 0.0
    return chosen[:kept]
