"""The inner loops of adaptive quadrature. Arrays are shaped (panels, ..., cells); one cell may serve for all."""

import math

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import kernel, summing_kernel

_EPSILON = 2.0**-52


@kernel
def place(left: Floats, right: Floats, frame: Floats, fractions: Floats) -> tuple[Floats, Floats]:
    """The points at some fractions of the way through each panel, and their derivatives by the fraction.

    The way is even in the log of the distance to a pivot, which makes a power law smooth: a bound where that is
    close, or else a point one width behind the centre. The rows of `frame` are the low bound, the centre, the
    high bound, and the widths below and above the centre.
    """
    panels, cells = left.shape
    points, slopes = np.empty((panels, len(fractions), cells)), np.empty((panels, len(fractions), cells))
    for cell in range(cells):
        low, centre, high, below, above = frame[:, min(cell, frame.shape[1] - 1)]
        for panel in range(panels):
            start, stop = left[panel, cell], right[panel, cell]
            if start >= centre:
                behind, ahead = start - centre + above, high - stop
            else:
                behind, ahead = start - low, centre - stop + below
            gap = max(min(behind, ahead), 5e-324)
            growth = math.log1p((stop - start) / gap)
            for index, fraction in enumerate(fractions):
                if behind <= ahead:
                    point = start + gap * math.expm1(growth * fraction)
                    distance = point - start + gap
                else:
                    point = stop - gap * math.expm1(growth * (1 - fraction))
                    distance = stop - point + gap
                points[panel, index, cell] = start if fraction == 0 else stop if fraction == 1 else point
                slopes[panel, index, cell] = distance * growth
    return points, slopes


@summing_kernel
def weigh(
    values: Floats, weights: Floats, left: Floats, right: Floats, rule: Indices, rules: Floats, grain: Floats
) -> Floats:
    """The integral of each panel, that of its absolute value, and its error, shaped (3, panels, cells, outputs).

    `values` is shaped (panels, nodes, cells, outputs). A rule's first row integrates, and its others give the
    highest coefficients of the polynomial through the nodes. What rounding of the nodes can explain is no error:
    `grain` is their uncertainty beyond the last digit.
    """
    panels, nodes, cells, outputs = values.shape
    result, terms = np.empty((3, panels, cells, outputs)), np.empty(nodes)
    for panel in range(panels):
        for cell in range(cells):
            own = min(cell, weights.shape[2] - 1)
            start, stop, rows = left[panel, own], right[panel, own], rule[panel, own]
            blur = (_EPSILON * max(abs(start), abs(stop)) + grain[min(cell, len(grain) - 1)]) / (stop - start)
            for output in range(outputs):
                for node in range(nodes):  # An infinite value with no weight counts for nothing.
                    weight = weights[panel, node, own]
                    terms[node] = weight * values[panel, node, cell, output] if weight > 0 else 0.0
                total = size = variation = first = second = third = 0.0
                for node in range(nodes):
                    share = rules[rows, 0, node] * terms[node] if rules[rows, 0, node] != 0 else 0.0
                    total += share
                    size += abs(share)
                    first += rules[rows, 1, node] * terms[node]
                    second += rules[rows, 2, node] * terms[node]
                    third += rules[rows, 3, node] * terms[node]
                for node in range(1, nodes):
                    variation += abs(terms[node] - terms[node - 1])
                error = abs(first) + abs(second) + abs(third) - 2 * blur * variation
                result[0, panel, cell, output], result[1, panel, cell, output] = total, size
                result[2, panel, cell, output] = error if 0 < error < np.inf else 0.0
    return result


@kernel
def worst_panels(sums: Floats, tolerance: Floats, most: int) -> Indices:
    """The panels whose error is over a cell's tolerance of its whole integral, worst first, shaped (panels, cells).

    Where a cell has fewer than another, -1 fills its column.
    """
    _, panels, cells, outputs = sums.shape
    chosen, longest = np.full((most, cells), -1), 0
    for cell in range(cells):
        badness = np.zeros(panels)
        for output in range(outputs):
            allowed = tolerance[min(cell, len(tolerance) - 1)] * sums[1, :, cell, output].sum() + 1e-305
            for panel in range(panels):
                if sums[2, panel, cell, output] > allowed:
                    badness[panel] = max(badness[panel], sums[2, panel, cell, output] / allowed)
        count = 0
        while count < most and badness.max() > 0:
            chosen[count, cell] = badness.argmax()
            badness[chosen[count, cell]] = 0.0
            count += 1
        longest = max(longest, count)
    return chosen[:longest]
