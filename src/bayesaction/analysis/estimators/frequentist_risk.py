"""A rule's loss averaged over the data, at each fixed θ."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesaction.analysis.estimators.linear_model import LinearModel, Seed
from bayesaction.analysis.estimators.linear_rule import as_rows
from bayesaction.analysis.estimators.scoring import AnyLoss, Rule, actions_of, checked_loss, named_rules, scorer
from bayesaction.analysis.estimators.simulation import (
    Progress,
    RunningMoments,
    batch_rows,
    checked_count,
    checked_rows,
    even_slices,
    method_of,
)
from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError
from bayesaction.losses.base import signed_error
from bayesaction.posteriors.gaussian.covariance import squared_modulus


@dataclass(frozen=True, eq=False)
class RiskCurve:
    """One rule's frequentist risk. Every array has a row for each θ.

    Under squared loss, `risk` is `squared_bias` + `variance`. The bias and variance are the action's, whatever
    the loss, and are NaN where the action is not an estimate of θ.
    """

    theta: Array
    risk: Floats
    risk_mcse: Floats
    bias: Array
    """The mean of action - θ, shaped like `theta`."""
    bias_mcse: Floats
    squared_bias: Floats
    variance: Floats
    """Like `risk` and `squared_bias`, it is summed over θ's entries."""


class RiskCurves(dict[Any, RiskCurve]):
    """The `RiskCurve` of each rule, by name."""

    def plot(self, ax: Any = None) -> Any:
        """Draw every rule's risk against θ on new Matplotlib axes or on `ax`, and return the axes."""
        from bayesaction.plots.results import plot_risk_curves

        return plot_risk_curves(self, ax)


def frequentist_risk(
    model: Any,
    rules: Mapping[Any, Rule] | Rule,
    loss: AnyLoss = "squared",
    *,
    theta: ArrayLike,
    n: int = 10_000,
    seed: Seed = 0,
    progress: bool | None = None,
) -> RiskCurves:
    """The risk of each rule at each row of `theta`, from `n` simulations there that all the rules share.

    `model` is a `LinearModel`, or a function ``observe(theta, generator)`` that returns a `y` for each row of its
    `theta`. Rules and losses are as in `bayes_risk`. Errors at different θ are independent.
    """
    observe, n = method_of(model, "observe", "(theta, generator) that returns y"), checked_count(n)
    named, function, generator = named_rules(rules), checked_loss(loss), np.random.default_rng(seed)
    values = np.array(theta, ndmin=1)
    if isinstance(model, LinearModel):
        values = as_rows(values, model.theta_shape, "theta")[0].reshape(-1, *model.theta_shape)
    if not values.size:
        raise InputError("theta is empty. Give the values at which to find the risk, one in each row.")

    checked_rows(values, len(values), "theta")

    def observed(rows: Array) -> Array:
        return checked_rows(observe(rows.copy(), generator), len(rows), "y")

    sample = values[:1].repeat(2, axis=0)
    most = batch_rows(model, sample, observed(sample), n * len(values))
    with Progress(n * len(values), progress) as shown:
        parts = [
            _curves(values[group], observed, named, function, n, most, shown)
            for group in even_slices(len(values), max(most // n, 1))
        ]
    return RiskCurves(
        (name, RiskCurve(values, *map(np.concatenate, zip(*(part[name] for part in parts), strict=True))))
        for name in named
    )


def _curves(
    values: Array,
    observed: Callable[[Array], Array],
    rules: dict[Any, Rule],
    loss: Callable[[Any, Any], Any],
    n: int,
    most: int,
    shown: Progress,
) -> dict[Any, tuple[Array, ...]]:
    """The columns of each rule's curve, for a few θ that are simulated together."""
    moments = {name: (RunningMoments(), RunningMoments()) for name in rules}
    for batch in even_slices(n, most):
        theta = values.repeat(batch.stop - batch.start, axis=0)
        y, score = observed(theta), scorer(loss, theta)
        for name, (of_loss, of_error) in moments.items():
            actions = actions_of(rules[name], name, theta, y)
            of_loss.add(score(actions, name).reshape(len(values), -1))
            if actions.shape == theta.shape and {actions.dtype.kind, theta.dtype.kind} <= set("biufc"):
                errors = signed_error(theta, actions).reshape(len(values), -1, *values.shape[1:])
                of_error.add(np.ascontiguousarray(np.moveaxis(errors, 1, -1)))
        shown.advance(len(theta))
    return {
        name: (of_loss.mean, np.sqrt(of_loss.error_variance), *_bias_and_variance(of_error, values.shape))
        for name, (of_loss, of_error) in moments.items()
    }


def _bias_and_variance(errors: RunningMoments, shape: tuple[int, ...]) -> tuple[Array, ...]:
    if not errors.count:
        return np.full(shape, np.nan), np.full(shape, np.nan), np.full(shape[0], np.nan), np.full(shape[0], np.nan)
    entries = tuple(range(1, len(shape)))
    squared_bias, variance = squared_modulus(errors.mean).sum(entries), errors.squares.sum(entries) / errors.count
    return errors.mean, np.sqrt(errors.error_variance), squared_bias, variance
