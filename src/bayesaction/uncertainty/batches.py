"""The general route to an action's error: solve again on batches of the draws, and see how they scatter."""

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError
from bayesaction.posteriors.points import Points
from bayesaction.solvers.problem import Problem
from bayesaction.solvers.table import solve

# Few enough that, at 400 effective draws, each is much longer than the autocorrelation time.
_BATCHES = 16


def batch_mcse(problem: Problem, action: Array) -> Floats:
    """The scatter about the full answer, scaled down at the rate at which this loss's action converges."""
    points = problem.posterior
    assert isinstance(points, Points)
    squares, solved = np.zeros(action.shape), 0
    batches = _batches(points)
    for draws in batches:
        try:
            distance = np.abs(solve(problem.on(points.take_draws(draws))).action - action)
        except InputError:  # Too few draws for this problem; the other batches speak for it.
            continue
        squares += (_share(points, draws) * distance.T).T ** 2
        solved += 1
    if solved < 2:
        return np.full(action.shape, np.nan)
    student = 1 + 1.3 / (solved - 1)  # Student's t over the normal, at 95%.
    slower = len(batches) ** (0.5 - problem.loss.convergence_rate)
    mcse: Floats = np.sqrt(squares * len(batches) / (solved - 1)) * student * slower
    return mcse


def _batches(points: Points) -> list[slice]:
    count = min(_BATCHES, points.size)
    if points.sampling and points.sampling.independent:  # They may be sorted, as nested samples are.
        return [slice(first, None, count) for first in range(count)]
    return [slice(each * points.size // count, (each + 1) * points.size // count) for each in range(count)]


def _share(points: Points, draws: slice) -> Floats:
    weights = np.ones((1, points.size)) if points.weights is None else points.weights
    share: Floats = weights[:, draws].sum(axis=1) / weights.sum(axis=1)
    return share
