"""Attaches the weights that a user gave in `Draws` to each variable, in the order of its draws."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesaction.adapters.arrays import as_array, chains_first
from bayesaction.adapters.draws import Draws
from bayesaction.adapters.samples import Samples, Variable
from bayesaction.adapters.xarrays import arrange_like
from bayesaction.arrays import Array
from bayesaction.errors import InputError

_KINDS = ("weights", "log_weights", "counts")


def with_weighting(samples: Samples, draws: Draws) -> Samples:
    given = {kind: value for kind in _KINDS if (value := getattr(draws, kind)) is not None}
    if "weights" in given and "log_weights" in given:
        raise InputError("Both weights and log_weights were given. Pass one of them.")
    named = {kind: np.asarray(samples.find(name).values) for kind, name in given.items() if isinstance(name, str)}
    variables = _without(samples.variables, {given[kind] for kind in named})

    def weighted(variable: Variable) -> Variable:
        changes: dict[str, Any] = {"independent": variable.independent or draws.independent}
        if given.keys() - {"counts"}:
            changes.update(weights=None, log_weights=None)
        for kind, value in given.items():
            changes[kind] = named[kind] if kind in named else _arranged(value, kind, variable, samples, draws)
        return replace(variable, **changes)

    return replace(samples, variables=tuple(map(weighted, variables)))


def _without(variables: tuple[Variable, ...], names: set[str]) -> list[Variable]:
    """Weights are not a variable to decide."""
    kept = []
    for variable in variables:
        labels = variable.labels
        if labels.are_columns and names.intersection(labels.element_names()):
            cells = [cell for cell, name in enumerate(labels.element_names()) if name not in names]
            if cells:
                kept.append(variable.take_elements(cells, labels.of_columns(list(labels.ticks(0)[cells]))))
        elif labels.name not in names:
            kept.append(variable)
    return kept


def _arranged(weights: Any, kind: str, variable: Variable, samples: Samples, draws: Draws) -> Array:
    """As (chain, draw), or as the whole variable. Any other shape is refused if the variable is decided."""
    source = draws.values
    if samples.style == "xarray" and hasattr(weights, "dims") and not isinstance(source, Samples):
        if not samples.bare:
            grouped = variable.group in getattr(source, "children", source)
            source = (source[variable.group] if grouped else source)[variable.labels.name]
        return arrange_like(weights, source, draws)
    if hasattr(weights, "iloc") and hasattr(source, "iloc") and not weights.index.equals(source.index):
        if not (weights.index.is_unique and source.index.isin(weights.index).all()):
            raise InputError(f"The index of the {kind} does not match the draws'. Pass {kind}.to_numpy().")
        weights = weights.loc[source.index]
    array = as_array(weights)
    if array.ndim > 1 and samples.style in ("array", "dict") and not isinstance(source, Samples):
        return _in_users_order(array, variable, draws)
    if samples.source_rows is not None and array.shape[:1] == samples.source_rows.shape:
        return array[np.newaxis, samples.source_rows]
    return array[np.newaxis] if samples.style in ("pandas", "polars") else array


def _in_users_order(array: Array, variable: Variable, draws: Draws) -> Array:
    ndim = len(variable.labels.shape) + 1 + (draws.chain_axis is not None)
    if array.ndim == ndim:
        arranged = chains_first(array, draws)
        shared = arranged.shape[2:] == (1,) * (arranged.ndim - 2)
        return arranged.reshape(arranged.shape[:2]) if shared else arranged
    if array.ndim == 2 and isinstance(draws.chain_axis, int):
        draw_axis = draws.draw_axis if isinstance(draws.draw_axis, int) else int(draws.chain_axis % ndim == 0)
        return array.T if draw_axis % ndim < draws.chain_axis % ndim else array
    return chains_first(array, draws)  # One for each value but a vector's last axis.
