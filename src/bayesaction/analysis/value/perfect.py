"""The expected value of perfect information, for any decision: solve it again with each θ known."""

from functools import partial
from typing import Any

import numpy as np

from bayesaction.actions.base import ActionSpace
from bayesaction.arrays import Array, Floats
from bayesaction.decisions.solved import Solved
from bayesaction.errors import CellError, InputError
from bayesaction.kernels.threads import map_threads
from bayesaction.losses.base import Loss
from bayesaction.losses.criteria import Limited, RiskAverse
from bayesaction.losses.wrapper import layers
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.distributions.integration import integrating_within
from bayesaction.posteriors.driver import map_tiles, take_cells
from bayesaction.posteriors.points import Points
from bayesaction.solvers.problem import Problem
from bayesaction.solvers.table import solve
from bayesaction.uncertainty.mean_error import mean_error

_PROBLEMS_AT_ONCE = 4096  # A search keeps a history of several kilobytes for each.
_MOST_SOLVED_SINGLY = 500
# Each quadrature node is a decision to solve, and under whole actions the regret has a kink at every step.
_TOLERANCE = 1e-6


def perfect_information(part: Solved) -> tuple[Floats, Floats]:
    """Each cell's EVPI and its error. Where cells share a constraint, only their sum is an EVPI."""
    return part.revisit(_perfect_information, part.problem, part.optimum.action)


def _perfect_information(problem: Problem, action: Array) -> tuple[Floats, Floats]:
    posterior, loss, actions = problem.posterior, problem.loss, problem.actions
    if any(isinstance(each, Limited) for each in layers(loss)):
        raise InputError("A limit on a probability has no meaning once θ is known, so there is no EVPI. Leave it out.")
    together = problem.couples_cells or posterior.indivisible
    if problem.couples_cells and posterior.sampling is None:
        raise posterior.cannot("joint draws of all the cells, for its EVPI")
    if not isinstance(posterior, Points):
        with integrating_within(_TOLERANCE):
            regret = posterior.expect(partial(_regret, posterior), loss, actions, action, kinks=loss.kinks(action))
        return regret, np.zeros(posterior.cells)
    if posterior.sampling and (together or (actions is not None and loss.action_shape(posterior))):
        posterior = posterior.take_draws(slice(None, None, -(-posterior.size // _MOST_SOLVED_SINGLY)))
    return map_tiles(_of_tile, posterior, loss, actions, action, width=posterior.cells if together else None)


def _of_tile(points: Points, loss: Loss, actions: ActionSpace | None, action: Array) -> tuple[Floats, Floats]:
    least = _least(points, points.tile.theta, loss, actions)
    for layer in layers(loss):
        if isinstance(layer, RiskAverse):
            least = layer.criterion.terms(Points(least, points.tile.weights))
    regret = loss.terms(points, action) - least
    if points.sampling is None:
        return np.maximum(points.tile.average(regret), 0.0), np.zeros(points.cells)
    found = mean_error(points, regret)
    coupled = Problem(points, loss, actions).couples_cells
    return found.mean if coupled else np.maximum(found.mean, 0.0), found.mcse


def _regret(like: Posterior, theta: Array, loss: Loss, actions: ActionSpace | None, action: Array) -> Floats:
    return np.maximum(loss(theta, action) - _least(like, theta, loss, actions), 0.0)


def _least(like: Posterior, theta: Array, loss: Loss, actions: ActionSpace | None) -> Floats:
    """The least loss at each of (points, cells, *event) values of θ. Each is a cell of its own, with one point."""
    points, cells = theta.shape[:2]
    loss = loss.inner if isinstance(loss, RiskAverse) else loss  # With nothing unknown, caution changes nothing.
    together = like.indivisible or Problem(like, loss, actions).couples_cells
    step = 1 if together else max(_PROBLEMS_AT_ONCE // cells, 1)

    def solve_from(start: int) -> Floats:
        block = theta[start : start + step]
        known = Points(
            block.reshape(1, -1, *theta.shape[2:]),
            categories=like.categories,
            components=like.components,
            indivisible=like.indivisible,
        )
        owners: Any = slice(None) if len(block) == 1 else np.tile(np.arange(cells), len(block))
        try:
            return solve(Problem(known, take_cells(loss, owners), take_cells(actions, owners))).risk
        except CellError as error:
            raise CellError(f"There is no EVPI. With θ known: {error.message}", error.cell % cells) from None

    return np.concatenate(map_threads(solve_from, range(0, points, step))).reshape(points, cells)
