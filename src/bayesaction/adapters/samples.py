"""The one form that draws from every source are brought to."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bayesaction.adapters.labels import Labels
from bayesaction.arrays import Array, Indices
from bayesaction.errors import InputError, listing, suggestion
from bayesaction.posteriors.chunks import is_chunked

Style = Literal["array", "dict", "xarray", "pandas", "polars"]

SEARCHED_GROUPS = ("posterior", "posterior_predictive")
_MOST_SUGGESTED = 10_000


@dataclass(frozen=True)
class LazyValues:
    """An array of known shape that is loaded when NumPy asks for it."""

    shape: tuple[int, ...]
    load: Callable[[], Array]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.load(), dtype, copy=copy or None)


@dataclass(frozen=True, eq=False)
class Variable:
    """Draws of one array, or of adjacent columns of a table.

    `values` is shaped (chain, draw, *cells). It may be `LazyValues` or a Dask array, which are read only if the
    variable is decided. Chains of unequal length are joined end to end as one, and `chain_lengths` tells them apart.
    `weights`, `log_weights` and `counts` are shaped (chain, draw), or like `values`.
    """

    values: ArrayLike
    labels: Labels
    weights: Array | None = None
    log_weights: Array | None = None
    counts: Array | None = None
    chain_lengths: tuple[int, ...] | None = None
    independent: bool = False
    group: str = "posterior"
    auxiliary: bool = False
    """A sampler's own column, such as ``lp__``: decided only when asked for by name."""

    def take_elements(self, cells: Sequence[int], labels: Labels) -> Self:
        """A variable of these cells alone, which are positions in C order."""

        def take(array: Array | None) -> Array | None:
            if array is None or array.ndim == 2:
                return array
            index: Any = (..., *np.unravel_index(cells if len(cells) > 1 else cells[0], array.shape[2:]))
            taken: Array = array[index]
            return taken.reshape(*array.shape[:2], *labels.shape)

        values = take(cast(Array, self.values) if is_chunked(self.values) else np.asarray(self.values))
        assert values is not None
        return replace(
            self,
            values=values,
            labels=labels,
            weights=take(self.weights),
            log_weights=take(self.log_weights),
            counts=take(self.counts),
        )


@dataclass(frozen=True, eq=False)
class Samples:
    """Named variables, and the kind of container in which results go back. `bayesaction.read` returns one."""

    variables: tuple[Variable, ...]
    style: Style = "dict"
    bare: bool = False
    """The source was one array, so its result needs no container."""
    source_rows: Indices | None = None
    """The row of a table that each draw came from, if they had to be sorted into chains."""

    def names(self, group: str | None = None) -> list[str]:
        """What `var` may name: each array, and each column of a table."""
        return [name for variable in self._in_group(group) for name in _names_of(variable)]

    def select(self, var: str | Iterable[str] | None = None, group: str | None = None) -> list[Variable]:
        """The named variables; with no name, every model variable of the group."""
        if var is not None:
            names = dict.fromkeys(var) if isinstance(var, Iterable) and not isinstance(var, str) else [var]
            if not names:
                raise InputError("var is empty. Name a variable, or leave var out to decide them all.")
            return [self.find(str(name), group) for name in names]
        candidates = self._in_group(group)
        groups = {variable.group for variable in candidates}
        default = group or next((each for each in SEARCHED_GROUPS if each in groups), None)
        chosen = [each for each in candidates if each.group == default and not each.auxiliary]
        if not chosen:
            raise InputError("The input holds no model variables. Pass the draws of a posterior.")
        return chosen

    def find(self, name: str, group: str | None = None) -> Variable:
        """One variable: an array, an element such as ``theta[2]``, or the columns that share a stem."""
        found = [match for variable in self._in_group(group) if (match := _match(variable, name))]
        groups = list(dict.fromkeys(match.group for match in found))
        if len(groups) > 1:
            raise InputError(f"{name!r} is in the groups {listing(groups)}. Say which with group= (--group).")
        if len(found) > 1:
            raise InputError(f"{name!r} names columns that are not side by side. Name each one in full.")
        if found:
            return found[0]
        stems = {stem for known in self.names(group) for stem in (known, known.partition("[")[0])}
        other_case = [stem for stem in stems if stem.casefold() == name.casefold()]
        if len(other_case) == 1 and name not in stems:
            return self.find(other_case[0], group)
        elsewhere = [each.group for each in self.variables if name in _names_of(each)]
        if elsewhere:
            raise InputError(f"{name!r} is in the group {elsewhere[0]!r}. Ask for it with group= (--group).")
        alike = [each if "[" in name else each.partition("[")[0] or each for each in self.names(group)]
        arrays = [each.labels for each in self._in_group(group) if each.labels.name == name.partition("[")[0]]
        known = [each.element_name(cell) for each in arrays for cell in range(min(each.size, _MOST_SUGGESTED))]
        raise InputError(f"There is no variable {name!r}. {suggestion(name, known or alike)}")

    def _in_group(self, group: str | None) -> list[Variable]:
        groups = dict.fromkeys(variable.group for variable in self.variables)
        if group is not None and group not in groups:
            raise InputError(f"There is no group {group!r}. {suggestion(group, groups)}")
        wanted = SEARCHED_GROUPS if group is None else (group,)
        chosen = [variable for variable in self.variables if variable.group in wanted]
        if groups and not chosen:
            raise InputError(f"There is no posterior group. Name one of {listing(groups)} with group= (--group).")
        return chosen

    def __repr__(self) -> str:
        return f"Samples({listing(name for each in self.variables for name in _names_of(each))})"


def _names_of(variable: Variable) -> list[str]:
    return [variable.labels.name] if variable.labels.name else variable.labels.element_names()


def _match(variable: Variable, name: str) -> Variable | None:
    labels = variable.labels
    if labels.name == name:
        return variable
    if labels.elements is None and not name.startswith(labels.name + "["):
        return None
    elements = labels.element_names()
    for spelling in (name, name.replace(", ", ",")):
        if spelling in elements:
            return variable.take_elements([elements.index(spelling)], Labels(spelling))
    cells = [cell for cell, element in enumerate(elements) if element.startswith(name + "[")]
    if not cells:
        return None
    return variable.take_elements(cells, Labels.of_columns([elements[cell] for cell in cells], name))
