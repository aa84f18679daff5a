"""Stan's flat columns, such as ``Z.2.3``, ``z.real`` and ``pair:2``, as arrays."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import Samples, Variable
from bayesaction.arrays import Array
from bayesaction.errors import InputError

POINT_ESTIMATE = (
    "{} is optimiser output: a point estimate, not a posterior. Run Stan's sample, laplace, pathfinder or "
    "variational method."
)

_INDICES = re.compile(r"(?:\.[0-9]+)+")


@dataclass(frozen=True, eq=False, repr=False)
class StanSamples(Samples):
    """Samples whose elements also answer to their spelling in a Stan CSV header."""

    def find(self, name: str, group: str | None = None) -> Variable:
        return super().find(_bracketed(name), group)


def samples_from_stan(columns: Sequence[str], draws: Array, method: str) -> Samples:
    """Make samples of a (chain, draw, column) array that one of Stan's methods produced."""
    weights = None
    if method == "pathfinder":
        draws, weights = _merge_resampled(draws[0])
    independent = method in ("variational", "laplace", "pathfinder")

    variables = []
    end = 0
    for name, run in groupby(columns, lambda column: column.partition(".")[0].partition(":")[0]):
        elements = list(run)
        start, end = end, end + len(elements)
        values = draws[:, :, start:end]
        shape = _array_shape(name, elements)
        if shape is None:
            labels = Labels.of_columns([_bracketed(element) for element in elements], name)
        else:
            labels = Labels(name, shape, origin=1)
            column_major = values.reshape(*draws.shape[:2], *reversed(shape))
            values = column_major.transpose(0, 1, *range(column_major.ndim - 1, 1, -1))
        variables.append(
            Variable(values, labels, weights=weights, independent=independent, auxiliary=name.endswith("__"))
        )
    if len({variable.labels.name for variable in variables}) < len(variables):
        raise InputError("The Stan header names a variable twice. Use the file as Stan wrote it.")
    return StanSamples(tuple(variables))


def _merge_resampled(rows: Array) -> tuple[Array, Array | None]:
    """Pathfinder resamples with replacement. As weights, its repeats pass neither for news nor for atoms."""
    as_bytes = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, repeats = np.unique(as_bytes, return_index=True, return_counts=True)
    if len(first) == len(rows):
        return rows[np.newaxis], None
    order = np.argsort(first)
    return rows[np.newaxis, first[order]], repeats[np.newaxis, order].astype(float)


def _array_shape(name: str, elements: list[str]) -> tuple[int, ...] | None:
    """The shape of which these are all the elements, in column-major order; None for anything else."""
    if elements == [name]:
        return ()
    indices = elements[-1].removeprefix(name)
    if len(indices) > 60 or not _INDICES.fullmatch(indices):
        return None
    shape = tuple(int(size) for size in indices.split(".")[1:])
    if math.prod(shape) != len(elements):
        return None
    ticks = [[f".{index + 1}" for index in range(size)] for size in reversed(shape)]
    spelled = [name + "".join(position[::-1]) for position in product(*ticks)]
    return shape if spelled == elements else None


def _bracketed(column: str) -> str:
    return _INDICES.sub(lambda indices: f"[{indices[0][1:].replace('.', ',')}]", column)
