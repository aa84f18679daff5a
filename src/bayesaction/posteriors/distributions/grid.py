"""A posterior tabulated on a grid."""

import math
from functools import reduce
from typing import Any, Self

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError, InputTypeError
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.distributions.several import side_by_side
from bayesaction.posteriors.modes.mode import Mode
from bayesaction.posteriors.points import Points
from bayesaction.posteriors.weights import from_weights

_TIED = 1 - 1e-12


class Grid(Points):
    """A density's heights at some points or, with `mass=`, the points' probabilities. Neither need be normalised.

    The points lie on the last axis of `density`, and any axes before it are cells. They may be unevenly spaced: each
    height counts for the stretch nearest to it, as in the trapezoid rule.

    For a vector θ, `points` is a tuple with the points of each component, and `density` has an axis for each.
    """

    def __init__(self, points: Any, density: Any = None, *, mass: Any = None) -> None:
        if (density is None) == (mass is None):
            raise InputTypeError("Give a Grid either the density's heights, or mass= with each point's probability.")
        name, table = ("masses", mass) if density is None else ("densities", density)
        vector = isinstance(points, tuple | list) and len(points) > 0 and np.ndim(points[0]) > 0
        axes = [_checked_axis(each, distinct=mass is None) for each in (points if vector else [points])]
        lengths, shape = tuple(map(len, axes)), np.shape(table)
        if shape[-len(axes) :] != lengths or not math.prod(shape):
            raise InputError(f"The {name} are shaped {shape}, but the grid is {lengths}. Put its points last.")
        weights = from_weights(np.reshape(table, (-1, math.prod(lengths))), name).reshape(-1, *lengths)
        for place, axis in enumerate(axes):
            if (np.diff(axis.astype(np.float64)) < 0).any():
                weights, axes[place] = weights.take(axis.argsort(), axis=place + 1), np.sort(axis)
        self._fill(axes, weights, vector, has_heights=mass is None)
        self.cell_shape = shape[: -len(axes)]

    def _fill(self, axes: list[Array], table: Floats, vector: bool, has_heights: bool) -> None:
        self.axes, self.table, self.has_heights = axes, table, has_heights
        weights = table * reduce(np.multiply.outer, map(_stretches, axes)) if has_heights else table
        values = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 1, len(axes))
        values = values.astype(np.float64) if has_heights else values
        values = np.broadcast_to(values, (len(values), len(table), len(axes)))
        super().__init__(values if vector else values[..., 0], np.ascontiguousarray(weights).reshape(len(table), -1))

    def _with(self, *arguments: Any) -> Any:
        """With other weights it is no longer this table."""
        return Points(*arguments)

    def take_cells(self, cells: slice) -> Self:
        part = object.__new__(type(self))
        part._fill(self.axes, self.table[cells], bool(self.event_shape), self.has_heights)
        return part

    def marginals(self) -> Posterior:
        assert self.weights is not None
        parts: list[Posterior] = []
        for weights in self.weights.reshape(self.table.shape):
            for place, axis in enumerate(self.axes):
                mass = np.moveaxis(weights, place, 0).reshape(len(axis), -1).sum(axis=1)
                parts.append(Grid(axis, mass / _stretches(axis)) if self.has_heights else Grid(axis, mass=mass))
        return side_by_side(parts)

    def _heights(self) -> Floats:
        assert self.weights is not None
        heights: Floats = self.table.reshape(self.cells, -1) / self.weights.sum(axis=1, keepdims=True)
        return heights

    def density(self, point: Array) -> Floats:
        from scipy.interpolate import interpn

        if not self.has_heights:
            return super().density(point)
        tables, places = self._heights().reshape(self.table.shape), np.reshape(point, (self.cells, 1, -1))
        found = [
            interpn(self.axes, table, place, bounds_error=False, fill_value=0.0)
            for table, place in zip(tables, places, strict=True)
        ]
        return np.concatenate(found)

    def mode(self, discrete: bool | None, joint: bool | None) -> Mode:
        """The greatest height, which on an uneven grid need not have the greatest mass."""
        if discrete or not self.has_heights:
            if discrete is False:
                raise InputError("A Grid of masses has no density. Pass heights, or leave out discrete=False.")
            counted: Mode = super().mode(True, bool(self.event_shape))
            return counted
        heights, points = self._heights(), np.asarray(self.values)[:, 0]
        top = heights.max(axis=1)
        tied = heights >= _TIED * top[:, np.newaxis]
        first, last = tied.argmax(axis=1), tied.shape[1] - 1 - tied[:, ::-1].argmax(axis=1)
        flat = (last - first + 1 == tied.sum(axis=1)) & (not self.event_shape)
        others = np.full(self.cells, None)
        for cell in np.flatnonzero(~flat & (last > first)):
            others[cell] = points[tied[cell]][1:]
        low, high = points[first], points[np.where(flat, last, first)]
        return Mode(low + (high - low) / 2, np.zeros(self.cells), top, others, low, high)


def _checked_axis(points: Any, distinct: bool) -> Array:
    axis = np.array(points)
    if axis.ndim != 1 or axis.dtype.kind not in "biuf" or not np.isfinite(axis).all():
        raise InputError(
            "A Grid's points must be a list of finite numbers, or a tuple of such lists for a vector. "
            "For labels use Categorical, and for scattered points Draws(points, weights=)."
        )
    if distinct and len(np.unique(axis)) < max(len(axis), 2):
        raise InputError("A density needs at least two points, none repeated. For probabilities use mass=.")
    return axis


def _stretches(axis: Array) -> Floats:
    halves = np.diff(axis.astype(np.float64)) / 2
    stretches: Floats = np.append(halves, 0.0) + np.append(0.0, halves)
    return stretches
