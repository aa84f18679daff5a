"""Lines up a value that differs by cell, such as a cost, with the cells of a variable."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.arrays import Array
from bayesaction.errors import InputError, listing, suggestion


@dataclass(eq=False)
class Aligner:
    """Called with a value and its name, it gives one value (0-d) or one for each cell (1-d).

    `everything` is the labels of all the variables being decided, and `known` every name in the input: a
    mapping may speak of those too.
    """

    labels: Labels
    everything: Sequence[Labels] = ()
    known: Any = None

    def __call__(self, value: Any, name: str) -> Array:
        aligned = self._shaped(value, name)
        return aligned if aligned.ndim == 0 else np.broadcast_to(aligned, self.labels.shape).flatten()

    def by_labels(self, array: Array, labels: Labels) -> Array:
        """An array over another variable's cells, made to broadcast to these."""
        if labels.are_columns:
            return self._from_axes(array, [Aligner(labels)._keys(0)], labels.name)
        axes = [self.labels.dims.index(dim) for dim in labels.dims]
        return self._arranged(array, axes, [labels.coords.get(dim) for dim in labels.dims], labels.name)

    def _shaped(self, value: Any, name: str) -> Array:
        """An array that broadcasts to the cells."""
        if hasattr(value, "data_vars"):
            value = dict(value.data_vars)
        if hasattr(value, "dims"):
            return self._from_labelled_array(value, name)
        if hasattr(value, "iloc") and value.ndim == 2:
            return self._from_axes(value.to_numpy(), [value.index.tolist(), value.columns.tolist()], name)
        if hasattr(value, "iloc"):
            return self._from_keys(value.index.tolist(), value.tolist(), name, value.index.name)
        if hasattr(value, "to_dict") and getattr(value, "height", None) == 1:  # A Polars frame of one row.
            value = value.row(0, named=True)
        if isinstance(value, Mapping):
            return self._from_keys(list(value), list(value.values()), name)
        return self._from_positions(np.asarray(value), name)

    def _from_positions(self, array: Array, name: str) -> Array:
        shape, tables = self.labels.shape, [each for each in self.everything if not each.name]
        if self.labels in tables and array.shape == (sum(each.size for each in tables),):
            start = sum(each.size for each in tables[: tables.index(self.labels)])
            return array[start : start + self.labels.size]
        fits = all(size in (1, cells) for size, cells in zip(array.shape[::-1], shape[::-1], strict=False))
        if array.ndim > len(shape) or not fits:
            raise InputError(
                f"{name} is shaped {array.shape}, but the cells of {self._called} are shaped {shape}. "
                "Give one value, or one for each cell."
            )
        return array

    def _from_labelled_array(self, array: Any, name: str) -> Array:
        dims = self.labels.dims
        ticks = [array.coords[dim].values if dim in array.coords else None for dim in array.dims]
        if array.ndim and not set(array.dims) <= set(dims):
            if array.ndim == 1 and ticks[0] is not None and (self.labels.are_columns or not dims):
                return self._from_keys(list(ticks[0]), list(array.values), name)
            if not dims:
                return self._from_positions(array.values, name)
            raise InputError(
                f"{name} has the dimensions {listing(array.dims)}, but {self._called} has {listing(dims)}. "
                "Rename them to match, or choose variables with var= (--var)."
            )
        return self._arranged(array.values, [dims.index(dim) for dim in array.dims], ticks, name)

    def _from_keys(self, keys: list[Any], values: list[Any], name: str, dim: Hashable = None) -> Array:
        labels, by_text = self.labels, {str(key): value for key, value in zip(keys, values, strict=True)}
        if len(by_text) == len(keys) and not by_text.keys().isdisjoint(self._names):
            if strangers := [key for key in by_text if key not in self._names]:
                raise self._mismatch(strangers[0], self._names, name)
            if labels.name in by_text:
                return self._shaped(by_text[labels.name], f"{name} for {labels.name}")
            if absent := [each for each in labels.element_names() if each not in by_text]:
                raise InputError(f"{name} has no value for {absent[0]!r}. Give one for every label.")
            return np.array([by_text[each] for each in labels.element_names()]).reshape(labels.shape)
        if dim in labels.dims:
            return self._arranged(np.array(values), [labels.dims.index(str(dim))], [keys], name)
        return self._from_axes(np.array(values), [keys], name)

    def _from_axes(self, array: Array, ticks: list[list[Any]], name: str) -> Array:
        """Each labelled axis of `array` goes to the axis of the cells that shares most labels with it."""
        axes: list[int] = []
        for keys in ticks:
            texts = set(map(_key, keys))
            shared = {
                axis: len(texts.intersection(self._keys(axis))) - (len(texts) != size) / 2
                for axis, size in enumerate(self.labels.shape)
                if axis not in axes
            }
            if not shared:
                raise self._mismatch(keys[0] if keys else "", self._names, name)
            best = [axis for axis in shared if shared[axis] == max(shared.values())]
            if len(best) > 1 and len(ticks) == 1 and shared[best[0]] > 0:
                raise InputError(f"The labels of {name} fit several axes of {self._called}. Use a DataArray.")
            axes.append(best[0])
        return self._arranged(array, axes, ticks, name)

    def _arranged(self, array: Array, axes: list[int], ticks: Sequence[Any], name: str) -> Array:
        for place, (axis, keys) in enumerate(zip(axes, ticks, strict=True)):
            if keys is not None and not np.array_equal(keys, self.labels.ticks(axis)):
                array = array.take(self._order(list(map(_key, keys)), axis, name), axis=place)
        shape = [array.shape[axes.index(axis)] if axis in axes else 1 for axis in range(len(self.labels.shape))]
        return self._from_positions(array.transpose(np.argsort(axes).tolist()).reshape(shape), name)

    def _order(self, given: list[str], axis: int, name: str) -> list[int]:
        wanted, position = self._keys(axis), {key: place for place, key in enumerate(given)}
        if len(position) < len(given):
            repeated = next(key for place, key in enumerate(given) if position[key] != place)
            raise InputError(f"{name} has the label {repeated!r} more than once. Give each label one value.")
        if strangers := position.keys() - wanted:
            if self.labels.coordinate(axis) is None and not min(strangers).isdecimal():
                raise InputError(f"{name} has labels, but {self._called} has none. Pass a plain array in order.")
            raise self._mismatch(next(key for key in given if key in strangers), wanted, name)
        if absent := [key for key in wanted if key not in position]:
            raise InputError(f"{name} has no value for {absent[0]!r}. Give one for every label.")
        return [position[key] for key in wanted]

    def _keys(self, axis: int) -> list[str]:
        keys = list(map(_key, self.labels.ticks(axis)))
        if self.labels.are_columns:  # The column demand[bagel] goes by "bagel".
            return [key.partition("[")[2].removesuffix("]") or key for key in keys]
        return keys

    def _mismatch(self, label: object, known: Any, name: str) -> InputError:
        return InputError(f"{name} has the label {str(label)!r}, which the draws do not. {suggestion(label, known)}")

    @cached_property
    def _names(self) -> dict[str, None]:
        """Names of whole variables and of single elements."""
        everything = self.everything or [self.labels]
        elements = [name for each in everything if each.size < 100_000 for name in each.element_names()]
        return dict.fromkeys([*(each.name for each in everything if each.name), *elements, *(self.known or list)()])

    @property
    def _called(self) -> str:
        return self.labels.name or "the table"


def _key(label: Any) -> str:
    """Labels match as text, so that 1, 1.0 and "1" agree, as do dates of any resolution."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    if isinstance(label, np.datetime64) or hasattr(label, "isoformat"):
        moment = label if isinstance(label, np.datetime64) else np.datetime64(label.isoformat().partition("+")[0])
        return str(np.datetime_as_string(moment, unit="auto"))
    return str(label)
