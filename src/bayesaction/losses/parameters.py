"""The values that a loss's parameter may take."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesaction.arrays import Floats, Mask
from bayesaction.errors import InputError, InputTypeError


class Range(NamedTuple):
    holds: Callable[[Floats], Mask]
    wording: str


POSITIVE = Range(lambda value: value > 0, "greater than 0")
NOT_ZERO = Range(lambda value: value != 0, "other than 0")
FRACTION = Range(lambda value: (value > 0) & (value < 1), "strictly between 0 and 1")
FINITE = Range(lambda value: np.isfinite(value), "of any sign")


def as_floats(values: Any, kinds: str) -> Floats | None:
    """A float64 copy, if the values make an array of one of these kinds of dtype."""
    try:
        numbers = np.array(values)
        return numbers.astype(np.float64) if numbers.dtype.kind in kinds else None
    except (TypeError, ValueError, OverflowError):
        return None


def checked_parameter(value: Any, allowed: Range, name: str) -> Any:
    """A float, or a float array; a labelled value keeps its labels until it meets the posterior's."""
    if isinstance(value, Mapping):
        return {key: checked_parameter(each, allowed, f"{name} for {key!r}") for key, each in value.items()}
    if (numbers := as_floats(value, kinds="iufO")) is None:
        raise InputTypeError(f"{name} must be a number, or one number for each cell, not {value!r}.")
    valid = np.isfinite(numbers) & allowed.holds(numbers)
    if not valid.all():
        raise InputError(f"{name} must be a finite number {allowed.wording}, not {numbers[~valid][0]:g}.")
    if numbers.ndim == 0:
        return float(numbers)
    return numbers if isinstance(value, list | tuple | np.ndarray) else value


def spell_parameter(value: Any) -> str:
    """A value as it is, or the range of those that differ by cell."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and value.size:
        low, high = value.min(), value.max()
        return f"{low:g}" if low == high else f"{low:g} to {high:g}"
    return f"{value:g}" if isinstance(value, float) else str(value) if np.isscalar(value) else "..."
