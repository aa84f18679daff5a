"""The peaks of a log density that can be evaluated, in any dimension."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayesaction.arrays import Floats
from bayesaction.errors import InputError

Heights = Callable[[Floats], Floats]
"""Takes points shaped (points, dimensions) and returns the log density of each."""

_ROUNDS = 30
_STRIDES = 4.0 ** np.arange(3, -17, -1)
_BETWEEN = np.array([0.02, 0.2, 0.5, 0.8, 0.98])


class Peaks(NamedTuple):
    """Distinct local maxima, highest first. Those that tie for highest come in sorted order."""

    locations: Floats
    log_heights: Floats
    tied: int
    """How many share the greatest height: 1 if the mode is unique."""


def climb(
    log_density: Heights,
    candidates: ArrayLike,
    scale: ArrayLike,
    low: ArrayLike = -np.inf,
    high: ArrayLike = np.inf,
    starts: int = 8,
) -> Peaks:
    """Climb from the best `starts` of `candidates`, shaped (points, dimensions), preferring separate hills.

    `scale` is a rough width for each dimension; a factor of a thousand does no harm. The log density is
    only evaluated between `low` and `high`. Where it is NaN or minus infinity there is no mass.
    """
    points = np.array(candidates, dtype=float, ndmin=2)
    widths, lows, highs = (np.broadcast_to(np.asarray(x, float), points.shape[1]) for x in (scale, low, high))

    def height(at: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = np.asarray(log_density(np.clip(at, lows, highs)), dtype=float).reshape(len(at))
        return np.where(np.isnan(values), -np.inf, values)

    chosen = _on_separate_hills(height, np.clip(points, lows, highs), starts, fill=True)
    if not len(chosen):
        raise InputError("The density is zero or undefined at every starting point. Narrow the bounds around its mass.")
    tops = np.array([_ascend(height, start, widths, lows, highs) for start in chosen])
    tops = _on_separate_hills(height, tops, starts, fill=False)
    heights = height(tops)
    tied = int(np.sum(heights >= _just_below(heights[0])))
    order = np.r_[np.lexsort(np.round(tops[:tied] / widths, 5).T[::-1]), tied : len(tops)]
    return Peaks(tops[order], heights[order], tied)


def _just_below(heights: Floats) -> Floats:
    """The least heights that rounding and the optimiser's tolerance cannot tell from these."""
    return np.minimum(heights - 1e-9, heights * (1 - 1e-13 * np.sign(heights)))


def _on_separate_hills(height: Heights, points: Floats, most: int, fill: bool) -> Floats:
    """The highest points with a dip between each two. `fill` makes up the number with outlying points."""
    heights = height(points)
    order = np.argsort(-heights, kind="stable")[: np.sum(heights > -np.inf)][: 64 * most]
    points, heights = points[order], heights[order]
    chosen: list[int] = []
    apart = np.arange(len(points))
    while len(apart) and len(chosen) < most:
        chosen.append(apart[0])
        top, apart = points[apart[0]], apart[1:]
        if len(apart):
            path = top + _BETWEEN[:, None, None] * (points[apart] - top)
            lowest = height(path.reshape(-1, len(top))).reshape(len(_BETWEEN), -1).min(axis=0)
            apart = apart[lowest < _just_below(heights[apart])]
    if fill and chosen:
        # A point low on the slope of another hill shows no dip towards the highest.
        spans = np.ptp(points, axis=0)
        scaled = points / np.where(spans > 0, spans, 1)
        distance = np.min([np.abs(scaled - scaled[each]).sum(axis=1) for each in chosen], axis=0)
        while len(chosen) < most and distance.max() > 0:
            chosen.append(int(distance.argmax()))
            distance = np.minimum(distance, np.abs(scaled - scaled[chosen[-1]]).sum(axis=1))
    return points[chosen]


def _ascend(height: Heights, point: Floats, widths: Floats, low: Floats, high: Floats) -> Floats:
    """Alternate probes with quasi-Newton runs. Probes leave the troughs and kinks that stop a run."""
    size = len(point)
    oblique = np.random.default_rng(0).standard_normal((2 * min(size - 1, 8), size))
    directions = np.vstack([np.eye(size), oblique])
    directions = np.stack([directions, -directions])
    level = height(point[None])[0]
    for attempt in range(_ROUNDS):
        if level == np.inf:
            break
        probes = (np.clip(point + stride * widths * directions, low, high) for stride in _STRIDES)
        rises = np.array([height(each.reshape(-1, size)).reshape(2, -1) for each in probes]) - level
        if attempt and _just_below(level + rises.max()) <= level:
            break
        # Long strides could leave this hill unclimbed, so the first run starts where it was told to.
        if attempt:
            stride, side, direction = np.unravel_index(rises.argmax(), rises.shape)
            point = np.clip(point + _STRIDES[stride] * widths * directions[side, direction], low, high)
            level += rises.max()
        # A dimension's own width is the longest stride over which the log density changes by about 1.
        change = np.where(np.isfinite(rises), np.abs(rises), 0)[:, :, :size].max(axis=1)
        gentle = np.logical_and.accumulate(change[::-1] < 2)[::-1] & np.isfinite(rises[:, :, :size]).any(axis=1)
        widths = np.minimum(widths * np.where(gentle, _STRIDES[:, None], _STRIDES[-1]).max(axis=0), high - low)
        if level < np.inf:
            # Symmetry can hold a run on a saddle, so start a little to one side.
            nudged = np.clip(point + 1e-3 * widths * directions[0, -1], low, high)
            pair = np.array([point, _follow_slope(height, nudged, widths, low, high)])
            levels = height(pair)
            point, level = pair[levels.argmax()], levels.max()
    return point


def _follow_slope(height: Heights, start: Floats, widths: Floats, low: Floats, high: Floats) -> Floats:
    from scipy.optimize import Bounds, minimize

    size = len(start)
    level = height(start[None])[0]
    if not np.isfinite(level):
        return start
    # Large log densities and far-off locations leave fewer digits for a difference.
    step = np.maximum(np.cbrt(1e-15 * max(1, abs(level))) * widths, 8 * np.spacing(np.abs(start)))
    stencil = np.vstack([np.zeros(size), np.diag(step), -np.diag(step)])
    units = np.where(widths > 0, widths, 1)

    def depth(offset: Floats) -> tuple[float, Floats]:
        points = np.clip(start + offset * units + stencil, low, high)
        heights = height(points)
        if not np.isfinite(heights[0]):  # A finite wall lets the line search back off.
            return 1.0, np.zeros(size)
        inside = np.isfinite(heights[1:]).reshape(2, size)
        rise = np.where(inside, heights[1:].reshape(2, size) - heights[0], 0)
        run = np.where(inside, np.einsum("sii->si", (points[1:] - points[0]).reshape(2, size, size)), 0)
        slope = np.divide(rise[0] - rise[1], run[0] - run[1], out=np.zeros(size), where=run[0] > run[1])
        return level - heights[0], -slope * units

    bounds = Bounds((low - start) / units, (high - start) / units)
    found = minimize(
        depth,
        np.zeros(size),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"ftol": 1e-16, "gtol": 1e-10, "maxiter": 200 + 20 * size, "maxcor": 20},
    )
    return np.clip(start + found.x * units, low, high) if found.fun <= 0 else start
