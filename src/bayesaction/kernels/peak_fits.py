"""The top of a hill in a histogram: an average over many simple models of its log density.

Windows close in on the top. In each, polynomials in θ and in θ's normal score are fitted, and so is a kink.
The rings of bins left outside get polynomials of their own, so that every model accounts for all the bins and
scores can be compared. A regular hill is then fitted whole with few terms, and an odd one near its top.
"""

import math

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import summing_kernel
from bayesaction.kernels.peak_bins import CENTRE, MASS, VARIANCE, WIDTH

# The columns of the list of models. Misfit is a chi-square, and terms count those of the rings as fractions.
MISFIT, TERMS, HANDICAP, LOCATION, SPREAD, LOG_HEIGHT, HEIGHT_VARIANCE, SHARE_BELOW, REACH = range(9)
MOST_MODELS = 600

_DEGREE, _RING_DEGREE, _RING_TERM = 6, 3, 0.29
# Minus the log of prior odds, chosen on simulated shapes other than those of benchmarks/mode_accuracy.py.
_HANDICAPS = (0.0, 1.1, 2.3)  # For polynomials in θ, in the normal score, and in that score's square.
_KINK_HANDICAP, _SLOPE_HANDICAP = 3.0, 10.0
# Draws that happen to lie close fit too well by least squares. These price the variance of the top's log
# height, and one over the window's bins.
_FLUKE_HANDICAP, _NARROW_HANDICAP = 12.0, 4.0
# Rows of the work array.
_THETA, _SCORE, _SQUARE, _SHARE, _HEIGHT, _PRECISION, _CURVE, _LOG_BELOW, _LOG_ABOVE = range(9)


@summing_kernel
def fit_hills(hills: Indices, counts: Indices, bins: Floats, ends: Floats, frames: Floats, models: Floats) -> int:
    """Fill in each hill's models, and return the greatest number of them.

    Locations are measured from a frame's origin in its unit, which keeps sums of squares in range.
    """
    work, basis = np.empty((9, bins.shape[2])), np.empty((_DEGREE + 1, bins.shape[2]))
    fit, most = np.empty((2, _DEGREE + 1)), 0
    for hill in range(len(hills)):
        slot, start, stop = hills[hill, 0], hills[hill, 1], hills[hill, 2]
        origin, unit, mass = frames[hill, 0], frames[hill, 1], bins[slot, MASS]
        total = passed = 0.0
        for each in range(start, stop):
            total += mass[each]
        for each in range(start, stop):
            below, variance = (passed + mass[each] / 2) / total, bins[slot, VARIANCE, each]
            passed += mass[each]
            work[_THETA, each], work[_SHARE, each] = (bins[slot, CENTRE, each] - origin) / unit, mass[each] / total
            work[_LOG_BELOW, each], work[_LOG_ABOVE, each] = math.log(below), math.log(max(1 - below, 1e-16))
            # Tukey's approximation to the normal quantile, up to scale.
            score = math.exp(0.14 * work[_LOG_BELOW, each]) - math.exp(0.14 * work[_LOG_ABOVE, each])
            work[_SCORE, each], work[_SQUARE, each], work[_PRECISION, each] = score, score * score, 1 / variance
            work[_HEIGHT, each] = math.log(mass[each] / bins[slot, WIDTH, each]) - min(variance, 0.5) / 2

        low, high, held, odds, ring_misfit, ring_terms, listed = start, stop, 1.0, 40.0, 0.0, 0.0, 0
        while listed < MOST_MODELS - 3 * _DEGREE:
            before = listed
            whole = high - low == stop - start
            for family in range(3 if whole else 2):
                degree = _polynomials(work, family, low, high, 2 if family == _SQUARE else _DEGREE, basis, fit)
                for each in range(low, high):
                    work[_CURVE, each] = fit[0, 0] * basis[0, each]
                for terms in range(0 if whole and family == _THETA else min(degree, 1), degree + 1):
                    model = models[hill, listed]
                    top = _read_top(work, family, low, high, terms, basis, fit[0, terms], model)
                    model[MISFIT], model[TERMS], model[HANDICAP] = fit[1, terms], terms, _HANDICAPS[family]
                    width = bins[slot, WIDTH, top] / unit
                    model[SPREAD] += width * width / 12
                    if terms and (top == 0 or top == counts[slot] - 1):  # A peak on a bound.
                        model[LOCATION] = (ends[slot, min(top, 1)] - origin) / unit
                    elif (terms or not whole) and (
                        top == low or top == high - 1
                    ):  # This model has a slope, but no peak.
                        model[HANDICAP] += _SLOPE_HANDICAP
                    listed += 1
            if high - low >= 6 and _kink(work, low, high, basis, models[hill, listed]):
                listed += 1
            for each in range(before, listed):
                models[hill, each, MISFIT] += ring_misfit
                models[hill, each, TERMS] += ring_terms
                models[hill, each, HANDICAP] += _FLUKE_HANDICAP * models[hill, each, HEIGHT_VARIANCE]
                models[hill, each, HANDICAP] += _NARROW_HANDICAP / (high - low)
                models[hill, each, REACH] = held
            if high - low == 1:
                break

            outer_low, outer_high, odds = low, high, odds * (0.5 if odds > 1 else 0.62)
            while high - low > 1 and (held > odds / (1 + odds) or high - low == outer_high - outer_low):
                if abs(work[_THETA, low]) > abs(work[_THETA, high - 1]):
                    held, low = held - work[_SHARE, low], low + 1
                else:
                    held, high = held - work[_SHARE, high - 1], high - 1
            for side in range(2):
                first, end = (outer_low, low) if side == 0 else (high, outer_high)
                if first < end:
                    best = 0
                    for terms in range(_polynomials(work, _SCORE, first, end, _RING_DEGREE, basis, fit) + 1):
                        if fit[1, terms] + 2 * terms < fit[1, best] + 2 * best:
                            best = terms
                    ring_misfit += fit[1, best] + 2 * (best + 1)
                    ring_terms += _RING_TERM * (best + 1)
        most = max(most, listed)
    return most


