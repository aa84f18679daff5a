"""Takes the labels off a variable, leaving a posterior that the core can solve."""

import math
from dataclasses import dataclass
from numbers import Number

import numpy as np

from bayesaction.adapters.arrays import as_array, as_draws
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import Variable
from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError, listing, suggestion
from bayesaction.losses.base import Loss
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.chunked_points import points_of
from bayesaction.posteriors.chunks import flatten_chunked, is_chunked
from bayesaction.posteriors.lazy import LazyDraws, flatten
from bayesaction.posteriors.sampling import Sampling
from bayesaction.posteriors.weights import from_log_weights, from_weights

# Up to this size the draws are copied, which is cheaper than guarding against a later change to them.
COPIED_BYTES = 1 << 20


@dataclass(slots=True, eq=False)
class Prepared:
    """A posterior and the labels that came off it."""

    posterior: Posterior
    cells: Labels
    whole: Labels
    """The cells' axes, and then θ's own."""
    borrowed: bool = False
    """The posterior reads the user's own array, which may yet change."""


def prepare(
    variable: Variable,
    loss: Loss,
    event_dim: str | None = None,
    omit: bool = False,
    declared: bool = True,
    chunked: bool = False,
) -> Prepared:
    """With `chunked`, numbers that Dask holds stay there."""
    values, whole = (as_draws if chunked else as_array)(variable.values), variable.labels
    if values.size == 0:
        raise InputError(f"There are no draws of {_called(whole)}: the input is empty. Pass at least one draw.")
    values, categories = _as_numbers(values)
    event_ndim = loss.event_ndim_for(values, declared)
    order = event_last(whole, event_ndim, event_dim, loss)
    weights, counts = _weights(variable, values.shape, order[: len(order) - event_ndim])
    if order != sorted(order):
        values, whole = values.transpose(0, 1, *(axis + 2 for axis in order)), whole.take_axes(order)

    flat: Array | LazyDraws
    if is_chunked(values):
        borrowed, flat = False, flatten_chunked(values, event_ndim)
    else:
        borrowed = values.nbytes > COPIED_BYTES
        flat = flatten(values if borrowed else values.copy(), event_ndim)
    chains, length = values.shape[:2]
    sampling = Sampling(variable.chain_lengths or (length,) * chains, variable.independent, counts)
    points = points_of(
        flat,
        weights,
        None if loss.takes_probabilities and chains * length == 1 else sampling,
        categories=categories,
        components=whole.coordinate(-1) if event_ndim else None,
        omit=omit,
    )
    cells = whole.take_axes(range(len(order) - event_ndim)) if event_ndim else whole
    return Prepared(points, cells, whole, borrowed)


def event_last(labels: Labels, event_ndim: int, event_dim: str | None, loss: Loss) -> list[int]:
    """The order of axes that puts a vector's own axis last."""
    axes = list(range(len(labels.shape)))
    if not event_ndim:
        if event_dim is not None:
            raise InputError(f"{loss} treats every cell alone, so event_dim has no use. Leave it out.")
        return axes
    if not axes:
        raise InputError(
            f"{loss} needs a vector in each draw, but {_called(labels)} is a single number. "
            "Put the vector on the last axis, or choose another variable with var= (--var)."
        )
    if event_dim is None:
        if len(labels.dims) > event_ndim:
            raise InputError(
                f"{loss} needs a vector, which could lie along {listing(labels.dims)} of {_called(labels)}. "
                "Say which with event_dim= (--event-dim)."
            )
        return axes
    if event_dim not in labels.dims:
        remedy = suggestion(event_dim, labels.dims) if labels.dims else "Put the vector on the last axis."
        raise InputError(f"{_called(labels)} has no dimension {event_dim!r}. {remedy}")
    return sorted(axes, key=lambda axis: labels.dims[axis] == event_dim)


def _called(labels: Labels) -> str:
    return labels.name or listing(labels.element_names(), most=3)


def _as_numbers(values: Array) -> tuple[Array, Array | None]:
    """Numbers as they are; anything else as positions among its sorted labels, NaN where missing."""
    if values.dtype.kind in "biufc":
        return values, None
    if values.dtype != object:
        categories, codes = np.unique(values, return_inverse=True)
        return np.where(values == values, codes.reshape(values.shape), np.nan), categories
    flat = values.ravel().tolist()
    distinct = [each for each in set(flat) if each is not None and each == each]
    if all(isinstance(each, Number | np.bool_) for each in distinct):
        return np.array(flat, complex if any(map(np.iscomplexobj, distinct)) else float).reshape(values.shape), None
    distinct.sort(key=None if len(set(map(type, distinct))) == 1 else str)
    code = {label: float(position) for position, label in enumerate(distinct)}
    codes = np.array([code.get(each, np.nan) for each in flat])
    return codes.reshape(values.shape), np.fromiter(distinct, object, len(distinct))


def _weights(variable: Variable, shape: tuple[int, ...], cell_axes: list[int]) -> tuple[Floats | None, Floats | None]:
    """Weights as (1 or cells, draws), with the counts multiplied in; and the counts."""
    draws = shape[0] * shape[1]

    def rows(given: Array, name: str) -> Array:
        if given.shape in (shape[:2], (draws,), (1, draws)):
            return given.reshape(1, draws)
        if name != "counts" and given.shape == (*shape[:2], *(shape[2 + axis] for axis in cell_axes)):
            return given.reshape(draws, math.prod(given.shape[2:])).T
        per_chain = f", or an array shaped {shape[:2]}" if shape[0] > 1 else ""
        raise InputError(
            f"The {name} are shaped {given.squeeze().shape}, but {_called(variable.labels)} has {draws} draws. "
            f"Give one for each draw{per_chain}."
        )

    weights = counts = None
    if variable.weights is not None:
        weights = from_weights(rows(variable.weights, "weights"))
    elif variable.log_weights is not None:
        weights = from_log_weights(rows(variable.log_weights, "log_weights"))
    if variable.counts is not None:
        repeats = from_weights(rows(variable.counts, "counts"), "counts")
        counts = variable.counts.reshape(draws).astype(np.float64)
        if (counts != np.round(counts)).any():
            raise InputError("The counts are not all whole numbers. Pass importance weights as weights.")
        weights = repeats if weights is None else from_weights(weights * repeats)
    return weights, counts
