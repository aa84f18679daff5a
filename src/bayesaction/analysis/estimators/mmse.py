"""The posterior mean of any model whose likelihood can be evaluated."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesaction.adapters.closed_form import prepare_closed_form
from bayesaction.adapters.convert import to_samples
from bayesaction.adapters.prepare import prepare
from bayesaction.arrays import Array, Floats
from bayesaction.errors import CellError, InputError, listing, warn_unreliable
from bayesaction.kernels.threads import map_threads
from bayesaction.losses.base import Loss
from bayesaction.losses.squared import Squared
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.distributions.normal import normal
from bayesaction.posteriors.distributions.shape import Tilted
from bayesaction.posteriors.distributions.univariate import Univariate
from bayesaction.posteriors.gaussian.marginals import Marginals
from bayesaction.posteriors.points import Points
from bayesaction.posteriors.weights import effective_size
from bayesaction.uncertainty.doubts import FEWEST_EFFECTIVE_DRAWS

LogLikelihood = Callable[[Any, Any], Any]

_BLOCK_VALUES = 1 << 16
_TOLERATED_SHARE = 0.01  # Of a batch's observations. A few always lie where the prior is thin.
_FEWEST_EVER = 4


class _WholeVector(Squared):
    event_ndim = 1

    def __str__(self) -> str:
        return "With several entries, the prior"


def mmse(prior: Any, log_likelihood: LogLikelihood) -> "PosteriorMean":
    """The rule y → E[θ | y], which has the least Bayes MSE of all.

    A `prior` that is a distribution of one number is integrated adaptively; draws and grids are reweighted.
    ``log_likelihood(theta, y)`` gets `theta` shaped (points, 1 or observations, *θ's shape) and `y` shaped
    (observations, *y's shape), and returns (points, observations), up to any term that is free of θ.
    """
    found, shape = _prepared(prior, Squared())
    if len(shape) > 1:
        raise InputError(f"The prior's θ is shaped {shape}. Make it a number or a vector.")
    if shape:
        found, _ = _prepared(prior, _WholeVector())
    if isinstance(found, Marginals) and found.continuous and found.dtype.kind == "f":
        weights, means, deviations = found.mixtures
        found = normal(means.ravel(), deviations.ravel()) if weights.size == 1 else found
    return PosteriorMean(found, log_likelihood)


def _prepared(prior: Any, loss: Loss) -> tuple[Posterior, tuple[int, ...]]:
    if closed_form := prepare_closed_form(prior, loss, None):
        prepared = closed_form[0]
    elif len(variables := to_samples(prior).select(None, None)) > 1:
        names = listing(each.labels.name for each in variables)
        raise InputError(f"The prior has the variables {names}. Pass one array, with a draw of θ in each row.")
    else:
        prepared = prepare(variables[0], loss)
    if prepared.posterior.categories is not None:
        raise InputError("The prior holds labels, which have no mean. Pass numbers.")
    return prepared.posterior, prepared.whole.shape


class PosteriorMean:
    """Call it on one observation, or on a batch with one in each row."""

    def __init__(self, prior: Posterior, log_likelihood: LogLikelihood) -> None:
        self._log_likelihood, self._approximate = log_likelihood, prior.continuous or prior.sampling is not None
        if isinstance(prior, Univariate):
            self._prior: Univariate | Points = prior
            return
        points = prior.as_points()
        self._prior = Points(points.tile.theta.copy(), points.tile.weights, points.sampling)

    def posterior(self, y: ArrayLike) -> Posterior:
        """The posterior of each observation, for `decide`."""
        (rows, batch_shape), prior = self._rows(y), self._prior
        found: Any
        if isinstance(prior, Univariate):
            found = Univariate(_Observed(prior, self._logs, rows), prior.location, prior.scale)
        else:
            values = np.broadcast_to(prior.values, (prior.size, len(rows), *prior.event_shape))
            found = _Reweighted(values, np.ascontiguousarray(self._weights(prior, rows)), prior.sampling)
        found.cell_shape = batch_shape
        return found  # type: ignore[no-any-return]

    def __call__(self, y: ArrayLike) -> Any:
        (rows, batch_shape), prior = self._rows(y), self._prior
        if isinstance(prior, Points):
            means = self._weighted_means(prior, rows)
        else:
            try:
                means = self.posterior(rows).expect(np.positive)
            except CellError as error:
                raise error.named(f"θ given y = {rows[error.cell]}") from None
        return means if batch_shape else means[0]

    def _rows(self, y: ArrayLike) -> tuple[Array, tuple[int, ...]]:
        """One observation in each row, and the batch's shape. Only the likelihood can tell a vector from a batch."""
        values, prior = np.array(y), self._prior
        if not values.size:
            raise InputError("y is empty. Give at least one observation.")
        point = np.asarray(prior.values)[:1] if isinstance(prior, Points) else prior.quantile(0.5).low[np.newaxis]
        with np.errstate(all="ignore"):
            single = not values.ndim or np.size(self._log_likelihood(point.copy(), values)) == 1 < len(values)
        return (values[np.newaxis], ()) if single else (values, values.shape[:1])

    def _weighted_means(self, prior: Points, rows: Array) -> Array:
        stride, values = max(_BLOCK_VALUES // prior.size, 1), np.asarray(prior.values)[:, 0].T.copy()

        def means_and_sizes(start: int) -> tuple[Array, Floats]:
            weights = self._weights(prior, rows[start : start + stride])
            return (np.einsum("op,...p->...o", weights, values) / weights.sum(axis=1)).T, effective_size(weights)

        means, sizes = map(np.concatenate, zip(*map_threads(means_and_sizes, range(0, len(rows), stride)), strict=True))
        few = min(FEWEST_EFFECTIVE_DRAWS, prior.size / 10) if prior.sampling else 0
        if self._approximate and (np.mean(sizes < few) > _TOLERATED_SHARE or sizes.min() < _FEWEST_EVER):
            # No counts, so that Python shows it once for all the batches of a simulation.
            warn_unreliable(
                f"The weights have collapsed: for some observations, only a few of the prior's {prior.size:,} points "
                "count. Pass more of them, or for a scalar θ pass the prior as a distribution."
            )
        return means

    def _weights(self, prior: Points, rows: Array) -> Floats:
        """Shaped (observations, points)."""
        logs = np.array(self._logs(np.asarray(prior.values), rows).T, order="C")
        if prior.weights is not None:
            with np.errstate(divide="ignore", invalid="ignore"):
                logs = np.where(prior.weights > 0, logs + np.log(prior.weights), -np.inf)
        largest = logs.max(axis=1, keepdims=True)
        if not (finite := np.isfinite(largest[:, 0])).all():
            row = finite.argmin()
            raise InputError(
                f"The greatest log likelihood of y = {rows[row]} over the prior's points is {largest[row, 0]}. "
                "It must be finite at some of them, and finite or -inf at the rest."
            )
        logs -= largest
        return np.exp(logs, out=logs)

    def _logs(self, theta: Array, rows: Array) -> Floats:
        theta = theta.view()
        theta.flags.writeable = False
        with np.errstate(all="ignore"):
            logs = np.asarray(self._log_likelihood(theta, rows), np.float64)
        if logs.shape != (len(theta), len(rows)):
            raise InputError(
                f"Given theta shaped {theta.shape} and y shaped {rows.shape}, log_likelihood returned {logs.shape}, "
                f"not {(len(theta), len(rows))}. Let the two broadcast, and sum over the entries of an observation."
            )
        return logs


class _Observed(Tilted):
    """A prior's shape times the likelihood of one observation in each cell."""

    divisible = True

    def __init__(self, prior: Univariate, logs: Callable[[Floats, Array], Floats], rows: Array) -> None:
        super().__init__(prior.shape, len(rows), lambda points: logs(prior.location + prior.scale * points, rows))
        self._prior, self._logs, self._rows = prior, logs, rows

    def take_cells(self, cells: slice) -> "_Observed":
        return _Observed(self._prior, self._logs, self._rows[cells])


class _Reweighted(Points):
    def marginals(self) -> Points:
        """Each entry of a vector as a cell."""
        assert self.weights is not None
        values = np.asarray(self.values).reshape(self.size, -1)
        return Points(values, self.weights.repeat(self.event_shape[0], axis=0), self.sampling)
