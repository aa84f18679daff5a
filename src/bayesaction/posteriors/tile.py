"""A few cells' points, checked and laid out for fast loops."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import CellError, refuse_where
from bayesaction.kernels.gather import all_finite, transpose_into
from bayesaction.posteriors.sampling import Sampling

NATIVE_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_TRANSPOSED_BY_KERNEL = (*NATIVE_FLOATS, np.dtype(np.int64))
_EVERY_POINT = slice(None)


@dataclass(slots=True, eq=False)
class Tile:
    """Finite float64 (or complex) `values`, C-ordered and shaped (cells, *event, points). Never write to them.

    `weights` is `None` or shaped (1 or cells, points), and `totals` holds each row's sum.
    """

    values: Array
    weights: Floats | None
    totals: Floats

    @classmethod
    def of(cls, values: Array, weights: Floats | None) -> "Tile":
        return cls(values, weights, np.array([float(values.shape[-1])]) if weights is None else weights.sum(axis=1))

    @property
    def theta(self) -> Array:
        """The values as a loss sees them: (points, cells, *event)."""
        return self.values.transpose(-1, *range(self.values.ndim - 1))

    def rows(self) -> tuple[Array, Floats | None, Floats]:
        """Values, weights and totals with one row for each component of each cell."""
        rows = self.values.reshape(-1, self.values.shape[-1])
        components = len(rows) // len(self.values)
        if components == 1 or self.weights is None or len(self.weights) == 1:
            return rows, self.weights, self.totals
        return rows, self.weights.repeat(components, axis=0), self.totals.repeat(components)

    def in_order(self) -> tuple[Floats, Floats | None]:
        """Each cell's scalar values sorted, and the weights that go with them."""
        if self.weights is None:
            return np.sort(self.values, axis=1), None
        order = self.values.argsort(axis=1)
        return np.take_along_axis(self.values, order, 1), np.take_along_axis(self.weights, order, 1)

    def shares(self) -> Floats:
        """Each point's probability, shaped (1 or cells, points)."""
        weights = np.ones((1, self.values.shape[-1])) if self.weights is None else self.weights
        return weights / self.totals[:, np.newaxis]

    def average(self, terms: Array, points: slice = _EVERY_POINT) -> Array:
        """The weighted mean of (points, cells, ...) terms; or, given `points`, their part of that mean."""
        per_cell = (-1,) + (1,) * (terms.ndim - 2)
        if self.weights is None:
            sums = terms.sum(axis=0, dtype=np.result_type(terms, np.float64))
        else:
            weights = self.weights[:, points].T.reshape(len(terms), *per_cell)
            sums = np.einsum("i...,i...->...", terms, weights)
            if np.isnan(sums).any():  # An infinite term with no weight counts for nothing.
                sums = np.einsum("i...,i...->...", np.where(weights > 0, terms, 0.0), weights)
        mean: Array = sums / self.totals.reshape(per_cell)
        return mean


def make_tile(block: Array, weights: Floats | None, sampling: Sampling | None, omit: bool) -> Tile:
    """Make a tile of a (points, cells, *event) block. Draws that lie side by side already are not copied."""
    values = points_last(block)
    if not all_finite(values.reshape(-1).view(np.float64)):
        finite = np.isfinite(values)
        if not omit:
            position = tuple(np.argwhere(~finite)[0])
            where = sampling.position(position[-1]) if sampling else f"point {position[-1]}"
            found = "missing or NaN" if np.isnan(values[position]) else str(values[position])
            raise CellError(
                f"{{cell}} is {found} at {where}. Fix the draws, or leave out those that are not finite "
                'with nan_policy="omit" (--nan-policy omit).',
                position[0],
            )
        values, weights = _omit(values, finite, weights)
    return Tile.of(values, weights)


def points_last(block: Array) -> Array:
    moved = block.transpose(*range(1, block.ndim), 0)
    columns = math.prod(block.shape[1:])
    if columns > 1 and block.dtype in _TRANSPOSED_BY_KERNEL and abs(block.strides[0]) > block.itemsize:
        values = np.empty(moved.shape)
        transpose_into(block.reshape(len(block), columns), values.reshape(columns, len(block)))
        return values
    return np.ascontiguousarray(moved, np.complex128 if block.dtype.kind == "c" else np.float64)


def _omit(values: Array, finite: Array, weights: Floats | None) -> tuple[Array, Floats]:
    """Give no weight to a point with any component missing, and put a real point in its place."""
    kept = finite.reshape(len(values), -1, values.shape[-1]).all(axis=1)
    remaining: Any = kept * (1.0 if weights is None else weights)
    refuse_where(~remaining.any(axis=1), "{cell} has no finite draws with any weight. Fix or drop that cell.")
    per_cell = (len(values),) + (1,) * (values.ndim - 2) + (-1,)
    stand_in = np.take_along_axis(values, remaining.argmax(axis=1).reshape(per_cell), axis=-1)
    return np.where(kept.reshape(per_cell), values, stand_in), remaining
