"""The modes of a one-dimensional density, for many cells at once."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.posteriors.distributions.panels import log_heights
from bayesaction.posteriors.distributions.shape import Shape
from bayesaction.posteriors.modes.mode import Mode

Heights = Callable[[Floats], Floats]

_MOST_PEAKS = 16
_MOST_LISTED = 1000
_STEPS = np.linspace(0, 1, 17)[:, np.newaxis, np.newaxis]


def local_maxima(heights: Floats, most: int, within: float) -> Indices:
    """The rows of the highest few in each column, if `within` the highest. A plateau counts once."""
    padded = np.pad(heights, ((1, 1), (0, 0)), constant_values=-np.inf)
    tops = (heights > padded[:-2]) & (heights >= padded[2:]) & (heights >= heights.max(axis=0) - within)
    order = np.argsort(np.where(tops, -heights, np.inf), axis=0, kind="stable")[: min(tops.sum(axis=0).max(), most)]
    return np.where(np.take_along_axis(tops, order, 0), order, order[0])


def zoom(height: Heights, left: Floats, right: Floats, rounds: int = 17) -> tuple[Floats, Floats]:
    """The highest point of each bracket, and its height. Each round gains a factor of eight."""
    for _ in range(rounds):
        points = np.minimum(left + (right - left) * _STEPS, right)
        heights = height(points)
        best = heights.argmax(axis=0, keepdims=True)
        left, right = (np.take_along_axis(points, np.clip(best + step, 0, 16), 0)[0] for step in (-1, 1))
    return np.take_along_axis(points, best, 0)[0], heights.max(axis=0)


def _last_above(height: Heights, inside: Floats, outside: Floats, level: Floats) -> Floats:
    for _ in range(13):
        points = inside * (1 - _STEPS) + outside * _STEPS
        above = np.logical_and.accumulate(height(points[1:]) >= level).sum(axis=0, keepdims=True)
        inside, outside = (np.take_along_axis(points, np.minimum(above + step, 16), 0)[0] for step in (0, 1))
    return inside


@np.errstate(all="ignore")
def find_modes(shape: Shape) -> Mode:
    """`density` is the log of the shape's own, and `probability` is left at zero."""
    mesh = shape.mesh
    low_bound, centre, high_bound = mesh.frame[:3]
    nodes = np.concatenate([mesh.panels.nodes[:, :-1].reshape(-1, shape.cells), mesh.panels.nodes[:, -1].max(0)[None]])
    nodes = np.sort(nodes, axis=0)
    nodes = np.sort(np.concatenate([nodes, (nodes[1:] + nodes[:-1]) / 2]), axis=0)  # These fall in any gaps.
    height: Heights = partial(_whole_heights if shape.discrete else log_heights, shape)
    heights = height(nodes)
    for side, end in enumerate((nodes[0], nodes[-1])):  # Weights that fade slower than the distance mean a pole.
        pole = np.isfinite(mesh.frame[2 * side]) & (mesh.tails.weights[-1, side] > 0) & (mesh.tails.decay[side] < 0.999)
        heights[(nodes == end) & pole] = np.inf

    rows = local_maxima(heights, _MOST_PEAKS, within=2.0)
    start, first = np.take_along_axis(nodes, rows, 0), np.take_along_axis(heights, rows, 0)
    peak, top = zoom(height, *_neighbours(nodes, start, np.True_))
    peak, top = np.where(top > first, peak, start), np.maximum(top, first)

    # A smooth top is level to eight digits, so its middle is found from where it has fallen a little on each side.
    noise = _noise(height, shape, peak, top)
    drop = np.maximum(1e-13, 4 * noise) if shape.discrete else np.maximum(1e-10, 1e3 * noise)
    fallen = heights[:, np.newaxis] < top - drop
    low, high = (_last_above(height, peak, each, top - drop) for each in _neighbours(nodes, peak, fallen))
    if shape.discrete:
        low, high = np.round(low), np.round(high)
        flat = high - low > _MOST_LISTED
        peak = np.where(flat, np.floor((low + high) / 2), low)
    else:
        at_low = np.isfinite(low_bound) & ((low <= nodes[0]) | (start == nodes[0]))
        at_high = np.isfinite(high_bound) & ((high >= nodes[-1]) | (start == nodes[-1]))
        shoulders = height(low + (high - low) * _STEPS[[2, 14]]).min(axis=0)
        flat = (shoulders >= top - drop / 100) & (high - low > 1e-6 * mesh.frame[3:].min(axis=0))
        low, high = np.where(at_low, low_bound, low), np.where(at_high, high_bound, high)
        peak = np.where(at_low & ~flat, low, np.where(at_high & ~flat, high, low + (high - low) / 2))
        symmetric = ~(flat | at_low | at_high) & (np.abs(peak - centre) < 1e-10 * mesh.frame[3:].min(axis=0))
        peak = np.where(symmetric, centre, peak)

    tied = top >= top.max(axis=0) - (drop if shape.discrete else np.maximum(1e-9, 10 * noise))
    best, cells = np.where(tied, peak, np.inf).argmin(axis=0), np.arange(shape.cells)
    others = np.full(shape.cells, None)
    listed = shape.discrete & ~flat & (high > low)
    for cell in np.flatnonzero((tied & ((low > high[best, cells]) | listed)).any(axis=0)):
        own = tied[:, cell], cell
        others[cell] = _others(peak[own], low[own], high[own], listed[own])
    low, high = (np.where(flat, end, np.nan)[best, cells] for end in (low, high))
    return Mode(peak[best, cells], np.zeros(shape.cells), top[best, cells], others, low, high)


def _noise(height: Heights, shape: Shape, peak: Floats, top: Floats) -> Floats:
    """The rounding error in the log density about each peak, which is large where big terms cancel."""
    width = shape.mesh.frame[3:].min(axis=0)
    step = np.where(width > 1000, 1.0, 0.0) if shape.discrete else 1e-7 * np.minimum(width, np.abs(peak))
    ripples = np.abs(np.diff(height(peak + 64 * step * (_STEPS - 0.5)), 3, axis=0))
    # The median ignores a kink or a jump at the peak itself.
    found: Floats = np.fmax(np.nan_to_num(np.median(ripples, axis=0), posinf=0), np.spacing(np.abs(top)))
    return np.minimum(found + (1e-15 * np.minimum(np.abs(peak), 1e7) if shape.discrete else 0), 1e-3)


def _whole_heights(shape: Shape, points: Floats) -> Floats:
    return log_heights(shape, np.round(points))


def _neighbours(nodes: Floats, points: Floats, eligible: np.ndarray | np.bool_) -> tuple[Floats, Floats]:
    """The nearest eligible node on each side of each point, or else the outermost."""
    column = nodes[:, np.newaxis]
    below = np.where(eligible & (column < points), column, nodes[0]).max(axis=0)
    return below, np.where(eligible & (column > points), column, nodes[-1]).min(axis=0)


def _others(peak: Floats, low: Floats, high: Floats, listed: np.ndarray) -> Floats:
    """One cell's tied modes after the first. Several candidates may have climbed the same one."""
    found, reached = [], -np.inf
    for index in np.argsort(peak):
        if low[index] > reached:
            found.append(np.arange(low[index], high[index] + 1) if listed[index] else peak[index : index + 1])
        reached = max(reached, high[index])
    return np.concatenate(found)[1:]
