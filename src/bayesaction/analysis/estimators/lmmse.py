"""The linear rule of least mean squared error, from joint draws or from moments."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bayesaction.analysis.estimators.conditioning import condition, split_readings
from bayesaction.analysis.estimators.linear_rule import LinearRule
from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError, warn_unreliable
from bayesaction.orders import labels_on, refuse_reordered
from bayesaction.posteriors.gaussian.covariance import (
    ROUNDING,
    adjoint,
    as_finite,
    as_numbers,
    refuse_non_finite,
    spectrum,
    squared_modulus,
)
from bayesaction.posteriors.weights import effective_size, from_log_weights, from_weights
from bayesaction.uncertainty.doubts import FEWEST_EFFECTIVE_DRAWS

_FULL_LEVERAGE = 1 - 1e-9


def lmmse(
    theta: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None, log_weights: ArrayLike | None = None
) -> LinearRule:
    """The LMMSE rule from independent joint draws of θ and y, one pair in each row.

    Its `error_cov` and `bayes_mse` come from leave-one-out errors, so they describe the fitted rule on new data.
    Where entries of y are collinear, the gain is shared among them.
    """
    (targets, theta_shape), (readings, y_shape) = _table(theta, "theta"), _table(y, "y")
    if len(targets) != len(readings):
        raise InputError(f"theta has {len(targets)} rows and y has {len(readings)}. Give one pair in each row.")
    paired = {"theta's rows": theta, "y's rows": y, "the weights": weights, "the log weights": log_weights}
    refuse_reordered({name: labels_on(each, 0) for name, each in paired.items()})
    shares = _shares(weights, log_weights, len(targets))
    if not shares.all():
        targets, readings, shares = targets[shares > 0], readings[shares > 0], shares[shares > 0]
    refuse_non_finite(targets, "theta")
    refuse_non_finite(readings, "y")

    (theta_mean, targets), (y_mean, readings) = _centred(targets, shares), _centred(readings, shares)
    basis, inverse = _orthonormalised(readings, y_mean)
    coordinates = adjoint(basis) @ targets
    leverages = shares + np.einsum("ij,ij->i", basis, basis.conj()).real
    if leverages.max() > _FULL_LEVERAGE:
        raise InputError(
            f"These {len(shares):,} draws cannot both fit the rule and measure its error: one of them alone settles "
            "part of the gain. Pass more draws, or more even weights, or drop entries of y that hardly ever vary."
        )
    errors = (targets - basis @ coordinates) / (1 - leverages[:, None])
    error_cov = errors.T @ errors.conj()
    mcse = np.linalg.norm(squared_modulus(errors).sum(axis=1) - shares * np.trace(error_cov).real)
    gain = (inverse @ coordinates).T
    return LinearRule.of(
        gain, theta_mean - gain @ y_mean, error_cov, theta_shape, y_shape, labels_on(y, -1), float(mcse)
    )


def lmmse_from_moments(
    *, theta_mean: ArrayLike, theta_cov: ArrayLike, y_mean: ArrayLike, y_cov: ArrayLike, cross_cov: ArrayLike
) -> LinearRule:
    """The LMMSE rule from means and covariances. `cross_cov` has a row for each entry of θ."""
    theta_centre, y_centre = as_finite(theta_mean, "theta_mean"), as_finite(y_mean, "y_mean")
    if max(theta_centre.ndim, y_centre.ndim) > 1:
        raise InputError("theta_mean and y_mean must each be a number or a vector.")
    entries, readings = theta_centre.size, y_centre.size
    for name, mean, cov, axis in (("theta", theta_mean, theta_cov, 0), ("y", y_mean, y_cov, -1)):
        crossed = labels_on(cross_cov, axis)
        refuse_reordered({f"{name}_mean": labels_on(mean, 0), f"{name}_cov": labels_on(cov, 0), "cross_cov": crossed})
    of_theta, of_y = _block(theta_cov, "theta_cov", entries, entries), _block(y_cov, "y_cov", readings, readings)
    spectrum(of_theta, "theta_cov")
    spectrum(of_y, "y_cov")
    cross = _block(cross_cov, "cross_cov", entries, readings)
    joint = spectrum(np.block([[of_theta, cross], [adjoint(cross), of_y]]), "The joint covariance, with cross_cov,")
    # The same sum as for the pair (θ, y), of which y is read without noise.
    update = condition(joint.root(), *split_readings(np.eye(entries + readings)[entries:], np.zeros(readings)))
    gain, root = update.gain[:entries], update.root[:entries]
    offset = theta_centre.ravel() - gain @ y_centre.ravel()
    return LinearRule.of(gain, offset, root @ adjoint(root), theta_centre.shape, y_centre.shape, labels_on(y_mean, 0))


def _block(values: ArrayLike, name: str, rows: int, columns: int) -> Array:
    block = as_finite(values, name)
    if block.shape != (rows, columns) and not (block.ndim < 2 and block.size == rows * columns == max(rows, columns)):
        raise InputError(f"{name} is shaped {block.shape}, but the means call for a {rows} × {columns} matrix.")
    return np.reshape(values, (rows, columns))  # In its own precision, which says how much rounding to forgive.


def _table(draws: ArrayLike, name: str) -> tuple[Array, tuple[int, ...]]:
    values = as_numbers(draws, name)
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(f"{name} is shaped {values.shape}. Give draws, with a number or a vector in each row.")
    return values.reshape(len(values), -1), values.shape[1:]


def _shares(weights: ArrayLike | None, log_weights: ArrayLike | None, draws: int) -> Floats:
    if weights is not None and log_weights is not None:
        raise InputError("Both weights and log_weights were given. Pass one of them.")
    if (given := weights if log_weights is None else log_weights) is None:
        return np.full(draws, 1 / draws)
    if np.shape(given) != (draws,):
        raise InputError(f"The weights are shaped {np.shape(given)}, but there are {draws} draws. Give one for each.")
    shares = from_weights(given) if log_weights is None else from_log_weights(given)
    if (size := effective_size(shares)) < min(FEWEST_EFFECTIVE_DRAWS, draws / 10):
        warn_unreliable(
            f"The weights have collapsed ({size:.3g} effective of {draws:,} draws). "
            "Draw from a proposal nearer to the joint distribution."
        )
    shares /= shares.sum()
    return shares


def _centred(values: Array, shares: Floats) -> tuple[Array, Array]:
    """The mean, and the deviations from it times the root of each draw's share."""
    first = values[shares.argmax()]
    deviations = np.subtract(values, first, order="F")  # Exact for a constant column.
    shift = shares @ deviations
    deviations -= shift
    deviations *= np.sqrt(shares)[:, None]
    return first + shift, deviations


def _orthonormalised(deviations: Array, mean: Array) -> tuple[Array, Array]:
    """An orthonormal basis of the columns, and the matrix that takes the columns to it."""
    from scipy.linalg import qr

    rotation, triangle = qr(deviations, mode="economic", overwrite_a=True, check_finite=False)
    # Rounding in y is in proportion to its whole size, mean and all.
    sizes = np.hypot(np.linalg.norm(triangle, axis=0), np.abs(mean))
    sizes[sizes == 0] = 1
    left, strengths, right = np.linalg.svd(triangle / sizes, full_matrices=False)
    kept = strengths > 8 * ROUNDING * math.sqrt(len(sizes))
    return rotation @ left[:, kept], adjoint(right[kept]) / strengths[kept] / sizes[:, None]
