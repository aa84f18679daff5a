"""The main entry point."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from bayesaction.adapters.alignment import Aligner
from bayesaction.decisions.decision import Decision
from bayesaction.decisions.lazy import LazyDecision
from bayesaction.decisions.own_loss import OwnFunction, set_up
from bayesaction.decisions.posed import pose
from bayesaction.decisions.restrictions import Restrictions
from bayesaction.decisions.solved import Solved
from bayesaction.decisions.source import Source
from bayesaction.errors import InputError, InputTypeError
from bayesaction.losses.base import Loss
from bayesaction.losses.criteria import Chance, Criterion
from bayesaction.losses.expression import Expression, mentions
from bayesaction.losses.parse import parse_loss


def decide(
    posterior: Any,
    loss: Loss | Callable[..., Any] | str | None = None,
    *,
    utility: Callable[..., Any] | str | None = None,
    actions: Any = None,
    parameters: Mapping[str, Any] | None = None,
    criterion: Criterion | None = None,
    limit: Chance | None = None,
    var: str | Iterable[str] | None = None,
    group: str | None = None,
    event_dim: str | None = None,
    nan_policy: Literal["raise", "omit"] = "raise",
    action_name: str = "a",
) -> Decision:
    """Find the action of least posterior expected loss, for every cell at once.

    Parameters
    ----------
    posterior
        An array with draws on its first axis; `Draws`; labelled draws; the result of `read`; or a distribution.
        Draws held by Dask give a lazy decision.
    loss
        One of `losses`, or its name, such as ``"pinball(0.9)"``; a function ``(theta, action)``, whose leading
        parameters may name variables instead; or arithmetic in the variables and ``a``, as text.
    utility
        In place of `loss`: a function or text, whose expectation is maximised.
    actions
        A list or dict of choices, or a space: `Interval`, `Integers`, `Box`, `Budget`, `Simplex` or
        `LinearConstraints`.
    parameters
        Further arguments of a function or expression, by name. Each may differ by cell, and align by label.
    criterion
        `CVaR` or `Entropic`, to minimise in place of the mean loss.
    limit
        A `Chance`, which rules out actions under which a bad outcome is too likely.
    var, group
        The variables to decide, and the ArviZ group that holds them. The default is every model variable.
    event_dim
        For a loss on vectors, the labelled dimension along which a vector lies.
    nan_policy
        ``"omit"`` leaves out, cell by cell, the draws that are not finite.
    action_name
        What an expression calls the action.
    """
    if (loss is None) == (utility is None):
        raise InputTypeError('Pass one loss or one utility, as in decide(draws, "squared").')
    if isinstance(loss, str) and not mentions(loss, action_name):
        loss = parse_loss(loss)
    objective = (
        loss
        if isinstance(loss, Loss)
        else _own(utility if loss is None else loss, "utility" if loss is None else "loss", action_name)
    )
    restrictions = Restrictions(actions, criterion, limit)
    bad = (
        _own(limit.bad, "limit", action_name) if limit and (callable(limit.bad) or isinstance(limit.bad, str)) else None
    )
    source = Source(posterior, var, group, nan_policy)

    if isinstance(objective, OwnFunction) or bad:
        setups = set_up(source, objective, bad, parameters or {}, restrictions, event_dim)
    elif parameters:
        raise InputError(f"parameters= is for your own function. Give {objective} its values when you make it.")
    else:
        together = objective.couples_cells or bool(restrictions.space and restrictions.space.couples_cells)
        setups = [(each, objective, restrictions) for each in source.chosen(objective, event_dim, together)]
    labels = [prepared.cells for prepared, _, _ in setups]
    posed = [pose(each, ready, Aligner(each.cells, labels, source.names), asked) for each, ready, asked in setups]
    if not any(each.problem.posterior.in_chunks for each in posed):
        return Decision([Solved.solving(each) for each in posed], source.style, source.bare)
    lazy = LazyDecision(posed, source.style, source.bare)
    return lazy.compute() if source.from_files else lazy


def _own(function: Any, kind: str, action_name: str) -> OwnFunction:
    if isinstance(function, type) and issubclass(function, Loss):
        raise InputTypeError(f"Pass a loss, not its class: {function.__name__}(...).")
    if isinstance(function, str):
        if not mentions(function, action_name):
            raise InputError(f"The {kind} {function!r} does not mention the action. Call it {action_name} there.")
        function = Expression(function, action_name)
    if not callable(function):
        raise InputTypeError(f"The {kind} must be a name, a function or an expression, not {function!r}.")
    return OwnFunction(function, kind)
