"""`Gaussian` and `GaussianMixture`, as users write them."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bayesaction.arrays import Array
from bayesaction.errors import InputError
from bayesaction.orders import labels_on, refuse_reordered
from bayesaction.posteriors.gaussian.components import Components
from bayesaction.posteriors.gaussian.covariance import as_finite, as_numbers, as_variances, spectrum
from bayesaction.posteriors.weights import from_weights

MOST_ENTRIES = 10_000
MOST_COMBINATIONS = 4096


class GaussianMixture:
    """A mixture of Gaussians, or a batch of mixtures. A component with zero covariance is an atom.

    `weights` is shaped (*batch, components), at any scale. For a scalar θ, `means` and the variances `covs`
    broadcast to that shape. For a vector, `means` has one more axis at the end, and `covs` is either matrices
    on its last two axes or, with fewer than two axes, each component's variance in every direction.
    With a complex mean or covariance, every component is circularly symmetric.
    """

    components: Components
    batch_shape: tuple[int, ...]
    event_shape: tuple[int, ...]
    """() for a scalar θ, else the length of the vector."""
    labels: Array | None = None
    """Those of the last axis of a Gaussian's mean, if it had any."""

    def __init__(self, weights: ArrayLike, means: ArrayLike, covs: ArrayLike) -> None:
        shares = np.atleast_1d(as_finite(weights, "weights"))
        if shares.dtype.kind == "c" or shares.min() < 0:
            raise InputError("The weights of a mixture must be real, and not negative.")
        shares = from_weights(shares)
        refuse_reordered({"weights": labels_on(weights, -1), "means": labels_on(means, 0), "covs": labels_on(covs, 0)})
        centres, spreads = as_finite(means, "means"), as_numbers(covs, "covs")
        event = centres.shape[-1:] if centres.ndim > shares.ndim else ()
        if event and spreads.ndim > 1:
            roots = _matrix_roots(covs, "covs", centres.shape, "means")
        else:
            roots = np.sqrt(as_variances(covs, "covs"))[..., None, None] * np.eye(*event or (1,))
        leading = (shares.shape, centres.shape[: centres.ndim - len(event)], roots.shape[:-2])
        if not _broadcast(*leading) or (leading[1][-1:] or shares.shape[-1:]) != shares.shape[-1:]:
            raise _misfit(shares, centres, spreads)
        if (shape := np.broadcast_shapes(*leading))[-1] != shares.shape[-1]:
            raise _misfit(shares, centres, spreads)
        centres = centres.astype(np.result_type(centres, spreads), copy=False)
        self._assemble(shares / shares.sum(axis=-1, keepdims=True), centres, roots, shape, event)

    def _assemble(
        self, weights: Array, means: Array, roots: Array, shape: tuple[int, ...], event: tuple[int, ...]
    ) -> None:
        """`shape` is (*batch, components), to which the other arrays broadcast."""

        def flat(array: Array, tail: tuple[int, ...]) -> Array:
            shared = math.prod(array.shape[: -len(tail)]) == 1
            return np.broadcast_to(array, (*[1 if shared else size for size in shape[:-1]], *tail)).reshape(-1, *tail)

        count, entries = shape[-1], math.prod(event)
        means = np.broadcast_to(means, (*shape, *event)).reshape(-1, count, entries)
        self.components = Components(flat(weights, (count,)), means, flat(roots, (count, entries, entries)))
        self.batch_shape, self.event_shape = shape[:-1], event

    @classmethod
    def of(cls, components: Components, batch_shape: tuple[int, ...], event_shape: tuple[int, ...]) -> Self:
        """From arrays that need no checking."""
        made = cls.__new__(cls)
        made.components, made.batch_shape, made.event_shape = components, batch_shape, event_shape
        return made

    @property
    def weights(self) -> Any:
        """The probability of each component."""
        return self._shaped(self.components.weights, self._count)

    @property
    def means(self) -> Any:
        return self._shaped(self.components.means, self._count + self.event_shape)

    @property
    def covs(self) -> Any:
        return self._spread(self.components.covariances(), self._count)

    @property
    def mean(self) -> Any:
        """The mean of the whole distribution: for a posterior, the MMSE estimate."""
        return self._shaped(self.components.mean(), self.event_shape)

    @property
    def cov(self) -> Any:
        """The covariance of the whole distribution: for a scalar θ, its variance."""
        return self._spread(self.components.covariance(), ())

    def sample(self, draws: int, seed: int | np.random.Generator | None = None) -> Array:
        """Independent draws, on the first axis."""
        drawn = self.components.sample(draws, np.random.default_rng(seed))
        return drawn.reshape(draws, *self.batch_shape, *self.event_shape)

    def as_vector(self, entries: int) -> Self:
        """Scalars as the independent entries of a vector: the batch's last axis, or copies of a single one."""
        count = self.components.means.shape[1]
        if entries > MOST_ENTRIES:
            raise InputError(
                f"A vector of {entries:,} entries needs a matrix of that size squared, and the limit is "
                f"{MOST_ENTRIES:,}. If the entries are unrelated, treat them as a batch of scalars."
            )
        if count**entries > MOST_COMBINATIONS:
            raise InputError(
                f"A vector of {entries} entries, each a mixture of {count}, has {count}^{entries} components, and "
                f"the limit is {MOST_COMBINATIONS:,}. Use fewer entries, or list the components that matter."
            )
        choices = np.arange(count**entries)[:, None] // count ** np.arange(entries)[::-1] % count

        def combined(array: Array) -> Array:
            """(1 or scalars, count) to (1 or vectors, combinations, entries)."""
            rows = array.reshape(-1, 1 if len(array) == 1 else entries, count)
            return rows[:, np.arange(entries) % rows.shape[1], choices]

        weights, means, deviations = map(combined, self.components)
        order = np.argsort(deviations == 0, axis=-1, kind="stable")
        roots = deviations[..., None] * (order[..., None, :] == np.arange(entries)[:, None])
        return self.of(Components(weights.prod(axis=-1), means, roots), self.batch_shape[:-1], (entries,))

    @property
    def _count(self) -> tuple[int, ...]:
        return self.components.means.shape[1:2]

    def _spread(self, covariances: Array, leading: tuple[int, ...]) -> Any:
        return self._shaped(covariances if self.event_shape else covariances.real, leading + 2 * self.event_shape)

    def _shaped(self, values: Array, tail: tuple[int, ...]) -> Any:
        """A view that cannot be written to."""
        whole = np.broadcast_to(values, (len(self.components.means), *values.shape[1:]))
        return whole.reshape(self.batch_shape + tail)[()]

    def __repr__(self) -> str:
        shown = ("mean", "cov") if isinstance(self, Gaussian) else ("weights", "means", "covs")
        with np.printoptions(threshold=24, edgeitems=2, precision=6):
            fields = [
                f"{name}={' '.join(np.array2string(getattr(self, name), separator=', ').split())}" for name in shown
            ]
        return f"{type(self).__name__}({', '.join(fields)})"


