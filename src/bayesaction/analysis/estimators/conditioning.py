"""The linear algebra of conditioning a Gaussian on y = H·θ + noise.

It works on square roots by orthogonal steps, and never forms H·P·Hᴴ + R, in which a diffuse prior would swamp
the noise. Ranks are judged with every row and column rescaled, so that they do not depend on units.
"""

from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Array
from bayesaction.posteriors.gaussian.covariance import ROUNDING, Spectrum, adjoint

_BALANCINGS = 3


class Readings(NamedTuple):
    """Combinations of the observations: transform·y = design·θ, with unit white noise or with none."""

    transform: Array
    design: Array


class Update(NamedTuple):
    """What y says of a Gaussian θ. Each matrix acts on the surprise, y less its prior mean."""

    gain: Array
    root: Array
    """A square root of the posterior covariance, with a column for each dimension that stays uncertain."""
    whitening: Array
    """Gives independent standard normals. It has a row for each dimension in which y can vary."""
    log_volume: float
    """Half the log determinant of y's covariance, up to a term that all priors share."""
    constraints: Array
    """Gives zero for every y that is possible."""


def split_readings(design: Array, noise: Spectrum | Array) -> tuple[Readings, Readings]:
    """The noiseless readings, and at most as many noisy ones as θ has entries, which say all that the rest do.

    `noise` is a covariance's spectrum, or the variances of independent noises.
    """
    if isinstance(noise, Spectrum):
        rotation, variances = adjoint(noise.axes) / noise.scales, np.sign(noise.variances)
        kept = variances > 0
        rotation[kept] = _graded(rotation[kept] / np.sqrt(noise.variances[kept, None]))
        design = _product(rotation, design)
    else:
        rotation, variances = None, noise
    noisy = variances > 0
    deviations = np.sqrt(variances[noisy, None])
    basis, _ = _column_space(design[noisy] / deviations, complete=False)
    exact, white = np.zeros((int(np.sum(~noisy)), len(noisy))), np.zeros((basis.shape[1], len(noisy)), basis.dtype)
    exact[:, ~noisy], white[:, noisy] = np.eye(len(exact)), adjoint(basis / deviations)
    first, second = (
        Readings(each if rotation is None else each @ rotation, _product(each, design)) for each in (exact, white)
    )
    return first, second


def condition(root: Array, exact: Readings, noisy: Readings) -> Update:
    """Condition on the noiseless readings, and then on the noisy ones. `root` is the prior covariance's."""
    root = adjoint(_graded(adjoint(root[:, root.any(axis=0)])))
    if not len(exact.design):
        first = Update(root[:, :0] @ exact.transform, root, exact.transform, 0.0, exact.transform)
    else:
        first = _update(root, exact, noisy=False)
    unexplained = Readings(noisy.transform - noisy.design @ first.gain, noisy.design)
    second = _update(first.root, unexplained, noisy=True)
    return Update(
        first.gain + second.gain,
        second.root,
        np.vstack([first.whitening, second.whitening]),
        first.log_volume + second.log_volume,
        first.constraints,
    )


def _update(root: Array, readings: Readings, noisy: bool) -> Update:
    """The readings are A·z for standard normal z. The least z that fits is the mean; A's null space is the rest."""
    effect = _product(readings.design, root)
    basis, complement = _column_space(effect, complete=True)
    rank, sources = basis.shape[1], root.shape[1]
    system = adjoint(effect) @ basis
    rotation, triangle, order = _graded_qr(np.vstack([system, np.eye(rank)]) if noisy else system, complete=True)
    standardising = adjoint(basis[:, order] @ np.linalg.inv(triangle[:rank]))
    whitening = standardising @ readings.transform
    explained, free = rotation[:sources, :rank], rotation[:sources, rank:]
    log_volume = float(np.log(np.abs(triangle.diagonal())).sum())
    gain, beyond = root @ explained @ whitening, adjoint(complement) @ readings.transform
    if noisy:
        # Rounding at the prior's scale can swamp an entry that is measured far more finely. It shows as a misfit
        # between the root and the noise that goes with it, which one more update removes.
        spread = root @ free
        misfit = _product(np.hstack([readings.design, basis]), np.vstack([spread, rotation[sources:, rank:]]))
        spread = spread - root @ explained @ standardising @ misfit
        return Update(gain, spread, np.vstack([whitening, beyond]), log_volume, beyond[:0])
    return Update(gain, _product(root, free), whitening, log_volume, beyond)


def _product(left: Array, right: Array) -> Array:
    """A matrix product in which terms that cancel leave exactly zero."""
    product = left @ right
    return np.where(np.abs(product) > 8 * ROUNDING * (np.abs(left) @ np.abs(right)), product, 0)


def _graded(factor: Array) -> Array:
    """A factor with the same Gram matrix, whose largest columns reach the fewest rows and so swamp the fewest."""
    _, triangle, order = _graded_qr(factor, complete=False)
    graded = triangle[:, np.argsort(order)]
    return np.where(np.abs(graded) > ROUNDING * np.abs(factor).max(axis=0, initial=0.0), graded, 0)


def _column_space(matrix: Array, complete: bool) -> tuple[Array, Array]:
    """Orthonormal bases of the space that the columns span and, if `complete`, of the rest."""
    from scipy.linalg import qr

    triangle, order = qr(_balanced(matrix), mode="r", pivoting=True)
    pivots = np.abs(triangle.diagonal())
    rank = int(np.sum(pivots > 8 * ROUNDING * np.sqrt(matrix.size) * pivots.max(initial=0.0)))
    if rank == len(matrix):
        return np.eye(rank), np.zeros((rank, 0))
    rotation, _, _ = _graded_qr(matrix[:, order[:rank]], complete)
    return rotation[:, :rank], rotation[:, rank:]


def _balanced(matrix: Array) -> Array:
    """Rows and columns rescaled to like sizes. Geometric means come first, since zeros mislead the maxima."""
    present = matrix != 0
    for axis in (0, 1) * _BALANCINGS:
        logs = np.log(np.abs(matrix), out=np.zeros(matrix.shape), where=present).sum(axis=axis, keepdims=True)
        matrix = matrix * np.exp(-logs / np.maximum(present.sum(axis=axis, keepdims=True), 1))
    for axis in (0, 1, 0):
        largest = np.abs(matrix).max(axis=axis, keepdims=True, initial=0.0)
        matrix = matrix / np.where(largest > 0, largest, 1.0)
    return matrix


def _graded_qr(matrix: Array, complete: bool) -> tuple[Array, Array, Array]:
    """Q, R and the order of the columns. Pivoting the rows as well keeps Q's tiny entries accurate."""
    from scipy.linalg import lu, qr

    if not matrix.size:
        return np.eye(len(matrix), len(matrix) if complete else 0), matrix, np.arange(matrix.shape[1])
    _, columns = qr(matrix[np.argsort(-np.abs(matrix).max(axis=1))], mode="r", pivoting=True)
    places = lu(matrix[:, columns], p_indices=True)[0]
    rotation, triangle = np.linalg.qr(matrix[np.argsort(places)][:, columns], "complete" if complete else "reduced")
    return rotation[places], triangle, columns
