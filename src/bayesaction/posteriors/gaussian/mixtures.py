"""The queries that every batch of Gaussian mixtures answers, whether θ is a scalar or a vector."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError
from bayesaction.posteriors.base import PerCell, Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.gaussian.components import Components
from bayesaction.posteriors.gaussian.peaks import Landscape
from bayesaction.posteriors.modes.mode import Mode
from bayesaction.posteriors.points import Points

_TILE_VALUES = 1 << 17
_NODES = 1 << 15  # For a whole mixture, unless that would leave a component fewer than the next.
_FEWEST_NODES = 1 << 9


class Mixtures(Posterior):
    cell_shape: tuple[int, ...]
    _joint: Components

    @property
    @abstractmethod
    def mixtures(self) -> Components:
        """One for each cell. Ask for it on a tile."""

    @property
    def continuous(self) -> bool:  # type: ignore[override]
        return bool(self._joint.roots.any())

    def expect(self, function: Callable[..., Array], *per_cell: Any, kinks: Sequence[PerCell] = ()) -> Array:
        return map_tiles(_expect_on_nodes, self, function, *per_cell, width=self._cells_of_nodes)

    @property
    def _cells_of_nodes(self) -> int:
        """How many cells' nodes make a tile."""
        per_cell = (
            max(_NODES, self._joint.means.shape[1] * _FEWEST_NODES) if self.continuous else self._joint.means.shape[1]
        )
        return max(_TILE_VALUES // (per_cell * math.prod(self.event_shape)), 1)

    @property
    def _cells_of_components(self) -> int:
        """How many cells' means and roots make a tile."""
        return max(_TILE_VALUES // (self._joint.means.shape[1] * math.prod(self.event_shape) ** 2), 1)

    def as_points(self) -> Points:
        """The atoms, or else quasi-random nodes that have each component's exact first three moments."""
        weights, means, roots = self.mixtures.as_real()
        count, entries = means.shape[1:]
        nodes = _standard_nodes(max(_NODES // count, _FEWEST_NODES), entries) if roots.any() else np.zeros((1, entries))
        values = (means[:, :, None] + nodes @ roots.swapaxes(-1, -2)).view(self.dtype)
        values = values.reshape(self.cells, count * len(nodes), *self.event_shape).swapaxes(0, 1)
        return Points(values, None if count == 1 else weights.repeat(len(nodes), axis=1))

    def sample(self, draws: int, generator: np.random.Generator) -> Array:
        return self.mixtures.sample(draws, generator).reshape(draws, self.cells, *self.event_shape)

    def mode(self, discrete: bool | None, joint: bool | None) -> Mode:
        found = map_tiles(_mode, self, width=self._cells_of_components)
        if discrete and not found.probability.all():
            raise InputError("This posterior has no atoms, so there is nothing to count. Leave out discrete=True.")
        return found

    def density(self, point: Array) -> Floats:
        points = np.broadcast_to(np.asarray(point, self.dtype), (self.cells, *self.event_shape))
        return map_tiles(_density, self, points, width=self._cells_of_components)

    def _as_theta(self, places: Floats) -> Array:
        return np.ascontiguousarray(places).view(self.dtype).reshape(len(places), *self.event_shape)


def _expect_on_nodes(tile: Mixtures, function: Callable[..., Array], *per_cell: Any) -> Array:
    return tile.as_points().expect(function, *per_cell)


def _mode(tile: Mixtures) -> Mode:
    found = Landscape(tile.mixtures.as_real()).mode()
    if found.others is not None:
        for cell, others in enumerate(found.others):
            found.others[cell] = None if others is None else tile._as_theta(others)
    return found._replace(location=tile._as_theta(found.location))


def _density(tile: Mixtures, points: Array) -> Floats:
    return Landscape(tile.mixtures.as_real()).density(points.copy().reshape(tile.cells, -1).view(np.float64))


@lru_cache(maxsize=4)
def _standard_nodes(most: int, entries: int) -> Floats:
    """The origin, Sobol points and their mirror images, whitened so that their covariance is exactly the identity."""
    from scipy.special import ndtri
    from scipy.stats.qmc import Sobol

    half = ndtri(Sobol(entries, bits=52, rng=0).random_base2(int(math.log2(max(most // 2, 4 * entries)))))
    variances, axes = np.linalg.eigh(half.T @ half / (len(half) + 0.5))
    half = half @ (axes / np.sqrt(variances)) @ axes.T
    return np.vstack([np.zeros(entries), half, -half])
