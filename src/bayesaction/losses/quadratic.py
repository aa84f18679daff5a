"""Squared error of a vector, with a weight for each pair of components."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.arrays import Array
from bayesaction.errors import InputError
from bayesaction.losses.base import Align, Loss, signed_error
from bayesaction.losses.matrices import Matrix, checked_matrix, positions_of
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points

_NAME = "Quadratic's matrix"
_ROUNDING = 1e-8  # In the eigenvalues of the matrix scaled to a unit diagonal.


@dataclass(frozen=True, eq=False)
class Quadratic(Loss):
    """Squared error of a vector, weighted by a matrix.

    Formula: eᵀ·matrix·e, where e = action - θ.
    Domain: θ a real vector, on the last axis; the matrix positive semi-definite.
    Bayes action: the mean, whatever the matrix. A singular matrix makes other actions as good.
    """

    matrix: Any

    event_ndim = 1
    convex = True

    def __post_init__(self) -> None:
        numbers, rows, columns = checked_matrix(self.matrix, _NAME)
        if numbers.shape[0] != numbers.shape[1]:
            raise InputError(f"{_NAME} is shaped {numbers.shape}. Give a square one.")
        if rows is not None and columns is not None:
            numbers = numbers[:, positions_of(rows, columns, f"{_NAME} has a row {{label}} but no such column.")]
        scales = np.sqrt(np.abs(numbers.diagonal()))
        scales = np.where(scales > 0, scales, 1.0)
        if np.linalg.eigvalsh((numbers + numbers.T) / scales / scales[:, np.newaxis])[0] < -_ROUNDING:
            raise InputError(f"{_NAME} rewards some errors, so no action is best. Make it positive semi-definite.")
        object.__setattr__(self, "matrix", Matrix(numbers, columns if rows is None else rows))

    def __call__(self, theta: Any, action: Any) -> Array:
        error = signed_error(theta, action)
        loss: Array = np.maximum(np.einsum("...i,...i->...", np.tensordot(error, self.matrix.numbers, 1), error), 0)
        return loss

    def bind(self, posterior: Posterior, align: Align) -> Loss:
        order = self.matrix.rows_for(posterior.components, posterior.event_shape[0], _NAME, "components of θ")
        return super().bind(posterior, align).changed(matrix=Matrix(self.matrix.numbers[np.ix_(order, order)]))

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(self._optimum, posterior)

    def _optimum(self, posterior: Posterior) -> Optimum:
        mean = posterior.moments().mean
        return Optimum(mean, self.risk(posterior, mean))

    def influences(self, points: Points, optimum: Optimum) -> Iterable[Array]:
        return np.moveaxis(points.tile.theta, -1, 0)
