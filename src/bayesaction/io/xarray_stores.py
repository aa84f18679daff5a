"""Whatever only xarray reads: zarr, classic netCDF, and netCDF that is not laid out as ArviZ's is."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayesaction.adapters.draws import Draws
from bayesaction.adapters.samples import Samples, Variable
from bayesaction.adapters.xarrays import samples_from_groups
from bayesaction.arrays import Array
from bayesaction.errors import import_extra
from bayesaction.io.chains import LazyValues, join_chains
from bayesaction.io.options import Layout
from bayesaction.io.source import Source, reading_as


def is_zarr(source: Source) -> bool:
    return source.is_folder and any((source.path / name).is_file() for name in ("zarr.json", ".zgroup"))


def read_zarr(sources: Sequence[Source], layout: Layout) -> Samples:
    zarr = import_extra("zarr", "zarr", "Reading zarr")
    for source in sources:
        # xarray loads the coordinates as it opens.
        with reading_as("zarr", source.name):
            members = zarr.open_group(source.path, mode="r", use_consolidated=False).members(max_depth=None)
            source.check_size(max((getattr(member, "nbytes", 0) for _, member in members), default=0))
    return join_chains({each.name: read_with_xarray(each, "zarr", consolidated=False) for each in sources})


def is_classic_netcdf(source: Source) -> bool:
    return source.head.startswith((b"CDF\x01", b"CDF\x02"))


def read_classic_netcdf(sources: Sequence[Source], layout: Layout) -> Samples:
    return join_chains({source.name: read_with_xarray(source, "scipy") for source in sources})


def read_with_xarray(source: Source, engine: str, **options: Any) -> Samples:
    kind = "zarr" if engine == "zarr" else "netCDF"
    xarray = import_extra("xarray", kind.lower(), f"Reading {kind}")
    with reading_as(kind, source.name):
        if engine == "scipy":  # Has no groups.
            tree = xarray.DataTree(xarray.open_dataset(source.handle(), engine=engine))
        else:
            tree = xarray.open_datatree(source.handle(), engine=engine, **options)
        samples = samples_from_groups(Draws(tree))

    def load(variable: Variable) -> Array:
        with reading_as(kind, source.name):
            return np.asarray(variable.values)

    def guarded(variable: Variable) -> Variable:
        array = (tree[variable.group] if tree.children else tree)[variable.labels.name]
        chains = array.sizes.get("chain", 1)
        shape = (chains, array.size // max(chains * variable.labels.size, 1), *variable.labels.shape)
        return replace(variable, values=LazyValues(shape, partial(load, variable)))

    return replace(samples, variables=tuple(map(guarded, samples.variables)))
