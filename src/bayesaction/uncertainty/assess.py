"""One pass over the draws gives every error of a decision, and the evidence on whether to believe them."""

from dataclasses import dataclass, field

import numpy as np

from bayesaction.actions.base import ActionSpace
from bayesaction.arrays import Array, Floats, Mask
from bayesaction.losses.base import Loss, SlopeNoise
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points
from bayesaction.solvers.problem import Problem
from bayesaction.uncertainty.batches import batch_mcse
from bayesaction.uncertainty.influence import invert_slope
from bayesaction.uncertainty.mean_error import MeanError, mean_error
from bayesaction.uncertainty.paired import Contest, contest, paired_error, rival_differences
from bayesaction.uncertainty.seal import check_risk

_FIRST_RIVALS = 3


@dataclass(eq=False)
class Errors:
    action_mcse: Floats
    risk_mcse: Floats
    of_action: MeanError | None = None
    """Of the series that settles the action: the slope, the lead over the runner-up, or else the draws."""
    of_risk: MeanError | None = None
    contest: Contest | None = None
    doubts: dict[str, Mask] = field(default_factory=dict)


def assess(problem: Problem, optimum: Optimum) -> Errors:
    posterior, loss = problem.posterior, problem.loss
    if posterior.sampling is None:
        return Errors(np.zeros(optimum.action.shape), np.zeros(posterior.cells))
    with np.errstate(all="ignore"):
        errors = map_tiles(_assess_tile, posterior, loss, problem.actions, optimum)
        unsettled = np.isnan(errors.action_mcse)
        if not loss.has_numeric_action or loss.action_labels(posterior) is not None:
            errors.action_mcse = np.full(optimum.action.shape, np.nan)
        elif unsettled.any():
            errors.action_mcse = np.where(unsettled, batch_mcse(problem, optimum.action), errors.action_mcse)
    return errors


def _assess_tile(points: Points, loss: Loss, actions: ActionSpace | None, optimum: Optimum) -> Errors:
    action, theta = optimum.action, points.tile.theta
    terms = loss.terms(points, action)
    of_risk = mean_error(points, terms)
    check_risk(points, terms, of_risk.mean, optimum)
    errors = Errors(np.full(action.shape, np.nan), of_risk.mcse, of_risk=of_risk)
    if optimum.density is not None:  # The risk is 1 whatever the draws.
        errors.risk_mcse = np.where(np.isnan(optimum.density), of_risk.mcse, 0.0)

    noise = None
    if action.ndim == 1 and (slope := loss.slope(theta, action)) is not None:
        errors.of_action = mean_error(points, slope)
        noise = SlopeNoise(errors.of_action.mcse, errors.of_action.variance)
    own = loss.action_mcse(points, optimum, noise)
    if own is None and errors.of_action is not None:
        own = invert_slope(points, loss, action, errors.of_action.mcse, errors.of_action.ess)
    if own is not None:
        errors.action_mcse = own
    if (rivals := loss.rivals(points, optimum)) is not None:
        _add_contest(errors, points, loss, action, rivals, terms)
    if errors.of_action is None or np.isnan(errors.of_action.mean).any():
        stand_in = of_risk if points.event_shape or points.categories is not None else _of_draws(points)
        errors.of_action = _where_missing(errors.of_action, stand_in)
    errors.doubts = loss.doubts(points, optimum, noise)
    return errors


def _add_contest(errors: Errors, points: Points, loss: Loss, action: Array, rivals: Array, terms: Array) -> None:
    # Further rivals cost a pass each, and matter only if the nearest few are all close.
    if rivals.shape[1] > _FIRST_RIVALS:
        last = np.where(np.isnan(rivals[:, _FIRST_RIVALS] * 1.0), action, rivals[:, _FIRST_RIVALS])
        behind = paired_error(points, loss, last, terms)
        rivals = rivals if (behind.mean < 5 * behind.mcse).any() else rivals[:, :_FIRST_RIVALS]
    differences = rival_differences(points, loss, rivals, action, terms)
    margins = mean_error(points, differences)
    errors.contest = contest(points, rivals, differences, margins)
    errors.of_action = errors.of_action or MeanError(*(column[:, 0] for column in margins))
    # The root mean square of the move, were it to the runner-up.
    move = (np.abs(errors.contest.runner_up * 1.0 - action).T * np.sqrt(errors.contest.p_change)).T
    errors.action_mcse = np.where(np.isnan(errors.action_mcse), move, errors.action_mcse)


def _of_draws(points: Points) -> MeanError:
    """Mixing of the draws themselves, clipped so that a tail which the action ignores raises no alarm."""
    low, high = points.quantile(0.05).low, points.quantile(0.95).high
    return mean_error(points, np.clip(points.tile.theta, low, high))


def _where_missing(known: MeanError | None, stand_in: MeanError) -> MeanError:
    return stand_in if known is None else MeanError(*np.where(np.isnan(known.mean), stand_in, known))
