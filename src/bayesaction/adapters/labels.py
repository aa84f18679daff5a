"""The names of a variable's cells."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Self

import numpy as np

from bayesaction.arrays import Array

COLUMN_DIM = "variable"


@dataclass(frozen=True, eq=False)
class Labels:
    """The shape of a variable's cells, and what they are called.

    `dims` is empty where the axes have no names. A dimension may lack `coords`; its cells are then numbered
    from `origin`. `elements` spells out each cell's name, in C order, where ``name[i,j]`` would not be the
    source's spelling.
    """

    name: str
    shape: tuple[int, ...] = ()
    dims: tuple[str, ...] = ()
    coords: Mapping[str, Array] = field(default_factory=dict)
    origin: int = 0
    elements: Sequence[str] | None = None
    other_coords: Mapping[str, tuple[tuple[str, ...], Array]] = field(default_factory=dict)
    """Coordinates that index nothing, such as a station's latitude, each with its dimensions."""

    @classmethod
    def of_columns(cls, columns: Sequence[object], name: str = "") -> Self:
        """Labels for one axis whose cells each have a name of their own, as the columns of a table do."""
        coords = {COLUMN_DIM: np.fromiter(columns, object, len(columns))}
        return cls(name, (len(columns),), (COLUMN_DIM,), coords, elements=[str(each) for each in columns])

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def are_columns(self) -> bool:
        return self.dims == (COLUMN_DIM,) and self.elements is not None

    def coordinate(self, axis: int) -> Array | None:
        """The labels along an axis, if it has any."""
        return self.coords.get(self.dims[axis]) if self.dims else None

    def ticks(self, axis: int) -> Array:
        """The labels along an axis, or else its positions."""
        coordinate = self.coordinate(axis)
        return np.arange(self.shape[axis]) + self.origin if coordinate is None else coordinate

    def element_name(self, cell: int) -> str:
        if self.elements is not None:
            return self.elements[cell]
        position = np.unravel_index(cell, self.shape)
        return self._spell([_text(self.ticks(axis)[index]) for axis, index in enumerate(position)])

    def element_names(self) -> list[str]:
        if self.elements is not None:
            return list(self.elements)
        ticks = [[_text(tick) for tick in self.ticks(axis)] for axis in range(len(self.shape))]
        return [self._spell(position) for position in product(*ticks)]

    def _spell(self, position: Sequence[str]) -> str:
        return f"{self.name}[{','.join(position)}]" if position else self.name

    def take_axes(self, axes: Sequence[int]) -> Self:
        """The labels of these axes alone, in this order."""
        if list(axes) == list(range(len(self.shape))):
            return self
        dims = tuple(self.dims[axis] for axis in axes) if self.dims else ()
        return replace(
            self,
            name=self.name or "theta",
            shape=tuple(self.shape[axis] for axis in axes),
            dims=dims,
            coords={dim: self.coords[dim] for dim in dims if dim in self.coords},
            elements=None,
            other_coords={name: each for name, each in self.other_coords.items() if set(each[0]) <= set(dims)},
        )

    def with_axis(self, dim: str, size: int, ticks: Array | None) -> Self:
        """These labels with one more axis at the end."""
        if self.shape and not self.dims:
            return replace(self, shape=(*self.shape, size), elements=None)
        while dim in self.dims:
            dim += "_"
        coords = self.coords if ticks is None else {**self.coords, dim: ticks}
        return replace(self, shape=(*self.shape, size), dims=(*self.dims, dim), coords=coords, elements=None)


def _text(tick: object) -> str:
    if isinstance(tick, np.datetime64):
        return str(np.datetime_as_string(tick, unit="auto"))
    return str(tick)
