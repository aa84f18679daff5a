"""Posteriors of different kinds, each standing for one cell."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bayesaction.arrays import Array
from bayesaction.posteriors.base import PerCell, Posterior
from bayesaction.posteriors.driver import map_tiles


def side_by_side(parts: Sequence[Posterior]) -> Posterior:
    return parts[0] if len(parts) == 1 else SideBySide(parts)


def _of_each(query: str) -> Any:
    def ask(self: "SideBySide", *per_cell: Any) -> Any:
        return self.each(lambda part, *own: getattr(part, query)(*own), *per_cell)

    return ask


class SideBySide(Posterior):
    """Each tile is one of the parts, which answers for itself."""

    def __init__(self, parts: Sequence[Posterior]) -> None:
        self.parts, self.cells = parts, len(parts)
        self.dtype, self.continuous = np.result_type(*(part.dtype for part in parts)), parts[0].continuous

    def take_cells(self, cells: slice) -> Any:
        return side_by_side(self.parts[cells])

    def cells_per_tile(self) -> int:
        return 1

    def each(self, function: Callable[..., Any], *per_cell: Any) -> Any:
        if self.indivisible:
            raise self.cannot("all the components at once, with no event_dim to say that they are one vector")
        return map_tiles(function, self, *per_cell)

    moments, support, quantile, expectile = map(_of_each, ("moments", "support", "quantile", "expectile"))
    cdf, cumulant, density, mode = map(_of_each, ("cdf", "cumulant", "density", "mode"))

    def expect(self, function: Callable[..., Array], *per_cell: Any, kinks: Sequence[PerCell] = ()) -> Array:
        count = len(kinks)
        found: Array = self.each(
            lambda part, *own: part.expect(*own[count:], kinks=own[:count]), *kinks, function, *per_cell
        )
        return found

    def sample(self, draws: int, generator: np.random.Generator) -> Array:
        return np.concatenate([part.sample(draws, generator) for part in self.parts], axis=1)
