"""A rule's loss averaged over θ and the data."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesaction.analysis.estimators.linear_model import Seed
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
from bayesaction.decisions.digits import printable, with_error
from bayesaction.errors import InputError, listing, warn_unreliable

# The largest loss may make up this share of the variance. Squared normal errors hardly ever do, from 1,000 on.
_LARGEST_SHARE = 0.35
_FEWEST_TO_JUDGE = 1000


class Risk(NamedTuple):
    """A Bayes risk, or the difference of two, and its Monte Carlo standard error."""

    risk: float
    risk_mcse: float


class BayesRisks(dict[Any, Risk]):
    """The `Risk` of each rule, by name."""

    def __init__(self, names: list[Any], moments: RunningMoments, title: str) -> None:
        self._covariance, self._title = moments.error_variance, title
        risks = map(Risk, moments.mean.tolist(), np.sqrt(self._covariance.diagonal()).tolist())
        super().__init__(zip(names, risks, strict=True))

    def difference(self, first: Any, second: Any) -> Risk:
        """How much more risk `first` has than `second`. Both met the same data, so the error is a paired one."""
        extra, (one, other) = self[first].risk - self[second].risk, map(list(self).index, (first, second))
        block = self._covariance[np.ix_([one, other], [one, other])]
        return Risk(extra, float(np.sqrt(np.maximum(block[0, 0] + block[1, 1] - 2 * block[0, 1], 0))))

    def __repr__(self) -> str:
        best = min(self, key=self.__getitem__)
        rows = [("rule", "risk", "above the least" * (len(self) > 1))] + [
            (printable(str(name)), with_error(*risk), "" if name == best else with_error(*self.difference(name, best)))
            for name, risk in self.items()
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join([self._title, *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)])


def bayes_risk(
    model: Any,
    rules: Mapping[Any, Rule] | Rule,
    loss: AnyLoss = "squared",
    n: int = 100_000,
    seed: Seed = 0,
    *,
    progress: bool | None = None,
) -> BayesRisks:
    """The Bayes risk of each rule, from `n` simulations that all the rules share.

    `model` is a `LinearModel`, or a function ``simulate(n, generator)`` that returns `theta` and `y` with one
    simulation in each row. A rule takes such a `y` and returns one action in each row. `loss` is a name, a loss
    or a function of (theta, action); it is summed over θ's entries.
    """
    simulate, n = method_of(model, "simulate", "(n, generator) that returns (theta, y)"), checked_count(n)
    named, function, generator = named_rules(rules), checked_loss(loss), np.random.default_rng(seed)

    def pairs(rows: int) -> tuple[Array, Array]:
        pair = simulate(rows, generator)
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError("The simulator must return a pair of arrays, (theta, y).")
        return checked_rows(pair[0], rows, "theta"), checked_rows(pair[1], rows, "y")

    moments, largest = RunningMoments(paired=True), np.full(len(named), -np.inf)
    with Progress(n, progress) as shown:
        for batch in even_slices(n, batch_rows(model, *pairs(2), n)):
            theta, y = pairs(batch.stop - batch.start)
            score = scorer(function, theta)
            losses = np.stack([score(actions_of(rule, name, theta, y), name) for name, rule in named.items()])
            moments.add(losses)
            largest = np.maximum(largest, losses.max(axis=1))
            shown.advance(len(theta))
    _warn_if_dominated(list(named), moments, largest)
    called = printable(getattr(function, "__name__", str(function)))
    title = f"Bayes risk under {called}, {n:,} simulations (± is the Monte Carlo standard error)"
    return BayesRisks(list(named), moments, title)


def _warn_if_dominated(names: list[Any], moments: RunningMoments, largest: Floats) -> None:
    with np.errstate(invalid="ignore", over="ignore"):
        dominated = (largest - moments.mean) ** 2 > _LARGEST_SHARE * moments.squares.diagonal()
    if moments.count >= _FEWEST_TO_JUDGE and dominated.any():
        warn_unreliable(
            f"A few simulations decide the risk of {listing(names[rule] for rule in np.flatnonzero(dominated))}, so "
            "its error is not to be trusted. Raise n, and check that the risk is finite."
        )
