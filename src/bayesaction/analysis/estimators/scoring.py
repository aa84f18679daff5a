"""Applies rules to simulated data, and scores their actions under any loss."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bayesaction.adapters.alignment import Aligner
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import prepare
from bayesaction.adapters.samples import Variable
from bayesaction.arrays import Array, Floats
from bayesaction.decisions.decision import Decision
from bayesaction.errors import CellError, InputError, InputTypeError, suggestion
from bayesaction.losses.base import Loss
from bayesaction.losses.parse import parse_loss
from bayesaction.posteriors.points import Points

Rule = Callable[[Any], Any]
AnyLoss = Loss | str | Callable[[Any, Any], Any]
Scorer = Callable[[Array, str], Floats]
"""Takes a rule's actions and its name, and gives the loss of each simulation, summed over θ's entries."""


def named_rules(rules: Mapping[Any, Rule] | Rule) -> dict[Any, Rule]:
    named = dict(rules) if isinstance(rules, Mapping) else {"rule": rules}
    if not named or not all(map(callable, named.values())):
        raise InputTypeError('Pass the rules as a dict of functions from y to an action, such as {"lmmse": rule}.')
    return named


def checked_loss(loss: AnyLoss) -> Callable[[Any, Any], Any]:
    if isinstance(loss, str):
        return parse_loss(loss)
    if not callable(loss) or isinstance(loss, type):
        raise InputTypeError('Pass a loss, such as "squared", losses.Pinball(0.9) or a function of (theta, action).')
    return loss


def actions_of(rule: Rule, name: Any, theta: Array, y: Array) -> Array:
    def act(observed: Array) -> Any:
        result = rule(observed)
        return result.action if isinstance(result, Decision) else result

    actions = _for_each_row(act, y)
    if actions.dtype.kind in "fc" and not (finite := np.isfinite(actions)).all():
        row = np.argwhere(~finite)[0, 0]
        raise InputError(f"The rule {name!r} gives {actions[row]} at y = {y[row]}. It must give finite actions.")
    # A column against a flat θ would broadcast to every pair of rows.
    return actions.reshape(theta.shape) if actions.squeeze().shape == theta.squeeze().shape else actions


def scorer(loss: Callable[[Any, Any], Any], theta: Array) -> Scorer:
    losses_of = (
        _bound(loss, theta) if isinstance(loss, Loss) else lambda actions, _: _for_each_row(loss, theta, actions)
    )

    def score(actions: Array, name: str) -> Floats:
        losses = losses_of(actions, name)
        if losses.dtype.kind not in "biuf":
            raise InputError(f"The loss gives {losses.dtype} values. It must give real numbers.")
        totals: Floats = np.einsum("ij->i", losses.reshape(len(theta), -1), dtype=np.float64, casting="unsafe")
        if not (valid := totals > -np.inf).all():
            row = valid.argmin()
            raise InputError(
                f"The loss is {totals[row]} at θ = {theta[row]} and the action {actions[row]} of the rule {name!r}. "
                "Use a loss that is defined there."
            )
        return totals

    return score


def _bound(loss: Loss, theta: Array) -> Scorer:
    """Each simulation, or each entry of one, is a cell with a single draw."""
    draws = theta[np.newaxis, np.newaxis]
    if loss.takes_labels and loss.event_ndim_for(draws, True) == loss.event_ndim:
        return lambda actions, _: loss(theta, actions)  # Binding would know only the classes that this batch has.
    prepared = prepare(Variable(draws, Labels("theta", theta.shape)), loss)
    points = prepared.posterior
    assert isinstance(points, Points)
    try:
        bound, values = loss.bind(points, Aligner(prepared.cells)), points.tile.theta
    except CellError as error:
        raise error.named("the simulated θ") from None
    labels, action_shape = bound.action_labels(points), bound.action_shape(points)
    expected = prepared.cells.shape + action_shape

    def losses_of(actions: Array, name: str) -> Floats:
        if actions.squeeze().shape != tuple(size for size in expected if size > 1):
            raise InputError(
                f"The rule {name!r} gives actions shaped {actions.shape[1:]}, but {loss} needs them shaped "
                f"{expected[1:]}. Return one action for each row of y."
            )
        if labels is not None:
            actions = _positions(actions, labels, name)
        return bound(values, actions.reshape(points.cells, *action_shape))

    return losses_of


def _positions(actions: Array, labels: Array, name: str) -> Array:
    position = {label: place for place, label in enumerate(labels.tolist())}
    try:
        return np.array([position[each] for each in actions.ravel().tolist()])
    except KeyError as error:
        (stranger,) = error.args
        raise InputError(
            f"The rule {name!r} gives {stranger!r}, which is not an action. {suggestion(stranger, position)}"
        ) from None


def _for_each_row(function: Callable[..., Any], *tables: Array) -> Array:
    """One call on copies of the whole tables; or a call for each row, if the function was written for one."""
    try:
        result = np.asarray(function(*(table.copy() for table in tables)))
        if result.shape[:1] == tables[0].shape[:1]:
            return result
    except (ValueError, TypeError):
        pass
    return np.array([function(*row) for row in zip(*(table.copy() for table in tables), strict=True)])
