"""Puts labels back on results, in the kind of container that the draws came in."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayesaction.adapters.labels import COLUMN_DIM, Labels
from bayesaction.adapters.samples import Style
from bayesaction.arrays import Array
from bayesaction.errors import import_extra

Labelled = tuple[Labels, Array]


def relabel(results: Sequence[Labelled], style: Style, bare: bool) -> Any:
    """Each array has the cells on its first axis. With `bare` there is one, which needs no container."""
    results = [(labels, values.reshape(labels.shape).copy()) for labels, values in results]
    labels, values = results[0]
    by_column = labels.are_columns and not labels.name  # Single variables that were decided together.
    if style == "xarray":
        if by_column:
            return _data_array(labels, values).to_dataset(COLUMN_DIM)
        arrays = {labels.name: _data_array(labels, values) for labels, values in results}
        return arrays[labels.name] if bare else _xarray().Dataset(arrays)
    if bare and (style == "array" or (style == "dict" and not by_column) or not labels.dims):
        return values[()]
    if style == "pandas":
        return _pandas(results)
    if style == "polars":
        return _polars(results)
    return dict(entry for each in results for entry in _entries(*each, spread=False))


def as_dataset(results: Mapping[str, Sequence[Labelled]]) -> Any:
    """Several kinds of result in one Dataset, each array called VARIABLE_KIND."""
    arrays: dict[str, Any] = {}
    for kind, variables in results.items():
        for labels, values in variables:
            array = _data_array(labels, values.reshape(labels.shape).copy())
            if labels.dims[:1] == (COLUMN_DIM,) and not labels.name:
                arrays |= {f"{name}_{kind}": each for name, each in array.to_dataset(COLUMN_DIM).items()}
            else:  # Variables that are runs of a table's columns have one name for different dimensions.
                renamed = {dim: f"{labels.name}_element" for dim in labels.dims if dim == COLUMN_DIM}
                arrays[f"{labels.name}_{kind}"] = array.rename(renamed)
    return _xarray().Dataset(arrays)


def _xarray() -> Any:
    return import_extra("xarray", "xarray", "Labelling these results")


def _data_array(labels: Labels, values: Array) -> Any:
    coords = {**labels.other_coords, **{dim: (dim, ticks) for dim, ticks in labels.coords.items()}}
    dims = labels.dims or [f"{labels.name}_dim_{axis}" for axis in range(values.ndim)]
    return _xarray().DataArray(values, dims=dims, coords=coords, name=labels.name)


def _entries(labels: Labels, values: Array, spread: bool) -> list[tuple[Any, Any]]:
    """A table's columns each get an entry; an array gets one."""
    if labels.dims[:1] == (COLUMN_DIM,) and (spread or not labels.name):
        return list(zip(labels.ticks(0), values, strict=True))
    return [(labels.name, values[()])]


def _polars(results: Sequence[Labelled]) -> Any:
    import polars

    labels, values = results[0]
    if len(results) == 1 and labels.are_columns and values.dtype != object:
        # Twenty times as fast as building a wide row.
        return polars.from_numpy(values).transpose(column_names=labels.element_names())
    columns = dict(entry for each in results for entry in _entries(*each, spread=True))
    return polars.DataFrame({str(name): _polars_column(each) for name, each in columns.items()}, strict=False)


def _polars_column(value: Any) -> list[Any]:
    return (
        value.tolist() if isinstance(value, np.ndarray) else [value.item() if isinstance(value, np.generic) else value]
    )


def _pandas(results: Sequence[Labelled]) -> Any:
    import pandas

    pieces = []
    for labels, values in results:
        if not labels.shape:
            pieces.append(pandas.Series(values.reshape(1), index=[labels.name]))
        elif values.ndim == 1:
            pieces.append(pandas.Series(values, index=labels.ticks(0).tolist()))
        else:
            pieces.append(pandas.DataFrame(values, index=labels.ticks(0).tolist(), columns=labels.ticks(1).tolist()))
    return pandas.concat(pieces) if len(pieces) > 1 else pieces[0]
