"""Weights, moments and quantiles of Gaussian mixtures."""

import math

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.kernels.compile import kernel

_SAME_MASS = 1e-13  # In proportion. Sums of weights that differ by less are tied.
_MOST_STEPS = 300


@kernel
def relative_log_weights(scores: Array, centres: Array, log_priors: Floats, sharpness: float) -> Floats:
    """log prior - sharpness·|score - centre|², shifted so that the greatest over the components is -1.

    `scores` is shaped (components, dimensions, cells) and `log_priors` (components, 1 or cells).
    """
    count, dimensions, cells = scores.shape
    logs, largest = np.empty((count, cells)), np.full(cells, -np.inf)
    for component in range(count):
        row, shared = logs[component], log_priors.shape[1] == 1
        for cell in range(cells):
            row[cell] = log_priors[component, 0] if shared else log_priors[component, cell]
        for dimension in range(dimensions):
            own, centre = scores[component, dimension], centres[component, dimension]
            for cell in range(cells):
                offset = own[cell] - centre
                row[cell] -= sharpness * (offset.real * offset.real + offset.imag * offset.imag)
        for cell in range(cells):
            largest[cell] = row[cell] if row[cell] > largest[cell] else largest[cell]
    for component in range(count):
        for cell in range(cells):
            logs[component, cell] = logs[component, cell] - largest[cell] - 1  # exp is twice as slow among zeros.
    return logs


@kernel
def normalise_into(weights: Floats, shares: Floats) -> bool:
    """From (components, cells) to (cells, components). False if some cell's weights are not numbers."""
    sound = True
    for cell in range(len(shares)):
        total = 0.0
        for component in range(len(weights)):
            total += weights[component, cell]
        sound &= total > 0
        scale = 1 / total
        for component in range(len(weights)):
            shares[cell, component] = weights[component, cell] * scale
    return sound


@kernel
def mixture_moments(weights: Floats, means: Array, variances: Floats, mean: Array, variance: Floats) -> None:
    """Fill in each entry's mean and variance from (cells, components, entries). One row may serve all the cells."""
    own_weights, own_variances = int(len(weights) > 1), int(len(variances) > 1)
    count = means.shape[1]
    for entry in range(means.shape[2]):
        for cell in range(len(means)):
            # Unsigned, which spares a check for negative indices.
            row, own = np.uint64(cell * own_weights), np.uint64(cell * own_variances)
            centre, spread = 0 * means[cell, 0, entry], 0.0
            for component in range(count):
                centre += weights[row, component] * means[cell, component, entry]
            for component in range(count):
                offset = means[cell, component, entry] - centre
                square = offset.real * offset.real + offset.imag * offset.imag
                spread += weights[row, component] * (variances[own, component, entry] + square)
            mean[cell, entry], variance[cell, entry] = centre, spread


@kernel
def mixture_quantiles(
    weights: Floats, means: Floats, deviations: Floats, levels: Floats, low: Floats, high: Floats
) -> tuple[Floats, Floats]:
    """The least and greatest quantile of each row, given that they lie from `low` to `high`."""
    least, greatest = low.copy(), high.copy()
    for cell in range(len(means)):
        if low[cell] < high[cell]:
            least[cell], greatest[cell] = _quantile(
                weights[cell], means[cell], deviations[cell], levels[cell], low[cell], high[cell]
            )
    return least, greatest


@kernel
def _quantile(
    weights: Floats, means: Floats, deviations: Floats, level: float, low: float, high: float
) -> tuple[float, float]:
    """Bisect among the atoms, then take Newton steps where the distribution function is smooth."""
    smooth = False
    for component in range(len(means)):
        smooth |= weights[component] > 0 and deviations[component] > 0
    slack = 0.0 if smooth else _SAME_MASS * min(level, 1 - level)
    least, greatest = math.inf, -math.inf
    left, right = low, high
    while True:
        atom = math.inf
        for component in range(len(means)):
            place, middle = means[component], left / 2 + right / 2
            inside = weights[component] > 0 and deviations[component] == 0 and left <= place <= right
            if inside and not least <= place <= greatest and abs(place - middle) < abs(atom - middle):
                atom = place
        if atom == math.inf:
            break
        surplus, _, mass = _surplus(weights, means, deviations, level, atom)
        if surplus < -slack:
            left = np.nextafter(atom, math.inf)
        elif surplus - mass > slack:
            right = np.nextafter(atom, -math.inf)
        else:  # A quantile, which has a neighbour on one side only if the level falls just between them.
            least, greatest = min(least, atom), max(greatest, atom)
            left, right = left if surplus - mass >= -slack else least, right if surplus <= slack else greatest
    if least <= greatest:
        return least, greatest

    point, last_step = left / 2 + right / 2, right - left
    for _ in range(_MOST_STEPS):
        surplus, density, _ = _surplus(weights, means, deviations, level, point)
        left, right = (point, right) if surplus < 0 else (left, point)
        step = surplus / density
        if surplus == 0 or point - step == point:
            break
        if not (left < point - step < right and abs(step) < last_step / 2):
            if abs(surplus) < 4e-16 * min(level, 1 - level) and abs(step) < 1e-13 * (high - low):
                break
            step = point - (left / 2 + right / 2)
        if step == 0:
            break
        point, last_step = point - step, abs(step)
    return point, point


@kernel
def _surplus(
    weights: Floats, means: Floats, deviations: Floats, level: float, point: float
) -> tuple[float, float, float]:
    """P(θ ≤ point) - level, the density, and the mass at the point.

    Whole components and tails are summed apart, so that the tails still count in a wide gap between peaks.
    """
    below = above = tails = density = mass = 0.0
    for component in range(len(means)):
        weight, offset, deviation = weights[component], point - means[component], deviations[component]
        if offset >= 0:
            below += weight
        else:
            above += weight
        if deviation > 0:
            score = offset / deviation
            tails += weight * math.erfc(abs(score) / math.sqrt(2)) * (-0.5 if offset >= 0 else 0.5)
            density += weight * math.exp(-score * score / 2) / deviation
        elif offset == 0:
            mass += weight
    return below * (1 - level) - above * level + tails, density / math.sqrt(2 * math.pi), mass
