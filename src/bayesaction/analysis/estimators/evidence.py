"""How probable each component of a mixture prior is, given y."""

import numpy as np

from bayesaction.analysis.estimators.conditioning import Update
from bayesaction.analysis.estimators.linear_rule import fill_by_blocks
from bayesaction.arrays import Array, Floats, Mask
from bayesaction.errors import InputError
from bayesaction.posteriors.gaussian.components import Components
from bayesaction.posteriors.gaussian.covariance import ROUNDING

_AGREEMENT = 1e-9  # How closely, in proportion, y must meet a constraint that no noise relaxes.


class Evidence:
    """The arrays have components first and observations last, since NumPy is slow along a short last axis."""

    def __init__(self, design: Array, prior: Components, updates: list[Update]) -> None:
        weights, means = prior.weights[0], prior.means[0]
        predicted = (means @ design.T)[..., None]
        self._sharpness = 1.0 if means.dtype.kind == "c" else 0.5
        self._whitening = _stacked([each.whitening for each in updates])
        self._centres = (self._whitening @ predicted)[..., 0]
        volumes = np.array([each.log_volume for each in updates])
        with np.errstate(divide="ignore"):
            self._log_priors = (np.log(weights) - 2 * self._sharpness * volumes)[:, None]
        self._dimensions = np.where(weights > 0, [len(each.whitening) for each in updates], np.inf)[:, None]
        self._constraints = _stacked([each.constraints for each in updates])
        self._targets = self._constraints @ predicted
        sizes = np.abs(self._constraints)
        self._slack = _AGREEMENT * sizes + 8 * ROUNDING * sizes.max(axis=-1, keepdims=True) * (sizes > 0)
        terms = (np.abs(means) + 1e-5 * np.sqrt(prior.variances()[0])) @ np.abs(design).T
        self._least_slack = self._slack @ terms[..., None]

    def weights(self, rows: Array) -> Floats:
        """Shaped (1 or observations, components)."""
        count = len(self._log_priors)
        if count == 1 and not self._constraints.size:
            return np.ones((1, 1))
        from bayesaction.kernels.mixtures import normalise_into, relative_log_weights  # Numba is slow to load.

        weights = np.empty((len(rows), count))

        def fill(block: slice) -> None:
            columns, log_priors = rows[block].T, self._log_priors
            if self._constraints.size:
                log_priors = np.where(self._competing(columns, block.start), log_priors, -np.inf)
            logs = relative_log_weights(_applied(self._whitening, columns), self._centres, log_priors, self._sharpness)
            if not normalise_into(np.exp(logs, out=logs), weights[block]):
                raise InputError("y is too far from every component for a float64 to tell them apart. Check its units.")

        fill_by_blocks(fill, len(rows), np.hstack([self._whitening, self._constraints]).reshape(-1, rows.shape[1]))
        return weights

    def _competing(self, columns: Array, first_row: int) -> Mask:
        """Of the components that can give y, those confined to the fewest dimensions are infinitely likelier."""
        misses = np.abs(_applied(self._constraints, columns) - self._targets)
        possible = (misses <= _applied(self._slack, np.abs(columns)) + self._least_slack).all(axis=1)
        dimensions = np.where(possible, self._dimensions, np.inf)
        fewest = dimensions.min(axis=0)
        if np.isinf(fewest).any():
            raise InputError(
                f"Observation {first_row + fewest.argmax()} (counting from 0) is impossible under this model: its "
                "noiseless readings contradict each other or the prior. Give them some variance in noise_cov."
            )
        competing: Mask = dimensions == fewest
        return competing


def _stacked(matrices: list[Array]) -> Array:
    """Padded with rows of zeros to one height."""
    stack = np.zeros((len(matrices), max(map(len, matrices)), matrices[0].shape[1]), np.result_type(*matrices))
    for place, matrix in zip(stack, matrices, strict=True):
        place[: len(matrix)] = matrix
    return stack


def _applied(stack: Array, columns: Array) -> Array:
    product: Array = np.dot(stack.reshape(-1, len(columns)), columns)
    return product.reshape(*stack.shape[:2], columns.shape[1])
