"""Risk without the optimism of choosing and scoring an action on the same draws."""

from collections.abc import Iterator

import numpy as np

from bayesaction.arrays import Array, Floats, Indices, Mask
from bayesaction.errors import InputError
from bayesaction.losses.base import Loss
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points
from bayesaction.solvers.problem import Problem
from bayesaction.solvers.table import solve
from bayesaction.uncertainty.mean_error import mean_error

_FOLDS = 5
_BUFFER = 3  # Autocorrelation times left unused on each side of a held-out stretch.


def held_out_risk(problem: Problem, least_ess: float) -> tuple[Floats, Floats]:
    """Score each fold's draws under the action chosen without them. Returns the risk and its error."""
    points = problem.posterior
    assert isinstance(points, Points)
    folds, actions = [], []
    for scored, choosing in _splits(points, points.size / least_ess):
        rest = points.with_weights(choosing[np.newaxis])
        if rest.weights is None or not rest.weights.any(axis=1).all():
            raise InputError("Too few draws have any weight to hold some out. Take more draws.")
        folds.append(scored)
        actions.append(solve(problem.on(rest)).action)
    with np.errstate(all="ignore"):
        return map_tiles(_score, points, problem.loss, np.stack(actions, axis=1), tuple(folds))


def _score(points: Points, loss: Loss, actions: Array, folds: tuple[Mask, ...]) -> tuple[Floats, Floats]:
    terms = np.empty((points.cells, points.size)).T
    for fold, scored in enumerate(folds):
        terms[scored] = loss.terms(points, actions[:, fold])[scored]
    found = mean_error(points, terms)
    return found.mean, found.mcse


def _splits(points: Points, autocorrelation_time: float) -> Iterator[tuple[Mask, Mask]]:
    """The draws to score, and those to choose on: other chains if there are any, else beyond a buffer."""
    assert points.sampling is not None
    chains, position = len(points.sampling.chain_lengths), np.arange(points.size)
    fold_of: Indices
    buffer = 0
    if points.sampling.independent:
        fold_of = position % _FOLDS
    elif chains > 1:
        fold_of = np.repeat(np.arange(chains) % (2 * _FOLDS), points.sampling.chain_lengths)
    else:
        fold_of = position * _FOLDS // points.size
        buffer = int(min(_BUFFER * autocorrelation_time, points.size / _FOLDS))
    for fold in np.unique(fold_of):
        scored = fold_of == fold
        first, last = position[scored][[0, -1]]
        yield scored, (position < first - buffer) | (position > last + buffer) if buffer else ~scored