class Gaussian(GaussianMixture):
    """A Gaussian, or a batch of them. The covariance may be singular, or zero.

    A `cov` with two or more axes holds covariance matrices, for the vectors on the last axis of `mean`.
    Otherwise it holds variances, and every entry of `mean` is an independent scalar.
    With a complex mean or covariance, the distribution is circularly symmetric.
    """

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        centre, spread = as_finite(mean, "mean"), as_numbers(cov, "cov")
        self.labels = labels_on(mean, -1)
        refuse_reordered({"mean": self.labels, "cov": labels_on(cov, -1)})
        event = spread.shape[-1:] if spread.ndim > 1 else ()
        if event:
            centre = centre if centre.ndim else np.full(event, centre)
            roots = _matrix_roots(cov, "cov", centre.shape, "mean")
        else:
            roots = np.sqrt(as_variances(cov, "cov"))[..., None, None]
        leading = (centre.shape[: centre.ndim - len(event)], roots.shape[:-2])
        if not _broadcast(*leading):
            raise InputError(
                f"mean is shaped {centre.shape} and cov {spread.shape}, which do not fit. "
                "Give one variance or matrix for all the means, or one for each."
            )
        means = np.expand_dims(centre.astype(np.result_type(centre, spread), copy=False), len(leading[0]))
        self._assemble(np.ones(1), means, roots[..., None, :, :], (*np.broadcast_shapes(*leading), 1), event)


def _matrix_roots(cov: ArrayLike, name: str, mean_shape: tuple[int, ...], mean_name: str) -> Array:
    if np.shape(cov)[-2:] != 2 * mean_shape[-1:]:
        raise InputError(
            f"{name} is shaped {np.shape(cov)}, but the vectors in {mean_name}, shaped {mean_shape}, need "
            f"{mean_shape[-1]} × {mean_shape[-1]} matrices. With two or more axes, {name} holds covariance matrices."
        )
    return spectrum(cov, name).root()


def _broadcast(*shapes: tuple[int, ...]) -> bool:
    try:
        np.broadcast_shapes(*shapes)
    except ValueError:
        return False
    return True


def _misfit(weights: Array, means: Array, covs: Array) -> InputError:
    return InputError(
        f"weights, means and covs are shaped {weights.shape}, {means.shape} and {covs.shape}, which do not fit. "
        f"Give a mean and a variance or matrix for each of the {weights.shape[-1]} weights."
    )
