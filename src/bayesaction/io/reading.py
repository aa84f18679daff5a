"""`read`, and the table of file formats."""

import os
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import NamedTuple

from bayesaction.adapters.samples import Samples
from bayesaction.errors import InputError
from bayesaction.io.chains import trim
from bayesaction.io.coda import is_coda, read_coda
from bayesaction.io.hdf5 import is_hdf5, read_hdf5
from bayesaction.io.numpy_files import is_numpy, read_numpy
from bayesaction.io.options import Layout
from bayesaction.io.source import Source
from bayesaction.io.stan import is_stan, read_stan
from bayesaction.io.table_layouts import read_tables
from bayesaction.io.weighted_chains import is_weighted_chain, read_weighted_chains
from bayesaction.io.xarray_stores import is_classic_netcdf, is_zarr, read_classic_netcdf, read_zarr

Location = str | os.PathLike[str]

_COMPANIONS = (".paramnames", ".ranges", ".properties.ini", ".yaml", ".covmat", ".progress", ".checkpoint")


class _Format(NamedTuple):
    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Sequence[Source], Layout], Samples]
    options: tuple[str, ...] = ()


# The first that recognises a file reads it.
_FORMATS = (
    _Format("zarr", is_zarr, read_zarr, ("stream",)),
    _Format("classic netCDF", is_classic_netcdf, read_classic_netcdf, ("stream",)),
    _Format("netCDF or HDF5", is_hdf5, read_hdf5, ("stream",)),
    _Format("a NumPy file", is_numpy, read_numpy, ("chain_axis",)),
    _Format("Stan CSV", is_stan, read_stan),
    _Format("CODA", is_coda, read_coda),
    _Format("a weighted chain", is_weighted_chain, read_weighted_chains),
    _Format("a table", lambda source: True, read_tables, ("by", "members", "weights", "decimal", "sheet")),
)


def read(
    *paths: Location,
    burn_in: float = 0,
    thin: int = 1,
    independent: bool = False,
    by: str | Sequence[str] = (),
    members: str | Sequence[str] = (),
    weights: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    chain_axis: int | None = None,
    stream: bool = False,
) -> Samples:
    """Read draws from files, for `decide`. The format is recognised by the contents.

    Parameters
    ----------
    paths
        Files of one posterior, each with one or more chains. ``"-"`` is standard input.
    burn_in
        How many rows to drop from the start of each chain or, if below 1, what fraction of them.
    thin
        Keep every `thin`-th step of each chain.
    independent
        Whether the order of the draws means nothing, as in a simulation that is no Markov chain.
    by
        The columns of a long table or an ensemble that say which item a row belongs to.
    members
        The columns of an ensemble that hold its members: names, or patterns such as ``"T2.*"``.
    weights
        The column of a table that weights the draws; log weights if its name starts with "log".
        ``""`` says that there is none.
    decimal
        A table's decimal mark, ``"."`` or ``","``, where its numbers leave that open.
    sheet
        The worksheet to read.
    chain_axis
        The axis of a NumPy file's arrays that holds the chains. The draws are on the first other axis.
    stream
        Read every variable of a netCDF or zarr file a chunk at a time, through Dask, as those over 268 MB always are.
    """
    layout = Layout(_names(by), _names(members), weights, decimal, sheet, chain_axis, stream)
    sources = _sources(paths)
    formats = {next(each for each in _FORMATS if each.recognises(source)): source for source in sources}
    if len(formats) > 1:
        described = " and ".join(f"{source.name} is {each.name}" for each, source in formats.items())
        raise InputError(f"The files are not chains of one posterior: {described}. Name files of one kind.")
    ((found, source),) = formats.items()
    for option in fields(layout):
        if getattr(layout, option.name) != option.default and option.name not in found.options:
            flag = "--stream or --scheduler" if option.name == "stream" else "--" + option.name.replace("_", "-")
            raise InputError(
                f"{source.name} is {found.name}, to which {option.name}= ({flag}) does not apply. Leave it out."
            )
    samples = trim(found.read(sources, layout), burn_in, thin)
    if independent:
        return replace(samples, variables=tuple(replace(each, independent=True) for each in samples.variables))
    return samples


def _names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _sources(locations: Sequence[Location]) -> list[Source]:
    if not locations:
        raise InputError("No file was named. Pass the path of one or more.")
    # A pattern such as chains/run* also catches the files that describe the chains.
    chains = [each for each in locations if not str(each).endswith(_COMPANIONS)]
    if not chains:
        raise InputError(f"{locations[0]} describes a run but holds no draws. Name the chain files.")
    sources: dict[str, Source] = {}
    for location in chains:
        source = Source.at(location)
        if sources.setdefault(os.path.realpath(location), source) is not source:
            raise InputError(f"{source.name} is named twice, which would count its draws twice. Name it once.")
    return list(sources.values())
