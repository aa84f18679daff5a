"""The queries that a posterior answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputTypeError
from bayesaction.posteriors.sampling import Sampling

if TYPE_CHECKING:
    from bayesaction.posteriors.modes.mode import Mode
    from bayesaction.posteriors.points import Points

Result = TypeVar("Result")
PerCell = float | Floats
"""One number for all cells, or an array with one for each."""


class Moments(NamedTuple):
    mean: Array
    variance: Floats


class Quantile(NamedTuple):
    """The least and greatest quantile at a level, and E[(low - θ)⁺] and E[(θ - low)⁺]."""

    low: Floats
    high: Floats
    excess: Floats
    shortfall: Floats


class Expectile(NamedTuple):
    """An expectile, and the means of ((value - θ)⁺)² and ((θ - value)⁺)²."""

    value: Floats
    squared_excess: Floats
    squared_shortfall: Floats


class Posterior(ABC):
    """The posteriors of many cells. Every answer has the cells on its first axis."""

    cells: int
    event_shape: tuple[int, ...] = ()
    """The shape of θ in one cell."""
    dtype: np.dtype[Any] = np.dtype(np.float64)
    sampling: Sampling | None = None
    """How the draws were made. `None` means that there is no Monte Carlo error."""
    categories: Array | None = None
    """Where θ is a label, the labels: θ is then a position among them."""
    components: Array | None = None
    """Where θ is a vector with labelled entries, those labels."""
    cell_shape: tuple[int, ...] | None = None
    """How the user arranged the cells of a closed form, if not in a flat list."""
    continuous: bool = False
    """θ has a density and no atoms, so that `as_points` only approximates it."""
    indivisible: bool = False
    """The loss must see all the cells at once, so they form one tile."""
    in_chunks: bool = False
    """The draws are held by Dask, so work on them goes through `map_chunks`."""
    cells_in_all: int | None = None
    """In one chunk, the cells of them all, so that a search tries as hard however they are split."""

    @abstractmethod
    def take_cells(self, cells: slice) -> Self: ...

    def cells_per_tile(self) -> int:
        """How many cells to work on at once."""
        return self.cells

    def map_chunks(self, function: Callable[..., Result], *per_cell: Any) -> Result:
        """function(posterior, *per_cell) for each part that fits in memory, joined."""
        return function(self, *per_cell)

    @abstractmethod
    def expect(self, function: Callable[..., Array], *per_cell: Any, kinks: Sequence[PerCell] = ()) -> Array:
        """E[function(θ, *per_cell)].

        θ arrives shaped (points, cells, *event), so arrays with the cells first broadcast against it. The
        function may see only some cells at a time: pass what differs by cell in `per_cell`, never in a
        closure. `kinks` are the values of θ at which the function bends or jumps.
        """

    def moments(self) -> Moments:
        raise self.cannot("a mean")

    def quantile(self, level: PerCell) -> Quantile:
        raise self.cannot("a quantile")

    def quantile_function(self) -> Callable[[Floats], Floats]:
        """The least quantile as a function of each cell's level, for a caller who will ask many times."""
        return lambda level: self.quantile(level).low

    def landmarks(self, count: int) -> Floats:
        """Sorted values that span θ's range and are dense where it is likely, shaped (cells, at most `count`)."""
        levels = [1e-6, *np.linspace(0, 1, min(count, 64))[1:-1], 1 - 1e-6]
        return np.stack([self.quantile(level).low for level in levels], axis=1)

    def expectile(self, ratio: PerCell) -> Expectile:
        """The point a at which ratio·E[(a - θ)⁺] = E[(θ - a)⁺]."""
        raise self.cannot("an expectile")

    def cdf(self, point: PerCell) -> Floats:
        """P(θ ≤ point)."""
        return self.expect(np.less_equal, point, kinks=[point])

    def probabilities(self, values: Floats) -> Floats:
        """P(θ = value) for each of some sorted, distinct values, shaped (cells, values)."""
        return self.expect(lambda theta: theta[..., np.newaxis] == values)

    def cumulant(self, rate: PerCell) -> Floats | None:
        """log E[exp(rate·(θ - mean))], where it has a closed form."""
        return None

    def support(self) -> tuple[Floats, Floats]:
        """The least and greatest value that θ, or each of its components, can take."""
        raise self.cannot("a range")

    def mode(self, discrete: bool | None, joint: bool | None) -> "Mode":
        raise self.cannot("a mode")

    def density(self, point: Array) -> Floats:
        raise self.cannot("a density")

    def sample(self, draws: int, generator: np.random.Generator) -> Array:
        """Independent draws, shaped (draws, cells, *event)."""
        raise self.cannot("draws")

    def reweighted(self, factor: Callable[[Array], Array]) -> "Posterior":
        """The posterior in proportion to this one times factor(θ), which is never negative."""
        raise self.cannot("a reweighted form")

    def repeated(self, count: int) -> "Posterior | None":
        """Copies of a lone cell, where one call on them all is much cheaper than a call on each."""
        return None

    def marginals(self) -> "Posterior":
        """A posterior with a cell for each component of each cell's vector, in C order."""
        raise self.cannot("its components one by one")

    def as_points(self) -> "Points":
        """Weighted points that stand for this posterior: its atoms, or else quadrature nodes. Call it on a tile."""
        raise self.cannot("points that stand for it")

    def cannot(self, what: str) -> InputTypeError:
        return InputTypeError(
            f"This decision needs {what}, which this kind of posterior cannot give. Pass draws from it instead."
        )
