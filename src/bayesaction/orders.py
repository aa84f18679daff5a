"""Where labelled inputs meet by position, makes sure that their labels do not say otherwise."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesaction.arrays import Array
from bayesaction.errors import InputError, listing


def labels_on(values: Any, axis: int) -> Array | None:
    """The labels of an axis of a pandas or xarray object, or the columns of a Polars frame."""
    if hasattr(values, "iloc"):
        return np.asarray(values.axes[axis])
    if getattr(values, "dims", None) and values.dims[axis] in values.coords:
        return np.asarray(values[values.dims[axis]])
    return np.array(values.columns) if axis == -1 and hasattr(values, "iter_rows") else None


def refuse_reordered(axes: Mapping[str, Array | None]) -> None:
    """Refuse if two of these named axes hold the same labels in different orders."""
    labelled = [(name, labels) for name, labels in axes.items() if labels is not None]
    for name, labels in labelled[1:]:
        first, theirs = labelled[0]
        if not np.array_equal(theirs, labels) and set(theirs.tolist()) == set(labels.tolist()):
            raise InputError(
                f"The labels of {first} ({listing(theirs, 4)}) and of {name} ({listing(labels, 4)}) differ in order. "
                "Put them in the same order, or drop the labels if they do match by position."
            )
