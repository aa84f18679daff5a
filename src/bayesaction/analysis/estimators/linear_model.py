"""y = H·θ + Gaussian noise, with a Gaussian or Gaussian-mixture prior."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesaction.analysis.estimators.conditioning import Update, condition, split_readings
from bayesaction.analysis.estimators.evidence import Evidence
from bayesaction.analysis.estimators.linear_rule import LinearRule, affine, as_rows
from bayesaction.arrays import Array
from bayesaction.errors import InputError, InputTypeError
from bayesaction.orders import labels_on, refuse_reordered
from bayesaction.posteriors.gaussian.components import Components, standard_normal
from bayesaction.posteriors.gaussian.covariance import (
    Spectrum,
    adjoint,
    as_finite,
    as_numbers,
    as_variances,
    refuse_non_finite,
    spectrum,
)
from bayesaction.posteriors.gaussian.family import GaussianMixture

Seed = int | np.random.Generator | None


class LinearModel:
    """y = H·θ + noise, where the noise is Gaussian with mean 0 and independent of θ.

    `H` is a matrix with a row for each reading. A number multiplies θ; a 1-D `H` is several readings of a
    scalar θ, or one reading of a vector. A scalar `prior` beside a matrix holds for each entry of θ
    independently. `noise_cov` is a matrix, or the variance of all or of each of the readings; it may be
    singular. If anything is complex, the prior's components and the noise are circularly symmetric.
    """

    def __init__(self, H: ArrayLike, prior: GaussianMixture, noise_cov: ArrayLike) -> None:
        if not isinstance(prior, GaussianMixture):
            raise InputTypeError(
                f"The prior must be a Gaussian or a GaussianMixture, not {type(prior).__name__}. "
                "For any other prior, use mmse() and lmmse() on its draws."
            )
        given = as_finite(H, "H")
        self._y_labels = labels_on(H, 0)
        refuse_reordered({"H's rows": self._y_labels, "noise_cov": labels_on(noise_cov, 0)})
        refuse_reordered({"H's columns": labels_on(H, -1), "the prior": prior.labels})
        prior = _vector_or_scalar(prior, given)
        self._design, self.y_shape = _design_matrix(given, prior.event_shape)
        self._noise = _checked_noise(noise_cov, len(self._design))
        weights, means, roots = prior.components
        self._dtype = np.result_type(given, means, as_numbers(noise_cov, "noise_cov"))
        self.prior = prior.of(Components(weights, means.astype(self._dtype), roots), (), prior.event_shape)
        self.theta_shape = prior.event_shape
        self._readings = split_readings(self._design, self._noise)

    def posterior(self, y: ArrayLike) -> Any:
        """The exact posterior, of the prior's class, for one observation or for a batch with one in each row."""
        rows, batch_shape = as_rows(y, self.y_shape, labels=self._y_labels)
        if rows.dtype.kind == "c" and self._dtype.kind != "c":
            raise InputError("y is complex, but the model is real. Make H, the prior or noise_cov complex.")
        gains, offsets, roots = self._posterior_form
        if gains.any():
            means = affine(rows, gains, offsets).reshape(len(rows), *roots.shape[1:3])
        else:  # Atoms stay where they are.
            refuse_non_finite(rows, "y")
            means = np.broadcast_to(self.prior.components.means, (len(rows), *roots.shape[1:3]))
        return self.prior.of(Components(self._evidence.weights(rows), means, roots), batch_shape, self.theta_shape)

    def lmmse(self) -> LinearRule:
        """The linear rule of least Bayes MSE. It depends on the prior's mean and covariance alone."""
        prior = self.prior.components
        if prior.means.shape[1] == 1:
            update = self._updates[0]
        else:
            update = condition(spectrum(prior.covariance()[0], "The prior's covariance").root(), *self._readings)
        offset = self._offset(update, prior.mean()[0])
        error_cov = update.root @ adjoint(update.root)
        return LinearRule.of(update.gain.copy(), offset, error_cov, self.theta_shape, self.y_shape, self._y_labels)

    def simulate(self, n: int, seed: Seed = None) -> tuple[Array, Array]:
        """`n` independent pairs: θ from the prior, and y given that θ."""
        generator = np.random.default_rng(seed)
        theta = self.prior.sample(n, generator)
        return theta, self.observe(theta, generator)

    def observe(self, theta: ArrayLike, seed: Seed = None) -> Array:
        """One simulated y for each θ of a batch."""
        rows, batch_shape = as_rows(as_finite(theta, "theta"), self.theta_shape, "theta")
        noise = standard_normal((len(rows), len(self._design)), self._dtype.kind == "c", np.random.default_rng(seed))
        noise = noise @ self._noise.root().T if isinstance(self._noise, Spectrum) else noise * np.sqrt(self._noise)
        y: Array = rows @ self._design.T + noise
        return y.reshape(batch_shape + self.y_shape)

    @cached_property
    def _updates(self) -> list[Update]:
        """One for each component. Those with one covariance, such as a constellation's points, share the work."""
        roots = self.prior.components.roots[0]
        distinct = {root.tobytes(): root for root in roots}
        updates = {key: condition(root, *self._readings) for key, root in distinct.items()}
        return [updates[root.tobytes()] for root in roots]

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self._design, self.prior.components, self._updates)

    @cached_property
    def _posterior_form(self) -> tuple[Array, Array, Array]:
        """The gains and offsets that give all the components' means at once, and their covariances' roots."""
        means = self.prior.components.means[0]
        roots = np.zeros((1, *means.shape, means.shape[1]), self._dtype)
        for root, update in zip(roots[0], self._updates, strict=True):
            uncertain = update.root[:, update.root.any(axis=0)]
            root[:, : uncertain.shape[1]] = uncertain
        offsets = np.concatenate(list(map(self._offset, self._updates, means)))
        return np.vstack([update.gain for update in self._updates]), offsets, roots

    def _offset(self, update: Update, mean: Array) -> Array:
        offset: Array = mean - update.gain @ (self._design @ mean)
        return offset

    def __repr__(self) -> str:
        return f"LinearModel(H shaped {self.y_shape + self.theta_shape}, prior={self.prior})"


