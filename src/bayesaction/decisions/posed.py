"""One variable's problem, with the labels that came off it and will go back on its results."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesaction.adapters.alignment import Aligner
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import Prepared
from bayesaction.arrays import Array
from bayesaction.decisions.restrictions import UNRESTRICTED, Restrictions
from bayesaction.errors import CellError
from bayesaction.losses.base import Loss
from bayesaction.posteriors.chunked_points import ChunkedPoints
from bayesaction.solvers.problem import Problem


@dataclass(eq=False)
class Posed:
    prepared: Prepared
    problem: Problem
    aligner: Aligner

    @cached_property
    def action_labels(self) -> Array | None:
        return self.problem.loss.action_labels(self.problem.posterior)

    @cached_property
    def action_shape(self) -> tuple[int, ...]:
        return self.problem.loss.action_shape(self.problem.posterior)

    def labels_for(self, values: Array) -> Labels:
        """Labels for a result with the cells first, and perhaps the action's or θ's own axes after them."""
        labels, whole, shape = self.prepared.cells, self.prepared.whole, values.shape[1:]
        if not shape:
            return labels
        if shape == whole.shape[len(labels.shape) :] and len(shape) > 1:
            return whole
        own_axis = self.problem.loss.action_axis(self.problem.posterior)
        if own_axis is not None and shape == self.action_shape:
            return labels.with_axis(own_axis[0], shape[0], own_axis[1])
        for size in shape:
            if labels is self.prepared.cells and whole.shape == (*labels.shape, size):
                labels = whole
            elif whole.shape[len(self.prepared.cells.shape) :] == (size,) and whole.dims:
                labels = labels.with_axis(whole.dims[-1], size, whole.coordinate(-1))
            else:
                labels = labels.with_axis("component", size, None)
        return labels

    def decoded(self, action: Array) -> Array:
        return decoded(self.action_labels, action)


def pose(prepared: Prepared, loss: Loss, aligner: Aligner, restrictions: Restrictions = UNRESTRICTED) -> Posed:
    try:
        problem = restrictions.problem(prepared, loss, aligner)
    except CellError as error:
        raise error.named(prepared.cells.element_name(error.cell)) from None
    if isinstance(posterior := problem.posterior, ChunkedPoints) and (problem.couples_cells or posterior.indivisible):
        loaded = posterior.in_memory(*(_CLOSURE if posterior.indivisible else _COUPLED))
        prepared, problem = replace(prepared, posterior=loaded), problem.on(loaded)
    return Posed(prepared, problem, aligner)


_COUPLED = "The actions of all the cells are tied together", "Thin the draws, or decide fewer cells."
_CLOSURE = "The function closes over an array of all the cells", "Pass that array in parameters= instead."


def decoded(labels: Array | None, action: Array) -> Array:
    """Actions as the user knows them."""
    if labels is None:
        return action
    absent = np.isnan(action) if action.dtype.kind == "f" else np.False_
    named: Array = labels[np.where(absent, 0, action).astype(np.intp)]
    return np.where(absent, np.array(None), named.astype(object)) if absent.any() else named
