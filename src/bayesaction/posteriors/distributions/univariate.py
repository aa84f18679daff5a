"""The posterior of one number in each cell, from its density."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError
from bayesaction.posteriors.base import Expectile, Moments, PerCell, Posterior, Quantile
from bayesaction.posteriors.distributions import standard
from bayesaction.posteriors.distributions.integration import integrate
from bayesaction.posteriors.distributions.mesh import normalised_log_density
from bayesaction.posteriors.distributions.shape import Shape, Tilted
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.modes.mode import Mode
from bayesaction.posteriors.points import Points

_TILE_CELLS = 128
_MOST_KEPT_MESHES = 4096  # Cells. A search asks for each tile's mesh again and again.


class Univariate(Posterior):
    """θ = location + scale·Z, where Z has the given shape. A scale may be 0.

    Queries are answered about Z, so they are as accurate at one location and scale as at any other, and a shape
    that all cells share is integrated once.
    """

    def __init__(self, shape: Shape, location: PerCell = 0.0, scale: PerCell = 1.0) -> None:
        self.shape, self.continuous = shape, not shape.discrete
        self.cells = max(shape.cells, np.size(location), np.size(scale))
        self.location, self.scale = location + np.zeros(self.cells), scale + np.zeros(self.cells)
        self._kind = np.int64 if shape.discrete and not (self.location % 1).any() else np.float64
        if self._kind is np.int64 and np.abs(self.support()).max() < 2**15:  # Further out, a user's θ⁴ could wrap.
            self.dtype = np.dtype(np.int64)
        self._shapes: dict[tuple[int, int], Shape] = {}

    def take_cells(self, cells: slice) -> "Univariate":
        shape = self.shape
        if shape.cells > 1:
            shape = self._shapes.get((cells.start, cells.stop)) or shape.take_cells(cells)
            if self.cells <= _MOST_KEPT_MESHES:
                self._shapes[cells.start, cells.stop] = shape
        return Univariate(shape, self.location[cells], self.scale[cells])

    def repeated(self, count: int) -> "Univariate | None":
        return Univariate(self.shape, self.location.repeat(count), self.scale) if self.cells == 1 else None

    def cells_per_tile(self) -> int:
        return _TILE_CELLS if self.shape.divisible else self.cells

    def _theta(self, standardised: Floats) -> Floats:
        return self.location + np.where(self.scale > 0, self.scale * standardised, 0.0)

    def _standardised(self, theta: Any) -> Floats:
        with np.errstate(all="ignore"):
            found: Floats = (theta - self.location) / self.scale
        return np.where(np.isnan(found) & (theta == self.location), np.inf, found)

    def _ask(self, query: Callable[..., Any], *parameters: PerCell) -> Any:
        """Put a query to the shape, only once if that will do for all the cells."""
        columns = [np.array(each, np.float64, ndmin=1) for each in parameters]
        with np.errstate(all="ignore"):
            if self.shape.cells == 1 and all(len(each) == 1 for each in columns):
                return query(self.shape, *columns)
            columns = [each + np.zeros(self.cells) for each in columns]
            return map_tiles(lambda tile, *given: query(tile.shape, *given), self, *columns)

    def expect(self, function: Callable[..., Array], *per_cell: Any, kinks: Sequence[PerCell] = ()) -> Array:
        places = np.empty((self.cells, len(kinks)))
        for index, kink in enumerate(kinks):
            places[:, index] = kink
        return map_tiles(Univariate._expect, self, function, places, *per_cell)

    def _expect(self, function: Callable[..., Array], kinks: Floats, *per_cell: Any) -> Array:
        grain, inside = self._rounding

        def at(standardised: Floats) -> Array:
            theta = self.location + self.scale * standardised
            return function(np.minimum(np.maximum(theta, inside[0]), inside[1]) if inside else theta, *per_cell)

        places = np.fmin(self._standardised(kinks.T), np.inf)
        return integrate(standard.proper_mesh(self.shape), at, self.cells, places, grain)

    @cached_property
    def _rounding(self) -> tuple[Floats, tuple[Floats, ...]]:
        """How finely θ resolves Z; and limits that stop θ from rounding onto a bound, where a loss may be infinite."""
        low, high = self.support()
        if self.shape.discrete:
            return np.zeros(1), ()
        limits = (np.nextafter(low, high), np.nextafter(high, low)) if np.isfinite([low, high]).any() else ()
        return np.spacing(np.abs(self.location)) / np.where(self.scale > 0, self.scale, np.inf), limits

    def moments(self) -> Moments:
        mean, variance = self.shape.moments() or self._ask(standard.moments)
        return Moments(self._theta(mean), self.scale**2 * variance)

    def quantile(self, level: PerCell) -> Quantile:
        low, high, excess, shortfall = self._ask(standard.quantile, level)
        return Quantile(self._theta(low), self._theta(high), self.scale * excess, self.scale * shortfall)

    def quantile_function(self) -> Callable[[Floats], Floats]:
        return lambda level: self._theta(self._ask(standard.quantile_ends, level)[0])

    def landmarks(self, count: int) -> Floats:
        levels = np.r_[1e-6, np.linspace(0, 1, min(count, 64))[1:-1], 1 - 1e-6]
        return self._rough_quantiles(np.broadcast_to(levels, (self.cells, len(levels)))).T

    def expectile(self, ratio: PerCell) -> Expectile:
        value, excess, shortfall = self._ask(standard.expectile, ratio)
        return Expectile(self._theta(value), self.scale**2 * excess, self.scale**2 * shortfall)

    def cumulant(self, rate: PerCell) -> Floats:
        found: Floats = self._ask(standard.cumulant, rate * self.scale)
        return found

    def cdf(self, point: PerCell) -> Floats:
        found: Floats = self._ask(standard.cdf, self._standardised(point))
        return found

    def log_tail(self, theta: Floats, upper: bool) -> Floats:
        """log P(θ ≤ point), or if `upper` log P(θ > point), at points shaped (points, cells)."""
        with np.errstate(all="ignore"):
            if (found := self.shape.log_tail(self._standardised(theta), upper)) is None:
                raise self.cannot("a CDF in closed form")
        return found

    def support(self) -> tuple[Floats, Floats]:
        with np.errstate(invalid="ignore"):
            low, high = self.shape.support()
            return self._theta(low), self._theta(high)

    def density(self, point: Array) -> Floats:
        heights: Floats = self._ask(standard.density, self._standardised(point))
        with np.errstate(all="ignore"):
            return np.where(self.scale > 0, heights / self.scale, np.where(point == self.location, np.inf, 0.0))

    def probabilities(self, values: Floats) -> Floats:
        if self.continuous:
            found: Floats = ((values[:, np.newaxis] == self.location) & (self.scale == 0)).T.astype(np.float64)
            return found
        with np.errstate(all="ignore"):
            return np.exp(normalised_log_density(self.shape, self._standardised(values[:, np.newaxis]))).T

    def mode(self, discrete: bool | None, joint: bool | None) -> Mode:
        if discrete is not None and discrete == self.continuous:
            kind = "continuous" if self.continuous else "discrete"
            raise InputError(
                f"This distribution is {kind}, so ZeroOne(discrete={discrete}) cannot apply. Leave it out."
            )
        found, certain, others = self._ask(standard.mode), self.scale == 0, np.full(self.cells, None)
        location, height = self._theta(found.location), found.density / np.where(certain, 1.0, self.scale)
        ties = np.broadcast_to(found.others, self.cells)
        for cell in np.flatnonzero([each is not None for each in found.others] & ~certain):
            others[cell] = (self.location[cell] + self.scale[cell] * ties[cell]).astype(self._kind)
        low, high = (None if end is None else self._theta(end) for end in (found.low, found.high))
        if self.shape.discrete:
            return Mode(location.astype(self._kind), height, None, others, low, high)
        return Mode(location, certain.astype(np.float64), np.where(certain, np.nan, height), others, low, high)

    def sample(self, draws: int, generator: np.random.Generator) -> Array:
        return self._rough_quantiles(generator.uniform(2.0**-53, 1, (self.cells, draws))).astype(self._kind)

    def _rough_quantiles(self, levels: Floats) -> Floats:
        """Takes (cells, levels), and gives (levels, cells)."""
        with np.errstate(all="ignore"):
            found = map_tiles(lambda tile, own: standard.rough_quantiles(tile.shape, own.T).T, self, levels)
            return self._theta(found.T)

    def as_points(self) -> Points:
        with np.errstate(all="ignore"):
            nodes, weights = standard.points(self.shape)
        theta = self._theta(nodes).astype(self._kind)
        return Points(theta, np.ascontiguousarray(weights.T))

    def reweighted(self, factor: Callable[[Array], Array]) -> "Univariate":
        """Call it on a tile."""
        shape = Tilted(self.shape, self.cells, lambda standardised: np.log(factor(self._theta(standardised))))
        return Univariate(shape, self.location, self.scale)
