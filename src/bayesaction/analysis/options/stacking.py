"""Puts separate options side by side as one vector, copying their draws only a tile at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import Prepared, prepare
from bayesaction.adapters.samples import Variable
from bayesaction.analysis.options.rows import shared_sampling
from bayesaction.arrays import Array, Indices
from bayesaction.errors import InputError, suggestion
from bayesaction.losses.squared import Squared
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.lazy import LazyDraws
from bayesaction.posteriors.points import Points

OPTION_DIM = "option"


def split_columns(variable: Variable) -> list[tuple[str, Variable]]:
    """A table's columns each become a variable; an array stays whole."""
    if variable.labels.name:
        return [(variable.labels.name, variable)]
    names = variable.labels.element_names()
    return [(name, variable.take_elements([column], Labels(name))) for column, name in enumerate(names)]


def stacked(posterior: Posterior, cells: Labels, names: Array, borrowed: bool) -> Prepared:
    return Prepared(posterior, cells, cells.with_axis(OPTION_DIM, len(names), names), borrowed)


def points_of(prepared: Prepared) -> Points:
    assert isinstance(prepared.posterior, Points)
    return prepared.posterior


def check_real(points: Points, name: str) -> None:
    if points.categories is not None or points.dtype.kind == "c":
        raise InputError(f"The draws of {name} are not real numbers. Name the options with var= (--var).")


def side_by_side(
    variables: Mapping[str, Variable], sure: Mapping[str, float], keys: Mapping[str, Any], called: str, omit: bool
) -> Prepared:
    parts = {name: prepare(variable, Squared()) for name, variable in variables.items()}
    points = {name: points_of(part) for name, part in parts.items()}
    for name, each in points.items():
        check_real(each, repr(name))
    weights, sampling = shared_sampling({repr(name): each for name, each in points.items()})
    cells = max((part.cells for part in parts.values()), key=lambda labels: (labels.size, len(labels.dims)))
    if weights is not None and len(weights) > 1:
        raise InputError("The options are compared draw by draw, so give one weight for each draw.")
    columns = [
        sure[name] if name in sure else (points[name].values, _cell_order(parts[name].cells, cells)) for name in keys
    ]
    size, names = sum(sampling.chain_lengths), np.fromiter(keys.values(), object, len(keys))
    values = LazyDraws(partial(_read, columns), range(size), range(cells.size), (len(keys),), np.dtype(np.float64))
    if cells.are_columns:
        cells = Labels("", cells.shape, cells.dims, {cells.dims[0]: short_ticks(cells, 0)})
    joint = Points(values, weights, sampling, components=names, omit=omit)
    return stacked(joint, replace(cells, name=called, elements=None), names, any(p.borrowed for p in parts.values()))


def _read(columns: Sequence[Any], draws: range, cells: range) -> Array:
    """Laid out as a tile is, so that the draws are copied once."""
    block = np.empty((len(cells), len(columns), len(draws)))
    for option, column in enumerate(columns):
        if isinstance(column, float):
            block[:, option] = column
            continue
        values, order = column
        wanted = order[cells.start : cells.stop]
        low, high = int(wanted.min()), int(wanted.max()) + 1
        nearby = np.asarray(values[draws.start : draws.stop : draws.step, low:high]).T
        block[:, option] = nearby if np.array_equal(wanted, np.arange(low, high)) else nearby[wanted - low]
    return block.transpose(2, 0, 1)


def _cell_order(own: Labels, cells: Labels) -> Indices:
    """For each of the cells, its place among an option's own. An option with one value serves them all."""
    if not own.shape:
        return np.zeros(cells.size, np.intp)
    order = np.arange(own.size).reshape(own.shape)
    if own.dims and set(own.dims) == set(cells.dims):
        axes = [own.dims.index(dim) for dim in cells.dims]
        order, own = order.transpose(axes), own.take_axes(axes)
    if order.shape != cells.shape or (own.dims and own.dims != cells.dims):
        raise InputError(
            f"The cells of {own.name!r} are {own.dims or ''}{own.shape}, but those of {cells.name!r} are "
            f"{cells.dims or ''}{cells.shape}. Give every option the same cells, or name them with var= (--var)."
        )
    for axis in range(len(own.dims)):
        mine, theirs = short_ticks(own, axis).tolist(), short_ticks(cells, axis).tolist()
        if own.coordinate(axis) is not None and mine != theirs:
            place = {label: position for position, label in enumerate(mine)}
            if absent := [label for label in theirs if label not in place]:
                raise InputError(f"{own.name!r} has no cell {absent[0]!r}. {suggestion(absent[0], mine)}")
            order = order.take([place[label] for label in theirs], axis)
    return order.reshape(-1)


def short_ticks(labels: Labels, axis: int) -> Array:
    """The column ``profit[bagel]`` of the variable ``profit`` goes by "bagel"."""
    ticks = labels.ticks(axis)
    if not (labels.are_columns and labels.name):
        return ticks
    return np.array([str(tick).removeprefix(f"{labels.name}[").removesuffix("]") for tick in ticks], object)
