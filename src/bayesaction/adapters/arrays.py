"""Plain arrays."""

import math
from typing import Any

import numpy as np

from bayesaction.adapters.draws import Draws
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import Samples, Variable
from bayesaction.arrays import Array
from bayesaction.errors import InputError, InputTypeError, warn_unreliable
from bayesaction.kernels.memory import machine_bytes
from bayesaction.posteriors.chunks import is_chunked

DEFAULT_NAME = "theta"
_MOST_CHAINS = 20
_FEWEST_DRAWS = 50


def samples_from_array(draws: Draws) -> Samples:
    values = as_draws(draws.values)
    if is_chunked(values):
        values = values.map_blocks(as_array, meta=np.empty((0,) * values.ndim, values.dtype))
    if values.dtype == object and values.size and type(values.flat[0]).__module__.startswith("scipy.stats"):
        raise InputTypeError(
            "Distributions cannot be decided in a list or dict. Decide each apart, or give one distribution "
            "arrays of parameters; to pick the best of them use choose()."
        )
    if values.ndim == 0:
        raise InputTypeError(
            f"Cannot use {type(draws.values).__name__} as a posterior. Pass an array of draws, labelled draws, "
            "a distribution, or the result of bayesaction.read(path)."
        )
    arranged = chains_first(values, draws)
    return Samples((Variable(arranged, Labels(DEFAULT_NAME, arranged.shape[2:])),), "array", bare=True)


def as_draws(values: Any) -> Any:
    """`as_array`, except that numbers held by Dask stay there."""
    if not is_chunked(values) or values.dtype.kind not in "biufc":
        return as_array(values)
    if math.isnan(values.size):
        raise InputError("The Dask array has chunks of unknown size. Call its compute_chunk_sizes() first.")
    return values


def as_array(values: Any) -> Array:
    """An array in which a masked entry is missing, not whatever lies under the mask."""
    if type(values) is np.ndarray:
        return values
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        kind = float if values.dtype.kind in "biu" else values.dtype if values.dtype.kind in "fc" else object
        return np.ma.filled(values.astype(kind), np.nan)
    if is_chunked(values) and values.nbytes > machine_bytes() / 2:
        raise InputError(f"These draws are needed in memory, but take {values.nbytes // 10**6:,} MB. Thin them.")
    try:
        return np.asarray(values)
    except InputError:  # A file's column is parsed only now, and names its own fault.
        raise
    except ValueError as error:
        raise InputError("The draws are ragged. Give every draw the same shape.") from error


def chains_first(values: Array, draws: Draws) -> Array:
    """A view shaped (chain, draw, *cells)."""
    if draws.chain_axis is None and draws.draw_axis is None:
        return values[np.newaxis]
    chain = None if draws.chain_axis is None else _position(draws.chain_axis, values.ndim, "chain_axis")
    draw = _position(int(chain == 0) if draws.draw_axis is None else draws.draw_axis, values.ndim, "draw_axis")
    if chain == draw:
        raise InputError(f"chain_axis and draw_axis are both {draw}. Give each its own axis.")
    if chain is None:
        return np.moveaxis(values, draw, 0)[np.newaxis]
    return np.moveaxis(values, (chain, draw), (0, 1))


def _position(axis: int | str, ndim: int, name: str) -> int:
    if not isinstance(axis, int | np.integer) or not -ndim <= axis < ndim:
        raise InputError(f"{name} is {axis!r}, but the array has axes 0 to {ndim - 1}. Give one of those.")
    return int(axis % ndim)


def warn_if_chains_undeclared(shape: tuple[int, ...]) -> None:
    """`shape` is that of an array whose first axis is about to be taken as the draws."""
    if len(shape) > 1 and shape[0] <= _MOST_CHAINS and shape[1] >= max(_FEWEST_DRAWS, 5 * shape[0]):
        warn_unreliable(
            f"An array shaped {shape} is read as only {shape[0]} draws of many cells. If it is (chain, draw), "
            "pass Draws(values, chain_axis=0). If the draws do come first, say so with Draws(values, draw_axis=0)."
        )
