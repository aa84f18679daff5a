"""Options that each have a distribution of their own, compared by quadrature."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np

from bayesaction.adapters.closed_form import prepare_closed_form
from bayesaction.adapters.labels import Labels
from bayesaction.analysis.options.comparison import Comparison
from bayesaction.analysis.options.gathering import Options, check_names
from bayesaction.analysis.options.payoff import Payoff
from bayesaction.analysis.options.stacking import stacked
from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError, InputTypeError, listing, suggestion
from bayesaction.losses.squared import Squared
from bayesaction.posteriors.base import Moments, PerCell, Posterior
from bayesaction.posteriors.distributions.normal import normal
from bayesaction.posteriors.distributions.univariate import Univariate
from bayesaction.posteriors.gaussian.marginals import Marginals
from bayesaction.posteriors.points import Points


class IndependentOptions(Posterior):
    """θ is a vector of independent payoffs. `means` is shaped (cells, options)."""

    def __init__(self, arms: Sequence[Posterior], means: Floats, names: Array | None) -> None:
        self.arms, self.means, self.components = arms, means, names
        self.cells, self.event_shape = len(means), (len(arms),)

    def take_cells(self, cells: slice) -> Self:
        return type(self)([arm.take_cells(cells) for arm in self.arms], self.means[cells], self.components)

    def moments(self) -> Moments:
        return Moments(self.means, np.stack([arm.moments().variance for arm in self.arms], axis=1))

    def expect(self, function: Callable[..., Array], *per_cell: Any, kinks: Sequence[PerCell] = ()) -> Array:
        raise self.cannot("an integral over all the options at once")

    def compare(self, payoff: Payoff) -> Comparison:
        """One integral for each option, over its own payoff, of its chance of beating all the others there.

        The best option's regret is not E[max] less its mean, whose digits would cancel. It is summed over the
        rare ways in which that option loses.
        """
        utilities = -payoff.sign * self.means
        top, kinks = utilities.max(axis=1), list(self.means.T)
        integrals = [arm.expect(_outcomes, self, own, payoff, top, kinks=kinks) for own, arm in enumerate(self.arms)]
        p_best, when_best, when_beaten = np.array(integrals).T
        leads = np.arange(len(self.arms)) == utilities.argmax(axis=1, keepdims=True)
        least = np.maximum(np.where(leads, -when_beaten, when_best).sum(axis=1), 0.0)
        exact = np.zeros(self.means.shape)
        regret = least[:, np.newaxis] + (top[:, np.newaxis] - utilities)
        return Comparison(self.means, exact, regret, exact, p_best / p_best.sum(axis=1, keepdims=True), exact)


def _outcomes(theta: Floats, options: IndependentOptions, own: int, payoff: Payoff, top: Floats) -> Floats:
    """At each payoff of one option: its share of the win, and its lead over `top` times that share and the rest."""
    others = [arm for place, arm in enumerate(options.arms) if place != own]
    worse = [_log_worse(arm, theta, payoff.is_utility) for arm in others]
    # Ties are shared as if a uniform number broke them. The chance of winning is a polynomial in that number.
    nodes, weights = np.polynomial.legendre.leggauss(sum(each is not or_level for each, or_level in worse) // 2 + 1)
    share, rest = np.zeros((2, *theta.shape))
    for luck, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        log_wins = sum(
            each if each is or_level else np.logaddexp(each + np.log1p(-luck), or_level + np.log(luck))
            for each, or_level in worse
        )
        share, rest = share + weight * np.exp(log_wins), rest - weight * np.expm1(log_wins)
    lead = -payoff.sign * theta - top
    return np.stack([share, lead * share, lead * rest], axis=-1)


def _log_worse(arm: Posterior, theta: Floats, lower: bool) -> tuple[Floats, Floats]:
    """The log chance that the arm is worse than θ, and that it is no better. Without atoms they are one array."""
    at = _log_tail(arm, theta, upper=not lower)
    if isinstance(arm, Univariate) and arm.continuous and arm.scale.all():
        return at, at
    shift = np.abs(arm.location) if isinstance(arm, Univariate) else 0.0
    before = _log_tail(arm, theta - 2 * np.spacing(np.abs(theta) + shift), upper=not lower)
    return (before, at) if lower else (at, before)


def _log_tail(arm: Posterior, theta: Floats, upper: bool) -> Floats:
    if isinstance(arm, Univariate):
        # Near 1 a log has more digits when it comes from the other tail.
        asked, other = arm.log_tail(theta, upper), arm.log_tail(theta, not upper)
        return np.where(other < asked, np.log1p(-np.exp(other)), asked)
    assert isinstance(arm, Points)
    tails = np.empty(theta.shape)
    for cell, (values, shares) in enumerate(zip(*np.broadcast_arrays(arm.tile.values, arm.tile.shares()), strict=True)):
        order = values.argsort()
        masses = np.r_[shares[order][::-1].cumsum()[::-1], 0] if upper else np.r_[0, shares[order].cumsum()]
        tails[:, cell] = masses[np.searchsorted(values[order], theta[:, cell], side="right")]
    return np.log(np.minimum(tails, 1.0))


def gather_distributions(source: Any, called: str, var: str | Iterable[str] | None) -> Options | None:
    """`None` if the source holds draws."""
    if not isinstance(source, dict):
        return _of_one_batch(source, called)
    wanted = list(source) if var is None else [var] if isinstance(var, str) else list(var)
    found = {name: prepare_closed_form(each, Squared(), None) for name, each in source.items() if name in wanted}
    drawn = [name for name, each in found.items() if not each and not isinstance(source[name], Real)]
    if (drawn or not found) and not any(found.values()):
        return None
    if drawn:
        raise InputTypeError(
            f"Some options are distributions, but {listing(drawn)} holds draws. Draw from the distributions too."
        )
    if strangers := [name for name in wanted if name not in source]:
        raise InputError(f"There is no option {strangers[0]!r}. {suggestion(strangers[0], source)}")
    shapes = {each[0].cells.shape for each in found.values() if each} - {()}
    if len(shapes) > 1:
        raise InputError(f"The distributions are shaped {listing(shapes)}. Give every option the same cells.")
    arms = {name: each[0].posterior if (each := found[name]) else normal(float(source[name]), 0.0) for name in wanted}
    return _options(arms, Labels(called, shapes.pop() if shapes else ()), apart=True)


def _of_one_batch(source: Any, called: str) -> Options | None:
    """A distribution with a vector of parameters has an option for each entry."""
    if not (found := prepare_closed_form(source, Squared(), None)):
        return None
    batch = found[0].posterior
    if not type(source).__module__.startswith("scipy") or hasattr(source, "dim") or len(found[0].cells.shape) != 1:
        raise InputTypeError(
            "Pass a dict with a distribution for each option. If the options are correlated, pass joint draws."
        )
    return _options(
        {each: batch.take_cells(slice(each, each + 1)) for each in range(batch.cells)}, Labels(called), False
    )


def _options(arms: dict[Any, Posterior], cells: Labels, apart: bool) -> Options:
    names, means = np.fromiter(arms, object, len(arms)), np.empty((cells.size, len(arms)))
    check_names(names)
    for place, (name, arm) in enumerate(arms.items()):
        if isinstance(arm, Marginals) and arm.dtype.kind == "f" and arm.mixtures.weights.shape[1] == 1:
            mean, variance = arm.moments()
            arm = arms[name] = normal(mean, np.sqrt(variance))
        if isinstance(arm, Univariate) and arm.cells < cells.size:
            arm = arms[name] = Univariate(arm.shape, np.full(cells.size, arm.location), arm.scale)
        if not isinstance(arm, Univariate | Points) or arm.categories is not None or arm.cells != cells.size:
            raise InputTypeError(f"{name!r} is a kind of distribution that cannot be compared. Pass draws.")
        means[:, place] = arm.moments().mean
        if not np.isfinite(means[:, place]).all():
            raise InputError(f"{name!r} has no finite mean, so it cannot be compared. Check its parameters.")
    posterior = IndependentOptions(list(arms.values()), means, names)
    return Options(stacked(posterior, cells, names, False), "dict" if apart else "array", apart, [])
