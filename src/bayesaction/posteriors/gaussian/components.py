"""A flat batch of Gaussian mixtures, as plain arrays."""

from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.kernels.threads import map_threads
from bayesaction.posteriors.driver import take_cells
from bayesaction.posteriors.gaussian.covariance import adjoint, squared_modulus

_BLOCK_VALUES = 1 << 16


class Components(NamedTuple):
    """`weights` and `roots` may have a first axis of one, and so serve the whole batch.

    With complex `means`, every component is circularly symmetric.
    """

    weights: Floats
    """(batch, components), each row summing to 1."""
    means: Array
    """(batch, components, entries)."""
    roots: Array
    """(batch, components, entries, entries): square roots of the covariances, with their zero columns last."""

    def take_cells(self, cells: slice) -> "Components":
        return Components(*(take_cells(each, cells) for each in self))

    def variances(self) -> Floats:
        """Of each entry within each component: (1 or batch, components, entries)."""
        variances: Floats = squared_modulus(self.roots).sum(axis=-1)
        return variances

    def moments(self) -> tuple[Array, Floats]:
        """The mean and variance of each entry, shaped (batch, entries); the variances may be one shared row."""
        if self.means.shape[1] == 1:
            return self.means[:, 0], self.variances()[:, 0]
        from bayesaction.kernels.mixtures import mixture_moments  # A plain Gaussian need not wait for Numba.

        batch, count, entries = self.means.shape
        mean, variance = np.empty((batch, entries), self.means.dtype), np.empty((batch, entries))
        variances, stride = self.variances(), max(_BLOCK_VALUES // (count * entries), 1)

        def fill(start: int) -> None:
            block = slice(start, start + stride)
            given = (take_cells(each, block) for each in (self.weights, self.means, variances))
            weights, means, spreads = (np.require(each, requirements=["C", "W"]) for each in given)
            mixture_moments(weights, means, spreads, mean[block], variance[block])

        map_threads(fill, range(0, batch, stride))
        return mean, variance

    def mean(self) -> Array:
        return self.moments()[0]

    def covariances(self) -> Array:
        covariances: Array = self.roots @ adjoint(self.roots)
        return covariances

    def covariance(self) -> Array:
        if self.means.shape[1] == 1:
            return self.covariances()[:, 0]
        offsets = self.means - self.mean()[:, None]
        between = (offsets * self.weights[..., None]).swapaxes(1, 2) @ offsets.conj()
        covariance: Array = between + np.einsum("...k,...kij->...ij", self.weights, self.covariances())
        return covariance

    def sample(self, draws: int, generator: np.random.Generator) -> Array:
        """Shaped (draws, batch, entries)."""
        batch, count, entries = self.means.shape
        normals = standard_normal((draws, batch, entries), self.means.dtype.kind == "c", generator)
        if count == 1:
            drawn: Array = self.means[:, 0] + np.einsum("...ij,...j->...i", self.roots[:, 0], normals, optimize=True)
            return drawn
        chosen, uniforms = np.zeros((draws, batch), np.intp), generator.random((draws, batch))
        for threshold in self.weights.cumsum(axis=1).T[:-1]:
            chosen += uniforms >= threshold
        drawn = self.means[np.arange(batch), chosen]
        for column in range(entries):  # One at a time, or each draw would need a whole matrix.
            drawn += self.roots[np.arange(len(self.roots)), chosen, :, column] * normals[..., column, None]
        return drawn

    def as_real(self) -> "Components":
        """A complex θ as its real parts and imaginary parts in turn, which is how NumPy stores it."""
        if self.means.dtype.kind != "c":
            return self
        roots = np.kron(self.roots.real, np.eye(2)) + np.kron(self.roots.imag, [[0, -1], [1, 0]])
        return Components(self.weights, np.ascontiguousarray(self.means).view(np.float64), roots / np.sqrt(2))


def standard_normal(shape: tuple[int, ...], is_complex: bool, generator: np.random.Generator) -> Array:
    if not is_complex:
        return generator.standard_normal(shape)
    return generator.normal(0, np.sqrt(0.5), (*shape, 2)).view(np.complex128)[..., 0]
