"""The posterior of one vector: its marginals answer what they can, and weighted points the rest."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.posteriors.base import Moments, PerCell, Posterior
from bayesaction.posteriors.points import Points


class Nodes(NamedTuple):
    """`outermost` marks those so far out that an integral which leans on them diverges."""

    points: Floats
    weights: Floats
    outermost: Mask


class Joint(Posterior):
    cells = 1
    cell_shape = ()
    continuous = True

    @abstractmethod
    def make_nodes(self) -> Nodes: ...

    @cached_property
    def _points(self) -> tuple[Points, Points | None, float]:
        """All the nodes, the outermost, and the share of the weight that those have."""
        points, weights, outermost = self.make_nodes()
        rim = Points(points[outermost, np.newaxis], weights[np.newaxis, outermost]) if outermost.any() else None
        return Points(points[:, np.newaxis], weights[np.newaxis]), rim, weights[outermost].sum() / weights.sum()

    def take_cells(self, cells: slice) -> Self:
        return self

    def as_points(self) -> Points:
        return self._points[0]

    def expect(self, function: Callable[..., Array], *per_cell: Any, kinks: Sequence[PerCell] = ()) -> Array:
        points, rim, share = self._points
        mean = points.expect(function, *per_cell)
        if (
            rim is not None
            and (suspect := np.abs(outer := share * rim.expect(function, *per_cell)) > 0.01 * np.abs(mean)).any()
        ):
            size = points.expect(lambda *given: np.abs(function(*given)), *per_cell)
            return np.where(suspect & (np.abs(outer) > 0.01 * size), np.copysign(np.inf, outer), mean)
        return mean

    def landmarks(self, count: int) -> Floats:
        return self.as_points().landmarks(count)

    def moments(self) -> Moments:
        return Moments(*(each[np.newaxis] for each in self.marginals().moments()))

    def support(self) -> tuple[Floats, Floats]:
        low, high = self.marginals().support()
        return low[np.newaxis], high[np.newaxis]

    def sample(self, draws: int, generator: np.random.Generator) -> Array:
        return self.as_points().sample(draws, generator)
