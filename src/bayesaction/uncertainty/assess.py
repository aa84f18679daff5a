"""One pass over the draws gives every error of a decision, and the evidence on whether to believe them."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from bayesaction.actions.base import ActionSpace
from bayesaction.actions.ranges import Interval
from bayesaction.arrays import Array, Floats, Mask
from bayesaction.errors import InputError
from bayesaction.losses.base import Loss, SlopeNoise
from bayesaction.losses.criteria import Limited
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points
from bayesaction.solvers.problem import Problem
from bayesaction.uncertainty.batches import batch_mcse
from bayesaction.uncertainty.differences import difference_mcse
from bayesaction.uncertainty.influence import invert_slope
from bayesaction.uncertainty.mean_error import MeanError, mean_error
from bayesaction.uncertainty.paired import Contest, contest, paired_error, rival_differences, rivals_of
from bayesaction.uncertainty.seal import check_risk

_FIRST_RIVALS = 3
_FIRM = 4.0  # Standard errors.
_CLOSE_CALL = 0.05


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
        errors = map_tiles(_assess_tile, posterior, loss, problem.actions, optimum, problem.couples_cells)
        if isinstance(posterior, Points) and (joint := loss.joint_contest(posterior, optimum)):
            errors.contest = Contest(*joint)
            errors.action_mcse = _move(optimum.action, errors.contest.runner_up, errors.contest.p_change)
        unsettled = np.isnan(errors.action_mcse)
        if not loss.has_numeric_action or loss.action_labels(posterior) is not None:
            errors.action_mcse = _move_among_labels(errors.contest, loss.action_labels(posterior), optimum.action)
        elif unsettled.any():
            action_mcse, risk_mcse = batch_mcse(problem, optimum)
            errors.action_mcse = np.where(unsettled, action_mcse, errors.action_mcse)
            # Held by a constraint, an action is not at a flat point of its risk, so its noise reaches the risk.
            # So does that of an action which converges slowly, as optimism.
            if problem.couples_cells or isinstance(loss, Limited) or loss.convergence_rate < 0.5:
                errors.risk_mcse = np.fmax(errors.risk_mcse, risk_mcse)
    return errors


def _assess_tile(points: Points, loss: Loss, space: ActionSpace | None, optimum: Optimum, coupled: bool) -> Errors:
    action = optimum.action
    terms = loss.terms(points, action)
    of_risk = mean_error(points, terms)
    check_risk(points, terms, of_risk.mean, optimum)
    of_risk = _no_heavier_than_theta(points, of_risk)
    errors = Errors(np.full(action.shape, np.nan), of_risk.mcse, of_risk=of_risk)
    if optimum.density is not None:  # The risk is 1 whatever the draws.
        errors.risk_mcse = np.where(np.isnan(optimum.density), of_risk.mcse, 0.0)

    searched = "_rival" in optimum.details
    if searched:
        _add_differences(errors, points, loss, action, space)
    elif space is None or (action.ndim == 1 and not coupled):
        _add_influence(errors, points, loss, optimum, space)
    if not coupled and (rivals := rivals_of(points, loss, space, optimum)) is not None:
        _add_contest(errors, points, loss, action, rivals, terms, fills_gaps=not searched)
    if searched and errors.contest is not None:
        distant = errors.contest.runner_up == optimum.details["_rival"]
        errors.doubts["a very different action is nearly as good"] = distant & (errors.contest.p_change > _CLOSE_CALL)
    if errors.of_action is None or np.isnan(errors.of_action.mean).any():
        stand_in = of_risk if points.event_shape or points.categories is not None else _of_draws(points)
        errors.of_action = _where_missing(errors.of_action, stand_in)
    return errors


def _no_heavier_than_theta(points: Points, found: MeanError) -> MeanError:
    """A loss that jumps or turns steep near the end of the draws looks heavy-tailed, though θ is not."""
    if points.event_shape or not found.tail_index.any():
        return found
    return found._replace(tail_index=np.minimum(found.tail_index, 2 * mean_error(points, points.tile.theta).tail_index))


def _add_influence(errors: Errors, points: Points, loss: Loss, optimum: Optimum, space: ActionSpace | None) -> None:
    action, noise = optimum.action, None
    if action.ndim == 1 and (slope := loss.slope(points.tile.theta, action)) is not None:
        errors.of_action = mean_error(points, slope)
        noise = SlopeNoise(errors.of_action.mcse, errors.of_action.variance)
    elif (influences := loss.influences(points, optimum)) is not None:
        found = np.stack([mean_error(points, each) for each in influences], axis=-1)
        components = MeanError(*found)
        noise, errors.action_mcse = SlopeNoise(components.mcse, components.variance), components.mcse
        # The component with the fewest effective draws speaks for the cell.
        worst = np.where(components.mcse > 0, components.ess, np.inf).argmin(axis=1)
        errors.of_action = MeanError(*found[:, np.arange(points.cells), worst])
    if (own := loss.action_mcse(points, optimum, noise)) is not None:
        errors.action_mcse = own
    elif errors.of_action is not None and action.ndim == 1:
        errors.action_mcse = invert_slope(points, loss, action, errors.of_action.mcse, errors.of_action.ess)
    errors.doubts = loss.doubts(points, optimum, noise)
    if isinstance(space, Interval):
        _settle_on_bounds(errors, action, space)


def _add_differences(errors: Errors, points: Points, loss: Loss, action: Array, space: ActionSpace | None) -> None:
    bounds = space if isinstance(space, Interval) else Interval()
    with suppress(InputError):  # The loss is undefined close by, which leaves the batches.
        mcse, slope = difference_mcse(points, loss, action * 1.0, bounds.ends(points.cells), float(bounds.integer))
        errors.action_mcse, errors.of_action = mcse, _no_heavier_than_theta(points, slope)
        _settle_on_bounds(errors, action, bounds)
        # Following the noise makes the risk look better than it is: by little, unless the loss jumps.
        optimism = np.nan_to_num(slope.mcse * errors.action_mcse / 2, posinf=0.0)
        errors.risk_mcse = np.hypot(errors.risk_mcse, optimism)


def _settle_on_bounds(errors: Errors, action: Array, space: Interval) -> None:
    """An action that the slope presses firmly against a bound will not move."""
    if (slope := errors.of_action) is not None:
        low, high = space.ends(len(action))
        pressed = np.where(slope.mean > 0, action == low, action == high) & (np.abs(slope.mean) > _FIRM * slope.mcse)
        errors.action_mcse = np.where(pressed | (low == high), 0.0, errors.action_mcse)


def _move_among_labels(contest: Contest | None, labels: Array | None, action: Array) -> Floats:
    """Only choices that are numbers have an error of their own."""
    if contest is None or labels is None or labels.dtype.kind not in "iuf" or action.ndim > 1:
        return np.full(action.shape, np.nan)
    runner_up = np.where(np.isnan(contest.margin), action, contest.runner_up).astype(np.intp)
    return _move(labels[action.astype(np.intp)], labels[runner_up], np.nan_to_num(contest.p_change))


def _move(action: Array, runner_up: Array, p_change: Floats) -> Floats:
    """The root mean square of the action's change, were it to the runner-up."""
    move: Floats = (np.abs(runner_up * 1.0 - action).T * np.sqrt(p_change)).T
    return move


