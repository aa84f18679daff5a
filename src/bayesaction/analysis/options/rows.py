"""Checks that draws from separate containers are the same draws, row for row."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesaction.adapters.draws import Draws
from bayesaction.arrays import Floats, Indices
from bayesaction.errors import InputError
from bayesaction.posteriors.points import Points
from bayesaction.posteriors.sampling import Sampling

RowLabels = list[tuple[str, str, Any]]
"""A dimension, whose it is, and its labels."""

_DIMS = ("chain", "draw", "sample")


class Rows(NamedTuple):
    """One container's draws for a single decision."""

    values: Floats
    """Shaped (columns, draws)."""
    points: Points
    """Only its weights and its sampling count."""
    labels: RowLabels
    source_rows: Indices | None
    """The container's row that each draw came from, if they were sorted into chains."""


def paired(parts: Mapping[str, Rows]) -> tuple[Points, list[Floats]]:
    """The values of all the parts in one order, and a posterior of one cell with their weights and chains."""
    weights, sampling = shared_sampling({name: part.points for name, part in parts.items()})
    _agreed(entry for part in parts.values() for entry in part.labels)
    order = next((part.source_rows for part in parts.values() if part.source_rows is not None), None)
    values = []
    for name, part in parts.items():
        assert part.points.sampling is not None
        # A table with no chain column pairs with the other's rows as they stood before they were sorted.
        unsorted = order is not None and part.source_rows is None and len(part.points.sampling.chain_lengths) == 1
        if unsorted and part.points.weights is not None:
            raise InputError(f"The weights come with {name}, but the chains do not. Put both in one table.")
        values.append(part.values[:, order] if unsorted else part.values)
    return Points(np.zeros((values[0].shape[1], 1)), weights, sampling), values


def row_labels(source: Any, owner: str) -> RowLabels:
    """The labels that pandas or xarray has for the draws. Within a dict they must agree."""
    return _agreed(_indexes(source, owner))


def _agreed(entries: Iterable[tuple[str, str, Any]]) -> RowLabels:
    found: dict[str, tuple[str, str, Any]] = {}
    for dim, name, labels in entries:
        _, first, theirs = found.setdefault(dim, (dim, name, labels))
        if len(theirs) == len(labels) and not theirs.equals(labels):  # Unequal lengths have a clearer message.
            raise InputError(
                f"The rows of {first} and {name} do not pair up: their {dim} labels differ. "
                "Put them in the same order, or drop the labels if the rows do match by position."
            )
    return list(found.values())


def _indexes(source: Any, owner: str) -> Iterator[tuple[str, str, Any]]:
    if isinstance(source, Draws):
        yield from _indexes(source.values, owner)
    elif hasattr(source, "iloc"):
        yield "index", owner, source.index
    elif hasattr(source, "indexes"):
        yield from ((dim, owner, source.indexes[dim]) for dim in _DIMS if dim in source.indexes)
    elif isinstance(source, Mapping):
        for name, each in source.items():
            yield from _indexes(each, repr(str(name)))


def shared_sampling(parts: Mapping[str, Points]) -> tuple[Floats | None, Sampling]:
    """The weights and the chains of the parts. What only some of them declare holds for all."""
    (first, leader), *_ = parts.items()
    weights, weighted = None, first
    lengths: tuple[int, ...] = (leader.size,)
    chained = first
    independent, counts = False, None
    for name, points in parts.items():
        assert points.sampling is not None
        if points.size != leader.size:
            raise InputError(
                f"The rows do not pair up: there are {leader.size:,} draws of {first} and {points.size:,} of {name}. "
                "Pass the same draws of each, in the same order."
            )
        if len(points.sampling.chain_lengths) > 1:
            if len(lengths) > 1 and lengths != points.sampling.chain_lengths:
                raise InputError(f"The chains of {chained} and {name} differ in length. Pass the same draws of each.")
            lengths, chained = points.sampling.chain_lengths, name
        if points.weights is not None:
            if weights is not None and (weights.shape != points.weights.shape or not _alike(weights, points.weights)):
                raise InputError(f"The weights of {weighted} and {name} differ. Give each row one weight.")
            weights, weighted = points.weights, name
        independent |= points.sampling.independent
        counts = counts if points.sampling.counts is None else points.sampling.counts
    return weights, Sampling(lengths, independent, counts)


def _alike(one: Floats, other: Floats) -> bool:
    return np.allclose(one, other, rtol=1e-6, atol=0)
