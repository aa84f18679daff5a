"""Streams simulations in batches of bounded size, keeping running moments and showing progress."""

import math
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from bayesaction.analysis.estimators.linear_model import LinearModel
from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError, InputTypeError
from bayesaction.posteriors.gaussian.covariance import refuse_non_finite, squared_modulus

_BATCH_VALUES = 1 << 20
_MOST_ROWS = 1 << 15
_FEWEST_ROWS = 1 << 10
_PROGRESS_STEPS = 32
_QUIET_SECONDS = 1.5


@dataclass(eq=False)
class RunningMoments:
    """Means and sums of squared deviations along the last axis, merged batch by batch without cancellation."""

    paired: bool = False
    """Keep the products of every two rows, not just each row's squares."""
    count: int = 0
    mean: Any = 0.0
    squares: Any = 0.0

    def add(self, values: Array) -> None:
        added = values.shape[-1]
        share = added / (self.count + added)
        with np.errstate(invalid="ignore", over="ignore"):  # An infinite loss has an infinite mean and no error.
            mean = values.mean(axis=-1)
            mean = np.where((values == values[..., :1]).all(axis=-1), values[..., 0], mean)  # Exact for a constant.
            shift = (mean - self.mean)[..., None]
            self.squares += self._products(values - mean[..., None]) + self._products(shift) * self.count * share
            self.mean = np.where(np.isfinite(shift[..., 0]), self.mean + share * shift[..., 0], np.inf)
        self.count += added

    def _products(self, deviations: Array) -> Floats:
        products: Floats = deviations @ deviations.T if self.paired else squared_modulus(deviations).sum(axis=-1)
        return products

    @property
    def error_variance(self) -> Floats:
        """Of the means."""
        variance: Floats = self.squares / (self.count * (self.count - 1))
        return variance


def method_of(model: Any, name: str, signature: str) -> Any:
    """The model's method of this name, or else the model itself as that function."""
    function = getattr(model, name, model)
    if not callable(function):
        raise InputTypeError(f"Pass a LinearModel, or a function {name}{signature}, not {type(model).__name__}.")
    return function


def checked_count(n: Any) -> int:
    if not isinstance(n, int | float | np.integer) or not 2 <= n < math.inf or n != int(n):
        raise InputError(f"n is the number of simulations: a whole number, 2 or more, not {n!r}.")
    return int(n)


def checked_rows(values: Any, rows: int, name: str) -> Array:
    array = np.asarray(values)
    if array.shape[:1] != (rows,):
        raise InputError(
            f"Asked for {rows} simulations, the model gave {name} shaped {array.shape}. Return one in each row."
        )
    if name == "theta" and array.dtype.kind in "fc":
        refuse_non_finite(array, name)
    return array


def batch_rows(model: Any, theta: Array, y: Array, total: int) -> int:
    """How many simulations to make at once, judged from a sample of them."""
    width = theta[:1].size + y[:1].size
    if isinstance(model, LinearModel):  # A rule may hold the posterior of each row.
        width += model.prior.components.means.size
    return max(min(_BATCH_VALUES // width, _MOST_ROWS, max(total // _PROGRESS_STEPS, _FEWEST_ROWS)), 1)


def even_slices(total: int, most: int) -> Iterator[slice]:
    """Nearly equal, so that no last batch is so short that its rows could be taken for a vector's entries."""
    parts = -(-total // most)
    return (slice(*ends) for ends in pairwise(total * part // parts for part in range(parts + 1)))


class Progress:
    """A line on stderr once the work has lasted a while: by default, on a terminal or in a notebook only."""

    def __init__(self, total: int, wanted: bool | None) -> None:
        watched = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
        self._wanted, self._total, self._done = watched if wanted is None else wanted, total, 0
        self._start, self._line = time.monotonic(), ""
        self._next = self._start + (0 if wanted else _QUIET_SECONDS)

    def advance(self, rows: int) -> None:
        self._done += rows
        if self._wanted and (now := time.monotonic()) >= self._next:
            left = (now - self._start) * (self._total / self._done - 1)
            self._show(f"Simulated {self._done:,} of {self._total:,}, about {left:.0f} s left")
            self._next = now + 0.2

    def _show(self, line: str) -> None:
        print(f"\r{line.ljust(len(self._line))}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._line = line

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._line:
            self._show("")