def _vector_or_scalar(prior: GaussianMixture, design: Array) -> GaussianMixture:
    if len(prior.batch_shape + prior.event_shape) > 1:
        raise InputError(f"The prior is a batch shaped {prior.batch_shape}. A model has one prior for one θ.")
    if prior.batch_shape:
        return prior.as_vector(*prior.batch_shape)
    if not prior.event_shape and design.ndim == 2 and design.shape[1] > 1:
        return prior.as_vector(design.shape[1])
    return prior


def _design_matrix(given: Array, theta_shape: tuple[int, ...]) -> tuple[Array, tuple[int, ...]]:
    """H as a matrix, and the shape of one observation."""
    (entries,) = theta_shape or (1,)
    if given.ndim == 0:
        return given * np.eye(entries), theta_shape
    if given.ndim == 1 and not theta_shape:
        return given[:, None], given.shape
    if given.ndim > 2 or given.shape[-1] != entries:
        raise InputError(
            f"H is shaped {given.shape}, but the prior gives θ {entries} {'entries' if entries > 1 else 'entry'}. "
            "H needs a row for each reading and a column for each entry of θ."
        )
    return given.reshape(-1, entries), given.shape[:-1]


def _checked_noise(noise_cov: ArrayLike, readings: int) -> Spectrum | Array:
    """A spectrum, or just the variances if the noises are independent, which spares a decomposition."""
    noise = as_finite(noise_cov, "noise_cov")
    if noise.shape not in ((), (readings,), (readings, readings)):
        raise InputError(
            f"noise_cov is shaped {noise.shape}, but H gives {readings} reading{'s' * (readings > 1)}. "
            f"Give one variance, one for each reading, or a {readings} × {readings} matrix."
        )
    if noise.ndim == 2 and np.count_nonzero(noise) > np.count_nonzero(noise.diagonal()):
        return spectrum(noise_cov, "noise_cov")
    return np.broadcast_to(as_variances(noise.diagonal() if noise.ndim == 2 else noise, "noise_cov"), readings)
