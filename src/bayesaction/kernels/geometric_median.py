"""The geometric median, by conjugate gradients with exact line searches.

The Hessian of the mean distance is a multiple of the identity less a matrix of unit trace, so at most one direction
is slow. Weiszfeld's iteration crawls along it, and conjugate gradients do not. Neither can be trusted at a draw,
where the risk has a corner, so a draw that comes to dominate is tried for itself.
"""

import math

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.kernels.compile import kernel, summing_kernel
from bayesaction.kernels.weights import weight_at, weights_of

_SETTLED = 1e-13  # The length of the mean unit vector from the draws.
_DOMINANT = 0.2  # A draw's share of the sum of weight over distance.
_IN_LINE = 1e-14  # The squared sine of an angle that the risk cannot feel.
_MOST_STEPS = 500


@kernel
def geometric_medians(tile: Floats, weights: Floats | None, means: Floats) -> tuple[Floats, Floats]:
    """For a (cells, components, draws) tile: the medians, and the direction of any cell's draws that lie in a line."""
    cells, components, draws = tile.shape
    medians, lines = means.copy(), np.zeros((cells, components))
    masses, work = np.empty(draws), np.empty((3, draws))
    for cell in range(cells):
        row = weights_of(weights, cell)
        for draw in range(draws):
            masses[draw] = weight_at(row, draw)
        masses /= masses.sum()
        nearest = _descend(tile[cell], masses, medians[cell], work[0], work[1], work[2])
        _find_line(tile[cell], masses, tile[cell, :, nearest].copy(), work[0], work[1], lines[cell])
    return medians, lines


@kernel
def _descend(values: Floats, masses: Floats, point: Floats, squares: Floats, pulls: Floats, along: Floats) -> int:
    """Move `point` to the median, and return the nearest draw."""
    size = len(point)
    force, last_force, direction, corner = np.empty(size), np.zeros(size), np.zeros(size), np.empty(size)
    tried, nearest, last_strength = -1, 0, np.inf
    for _ in range(_MOST_STEPS):
        risk, held, stiffness = _survey(values, masses, point, squares, pulls)
        nearest = _nearest(squares, masses)
        crowd = _mass_at(squares, masses, squares[nearest])
        if held == 0 and nearest != tried and crowd > _DOMINANT * stiffness * math.sqrt(squares[nearest]):
            tried = nearest
            for axis in range(size):
                corner[axis] = values[axis, nearest]
            if _survey(values, masses, corner, squares, pulls)[0] <= risk * (1 + 1e-15):
                _copy(corner, point)
            continue
        _pull(values, pulls, point, force)
        strength = math.sqrt(_dot(force, force))
        if strength <= held + _SETTLED:  # At a draw, this is Kuhn's condition.
            break
        carried = max((strength**2 - _dot(force, last_force)) / last_strength**2, 0.0) if held == 0 else 0.0
        for axis in range(size):
            direction[axis] = force[axis] + carried * direction[axis]
        if _dot(direction, force) <= 0:
            _copy(force, direction)
        _copy(force, last_force)
        last_strength, length = strength if held == 0 else np.inf, math.sqrt(_dot(direction, direction))
        _project(values, point, direction, length, along)
        step = _search_line(along, squares, masses, _dot(direction, force) / length - held, stiffness, 2 * risk)
        moved = False
        for axis in range(size):
            place = point[axis] + step * (direction[axis] / length)
            moved, point[axis] = moved or place != point[axis], place
        if not moved:
            break
    return nearest


@kernel
def _search_line(along: Floats, squares: Floats, masses: Floats, descent: float, stiffness: float, far: float) -> float:
    """Newton's method on the slope along a line, from Weiszfeld's step, kept within a bracket."""
    near, step = 0.0, descent / stiffness
    for _ in range(100):
        slope, curvature = _slope_along(along, squares, masses, step)
        near, far = (step, far) if slope < 0 else (near, step)
        if abs(slope) <= 1e-3 * descent + 1e-16 or far - near <= 1e-15 * far:
            break
        newton = step - slope / curvature
        step = newton if near < newton < far else (near + far) / 2
    return step


@kernel
def _find_line(values: Floats, masses: Floats, origin: Floats, squares: Floats, along: Floats, line: Floats) -> None:
    _survey(values, masses, origin, squares, along)
    farthest, reach = 0, 0.0
    for draw in range(len(masses)):
        if masses[draw] > 0 and squares[draw] > reach:
            farthest, reach = draw, squares[draw]
    for axis in range(len(line)):
        line[axis] = values[axis, farthest] - origin[axis] if reach > 0 else 0.0
    _project(values, origin, line, math.sqrt(reach), along)
    for draw in range(len(masses)):
        if masses[draw] > 0 and along[draw] ** 2 < (1 - _IN_LINE) * squares[draw]:
            line[:] = 0.0
            break


@summing_kernel
def _survey(
    values: Floats, masses: Floats, point: Floats, squares: Floats, pulls: Floats
) -> tuple[float, float, float]:
    """Fill in each draw's squared distance and mass over distance. Returns the risk, the mass on the point, Σ pulls."""
    squares[:] = 0.0
    for axis in range(len(point)):
        row, centre = values[axis], point[axis]
        for draw in range(len(row)):
            squares[draw] += (row[draw] - centre) ** 2
    risk = held = stiffness = 0.0
    for draw in range(len(masses)):
        distance = math.sqrt(squares[draw])
        pulls[draw] = masses[draw] / distance if distance > 0 else 0.0
        risk += masses[draw] * distance
        held += masses[draw] if distance == 0 else 0.0
        stiffness += pulls[draw]
    return risk, held, stiffness


@summing_kernel
def _pull(values: Floats, pulls: Floats, point: Floats, force: Floats) -> None:
    for axis in range(len(point)):
        row, centre, total = values[axis], point[axis], 0.0
        for draw in range(len(row)):
            total += pulls[draw] * (row[draw] - centre)
        force[axis] = total


@kernel
def _project(values: Floats, point: Floats, direction: Floats, length: float, along: Floats) -> None:
    along[:] = 0.0
    for axis in range(len(point)):
        row, centre, share = values[axis], point[axis], direction[axis] / length
        for draw in range(len(row)):
            along[draw] += share * (row[draw] - centre)


@summing_kernel
def _slope_along(along: Floats, squares: Floats, masses: Floats, step: float) -> tuple[float, float]:
    slope = curvature = 0.0
    for draw in range(len(along)):
        across, ahead = max(squares[draw] - along[draw] ** 2, 0.0), step - along[draw]
        square = across + ahead * ahead
        inverse = 1 / math.sqrt(square) if square > 0 else 0.0
        slope += masses[draw] * ahead * inverse
        curvature += masses[draw] * (across * inverse) * (inverse * inverse)
    return slope, curvature


@kernel
def _nearest(squares: Floats, masses: Floats) -> int:
    nearest, least = 0, np.inf
    for draw in range(len(squares)):
        if squares[draw] < least and masses[draw] > 0:
            nearest, least = draw, squares[draw]
    return nearest


@summing_kernel
def _mass_at(squares: Floats, masses: Floats, square: float) -> float:
    mass = 0.0
    for draw in range(len(squares)):
        mass += masses[draw] if squares[draw] == square else 0.0
    return mass


@kernel
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for axis in range(len(left)):
        total += left[axis] * right[axis]
    return total


@kernel
def _copy(source: Floats, target: Floats) -> None:
    for axis in range(len(source)):  # A slice assignment takes seconds to compile.
        target[axis] = source[axis]
