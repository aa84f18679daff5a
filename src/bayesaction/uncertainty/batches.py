"""The general route to an action's error: solve again on batches of the draws, and see how they scatter."""

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.errors import InputError
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.points import Points
from bayesaction.solvers.problem import Problem
from bayesaction.solvers.table import solve


def batch_mcse(problem: Problem, optimum: Optimum) -> tuple[Floats, Floats]:
    """The errors of action and risk: their scatter about the full answer, scaled down as fast as each converges."""
    points = problem.posterior
    assert isinstance(points, Points)
    actions, risks, solved = np.zeros(optimum.action.shape), np.zeros(points.cells), 0
    batches = points.batches()
    for draws in batches:
        try:
            found = solve(problem.on(points.take_draws(draws)))
        except InputError:  # Too few draws for this problem; the other batches speak for it.
            continue
        share = _share(points, draws)
        actions += (share * np.abs(found.action * 1.0 - optimum.action).T).T ** 2
        risks += (share * (found.risk - optimum.risk)) ** 2
        solved += 1
    freedom = solved - 1 if solved > 1 else np.nan
    student = 1 + 1.3 / freedom  # Student's t over the normal, at 95%.
    scale = student * (len(batches) / freedom) ** 0.5
    return np.sqrt(actions) * scale * len(batches) ** (0.5 - problem.loss.convergence_rate), np.sqrt(risks) * scale


def _share(points: Points, draws: slice) -> Floats:
    weights = np.ones((1, points.size)) if points.weights is None else points.weights
    share: Floats = weights[:, draws].sum(axis=1) / weights.sum(axis=1)
    return share
