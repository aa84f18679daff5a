"""Weighted points: draws, grids and class probabilities alike. Weights are seen here and nowhere else."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from bayesaction.arrays import Array, Floats, Indices
from bayesaction.kernels.classes import shares_of
from bayesaction.kernels.expectile import expectiles
from bayesaction.kernels.moments import moments
from bayesaction.kernels.quantile import look_up_quantiles, quantiles
from bayesaction.kernels.threads import get_threads
from bayesaction.posteriors.base import Expectile, Moments, PerCell, Posterior, Quantile
from bayesaction.posteriors.driver import map_tiles, take_cells
from bayesaction.posteriors.lazy import LazyDraws
from bayesaction.posteriors.modes.mode import Mode
from bayesaction.posteriors.modes.queries import find_density, find_mode
from bayesaction.posteriors.sampling import Sampling
from bayesaction.posteriors.tile import NATIVE_FLOATS, Tile, make_tile

_TILE_VALUES = 1 << 18  # 2 MB. Smaller tiles read too little of each row of a draws-first array.
_CACHE_LINE_VALUES = 8
_BATCHES = 16  # Few enough that, at 400 effective draws, each is much longer than the autocorrelation time.
_WIDEST_SWEEP = 4096  # Cells whose running sums stay in cache.


class Points(Posterior):
    """Points shaped (points, cells, *event), of any dtype and layout, which are never changed or copied whole.

    `weights` is shaped (1 or cells, points), checked, and at any scale. With `omit`, points that are not
    finite get no weight; without, they are refused when first read.
    """

    def __init__(
        self,
        values: Array | LazyDraws,
        weights: Floats | None = None,
        sampling: Sampling | None = None,
        *,
        categories: Array | None = None,
        components: Array | None = None,
        omit: bool = False,
        indivisible: bool = False,
    ) -> None:
        self.values, self.weights, self.sampling, self.omit = values, weights, sampling, omit
        self.categories, self.components, self.indivisible = categories, components, indivisible
        self.size: int = values.shape[0]
        self.cells = values.shape[1]
        self.event_shape, self.dtype = values.shape[2:], values.dtype
        self._tile: Tile | None = None

    @classmethod
    def of_rows(cls, values: Floats, weights: Floats | None) -> Self:
        """From finite values that are laid out as a tile's are."""
        points = cls(np.moveaxis(values, -1, 0), weights)
        points._tile = Tile.of(values, weights)
        return points

    def _with(self, values: Array | LazyDraws, weights: Floats | None, sampling: Sampling | None) -> Self:
        labels = {"categories": self.categories, "components": self.components}
        return type(self)(values, weights, sampling, omit=self.omit, indivisible=self.indivisible, **labels)

    def _source(self) -> tuple[Array | LazyDraws, Floats | None]:
        """The tile if one was made, since it is in cache."""
        return (self._tile.theta, self._tile.weights) if self._tile else (self.values, self.weights)

    def take_cells(self, cells: slice) -> Self:
        values, weights = self._source()
        shared = weights is None or len(weights) == 1
        return self._with(values[:, cells], weights if weights is None or shared else weights[cells], self.sampling)

    def pick_cells(self, cells: Indices) -> Self:
        """Some cells of a tile, each any number of times."""
        tile, side_by_side = self.tile, (np.diff(cells) == 1).all()
        rows = slice(cells[0], cells[-1] + 1) if side_by_side else cells
        values, weights = tile.values[rows], take_cells(tile.weights, rows)
        picked = self._with(values.transpose(-1, *range(values.ndim - 1)), weights, self.sampling)
        picked._tile = Tile(values, weights, take_cells(tile.totals, rows))
        return picked

    def take_draws(self, draws: slice) -> Self:
        """Some of the draws. Where those have no weight at all, they count equally."""
        values, weights = self._source()
        if weights is not None:
            weights = np.where(weights[:, draws].any(axis=1, keepdims=True), weights[:, draws], 1.0)
        return self._with(values[draws, :], weights, self.sampling and self.sampling.take_draws(draws))

    def batches(self) -> list[slice]:
        """Nearly independent parts of the draws, of equal size."""
        count = min(_BATCHES, self.size)
        if self.sampling and self.sampling.independent:  # They may be sorted, as nested samples are.
            return [slice(first, None, count) for first in range(count)]
        return [slice(each * self.size // count, (each + 1) * self.size // count) for each in range(count)]

    def with_weights(self, factors: Array) -> Self:
        """The same points, their weights multiplied by (1 or cells, points) factors."""
        values, weights = self._source()
        product = np.ascontiguousarray(factors if weights is None else factors * weights, np.float64)
        return self._with(values, product, self.sampling)

    def reweighted(self, factor: Callable[[Array], Array]) -> Self:
        """Call it on a tile: the new weights are as large as the draws."""
        return self.with_weights(factor(self.tile.theta).T)

    def cells_per_tile(self) -> int:
        per_cell = self.size * math.prod(self.event_shape)
        return max(_TILE_VALUES // per_cell, min(_CACHE_LINE_VALUES, 2 * _TILE_VALUES // per_cell), 1)

    @property
    def tile(self) -> Tile:
        """All the cells, made ready for kernels. Ask for it inside `map_tiles`, which keeps it small."""
        if self._tile is None:
            self._tile = make_tile(np.asarray(self.values), self.weights, self.sampling, self.omit)
        return self._tile

    def expect(self, function: Callable[..., Array], *per_cell: Any, kinks: Sequence[PerCell] = ()) -> Array:
        return map_tiles(_expect, self, function, *per_cell)

    def moments(self) -> Moments:
        values = self.values
        in_place = isinstance(values, np.ndarray) and (self.dtype in NATIVE_FLOATS or self.dtype.kind == "b")
        if in_place and not self.omit and not self.event_shape:
            # One pass needs no tile, and wide sweeps read memory fastest.
            sweeps = 1 if self.size * self.cells <= _TILE_VALUES else get_threads()
            sweeps *= math.ceil(self.cells / sweeps / _WIDEST_SWEEP)
            found = map_tiles(_moments_in_place, self, width=math.ceil(self.cells / sweeps))
            if math.isfinite(found.variance.max()):
                return found
        return map_tiles(_moments_of_tile, self)  # This names a draw that is not finite.

    def quantile(self, level: PerCell) -> Quantile:
        return Quantile(*map_tiles(_run_on_rows, self, quantiles, level))

    def quantile_function(self) -> Callable[[Floats], Floats]:
        """Keeps a sorted copy of all the points."""
        values = np.empty((self.cells, self.size))
        reached = np.arange(1.0, self.size + 1)[np.newaxis] if self.weights is None and not self.omit else values.copy()

        def fill(part: Points, cells: Indices) -> None:
            values[cells], weights = part.tile.in_order()
            if weights is not None:
                reached[cells] = weights.cumsum(axis=1)

        map_tiles(fill, self, np.arange(self.cells))
        return partial(look_up_quantiles, values, reached)

    def landmarks(self, count: int) -> Floats:
        """Call it on a tile. The components of a vector are pooled."""
        tile, stride = self.tile, max(self.size // (8 * count), 1)
        picked = tile.values[..., ::stride]
        if tile.weights is not None:  # Evenly spaced in weight, not in position.
            spots = (np.arange(8 * count) + 0.5) / (8 * count)
            draws = np.array([np.searchsorted(row, spots * row[-1]) for row in tile.weights.cumsum(axis=1)])
            picked = np.take_along_axis(tile.values, draws.reshape(len(draws), *(1,) * len(self.event_shape), -1), -1)
        pooled = np.sort(picked.reshape(self.cells, -1), axis=1)
        return pooled[:, np.unique(np.linspace(0, pooled.shape[1] - 1, count).round().astype(np.intp))]

    def expectile(self, ratio: PerCell) -> Expectile:
        return Expectile(*map_tiles(_run_on_rows, self, expectiles, ratio))

    def probabilities(self, values: Floats) -> Floats:
        return map_tiles(partial(_probabilities, values), self)

    def as_points(self) -> Self:
        return self

    def support(self) -> tuple[Floats, Floats]:
        return map_tiles(_support, self)

    def mode(self, discrete: bool | None, joint: bool | None) -> Mode:
        return find_mode(self, discrete)

    def density(self, point: Array) -> Floats:
        return find_density(self, point)

    def sample(self, draws: int, generator: np.random.Generator) -> Array:
        seeds = generator.integers(1 << 62, size=self.cells)
        return np.moveaxis(map_tiles(_resample, self, draws, seeds), -1, 0)


def _expect(points: Points, function: Callable[..., Array], *per_cell: Any) -> Array:
    tile, stride = points.tile, max(2 * _TILE_VALUES // math.prod(points.values.shape[1:]), 1)
    blocks = [slice(start, start + stride) for start in range(0, points.size, stride)]
    shares = [tile.average(function(tile.theta[block], *per_cell), block) for block in blocks]
    return sum(shares[1:], shares[0])


def _moments_in_place(points: Points) -> Moments:
    weights = points.weights
    totals = np.array([float(points.size)]) if weights is None else weights.sum(axis=1)
    return Moments(*moments(np.asarray(points.values), weights, totals))


def _moments_of_tile(points: Points) -> Moments:
    rows, weights, totals = points.tile.rows()
    mean, variance = moments(rows.real.T, weights, totals)
    if rows.dtype.kind == "c":
        imaginary = moments(rows.imag.T, weights, totals)
        mean, variance = mean + 1j * imaginary[0], variance + imaginary[1]
    shape = (points.cells, *points.event_shape)
    return Moments(mean.reshape(shape), variance.reshape(shape))


def _run_on_rows(points: Points, kernel: Callable[..., Floats], parameter: PerCell) -> tuple[Floats, ...]:
    parameters = np.array(parameter, np.float64, ndmin=1)
    if len(parameters) > 1:
        parameters = parameters.repeat(math.prod(points.event_shape))
    return tuple(kernel(*points.tile.rows(), parameters).reshape(-1, points.cells, *points.event_shape))


def _probabilities(values: Floats, points: Points) -> Floats:
    rows, weights, totals = points.tile.rows()
    return shares_of(rows, weights, totals, values)


def _support(points: Points) -> tuple[Floats, Floats]:
    rows, weights, _ = points.tile.rows()
    held = True if weights is None else weights > 0
    shape = (points.cells, *points.event_shape)
    low, high = rows.min(axis=1, where=held, initial=np.inf), rows.max(axis=1, where=held, initial=-np.inf)
    return low.reshape(shape), high.reshape(shape)


def _resample(points: Points, draws: int, seeds: Array) -> Array:
    tile = points.tile
    shares = np.broadcast_to(tile.shares(), (points.cells, points.size))
    return np.stack(
        [
            values[..., np.random.default_rng(seed).choice(points.size, draws, p=share)]
            for values, share, seed in zip(tile.values, shares, seeds, strict=True)
        ]
    )
