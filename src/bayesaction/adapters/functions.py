"""Brings a user's function and the variables that it names together, as a loss and a posterior."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayesaction.adapters.alignment import Aligner
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import Prepared
from bayesaction.arrays import Array, Indices
from bayesaction.errors import InputError, InputTypeError, listing
from bayesaction.losses.expression import Expression
from bayesaction.losses.own import Field
from bayesaction.posteriors.chunked_points import points_of
from bayesaction.posteriors.chunks import ChunkedDraws, Chunks, Task, chunks_of, fitted, task
from bayesaction.posteriors.lazy import LazyDraws, flatten
from bayesaction.posteriors.points import Points
from bayesaction.posteriors.tile import points_last


def argument_names(function: Callable[..., Any]) -> list[str]:
    """The function's parameters before the action. Those with defaults keep them, as in ``lambda t, a, k=k``."""
    if isinstance(function, Expression):
        return function.names
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ["theta"]
    if any(each.kind is each.VAR_POSITIONAL for each in parameters):
        return ["theta"]
    positional = [each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    required = [each for each in positional if each.default is each.empty]
    names = [each.name for each in (required if len(required) > 1 else positional[:2])]
    if len(names) < 2:
        raise InputTypeError(f"The loss takes only {listing(names) or 'nothing'}. Write it as loss(theta, action).")
    return names[:-1]


def function_name(function: Callable[..., Any], kind: str) -> str:
    name = function.text if isinstance(function, Expression) else getattr(function, "__name__", "<lambda>")
    return f"your {kind}" if name == "<lambda>" else f"the {kind} {name}"


def common_labels(parts: Sequence[Prepared]) -> Labels:
    """The cells over which several variables broadcast: by dimension if they are labelled, else as in NumPy."""
    labelled = [part.cells for part in parts if part.cells.shape]
    widest = max(labelled, key=lambda each: (len(each.shape), each.size), default=parts[0].cells)
    if not all(each.dims and not each.are_columns for each in labelled):
        try:
            shape = np.broadcast_shapes(*(each.shape for each in labelled))
        except ValueError:  # They can still be passed each in its own shape.
            return widest
        return widest if shape == widest.shape else Labels(widest.name, shape)
    for each in labelled:
        for axis, dim in enumerate(each.dims):
            if dim not in widest.dims:
                widest = widest.with_axis(dim, each.shape[axis], each.coordinate(axis))
    return widest


def spread(part: Prepared, common: Labels) -> Indices:
    """For each of the common cells, the variable's own cell, in the common shape."""
    own = np.arange(part.cells.size).reshape(part.cells.shape)
    if part.cells is common or not (own.ndim and part.cells.dims and common.dims):
        return np.broadcast_to(own, common.shape)
    return np.broadcast_to(Aligner(common).by_labels(own, part.cells), common.shape)


def pack(
    parts: Sequence[Prepared], columns: Sequence[Indices], cells: Labels, whole: Labels
) -> tuple[Prepared, list[Field]]:
    """One posterior whose θ holds the variables end to end. `columns` is (cells, *shape of its field) for each."""
    members = [part.posterior for part in parts if isinstance(part.posterior, Points)]
    if len(sizes := {each.size for each in members}) > 1:
        raise InputError(f"The variables have {listing(sizes)} draws, so they do not pair up. Pass joint draws.")
    if any(each.dtype.kind == "c" or (each.weights is not None and len(each.weights) > 1) for each in members):
        raise InputError("A loss of several variables needs real draws, with one weight for each draw.")
    starts = np.cumsum([0, *(each[0].size for each in columns)]).tolist()
    fields = [
        Field(part.cells.name, each.shape[1:], part.posterior.dtype, part.posterior.categories, start)
        for part, each, start in zip(parts, columns, starts, strict=False)
    ]
    first, flat = members[0], [each.reshape(cells.size, -1) for each in columns]
    if any(each.in_chunks for each in members):
        values: LazyDraws = _packed_chunks(members, flat, cells.shape)
    else:
        values = _side_by_side([each.values for each in members], flat)
    packed = points_of(values, first.weights, first.sampling, omit=first.omit)
    return replace(
        parts[0], posterior=packed, cells=cells, whole=whole, borrowed=any(each.borrowed for each in parts)
    ), fields


def _side_by_side(members: Sequence[Array | LazyDraws], columns: Sequence[Indices]) -> LazyDraws:
    draws, cells, width = members[0].shape[0], len(columns[0]), sum(each.shape[1] for each in columns)
    return LazyDraws(partial(_read, members, columns), range(draws), range(cells), (width,), np.dtype(float))


def _read(members: Sequence[Array | LazyDraws], columns: Sequence[Indices], draws: range, cells: range) -> Array:
    pieces = []
    for member, index in zip(members, columns, strict=True):
        wanted = index[cells.start : cells.stop]
        first = wanted.min()
        block = np.asarray(member[draws.start : draws.stop : draws.step, first : wanted.max() + 1])
        pieces.append(points_last(block)[wanted - first])
    return np.concatenate(pieces, axis=1).transpose(2, 0, 1)


def _packed_chunks(members: Sequence[Points], columns: Sequence[Indices], shape: tuple[int, ...]) -> ChunkedDraws:
    """Chunked like a variable that has every cell, if there is one."""
    sources = [chunks_of(each.values) for each in members]
    draws, width = members[0].size, sum(each.shape[1] for each in columns)
    grids = (each.grid[: len(shape)] for each in sources)
    like = next((grid for grid in grids if tuple(map(sum, grid)) == shape), None)

    def load(cells: Indices) -> Task:
        wanted = [np.unique(index[cells], return_inverse=True) for index in columns]
        blocks = [source.load(own) for source, (own, _) in zip(sources, wanted, strict=True)]
        return task(_packed_chunk, [places.reshape(len(cells), -1) for _, places in wanted])(*blocks)

    return ChunkedDraws.of(Chunks(fitted(shape, 8 * draws * width, like), load), draws, (width,), np.dtype(float))


def _packed_chunk(columns: Sequence[Indices], *blocks: Array) -> Array:
    return np.asarray(_side_by_side([flatten(each, 0) for each in blocks], columns))[np.newaxis]
