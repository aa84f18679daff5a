"""Checks weights, and brings their three spellings to one."""

import numpy as np
from numpy.typing import ArrayLike

from bayesaction.arrays import Floats
from bayesaction.errors import InputError, InputTypeError


def from_weights(weights: ArrayLike, name: str = "weights") -> Floats:
    """A checked copy whose rows, on the last axis, each have 1 as their largest: equal weights become exact."""
    checked = _as_floats(weights, name)
    largest = checked.max(axis=-1, keepdims=True)
    if not np.isfinite(largest).all():
        raise InputError(f"The {name} hold {_first(checked, ~np.isfinite(checked))}. They must be finite.")
    if checked.min() < 0:
        hint = " If they are logarithms, pass them as log_weights." if name == "weights" else ""
        raise InputError(f"The {name} hold {_first(checked, checked < 0)}. They must not be negative.{hint}")
    if not largest.all():
        raise InputError(f"The {name} are all zero{_in_a_cell(checked)}. At least one must be positive.")
    checked /= largest
    return checked


def from_log_weights(log_weights: ArrayLike) -> Floats:
    checked = _as_floats(log_weights, "log_weights")
    largest = checked.max(axis=-1, keepdims=True)
    if not (largest < np.inf).all():
        raise InputError(
            f"The log_weights hold {_first(checked, ~(checked < np.inf))}. "
            "They must be finite, or -inf for a draw with no weight."
        )
    if (largest == -np.inf).any():
        raise InputError(f"The log_weights are all -inf{_in_a_cell(checked)}. At least one must be finite.")
    checked -= largest  # Or every exponential may underflow.
    return np.exp(checked, out=checked)


def effective_size(weights: Floats, counts: Floats | None = None) -> Floats:
    """Kish's effective number of draws for each row. Weights include `counts`, the repeats of each draw."""
    each = weights if counts is None else weights / np.maximum(counts, 1)
    size: Floats = weights.sum(axis=-1) ** 2 / np.einsum("...i,...i->...", weights, each)
    return size


def _as_floats(values: ArrayLike, name: str) -> Floats:
    try:
        return np.array(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"The {name} must be real numbers: {error}.") from error


def _first(values: Floats, faulty: Floats | np.ndarray) -> str:
    position = tuple(np.argwhere(faulty)[0])
    return f"{values[position]} at position {position[-1]}"


def _in_a_cell(weights: Floats) -> str:
    return " in a cell" if weights.size > weights.shape[-1] else ""
