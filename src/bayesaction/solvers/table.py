"""The table of solvers. Each returns `None` for a problem that is not its kind."""

from collections.abc import Callable

import numpy as np

from bayesaction.errors import InputTypeError, refuse_where
from bayesaction.losses.optimum import Optimum
from bayesaction.solvers.problem import Problem


def _direct(problem: Problem) -> Optimum | None:
    return problem.loss.optimum(problem.posterior) if problem.actions is None else None


SOLVERS: tuple[Callable[[Problem], Optimum | None], ...] = (_direct,)


def solve(problem: Problem) -> Optimum:
    """The optimum by the first solver that can find it."""
    with np.errstate(all="ignore"):  # What is not finite is refused below, by name.
        optimum = next((found for solver in SOLVERS if (found := solver(problem)) is not None), None)
    if optimum is None:
        raise InputTypeError(f"No solver can minimise {problem.loss} here.")
    refuse_where(
        ~np.isfinite(optimum.risk),
        "The risk of {cell} is infinite, or too large for a float64, whatever the action. "
        "Rescale the problem, or choose a loss that grows more slowly.",
    )
    return optimum
