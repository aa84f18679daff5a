"""Gaussian mixtures of a vector θ, kept whole."""

from typing import Self

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.posteriors.base import Moments, PerCell, Quantile
from bayesaction.posteriors.gaussian.components import Components
from bayesaction.posteriors.gaussian.family import GaussianMixture
from bayesaction.posteriors.gaussian.marginals import Marginals
from bayesaction.posteriors.gaussian.mixtures import Mixtures


class Vectors(Mixtures):
    def __init__(self, joint: Components) -> None:
        self._joint, self.cells = joint, len(joint.means)
        self.event_shape, self.dtype = joint.means.shape[2:], joint.means.dtype

    @property
    def mixtures(self) -> Components:
        return self._joint

    def take_cells(self, cells: slice) -> Self:
        return type(self)(self._joint.take_cells(cells))

    def cells_per_tile(self) -> int:
        return self._cells_of_nodes

    def marginals(self) -> Marginals:
        return Marginals(self._joint)

    def moments(self) -> Moments:
        return Moments(*map(self._by_vector, self.marginals().moments()))

    def quantile(self, level: PerCell) -> Quantile:
        levels = np.broadcast_to(level, self.cells).repeat(*self.event_shape)
        return Quantile(*map(self._by_vector, self.marginals().quantile(levels)))

    def support(self) -> tuple[Floats, Floats]:
        low, high = map(self._by_vector, self.marginals().support())
        return low, high

    def _by_vector(self, values: Array) -> Array:
        return values.reshape(self.cells, *self.event_shape)


def as_posterior(distribution: GaussianMixture, needs_vector: bool) -> Mixtures:
    """Where a vector is needed, the last axis of a batch of scalars serves, as it does for draws."""
    if needs_vector and distribution.batch_shape and not distribution.event_shape:
        distribution = distribution.as_vector(distribution.batch_shape[-1])
    posterior = (Vectors if distribution.event_shape else Marginals)(distribution.components)
    posterior.cell_shape = distribution.batch_shape
    return posterior
