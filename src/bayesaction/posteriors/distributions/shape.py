"""What quadrature must know about the distribution of one number."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING, Self

from bayesaction.arrays import Floats
from bayesaction.posteriors.base import Moments

if TYPE_CHECKING:
    from bayesaction.posteriors.distributions.mesh import Mesh


class Shape(ABC):
    """A distribution before any shift or scaling. Arrays have the cells last; a single cell may serve for all.

    Only the density, its range and a few landmarks are required. The rest are closed forms, `None` where unknown.
    """

    cells: int = 1
    discrete: bool = False
    """It lives on the whole numbers, and its density is a probability."""
    normalised: bool = True
    divisible: bool = True
    """Whether `take_cells` is cheap."""
    _mesh: "Mesh | None" = None

    @abstractmethod
    def log_density(self, points: Floats) -> Floats:
        """Takes (points, cells). NaN or minus infinity means no mass."""

    @abstractmethod
    def support(self) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def landmarks(self) -> Floats:
        """Rows like the lower quartile, the median and the upper quartile, then any others where panels should meet."""

    def take_cells(self, cells: slice) -> Self:
        """Called only where there are several cells."""
        return self

    def moments(self) -> Moments | None:
        return None

    def quantile(self, level: Floats) -> Floats | None:
        return None

    def log_tail(self, points: Floats, upper: bool) -> Floats | None:
        """The log of the probability up to each point or, if `upper`, beyond it."""
        return None

    def cumulant(self, rate: Floats) -> Floats | None:
        return None

    def peak(self) -> Floats | None:
        """The one mode. For whole numbers its floor is the mode, tied with the number before if it is whole itself."""
        return None

    @property
    def mesh(self) -> "Mesh":
        from bayesaction.posteriors.distributions.mesh import build_mesh  # It builds on this class.

        if self._mesh is None:  # Before Python 3.12, cached_property would have the threads take turns.
            self._mesh = build_mesh(copy(self))  # A copy, or the two would keep each other alive.
        return self._mesh


class Tilted(Shape):
    """Another shape with a term added to its log density. It serves one tile."""

    normalised = divisible = False

    def __init__(self, base: Shape, cells: int, log_factor: Callable[[Floats], Floats]) -> None:
        self.base, self.cells, self.log_factor, self.discrete = base, cells, log_factor, base.discrete

    def log_density(self, points: Floats) -> Floats:
        return self.base.log_density(points) + self.log_factor(points)

    def support(self) -> tuple[Floats, Floats]:
        return self.base.support()

    def landmarks(self) -> Floats:
        return self.base.landmarks()
