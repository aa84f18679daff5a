"""A user's log density, called on many points at once where it can be."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.errors import InputError

_POINTS_A_CALL = 2048  # The function may well spread each point over all its data.


class Batched:
    """Takes (points, dimensions). The function defines one point's value, and a faster call must reproduce it."""

    def __init__(self, function: Callable[..., Any], trials: Floats, vector: bool) -> None:
        """`trials` are some points within the bounds."""
        self.vector = vector
        self.function: Callable[..., Any]
        self.function = (lambda theta: function(*theta)) if vector and _takes(function, trials.shape[1]) else function
        self.at_trials = expected = self._one_by_one(trials)
        if np.isnan(expected).all():
            self._one(trials[0])  # If it raises at every point, that is a fault to be seen.
        layouts: list[Callable[[Floats], Floats]]
        layouts = [np.copy, lambda points: points.T.copy()] if vector else [lambda points: points[:, 0].copy()]
        self.layout = next((each for each in layouts if self._reproduces(each, trials, expected)), None)

    def __call__(self, points: Floats) -> Floats:
        if self.layout is None:
            return self._one_by_one(points)
        blocks = (points[start : start + _POINTS_A_CALL] for start in range(0, len(points), _POINTS_A_CALL))
        return np.concatenate([np.empty(0), *map(self._block, blocks)])

    def _block(self, points: Floats) -> Floats:
        with suppress(ArithmeticError, ValueError), np.errstate(all="ignore"):
            assert self.layout is not None
            return np.asarray(self.function(self.layout(points)), np.float64).reshape(len(points))
        return self._one_by_one(points)

    def _reproduces(self, layout: Callable[[Floats], Floats], trials: Floats, expected: Floats) -> bool:
        # Two counts, since one might match the length of the data by chance.
        for count in (len(trials), len(trials) - 2):
            try:
                with np.errstate(all="ignore"):
                    found = np.asarray(self.function(layout(trials[:count])), np.float64).reshape(count)
            except Exception:
                return False
            if not np.allclose(found, expected[:count], rtol=1e-9, atol=1e-12, equal_nan=True):
                return False
        return True

    def _one(self, point: Floats) -> float:
        with np.errstate(all="ignore"):
            value = np.asarray(self.function(point.copy() if self.vector else point[0]))
        if value.size != 1 or value.dtype.kind not in "iuf":
            found = f"{value.size} values" if value.size != 1 else repr(value.item())
            raise InputError(f"The log density gave {found} for one point. Return one real number: sum over the data.")
        return float(value.item())

    def _one_by_one(self, points: Floats) -> Floats:
        values = np.full(len(points), np.nan)
        for index, point in enumerate(points):
            try:
                values[index] = self._one(point)
            except InputError:
                raise
            except (ArithmeticError, ValueError):  # As `math` does far out in a tail, where NumPy would give NaN.
                continue
        return values


def _takes(function: Callable[..., Any], count: int) -> bool:
    """Whether it has a parameter for each component, as in ``lambda mean, sd: ...``."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return False
    return count > 1 and count == sum(
        each.default is each.empty and each.kind < each.VAR_POSITIONAL for each in parameters
    )
