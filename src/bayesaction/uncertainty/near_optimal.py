"""The actions whose risk the draws cannot tell from the least."""

import numpy as np

from bayesaction.actions.base import ActionSpace
from bayesaction.actions.ranges import Interval
from bayesaction.arrays import Array, Floats, Mask
from bayesaction.losses.base import Loss
from bayesaction.losses.criteria import Limited
from bayesaction.losses.finite import listed_actions
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.points import Points
from bayesaction.uncertainty.mean_error import mean_error
from bayesaction.uncertainty.paired import paired_error, rival_differences

Z_95 = 1.959964
_MOST_DOUBLINGS = 64
_HALVINGS = 10


def near_optimal(
    points: Points, loss: Loss, space: ActionSpace | None, optimum: Optimum, action_mcse: Floats
) -> Optimum:
    """The optimum of a tile, its ties widened to every action whose regret is within its 95% paired error."""
    action, terms = optimum.action, loss.terms(points, optimum.action)
    widened = Optimum(action, optimum.risk)
    ranged = np.ones(points.cells, bool)
    if space is None and "_rival" not in optimum.details and (rivals := loss.rivals(points, optimum)) is not None:
        margins = mean_error(points, rival_differences(points, loss, rivals, action, terms))
        close = margins.mean <= Z_95 * margins.mcse
        widened.others = np.fromiter((row[keep] for row, keep in zip(rivals, close, strict=True)), object)
        ranged = np.isnan(margins.mean[:, 0])
    if ranged.any() and action.ndim == 1 and listed_actions(loss, points) is None:
        bounds = space if isinstance(space, Interval) else Interval()
        low, high = bounds.ends(points.cells)
        reach = np.broadcast_to(Z_95 * action_mcse, (2, points.cells))
        if optimum.density is None:  # A density's peak has no loss to pair, only its own error.
            start = np.where(action_mcse > 0, action_mcse, np.spacing(np.abs(action)) * 1024)
            reach = np.stack([_reach(points, loss, action, terms, side * start, bounds) for side in (-1, 1)])
        reach = np.floor(reach) if bounds.integer else reach
        widened.low, widened.high = np.where(ranged, np.clip([action - reach[0], action + reach[1]], low, high), np.nan)
    return widened


def _reach(points: Points, loss: Loss, action: Array, terms: Array, step: Floats, bounds: Interval) -> Floats:
    ends = bounds.ends(points.cells)

    def indistinct(steps: Floats) -> Mask:
        move = np.trunc(steps * step) if bounds.integer else steps * step
        other = np.clip(action + move, *ends)
        regret = paired_error(points, loss, other, terms)
        within: Mask = regret.mean <= Z_95 * regret.mcse + 1e-12 * np.abs(points.tile.average(terms))
        return within & (loss.risk(points, other) < np.inf) if isinstance(loss, Limited) else within

    inside, outside = np.zeros(points.cells), np.ones(points.cells)
    for _ in range(_MOST_DOUBLINGS):
        growing = indistinct(outside)
        if not growing.any():
            break
        inside, outside = np.where(growing, outside, inside), np.where(growing, 2 * outside, outside)
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        within = indistinct(middle)
        inside, outside = np.where(within, middle, inside), np.where(within, outside, middle)
    return np.where(growing, np.inf, inside * np.abs(step))
