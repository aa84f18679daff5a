"""Whatever only xarray reads: zarr, classic netCDF, and netCDF that is not laid out as ArviZ's is."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayesaction.adapters.draws import Draws
from bayesaction.adapters.samples import LazyValues, Samples, Variable
from bayesaction.adapters.xarrays import sample_dims, samples_from_groups
from bayesaction.arrays import Array
from bayesaction.errors import import_extra
from bayesaction.io.chains import join_chains
from bayesaction.io.options import Layout
from bayesaction.io.source import Source, reading_as
from bayesaction.io.streaming import LOADED_BYTES, streamed
from bayesaction.io.writing import is_zarr_store
from bayesaction.posteriors.chunks import is_chunked


def is_zarr(source: Source) -> bool:
    return source.is_folder and is_zarr_store(source.path)


def read_zarr(sources: Sequence[Source], layout: Layout) -> Samples:
    zarr = import_extra("zarr", "zarr", "Reading zarr")
    for source in sources:
        # xarray loads the coordinates as it opens.
        with reading_as("zarr", source.name):
            members = zarr.open_group(source.path, mode="r", use_consolidated=False).members(max_depth=None)
            for array in (member for _, member in members if hasattr(member, "nbytes")):
                source.check_size(array.nbytes, loaded=array.ndim < 2)
    return join_chains({each.name: read_with_xarray(each, layout, "zarr", consolidated=False) for each in sources})


def is_classic_netcdf(source: Source) -> bool:
    return source.head.startswith((b"CDF\x01", b"CDF\x02"))


def read_classic_netcdf(sources: Sequence[Source], layout: Layout) -> Samples:
    return join_chains({source.name: read_with_xarray(source, layout, "scipy") for source in sources})


def read_with_xarray(source: Source, layout: Layout, engine: str, **options: Any) -> Samples:
    kind = "zarr" if engine == "zarr" else "netCDF"
    xarray = import_extra("xarray", kind.lower(), f"Reading {kind}")
    with reading_as(kind, source.name):
        if engine == "scipy":  # Has no groups.
            tree = xarray.DataTree(xarray.open_dataset(source.handle(), engine=engine))
        else:
            tree = xarray.open_datatree(source.handle(), engine=engine, **options)
        for node in tree.subtree:
            for name, array in node.data_vars.items():
                chain, draw = sample_dims(array.dims, Draws(array))
                if (
                    draw
                    and array.size
                    and array.dtype.kind in "biufc"
                    and (layout.stream or array.nbytes > LOADED_BYTES)
                ):
                    node[name] = streamed(array.variable, (chain, draw), partial(reading_as, kind, source.name))
        samples = samples_from_groups(Draws(tree))

    def load(variable: Variable) -> Array:
        source.check_size(8 * math.prod(np.shape(variable.values)))
        with reading_as(kind, source.name):
            return np.asarray(variable.values)

    def guarded(variable: Variable) -> Variable:
        if is_chunked(variable.values):
            return variable
        return replace(variable, values=LazyValues(np.shape(variable.values), partial(load, variable)))

    variables = samples.variables
    if engine == "zarr":  # It lists them in whatever order their folders were read.
        variables = tuple(sorted(variables, key=lambda each: (each.group, each.labels.name)))
    return replace(samples, variables=tuple(map(guarded, variables)))
