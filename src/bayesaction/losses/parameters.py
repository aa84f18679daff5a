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
NOT_NEGATIVE = Range(lambda value: value >= 0, "0 or more")
NOT_ZERO = Range(lambda value: value != 0, "other than 0")
FRACTION = Range(lambda value: (value > 0) & (value < 1), "strictly between 0 and 1")
FINITE = Range(lambda value: np.isfinite(value), "of any sign")


def checked_parameter(value: Any, allowed: Range, name: str) -> Any:
    """A float, or a float array; a labelled value keeps its labels until it meets the posterior's."""
    if isinstance(value, Mapping):
        return {key: checked_parameter(each, allowed, f"{name} for {key!r}") for key, each in value.items()}
    try:
        numbers = np.array(value)
        if numbers.dtype.kind not in "iufO":
            raise TypeError
        numbers = numbers.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputTypeError(f"{name} must be a number, or one number for each cell, not {value!r}.") from None
    valid = np.isfinite(numbers) & allowed.holds(numbers)
    if not valid.all():
        raise InputError(f"{name} must be a finite number {allowed.wording}, not {numbers[~valid][0]:g}.")
    if numbers.ndim == 0:
        return float(numbers)
    return numbers if isinstance(value, list | tuple | np.ndarray) else value
