"""Joining files as chains, and dropping burn-in, without loading a variable that is never decided."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from bayesaction.adapters.arrays import as_draws
from bayesaction.adapters.samples import LazyValues, Samples, Variable
from bayesaction.arrays import Array, Indices
from bayesaction.errors import InputError
from bayesaction.posteriors.chunks import is_chunked

_WEIGHTINGS = ("weights", "log_weights", "counts")


def chain_lengths(variable: Variable) -> tuple[int, ...]:
    chains, draws = np.shape(variable.values)[:2]
    return variable.chain_lengths or (draws,) * chains


def join_chains(files: Mapping[str, Samples]) -> Samples:
    """Treat each file, given by name, as further chains of one posterior."""
    (first_name, first), *others = files.items()
    if not others:
        return first
    for name, other in others:
        if difference := _difference(first, other):
            raise InputError(
                f"{first_name} and {name} are not chains of one model: they differ in {difference}. "
                "Read them separately."
            )
    columns = zip(*(samples.variables for samples in files.values()), strict=True)
    return replace(first, variables=tuple(_join(parts) for parts in columns))


def _difference(first: Samples, other: Samples) -> str | None:
    for one, two in zip(first.variables, other.variables, strict=False):
        names = one.labels.element_names(), two.labels.element_names()
        if names[0] != names[1] or one.group != two.group:
            unshared = set(names[0]).symmetric_difference(names[1])
            return repr(min(unshared)) if unshared else "the order of their variables"
        if any((getattr(one, kind) is None) != (getattr(two, kind) is None) for kind in _WEIGHTINGS):
            return "how their draws are weighted"
    return None if len(first.variables) == len(other.variables) else "their number of variables"


def _join(parts: Sequence[Variable]) -> Variable:
    lengths = tuple(length for part in parts for length in chain_lengths(part))

    def rows(field: str) -> Array:
        return np.concatenate([_end_to_end(getattr(part, field)) for part in parts])

    return _with_rows(parts[0], lengths, rows)


def trim(samples: Samples, burn_in: float, thin: int) -> Samples:
    """Drop the start of each chain, then keep every `thin`-th step."""
    if not isinstance(burn_in, Real) or not (0 <= burn_in < 1 or (burn_in >= 1 and burn_in % 1 == 0)):
        raise InputError(f"burn_in (--burn-in) is a number of rows or a fraction below 1, not {burn_in!r}.")
    if not isinstance(thin, Integral) or thin < 1:
        raise InputError(f"thin (--thin) is a whole number, 1 or more, not {thin!r}.")
    if not burn_in and thin == 1:
        return samples
    if all(variable.independent for variable in samples.variables):
        raise InputError("These draws are not a Markov chain, so leave out burn-in and thinning.")
    return replace(samples, variables=tuple(_trim(each, burn_in, thin) for each in samples.variables))


def _trim(variable: Variable, burn_in: float, thin: int) -> Variable:
    kept: list[Indices] = []
    kept_counts: list[Array] = []
    end = 0
    for length in chain_lengths(variable):
        start, end = end + int(burn_in if burn_in >= 1 else round(burn_in * length)), end + length
        if start >= end and variable.group.startswith("posterior"):
            raise InputError(f"A burn-in of {burn_in:g} leaves nothing of a chain of {length} rows. Lower it.")
        rows = np.arange(min(start, end), end)
        # A row with a count stands for that many steps, and it is steps that are thinned.
        steps = np.ones(len(rows)) if variable.counts is None else variable.counts.ravel()[rows]
        counts = np.diff(np.ceil(np.cumsum(steps) / thin), prepend=0)
        kept.append(rows[counts > 0])
        kept_counts.append(counts[counts > 0])

    def take(field: str) -> Array:
        if field == "counts":
            return np.concatenate(kept_counts)
        taken: Array = _end_to_end(getattr(variable, field))[np.concatenate(kept)]
        return taken

    return _with_rows(variable, tuple(map(len, kept)), take)


def _end_to_end(values: object) -> Array:
    array: Array = as_draws(values)
    return array.reshape(array.shape[0] * array.shape[1], *array.shape[2:])


def _with_rows(variable: Variable, lengths: tuple[int, ...], rows: Callable[[str], Array]) -> Variable:
    """The variable with other draws. `rows` gives a field's array with these chains laid end to end."""
    equal = len(set(lengths)) == 1
    leading = (len(lengths), lengths[0]) if equal else (1, sum(lengths))

    def shaped(field: str) -> Array:
        array = rows(field)
        return array.reshape(*leading, *array.shape[1:])

    weightings: dict[str, Any] = {kind: shaped(kind) for kind in _WEIGHTINGS if getattr(variable, kind) is not None}
    load = partial(shaped, "values")
    values = load() if is_chunked(variable.values) else LazyValues(leading + variable.labels.shape, load)
    return replace(variable, values=values, chain_lengths=None if equal else lengths, **weightings)