@summing_kernel
def _polynomials(work: Floats, row: int, low: int, high: int, degree: int, basis: Floats, fit: Floats) -> int:
    """Least squares of every degree at once, by orthonormal polynomials. Returns the highest degree reached.

    `fit` gets their coefficients and the misfits that remain.
    """
    axis, height, precision = work[row, low:high], work[_HEIGHT, low:high], work[_PRECISION, low:high]
    left, size, total, span = work[_CURVE, low:high], high - low, 0.0, 1e-300
    for each in range(size):
        total, span = total + precision[each], max(span, abs(axis[each] - axis[0]))
    constant, shrink, norm = 1 / math.sqrt(total), 1 / span, 0.0
    for each in range(size):
        left[each], basis[0, low + each] = height[each], constant
    for order in range(degree + 1):
        current, coefficient, centre, misfit = basis[order, low:high], 0.0, 0.0, 0.0
        for each in range(size):
            coefficient += precision[each] * current[each] * left[each]
            centre += precision[each] * current[each] * current[each] * axis[each]
        for each in range(size):
            left[each] -= coefficient * current[each]
            misfit += precision[each] * left[each] * left[each]
        fit[0, order], fit[1, order] = coefficient, misfit
        if order == min(degree, size - 1):
            return order
        previous, following, squares = basis[max(order - 1, 0), low:high], basis[order + 1, low:high], 0.0
        for each in range(size):
            following[each] = (axis[each] - centre) * shrink * current[each] - norm * previous[each]
            squares += precision[each] * following[each] * following[each]
        if not squares > 1e-18:
            return order
        norm = math.sqrt(squares)
        inverse = 1 / norm
        for each in range(size):
            following[each] *= inverse
    return degree


