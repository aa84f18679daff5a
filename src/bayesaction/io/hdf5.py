"""HDF5 files: ArviZ's netCDF, and emcee's backend.

ArviZ's layout is read without xarray, which takes longer to import than a small file takes to decide.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np

from bayesaction.adapters.fits import samples_from_walkers
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import LazyValues, Samples, Variable
from bayesaction.adapters.tables import LOG_WEIGHT_COLUMN
from bayesaction.arrays import Array
from bayesaction.errors import InputError, import_extra, listing
from bayesaction.io.chains import join_chains
from bayesaction.io.options import Layout
from bayesaction.io.source import Source, reading_as
from bayesaction.io.streaming import LOADED_BYTES
from bayesaction.io.xarray_stores import read_with_xarray

_TIME_UNITS = {
    "days": "D",
    "hours": "h",
    "minutes": "m",
    "seconds": "s",
    "milliseconds": "ms",
    "microseconds": "us",
    "nanoseconds": "ns",
}


def is_hdf5(source: Source) -> bool:
    return source.head.startswith(b"\x89HDF\r\n\x1a\n")


def read_hdf5(sources: Sequence[Source], layout: Layout) -> Samples:
    return join_chains({source.name: _read_emcee(source) or _read_netcdf(source, layout) for source in sources})


@contextmanager
def _opened(source: Source, library: str) -> Iterator[Any]:
    module = import_extra(library, "netcdf", "Reading netCDF and HDF5")
    with reading_as("netCDF or HDF5", source.name), module.File(source.handle(), "r") as file:
        yield file


def _read_emcee(source: Source) -> Samples | None:
    with _opened(source, "h5py") as file:
        runs = [name for name, item in file.items() if "nwalkers" in item.attrs and "iteration" in item.attrs]
        if not runs:
            return None
        if len(runs) > 1:
            raise InputError(
                f"{source.name} holds the emcee runs {listing(runs)}. Open one with "
                "emcee.backends.HDFBackend(path, name=...) and pass that."
            )
        run = file[runs[0]]
        # emcee allocates ahead: later steps are zeros.
        steps = int(run.attrs["iteration"])
        source.check_size(8 * steps * math.prod(run["chain"].shape[1:]))
        return samples_from_walkers(run["chain"][:steps], run["log_prob"][:steps])


def _read_netcdf(source: Source, layout: Layout) -> Samples:
    with _opened(source, "h5netcdf") as file:
        # A lone dataset is saved at the root.
        groups = {"posterior": file} | dict(file.groups)
        variables = [each for name, group in groups.items() for each in _variables(source, name, group)]
        weighted = any(LOG_WEIGHT_COLUMN in group.variables for group in groups.values())
    large = any(8 * math.prod(np.shape(each.values)) > LOADED_BYTES for each in variables)
    if weighted or large or layout.stream or not variables:
        return read_with_xarray(source, layout, "h5netcdf")
    return Samples(tuple(variables), "xarray")


def _variables(source: Source, group_name: str, group: Any) -> Iterator[Variable]:
    """Those with a dimension called draw."""
    coordinate = cache(partial(_coordinate, source, group))
    stored = dict(group.variables)
    not_data = {name for each in stored.values() for name in str(each.attrs.get("coordinates", "")).split()}
    for name, variable in stored.items():
        dims = variable.dimensions
        sizes = dict(zip(dims, variable.shape, strict=True))
        source.check_size(getattr(variable.dtype, "itemsize", 8) * math.prod(variable.shape), len(dims) < 2)
        if "draw" not in dims or name in dims or name in not_data:
            continue
        cell_dims = tuple(dim for dim in dims if dim not in ("chain", "draw"))
        coords = {dim: ticks for dim in cell_dims if (ticks := coordinate(dim)) is not None}
        labels = Labels(name, tuple(sizes[dim] for dim in cell_dims), cell_dims, coords)
        shape = (sizes.get("chain", 1), sizes["draw"], *labels.shape)
        axes = [dims.index(dim) for dim in ("chain", "draw", *cell_dims) if dim in dims]
        yield Variable(LazyValues(shape, partial(_load, source, variable.name, axes, shape)), labels, group=group_name)


def _coordinate(source: Source, group: Any, dim: str) -> Array | None:
    """A dimension's labels, which a group may inherit from its parent."""
    while group is not None and dim not in group.variables:
        group = group.parent
    if group is None:
        return None
    variable = group.variables[dim]
    source.check_size(8 * math.prod(variable.shape))
    values = _decode(variable[...], variable.attrs)
    since = re.fullmatch(r"(\w+) since ([0-9]{4}-[0-9]{2}-[0-9]{2}[ T:.0-9]*)", str(variable.attrs.get("units")))
    gregorian = variable.attrs.get("calendar", "standard") in ("standard", "gregorian", "proleptic_gregorian")
    if since and since[1] in _TIME_UNITS and gregorian and (values % 1 == 0).all():
        values = np.datetime64(since[2].strip()) + values.astype(np.int64).astype(f"m8[{_TIME_UNITS[since[1]]}]")
    return values if values.ndim == 1 else None


def _load(source: Source, path: str, axes: list[int], shape: tuple[int, ...]) -> Array:
    with _opened(source, "h5netcdf") as file:
        variable = file[path]
        return _decode(variable[...], variable.attrs).transpose(axes).reshape(shape)


def _decode(values: Array, attributes: Mapping[str, Any]) -> Array:
    """Undo netCDF's conventions for text, booleans, missing values and packing."""
    if values.dtype == "S1" and values.ndim > 1:
        values = np.ascontiguousarray(values).view(f"S{values.shape[-1]}")[..., 0]
    if values.dtype.kind in "OS":
        texts = [each.decode() if isinstance(each, bytes) else each for each in values.flat]
        return np.array(texts, object).reshape(values.shape)
    if attributes.get("dtype") == "bool":
        return values.astype(bool)
    fills = [fill for key in ("_FillValue", "missing_value") for fill in np.ravel(attributes.get(key, []))]
    missing = np.isin(values, [fill for fill in fills if fill == fill])
    if attributes.get("_Unsigned") == "true":
        values = values.view(f"u{values.itemsize}")
    if "scale_factor" in attributes or "add_offset" in attributes:
        values = values * np.float64(attributes.get("scale_factor", 1)) + attributes.get("add_offset", 0)
    return np.where(missing, np.nan, values) if missing.any() else values