def _add_contest(
    errors: Errors, points: Points, loss: Loss, action: Array, rivals: Array, terms: Array, fills_gaps: bool
) -> None:
    # Further rivals cost a pass each, and matter only if the nearest few are all close.
    if rivals.shape[1] > _FIRST_RIVALS:
        last = np.where(np.isnan(rivals[:, _FIRST_RIVALS] * 1.0), action, rivals[:, _FIRST_RIVALS])
        behind = paired_error(points, loss, last, terms)
        rivals = rivals if (behind.mean < 5 * behind.mcse).any() else rivals[:, :_FIRST_RIVALS]
    differences = rival_differences(points, loss, rivals, action, terms)
    margins = mean_error(points, differences)
    errors.contest = contest(points, rivals, differences, margins)
    errors.of_action = errors.of_action or MeanError(*(column[:, 0] for column in margins))
    move = _move(action, errors.contest.runner_up, errors.contest.p_change)
    errors.action_mcse = (
        np.fmax(errors.action_mcse, move) if fills_gaps else np.maximum(errors.action_mcse, np.nan_to_num(move))
    )


def _of_draws(points: Points) -> MeanError:
    """Mixing of the draws themselves, clipped so that a tail which the action ignores raises no alarm."""
    low, high = points.quantile(0.05).low, points.quantile(0.95).high
    return mean_error(points, np.clip(points.tile.theta, low, high))


def _where_missing(known: MeanError | None, stand_in: MeanError) -> MeanError:
    return stand_in if known is None else MeanError(*np.where(np.isnan(known.mean), stand_in, known))