@summing_kernel
def _read_top(
    work: Floats, family: int, low: int, high: int, degree: int, basis: Floats, coefficient: float, model: Floats
) -> int:
    """Add a term to the fitted curve, describe its highest point in `model`, and return that bin."""
    curve, theta, axis, top = work[_CURVE], work[_THETA], work[min(family, _SCORE)], (low + high) // 2
    location = (theta[top] + theta[(low + high - 1) // 2]) / 2  # The middle of a flat top.
    if degree > 0:
        for each in range(low, high):
            curve[each] += coefficient * basis[degree, each]
        for each in range(low, high):
            if curve[each] > curve[top]:
                top = each
        # The normal score stretches the ends, where a curve may turn over for no good reason.
        end = low if work[_LOG_BELOW, top] < work[_LOG_ABOVE, top] else high - 1
        if family == _SCORE and min(work[_LOG_BELOW, top], work[_LOG_ABOVE, top]) < -2.3:
            variance = 0.0
            for order in range(1, degree + 1):
                variance += (basis[order, end] - basis[order, top]) ** 2
            if (curve[top] - curve[end]) ** 2 < 4 * variance:
                top = end
        location = theta[top]
    if low < top < high - 1:  # The vertex of a parabola through three bins.
        back, ahead = axis[top] - axis[top - 1], axis[top + 1] - axis[top]
        rise, fall = (curve[top] - curve[top - 1]) / back, (curve[top] - curve[top + 1]) / ahead
        if rise + fall > 0:
            offset = (rise * ahead - fall * back) / (rise + fall) / 2
            beside = top + 1 if offset > 0 else top - 1
            location += offset / (axis[beside] - axis[top]) * (theta[beside] - theta[top])
    leverage = 0.0
    for order in range(degree + 1):
        leverage += basis[order, top] * basis[order, top]
    # A bin is plausible as the top if its drop is small beside the drop's error. Unlike the curvature, this
    # also tells of flat tops, bounds and second bumps.
    plausible = spread = 0.0
    for each in range(low, high):
        drop = curve[top] - curve[each]
        if drop * drop < 100 * leverage:
            variance = 1e-300
            for order in range(1, degree + 1):
                variance += (basis[order, each] - basis[order, top]) ** 2
            if drop * drop < 6 * variance:
                weight = math.exp(-2 * drop * drop / variance) * work[_SHARE, each]
                plausible, spread = plausible + weight, spread + weight * (theta[each] - theta[top]) ** 2
    model[LOCATION], model[SPREAD], model[SHARE_BELOW] = location, spread / plausible, work[_LOG_BELOW, top]
    model[LOG_HEIGHT], model[HEIGHT_VARIANCE] = curve[top], leverage
    return top


@summing_kernel
def _kink(work: Floats, low: int, high: int, sums: Floats, model: Floats) -> bool:
    """Fit a density that is a power of the tail's mass on each side of a kink, as Laplace's and a triangle are.

    Every bin is tried as the kink, by running sums from each end.
    """
    height, precision = work[_HEIGHT], work[_PRECISION]
    level, total, moment, square = height[(low + high) // 2], 0.0, 0.0, 0.0
    for side in range(2):
        axis, total, moment, square = work[_LOG_BELOW + side], 0.0, 0.0, 0.0
        distance = squared = product = 0.0
        for step in range(high - low):
            each = low + step if side == 0 else high - 1 - step
            if step:
                stride = axis[each] - axis[each - 1 + 2 * side]
                squared += stride * (2 * distance + stride * total)
                distance, product = distance + stride * total, product + stride * moment
                # What this side's slope takes from each sum in the normal equations.
                sums[3 * side, each], sums[3 * side + 1, each] = distance**2 / squared, distance * product / squared
                sums[3 * side + 2, each] = product**2 / squared
            total, moment = total + precision[each], moment + precision[each] * (height[each] - level)
            square += precision[each] * (height[each] - level) ** 2
    least, misfits = np.inf, sums[6]
    for each in range(low + 2, high - 2):
        information, pull = total - sums[0, each] - sums[3, each], moment - sums[1, each] - sums[4, each]
        misfits[each] = square - sums[2, each] - sums[5, each] - pull * pull / information
        if not (information > 0 and pull / information > moment / total):  # A valley.
            misfits[each] = np.inf
        elif misfits[each] < least:
            least, model[LOCATION], model[SHARE_BELOW] = misfits[each], work[_THETA, each], work[_LOG_BELOW, each]
            model[LOG_HEIGHT], model[HEIGHT_VARIANCE] = level + pull / information, 1 / information
    if least == np.inf:
        model[MISFIT] = np.inf
        return False
    plausible = shift = spread = 0.0
    for each in range(low + 2, high - 2):
        if misfits[each] < least + 20:
            weight, offset = math.exp((least - misfits[each]) / 2), work[_THETA, each] - model[LOCATION]
            spacing = (work[_THETA, each + 1] - work[_THETA, each - 1]) / 2
            plausible, shift = plausible + weight, shift + weight * offset
            spread += weight * (offset * offset + spacing * spacing / 12)
    model[LOCATION] += shift / plausible
    model[SPREAD], model[MISFIT], model[TERMS], model[HANDICAP] = spread / plausible, least, 3.0, _KINK_HANDICAP
    return True
