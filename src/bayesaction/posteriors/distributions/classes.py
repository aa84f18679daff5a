"""A probability for each of a few classes."""

from typing import Self

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import CellError
from bayesaction.kernels.rows import furthest_from_one
from bayesaction.kernels.threads import map_threads
from bayesaction.posteriors.points import Points

_ROUNDED_BY_HAND = 0.02  # People write a third as 0.33.
_ROUNDED_BY_MACHINE = 1e-13
_ROWS_A_JOB = 1 << 16


class Classes(Points):
    """Points that every cell shares, with weights that sum to 1."""

    @classmethod
    def of(cls, rows: Floats, values: Array, categories: Array | None) -> Self:
        """`rows` is C-ordered and shaped (cells, classes). It is copied only if it must be rescaled."""
        starts = range(0, len(rows), _ROWS_A_JOB)
        checks = map_threads(lambda at: furthest_from_one(rows[at : at + _ROWS_A_JOB], _ROUNDED_BY_HAND), starts)
        for start, (faulty, _) in zip(starts, checks, strict=True):
            if faulty >= 0:
                raise CellError(_fault(rows[start + faulty]), start + faulty)
        if max(miss for _, miss in checks) > _ROUNDED_BY_MACHINE:
            rows = rows / np.einsum("ij->i", rows)[:, np.newaxis]
        return cls(np.broadcast_to(values[:, np.newaxis], rows.shape[::-1]), rows, categories=categories)

    def take_cells(self, cells: slice) -> Self:
        assert self.weights is not None
        return self._with(self.values[:, cells], self.weights[cells], None)

    def with_weights(self, factors: Array) -> Self:
        weights = factors * self.weights
        return self._with(self.values, np.ascontiguousarray(weights / weights.sum(axis=1, keepdims=True)), None)

    def probabilities(self, values: Floats) -> Floats:
        if self.weights is not None and np.array_equal(values, np.asarray(self.values)[:, 0]):
            return self.weights
        return super().probabilities(values)


def _fault(row: Floats) -> str:
    if not np.isfinite(row).all():
        return "The probabilities of {cell} are missing or infinite. Fix or drop that row."
    if row.min() < 0:
        return f"{{cell}} has the probability {row.min():g}. Turn logits or logarithms into probabilities first."
    return (
        f"The probabilities of {{cell}} sum to {row.sum():.4g}, not 1. Put the classes on the last axis, "
        "and divide counts by their sum. For a yes or no with probability p, give both 1 - p and p."
    )
