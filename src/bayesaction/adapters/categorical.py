"""Class probabilities, bare or labelled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.adapters.arrays import DEFAULT_NAME, as_array
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import COPIED_BYTES, Prepared
from bayesaction.adapters.samples import Style
from bayesaction.adapters.xarrays import labels_of
from bayesaction.arrays import Array
from bayesaction.errors import CellError, InputError, InputTypeError, listing
from bayesaction.losses.base import Loss
from bayesaction.posteriors.distributions.classes import Classes


@dataclass(frozen=True, eq=False, repr=False)
class Categorical:
    """The probability of each class, with the classes on the last axis: one decision for each row.

    `probabilities` is an array, a frame with a column for each class, a Series or dict for a single decision, or a
    DataArray. `labels` names the classes; it defaults to the input's own labels, or else to 0, 1, 2 and so on.
    """

    probabilities: Any
    labels: Any = None


def prepare_categorical(source: Categorical, loss: Loss, event_dim: str | None) -> tuple[Prepared, Style]:
    if loss.event_ndim:
        raise InputTypeError(
            f"{loss} needs a vector θ, but under a Categorical θ is one class. Use CostMatrix, LogLoss, Brier or "
            "ZeroOne; or, if each row is a draw of one probability vector, pass the rows as they are."
        )
    table, cells, own_labels, style = _taken_apart(source.probabilities, event_dim)
    if table.ndim == 0 or table.size == 0:
        raise InputError("A Categorical needs a probability for each class. Put the classes on the last axis.")
    borrowed = table.nbytes > COPIED_BYTES
    try:
        rows = np.array(table, np.float64, order="C", copy=None if borrowed else True).reshape(-1, table.shape[-1])
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"The probabilities must be numbers: {error}. Keep only the classes' columns.") from error

    values, labels = np.arange(rows.shape[1]), _class_labels(source.labels, own_labels, rows.shape[1])
    if labels is not None and labels.dtype.kind in "biuf" and not loss.takes_labels:
        values, labels = labels, None
    try:
        return Prepared(Classes.of(rows, values, labels), cells, cells, borrowed), style
    except CellError as error:
        raise error.named(cells.element_name(error.cell)) from None


def _taken_apart(table: Any, event_dim: str | None) -> tuple[Array, Labels, list[Any] | None, Style]:
    """The numbers with the classes last, the labels of the cells and of the classes, and the style of results."""
    if hasattr(table, "dims") and table.dims:
        classes = table.dims[-1] if event_dim is None else event_dim
        if classes not in table.dims:
            raise InputError(f"The probabilities have no dimension {classes!r}. Choose from {listing(table.dims)}.")
        table = table.transpose(..., classes)
        cells = labels_of(str(table.name or DEFAULT_NAME), table, list(table.dims[:-1]))
        return table.values, cells, table[classes].values.tolist() if classes in table.coords else None, "xarray"
    if event_dim is not None:
        raise InputError("These probabilities have no named dimensions, so event_dim has no use. Leave it out.")
    if hasattr(table, "iloc") and table.ndim == 2:
        dim = str(table.index.name or "row")
        cells = Labels(DEFAULT_NAME, (len(table),), (dim,), {dim: table.index.to_numpy()})
        return table.to_numpy(na_value=np.nan), cells, table.columns.tolist(), "pandas"
    labels = None
    if hasattr(table, "iloc"):
        labels = table.index.tolist()
    elif isinstance(table, Mapping):
        labels, table = list(table), np.moveaxis(as_array(list(table.values())), 0, -1)
    elif hasattr(table, "schema"):
        labels = list(getattr(table, "column_names", table.columns))
    values = as_array(table)
    return values, Labels(DEFAULT_NAME, values.shape[:-1]), labels, "array"


def _class_labels(given: Any, own: list[Any] | None, classes: int) -> Array | None:
    labels = own if given is None else given.tolist() if hasattr(given, "tolist") else list(given)
    if labels is None:
        return None
    if len(labels) != classes or len(set(labels)) != classes:
        raise InputError(f"There are {classes} classes, but the labels are {listing(labels)}. Give each its own label.")
    if own is not None and set(own) == set(labels):  # The same names in another order must not swap the classes.
        labels = own
    alike = len(set(map(type, labels))) == 1 and np.ndim(labels[0]) == 0
    numbers = all(isinstance(each, int | float) for each in labels)
    return np.array(labels) if alike or numbers else np.fromiter(labels, object, classes)
