"""Comparisons of actions on the same draws, where most of the noise cancels."""

from typing import NamedTuple

import numpy as np

from bayesaction.actions.base import ActionSpace
from bayesaction.actions.ranges import Interval
from bayesaction.arrays import Array, Floats
from bayesaction.losses.base import Loss
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.points import Points
from bayesaction.uncertainty.mean_error import MeanError, mean_error

_OUT_OF_REACH = 4.0  # A rival this many standard errors behind has no chance worth adding.
_SIMULATIONS = 4000


class Contest(NamedTuple):
    """How safely a discrete action leads its rivals."""

    runner_up: Array
    margin: Floats
    margin_mcse: Floats
    p_change: Floats


def rivals_of(points: Points, loss: Loss, space: ActionSpace | None, optimum: Optimum) -> Array | None:
    """The loss's own rivals; or the whole numbers on either side, and the best well that a search passed over."""
    action, well = optimum.action, optimum.details.get("_rival")
    if space is None and well is None:
        return loss.rivals(points, optimum)
    candidates = [] if well is None else [well]
    if isinstance(space, Interval) and space.integer and action.ndim == 1:
        low, high = space.ends(points.cells)
        candidates += [np.where(action > low, action - 1, np.nan), np.where(action < high, action + 1, np.nan)]
    rivals = np.array(candidates).T
    if np.isnan(rivals).all():
        return None
    risks = np.stack([loss.risk(points, np.where(np.isnan(each), action, each)) for each in candidates], axis=1)
    rivals[~(risks < np.inf)] = np.nan
    return np.take_along_axis(rivals, np.where(np.isnan(rivals), np.nan, risks).argsort(axis=1), axis=1)


def paired_error(points: Points, loss: Loss, action: Array, best_terms: Array) -> MeanError:
    return mean_error(points, loss.terms(points, action) - best_terms)


def rival_differences(points: Points, loss: Loss, rivals: Array, action: Array, best_terms: Array) -> Array:
    """Each draw's extra loss under each rival, shaped (draws, cells, rivals). An absent rival gives NaN."""
    differences = np.empty((points.cells, rivals.shape[1], points.size))
    for place in range(rivals.shape[1]):
        rival = rivals[:, place]
        absent = np.isnan(rival.astype(np.float64))
        differences[:, place] = (loss.terms(points, np.where(absent, action, rival)) - best_terms).T
        differences[absent.reshape(points.cells, -1).any(axis=1), place] = np.nan
    return differences.transpose(2, 0, 1)


def contest(points: Points, rivals: Array, differences: Array, margins: MeanError) -> Contest:
    """`p_change` is the chance that some rival is really better, taking the margins to be jointly normal."""
    from scipy.special import ndtr

    scores = np.where(margins.mean == 0, 0.0, margins.mean / margins.mcse)
    scores = np.where(np.isfinite(margins.mean) & ~(margins.mcse == 0), scores, np.inf)
    p_change = ndtr(-scores.min(axis=1))
    shares = np.broadcast_to(points.tile.shares(), (points.cells, points.size))
    for cell in np.flatnonzero((scores < _OUT_OF_REACH).sum(axis=1) > 1):
        close = scores[cell] < _OUT_OF_REACH
        influence = shares[cell, :, np.newaxis] * (differences[:, cell, close] - margins.mean[cell, close])
        p_change[cell] = max(p_change[cell], _any_ahead(np.nan_to_num(influence), scores[cell, close]))
    margin, margin_mcse = margins.mean[:, 0], margins.mcse[:, 0]
    return Contest(
        rivals[:, 0],
        np.maximum(margin, 0.0),
        np.where(np.isinf(margin), 0.0, margin_mcse),
        np.where(np.isnan(margin), np.nan, p_change),
    )


def _any_ahead(influence: Floats, scores: Floats) -> float:
    directions = np.nan_to_num(influence / np.linalg.norm(influence, axis=0))
    variances, axes = np.linalg.eigh(directions.T @ directions)
    noise = np.random.default_rng(0).standard_normal((_SIMULATIONS, len(scores)))
    return float(((noise * np.sqrt(np.maximum(variances, 0))) @ axes.T > scores).any(axis=1).mean())
