"""The table of solvers. Each returns `None` for a problem that is not its kind."""

import math
from collections.abc import Callable

import numpy as np

from bayesaction.actions.polytope import Polytope
from bayesaction.actions.ranges import Interval
from bayesaction.actions.shared import Budget, Simplex
from bayesaction.arrays import Floats
from bayesaction.errors import refuse_where
from bayesaction.losses.base import Loss
from bayesaction.losses.nodes import optimality_on_nodes
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.wrapper import innermost
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.solvers.budget import solve_budget
from bayesaction.solvers.convex import free_optimum, repaired
from bayesaction.solvers.cutting_planes import solve_by_cuts
from bayesaction.solvers.problem import Problem
from bayesaction.solvers.scalar_search import search_scalar
from bayesaction.solvers.vector_search import search_vector


def _unconstrained(problem: Problem) -> Optimum | None:
    return free_optimum(problem.posterior, problem.loss) if problem.actions is None else None


def _convex_in_range(problem: Problem) -> Optimum | None:
    posterior, loss, space = problem.posterior, problem.loss, problem.actions
    if not (isinstance(space, Interval) and loss.convex) or loss.action_shape(posterior):
        return None
    free = free_optimum(posterior, loss)
    return free and repaired(free, posterior, loss, space)


def _scalar(problem: Problem) -> Optimum | None:
    space = problem.actions or Interval()
    if not isinstance(space, Interval) or problem.loss.action_shape(problem.posterior):
        return None
    return search_scalar(problem.posterior, problem.loss, space)


def _one_resource(problem: Problem) -> Optimum | None:
    if not (problem.couples_cells and isinstance(problem.actions, Budget | Simplex)):
        return None
    return solve_budget(problem.posterior, problem.loss, problem.actions.polytope(problem.posterior.cells))


def _convex_cells_under_constraints(problem: Problem) -> Optimum | None:
    posterior, loss = problem.posterior, problem.loss
    if not (problem.actions and problem.couples_cells and loss.convex) or not (free := free_optimum(posterior, loss)):
        return None
    return solve_by_cuts(posterior, loss, problem.actions.polytope(posterior.cells), free.action)


def _any_cells_under_constraints(problem: Problem) -> Optimum | None:
    posterior, loss = problem.posterior, problem.loss
    if not (problem.actions and problem.couples_cells):
        return None
    ends = map_tiles(lambda tile: tile.landmarks(2), posterior)
    space = problem.actions.polytope(posterior.cells)
    action, enumerated = search_vector(lambda each: loss.risk(posterior, each).sum(), space, ends[:, 0], ends[:, -1])
    return Optimum(action, loss.risk(posterior, action), optimality="exact" if enumerated else "searched")


def _vector_in_each_cell(problem: Problem) -> Optimum:
    posterior, shape = problem.posterior, problem.loss.action_shape(problem.posterior)
    space = (problem.actions or Interval()).polytope(math.prod(shape))
    if innermost(problem.loss).action_sums_to_one:
        space = space.on_simplex()
    free = problem.loss.optimum(posterior)
    if free is not None and all(space.holds(each.ravel()) for each in free.action):
        return free
    return map_tiles(_search_one_cell, posterior, problem.loss, space, width=1)


def _search_one_cell(posterior: Posterior, loss: Loss, space: Polytope) -> Optimum:
    shape = loss.action_shape(posterior)

    def risk(action: Floats) -> float:
        return float(loss.risk(posterior, action.reshape(1, *shape))[0])

    draws = posterior.sample(256, np.random.default_rng(0))[:, 0].real
    alike = draws.shape[1:] == shape
    # Each entry's likely range is that of θ's like entry, or else of all θ.
    likely = (np.full(shape, end(draws, axis=0 if alike else None)).ravel() for end in (np.min, np.max))
    found, enumerated = search_vector(risk, space, *likely)
    # A risk that dips only at θ's atoms has no slope to follow.
    guesses = list(np.unique(draws.reshape(len(draws), -1), axis=0)) if alike and not loss.convex else []
    if (free := innermost(loss).optimum(posterior)) is not None:
        guesses.append(free.action.ravel() * 1.0)
    action = min([found, *filter(space.holds, guesses)], key=risk).reshape(1, *shape)
    optimality = optimality_on_nodes(posterior) if enumerated else "searched"
    return Optimum(action, loss.risk(posterior, action), optimality=optimality)


SOLVERS: tuple[Callable[[Problem], Optimum | None], ...] = (
    _unconstrained,
    _convex_in_range,
    _scalar,
    _one_resource,
    _convex_cells_under_constraints,
    _any_cells_under_constraints,
    _vector_in_each_cell,
)


def solve(problem: Problem) -> Optimum:
    """The optimum by the first solver that can find it."""
    with np.errstate(all="ignore"):  # What is not finite is refused below, by name.
        optimum = next(found for solver in SOLVERS if (found := solver(problem)) is not None)
    refuse_where(
        ~np.isfinite(optimum.risk),
        "The risk of {cell} is infinite, or too large for a float64, at every action that was tried. "
        "Rescale the problem, choose a loss that grows more slowly, or allow other actions.",
    )
    if problem.actions is not None and problem.actions.integer:
        optimum.action = optimum.action.astype(np.int64)
    return optimum
