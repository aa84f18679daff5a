"""Checks covariance matrices and takes their square roots, whatever the units of each entry."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.errors import InputError, InputTypeError

ROUNDING = 8 * float(np.finfo(np.float64).eps)
"""A sum this small beside its terms is zero."""
_FORGIVEN = 1e-8  # Asymmetry and negative eigenvalues of this size, in a correlation matrix, are rounding.
_FORGIVEN_IN_SINGLE_PRECISION = 1e-5


class Spectrum(NamedTuple):
    """A covariance as D·axes·diag(variances)·axesᴴ·D, where D = diag(scales). The zero variances come last."""

    scales: Floats
    axes: Array
    variances: Floats

    def root(self) -> Array:
        """L such that L·Lᴴ is the covariance. Its rank is the number of its leading columns that are not zero."""
        root: Array = self.scales[..., :, None] * self.axes * np.sqrt(self.variances)[..., None, :]
        return root


def as_numbers(values: ArrayLike, name: str) -> Array:
    """The values as float64 or complex128, copied only if need be. A masked value is NaN."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufcO" or values is None:
            raise TypeError
        array = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64, copy=False)
        return np.where(values.mask, np.nan, array) if isinstance(values, np.ma.MaskedArray) else array
    except (TypeError, ValueError):
        raise InputTypeError(f"{name} must be a number, or an array of numbers with rows of one length.") from None


def as_finite(values: ArrayLike, name: str) -> Array:
    """A checked copy."""
    array = as_numbers(values, name).copy()
    if array.size == 0:
        raise InputError(f"{name} is empty. Give at least one number.")
    refuse_non_finite(array, name)
    return array


def refuse_non_finite(array: Array, name: str) -> None:
    if not (finite := np.isfinite(array)).all():
        raise InputError(f"{name} holds {array[~finite][0]}{_at(~finite)}. Every value must be finite.")


def as_variances(values: ArrayLike, name: str) -> Floats:
    variances = as_finite(values, name)
    if (faulty := (variances.real < 0) | (np.abs(variances.imag) > _FORGIVEN * variances.real)).any():
        raise InputError(
            f"{name} is not positive semi-definite: it has the variance {variances[faulty][0]:g}{_at(faulty)}. "
            "A variance must be real, and 0 or more."
        )
    return variances.real


def spectrum(cov: ArrayLike, name: str) -> Spectrum:
    """Decompose the matrices on the last two axes, as correlations, so that no entry's scale hides another's."""
    matrices = as_finite(cov, name)
    single = np.asarray(cov).dtype in (np.float32, np.complex64)
    forgiven = _FORGIVEN_IN_SINGLE_PRECISION if single else _FORGIVEN
    deviations = np.sqrt(as_variances(matrices.diagonal(axis1=-2, axis2=-1), name))
    bound = deviations[..., :, None] * deviations[..., None, :]
    if (faulty := np.abs(matrices - adjoint(matrices)) > forgiven * bound).any():
        kind = "Hermitian" if matrices.dtype.kind == "c" else "symmetric"
        raise InputError(
            f"{name} is not {kind}: its entry{_at(faulty)} does not match the one across the diagonal. "
            "Pass the covariance itself, not a factor of it."
        )
    correlations = np.divide(matrices + adjoint(matrices), 2 * bound, out=np.zeros_like(matrices), where=bound > 0)
    variances, axes = np.linalg.eigh(correlations)
    variances, axes = variances[..., ::-1], axes[..., ::-1]
    excessive = (np.abs(matrices) > 2 * bound).any(axis=(-2, -1))
    if (faulty := excessive | (variances[..., -1] < -forgiven * variances[..., 0])).any():
        raise InputError(
            f"{name}{_at(faulty)} is not positive semi-definite: some combination of its entries would have a "
            "negative variance. Check that its covariances are not too large for its variances."
        )
    # A negative eigenvalue shows how much rounding the matrix has suffered.
    noise = np.maximum(ROUNDING * variances[..., :1], -2 * variances[..., -1:])
    variances = np.where(variances > noise, variances, 0.0)
    spurious = (np.abs(axes) < ROUNDING) | ((deviations == 0)[..., :, None] & (variances > 0)[..., None, :])
    return Spectrum(np.where(deviations > 0, deviations, 1.0), np.where(spurious, 0, axes), variances)


def adjoint(matrices: Array) -> Array:
    return matrices.conj().swapaxes(-1, -2)


def squared_modulus(values: Array) -> Floats:
    squares: Floats = values.real**2 + values.imag**2 if values.dtype.kind == "c" else values**2
    return squares


def _at(faulty: Mask) -> str:
    return f" at {np.argwhere(faulty)[0].tolist()}" if faulty.ndim else ""
