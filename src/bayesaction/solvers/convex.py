"""Exact optima of convex losses: the root of the mean slope, and its repair to fit bounds or whole numbers."""

from collections.abc import Callable

import numpy as np

from bayesaction.actions.ranges import Interval
from bayesaction.arrays import Floats, Mask
from bayesaction.losses.base import Loss
from bayesaction.losses.optimum import TIE_TOLERANCE, Optimum
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles

_MOST_HALVINGS = 110
_MOST_WIDENINGS = 64


def free_optimum(posterior: Posterior, loss: Loss) -> Optimum | None:
    """The loss's own optimum, or else the root of its slope if it is convex and has one."""
    if (direct := loss.optimum(posterior)) is not None or not loss.convex or loss.action_shape(posterior):
        return direct
    probe = np.ones((1, posterior.cells))
    return None if loss.slope(probe, probe[0]) is None else map_tiles(_slope_root, posterior, loss)


def _slope_root(posterior: Posterior, loss: Loss) -> Optimum:
    def slope(action: Floats) -> Floats:
        return posterior.expect(loss.slope, action, kinks=loss.kinks(action))  # type: ignore[arg-type]

    ends = posterior.landmarks(2)
    low, high = ends[:, 0], ends[:, -1]
    for _ in range(_MOST_WIDENINGS):
        span = np.where(high > low, high - low, np.maximum(np.abs(low), 1.0))
        falls, rises = slope(low), slope(high)
        too_high, too_low = falls >= 0, rises <= 0
        if not (too_high | too_low).any():
            break
        # A loss of scales is undefined at zero, so a positive end is halved while that can help.
        lower = np.where(low > 1e-9 * span, np.maximum(low - span, low / 16), low - span)
        low, high = np.where(too_high, lower, low), np.where(too_low, high + span, high)
    flat = 1e-14 * np.minimum(np.abs(falls), np.abs(rises))
    start = _first_true(lambda action: slope(action) >= -flat, low, high)
    step = 1e-9 * (high - low)
    tied = slope(start + step) <= flat
    stop = np.where(tied, _first_true(lambda action: slope(action) > flat, start, high), start) if tied.any() else start
    return Optimum.between(start, stop, loss.risk(posterior, start))


def _first_true(test: Callable[[Floats], Mask], low: Floats, high: Floats) -> Floats:
    for _ in range(_MOST_HALVINGS):
        middle = low + (high - low) / 2
        if ((middle == low) | (middle == high)).all():
            break
        passed = test(middle)
        low, high = np.where(passed, low, middle), np.where(passed, middle, high)
    return high


def repaired(free: Optimum, posterior: Posterior, loss: Loss, space: Interval) -> Optimum:
    """A convex risk only rises away from its free optimum, so the nearest feasible actions are the candidates."""
    return map_tiles(_repair_tile, posterior, loss, space, free)


def _repair_tile(posterior: Posterior, loss: Loss, space: Interval, free: Optimum) -> Optimum:
    bounds = space.ends(posterior.cells)
    low, high = (
        np.clip(free.action if end is None else np.where(np.isnan(end), free.action, end), *bounds)
        for end in (free.low, free.high)
    )
    if not space.integer:
        optimum = Optimum.between(low, high, free.risk)
        if (moved := optimum.action != free.action).any():
            optimum.risk = np.where(moved, loss.risk(posterior, optimum.action), free.risk)
        return optimum
    # Rounding is not enough: the risk may rise faster on the nearer side.
    floor, ceiling = np.floor(low), np.ceil(high)
    spanned = np.ceil(low) <= np.floor(high)
    at_floor, at_ceiling = loss.risk(posterior, floor), loss.risk(posterior, ceiling)
    slack = TIE_TOLERANCE * np.abs(np.minimum(at_floor, at_ceiling))
    low = np.where(spanned, np.ceil(low), np.where(at_floor <= at_ceiling + slack, floor, ceiling))
    high = np.where(spanned, np.floor(high), np.where(at_ceiling <= at_floor + slack, ceiling, floor))
    action = np.floor((low + high) / 2)
    return Optimum(action, loss.risk(posterior, action), low, high)
