"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import math
from collections.abc import Sequence
from typing import IO

import numpy as np

from bayesaction.adapters.arrays import DEFAULT_NAME, chains_first
from bayesaction.adapters.draws import Draws
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import Samples, Variable
from bayesaction.arrays import Array
from bayesaction.errors import InputError
from bayesaction.io.chains import join_chains
from bayesaction.io.number_rows import truncated
from bayesaction.io.options import Layout
from bayesaction.io.source import Source, reading_as

_NPY = b"\x93NUMPY"
_WEIGHTINGS = ("weights", "log_weights")
_MOST_CHAINS = 16
_FEWEST_DRAWS = 100


def is_numpy(source: Source) -> bool:
    if source.head.startswith(b"PK\x03\x04"):
        with reading_as("a zip archive", source.name), source.open_archive() as archive:
            return all(name.endswith(".npy") for name in archive.namelist())
    return source.head.startswith(_NPY)


def read_numpy(sources: Sequence[Source], layout: Layout) -> Samples:
    return join_chains({source.name: _samples(source, layout.chain_axis) for source in sources})


def _samples(source: Source, chain_axis: int | None) -> Samples:
    with reading_as("a NumPy file", source.name):
        if source.head.startswith(_NPY):
            with source.open() as file:
                arrays = _load(source, DEFAULT_NAME, file, source.size)
        else:
            arrays = {}
            with source.open_archive() as archive:
                for member in archive.infolist():
                    with archive.open(member) as stream:
                        arrays |= _load(source, member.filename.removesuffix(".npy"), stream, member.file_size)

    # A lone number, such as a seed, is no draw.
    shaped = {name: _by_chain(source, name, each, chain_axis) for name, each in arrays.items() if each.ndim}
    weightings = {kind: shaped.pop(kind) for kind in _WEIGHTINGS if len(shaped) > 1 and _is_weighting(shaped, kind)}
    weights, log_weights = weightings.get("weights"), weightings.get("log_weights")
    return Samples(
        tuple(Variable(values, Labels(name, values.shape[2:]), weights, log_weights) for name, values in shaped.items())
    )


def _is_weighting(arrays: dict[str, Array], name: str) -> bool:
    """Whether the array of this name has one number for each draw of all the others."""
    return name in arrays and all(each.shape[:2] == arrays[name].shape for each in arrays.values())


def _load(source: Source, name: str, file: IO[bytes], stored: int) -> dict[str, Array]:
    """One array by name, or the fields of a structured one."""
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{source.name} holds pickled Python objects, which can run code when loaded. Save plain arrays."
        )
    if (claimed := math.prod(shape) * max(dtype.itemsize, 1)) > stored - file.tell():
        raise truncated(source, f"its header claims {claimed:,} bytes")
    file.seek(0)
    array = npy.read_array(file, allow_pickle=False)
    return {field: array[field] for field in dtype.names} if dtype.names else {name: array}


def _by_chain(source: Source, name: str, array: Array, chain_axis: int | None) -> Array:
    if chain_axis is None and array.ndim > 1 and len(array) <= _MOST_CHAINS and array.shape[1] >= _FEWEST_DRAWS:
        raise InputError(
            f"In {source.name}, {name!r} has shape {array.shape}, which looks like (chain, draw). If so, pass "
            "chain_axis=0 (--chain-axis 0); if not, save it with a first axis of length 1 and do the same."
        )
    return chains_first(array, Draws(array, chain_axis=chain_axis))
