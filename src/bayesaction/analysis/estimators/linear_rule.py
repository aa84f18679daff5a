"""A rule that is linear in the observations, applied to a batch at the speed of one matrix product."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesaction.arrays import Array
from bayesaction.errors import InputError
from bayesaction.kernels.threads import map_threads
from bayesaction.orders import labels_on, refuse_reordered
from bayesaction.posteriors.gaussian.covariance import as_numbers, refuse_non_finite

_SERIAL_PRODUCTS = 1 << 18  # OpenBLAS keeps a product of this many multiplications on one thread.
_CACHED_VALUES = 1 << 16
_THREADED_VALUES = 1 << 20
_FEWEST_ROWS = 512


@dataclass(frozen=True, eq=False)
class LinearRule:
    """The estimate gain·y + offset. Call it on one observation, or on a batch with one in each row."""

    gain: Any
    """Shaped (*θ's shape, *y's shape)."""
    offset: Any
    error_cov: Any
    """The covariance of the error over θ and y. From draws, it is that of the leave-one-out errors."""
    bayes_mse: float
    """The trace of `error_cov`."""
    bayes_mse_mcse: float = 0.0
    y_labels: Array | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        gain: Array,
        offset: Array,
        error_cov: Array,
        theta_shape: tuple[int, ...],
        y_shape: tuple[int, ...],
        y_labels: Array | None,
        mcse: float = 0.0,
    ) -> "LinearRule":
        """From matrices and a vector, dropping the axes of a scalar θ or y."""
        return cls(
            gain.reshape(theta_shape + y_shape)[()],
            offset.reshape(theta_shape)[()],
            error_cov if theta_shape else error_cov[0, 0].real,
            float(np.trace(error_cov).real),
            mcse,
            y_labels if y_shape else None,
        )

    def __call__(self, y: ArrayLike) -> Any:
        theta_shape = np.shape(self.offset)
        rows, batch_shape = as_rows(y, np.shape(self.gain)[len(theta_shape) :], labels=self.y_labels)
        estimates = affine(rows, np.reshape(self.gain, (-1, rows.shape[1])), np.ravel(self.offset))
        return estimates.reshape(batch_shape + theta_shape)[()]


def as_rows(
    y: ArrayLike, y_shape: tuple[int, ...], name: str = "y", labels: Array | None = None
) -> tuple[Array, tuple[int, ...]]:
    """Observations as a matrix with one in each row, and the shape of their batch."""
    values = as_numbers(y, name)
    if y_shape and values.shape[-1:] == y_shape:
        refuse_reordered({"the model's readings": labels, name: labels_on(y, -1)})
        return values.reshape(-1, *y_shape), values.shape[:-1]
    if math.prod(y_shape) == 1:
        return values.reshape(-1, 1), values.shape
    raise InputError(
        f"{name} is shaped {values.shape}, but one {name} has {y_shape[0]} entries. "
        f"Put them on the last axis, with one {name} in each row."
    )


def fill_by_blocks(fill: Callable[[slice], None], rows: int, matrix: Array) -> None:
    """Call `fill` on blocks of rows, each of which it multiplies by a matrix of this size.

    Blocks too small for BLAS to share among its threads go to ours. Nesting the two can cost a hundredfold.
    """
    if stride := _serial_stride(matrix):
        map_threads(fill, [slice(start, start + stride) for start in range(0, rows, stride)])
        return
    stride = max(_THREADED_VALUES // max(matrix.shape), 1)
    for start in range(0, rows, stride):
        fill(slice(start, start + stride))


def _serial_stride(matrix: Array) -> int:
    products = max(matrix.size, 1) * (8 if matrix.dtype.kind == "c" else 1)
    stride = min(_SERIAL_PRODUCTS // products, _CACHED_VALUES // max(matrix.shape))
    return stride if stride >= _FEWEST_ROWS else 0


def affine(rows: Array, matrix: Array, offset: Array) -> Array:
    """rows·matrixᵀ + offset, refusing rows that are not finite."""
    result = np.empty((len(rows), len(matrix)), np.result_type(rows, matrix, offset))
    transposed = np.ascontiguousarray(matrix.T, result.dtype)
    # NumPy adds a short row to each of many rows several times slower than it adds two blocks.
    offsets = np.tile(offset, (min(_serial_stride(transposed), len(rows)) or 1, 1))
    multiply = np.matmul if len(transposed) > 1 else np.dot  # Each is the faster there.

    def fill(block: slice) -> None:
        product = multiply(rows[block], transposed, out=result[block])
        if not np.isfinite(product).all():
            refuse_non_finite(rows, "y")
        product += offsets[: len(product)]

    with np.errstate(invalid="ignore"):
        fill_by_blocks(fill, len(rows), transposed)
    return result
