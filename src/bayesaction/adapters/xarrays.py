"""xarray objects, and ArviZ's DataTree and InferenceData."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np

from bayesaction.adapters.arrays import DEFAULT_NAME, as_array
from bayesaction.adapters.draws import Draws
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import LazyValues, Samples, Variable
from bayesaction.adapters.tables import LOG_WEIGHT_COLUMN, chain_order
from bayesaction.arrays import Array
from bayesaction.errors import InputError, listing
from bayesaction.posteriors.chunks import is_chunked

_ENSEMBLE_DIMS = ("member", "realization", "ensemble", "number")
_DRAW_DIMS = ("draw", "sample", "__sample__", *_ENSEMBLE_DIMS)


def samples_from_data_array(draws: Draws) -> Samples:
    variables = _variables({draws.values.name or DEFAULT_NAME: draws.values}, draws, "posterior")
    return Samples(_or_refuse(variables, draws.values.dims), "xarray", bare=True)


def samples_from_dataset(draws: Draws) -> Samples:
    variables = _variables(draws.values.data_vars, draws, "posterior")
    return Samples(_or_refuse(variables, draws.values.dims), "xarray")


def samples_from_groups(draws: Draws) -> Samples:
    tree = draws.values
    names = list(tree.children) if hasattr(tree, "children") else tree.groups()
    if not names and hasattr(tree, "data_vars"):  # One group of a DataTree.
        return samples_from_dataset(draws)
    variables = [each for name in names for each in _variables(tree[name].data_vars, draws, name)]
    return Samples(_or_refuse(variables, ()), "xarray")


def _or_refuse(variables: list[Variable], dims: Any) -> tuple[Variable, ...]:
    if not variables:
        among = f" among {listing(dims)}" if dims else ""
        raise InputError(
            f"There is no dimension of draws{among}. Call it 'draw', or name it with Draws(values, draw_axis=NAME)."
        )
    return tuple(variables)


def _variables(arrays: Mapping[Hashable, Any], draws: Draws, group: str) -> list[Variable]:
    """Arrays with no dimension of draws, such as observed data, are passed over."""
    variables = []
    for name, array in arrays.items():
        chain, draw = sample_dims(array.dims, draws)
        if draw is None or name == LOG_WEIGHT_COLUMN:
            continue
        stored = arrays.get(LOG_WEIGHT_COLUMN, array.coords.get(LOG_WEIGHT_COLUMN))
        cell_dims = [dim for dim in array.dims if dim not in (chain, draw)]
        rows, lengths = _stacked_chains(array, chain, draw)
        variables.append(
            Variable(
                _arranged(array, [chain, draw, *cell_dims], rows),
                labels_of(str(name), array, cell_dims),
                log_weights=None if stored is None else arrange_like(stored, array, draws),
                chain_lengths=lengths,
                independent=draw in _ENSEMBLE_DIMS,
                group=group,
            )
        )
    return variables


def sample_dims(dims: tuple[Hashable, ...], draws: Draws) -> tuple[Hashable | None, Hashable | None]:
    def find(axis: int | str | None, usual: tuple[str, ...]) -> Hashable | None:
        if isinstance(axis, int):
            return dims[axis] if -len(dims) <= axis < len(dims) else None
        return next((dim for dim in (usual if axis is None else (axis,)) if dim in dims), None)

    chain = find(draws.chain_axis, ("chain",))
    draw = find(draws.draw_axis, _DRAW_DIMS)
    if draw is not None and chain is None and draws.chain_axis is not None:
        raise InputError(f"chain_axis is {draws.chain_axis!r}, but the dimensions are {listing(dims)}.")
    if draw is None and chain is not None and draws.draw_axis is None and draws.chain_axis is not None:
        draw = next((dim for dim in dims if dim != chain), None)
    return None if chain == draw else chain, draw


def _stacked_chains(array: Any, chain: Hashable | None, draw: Hashable) -> tuple[Any, tuple[int, ...] | None]:
    """`arviz.extract` stacks chain and draw into one dimension, and may shuffle it."""
    along = {name: each.values for name, each in array.coords.items() if each.dims == (draw,)}
    return chain_order(along if chain is None else {})


def _arranged(array: Any, dims: list[Hashable | None], rows: Any) -> Any:
    """As (chain, draw, *cells). What xarray has not loaded yet is loaded only if it is decided."""
    axes = [array.dims.index(dim) for dim in dims if dim is not None]
    arrange = partial(_arrange, array, axes, rows if dims[0] is None else None)
    if array.chunks and is_chunked(array.data):
        return arrange()
    return LazyValues(tuple(1 if dim is None else array.sizes[dim] for dim in dims), arrange)


def _arrange(array: Any, axes: list[int], rows_of_one_chain: Any) -> Any:
    values = (array.data if array.chunks else array.values).transpose(axes)
    return values if rows_of_one_chain is None else values[rows_of_one_chain][np.newaxis]


def arrange_like(weights: Any, array: Any, draws: Draws) -> Array:
    """Labelled weights as (chain, draw), or as the whole of `array` if they differ by cell."""
    import xarray as xr

    chain, draw = sample_dims(array.dims, draws)
    if extra := set(weights.dims) - set(array.dims):
        raise InputError(f"The weights have the dimensions {listing(extra)}, which the draws lack.")
    try:
        shared = {dim: array.indexes[dim] for dim in weights.indexes if dim in weights.dims and dim in array.indexes}
        reordered = {dim: index for dim, index in shared.items() if not index.equals(weights.indexes[dim])}
        weights, _ = xr.align(weights.sel(reordered), array, join="exact")
    except (KeyError, ValueError) as error:
        raise InputError(f"The weights do not line up with the draws: {error}") from error
    cell_dims = [dim for dim in array.dims if dim not in (chain, draw)]
    dims = [chain, draw, *(cell_dims if set(weights.dims) & set(cell_dims) else [])]
    spread = weights.variable.set_dims({dim: array.sizes[dim] for dim in dims if dim is not None})
    return as_array(_arranged(spread, dims, _stacked_chains(array, chain, draw)[0]))


def labels_of(name: str, array: Any, cell_dims: list[Hashable]) -> Labels:
    of_cells = {str(key): each for key, each in array.coords.items() if set(each.dims) <= set(cell_dims)}
    dims = tuple(map(str, cell_dims))
    return Labels(
        name,
        tuple(array.sizes[dim] for dim in cell_dims),
        dims,
        {key: each.values for key, each in of_cells.items() if key in dims},
        other_coords={key: (each.dims, each.values) for key, each in of_cells.items() if key not in dims},
    )
