"""The queries that a posterior answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputTypeError
from bayesaction.posteriors.sampling import Sampling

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

    @abstractmethod
    def take_cells(self, cells: slice) -> Self: ...

    def cells_per_tile(self) -> int:
        """How many cells to work on at once."""
        return self.cells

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

    def expectile(self, ratio: PerCell) -> Expectile:
        """The point a at which ratio·E[(a - θ)⁺] = E[(θ - a)⁺]."""
        raise self.cannot("an expectile")

    def cdf(self, point: PerCell) -> Floats:
        """P(θ ≤ point)."""
        return self.expect(np.less_equal, point, kinks=[point])

    def support(self) -> tuple[Floats, Floats]:
        """The least and greatest value that θ, or each of its components, can take."""
        raise self.cannot("a range")

    def mode(self, discrete: bool | None, joint: bool | None) -> Any:
        raise self.cannot("a mode")

    def density(self, point: Array) -> Floats:
        raise self.cannot("a density")

    def sample(self, draws: int, generator: np.random.Generator) -> Array:
        """Independent draws, shaped (draws, cells, *event)."""
        raise self.cannot("draws")

    def reweighted(self, factor: Callable[[Array], Array]) -> "Posterior":
        """The posterior in proportion to this one times factor(θ), which is never negative."""
        raise self.cannot("a reweighted form")

    def cannot(self, what: str) -> InputTypeError:
        return InputTypeError(
            f"This decision needs {what}, which a {type(self).__name__} posterior cannot give. "
            "Pass draws from it instead."
        )
