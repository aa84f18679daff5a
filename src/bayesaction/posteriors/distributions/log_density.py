"""A posterior known through its unnormalised log density."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.errors import InputError, InputTypeError
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.distributions.joint_density import JointDensity
from bayesaction.posteriors.distributions.line import LineShape
from bayesaction.posteriors.distributions.unbounding import Unbounding
from bayesaction.posteriors.distributions.univariate import Univariate
from bayesaction.posteriors.distributions.user_function import Batched

_TRIALS = 13


class LogDensity:
    """The log of likelihood times prior, up to a constant.

    `bounds` is ``(low, high)`` for a number, or a list of such pairs for a vector. An end may be infinite or `None`.
    `function` gives the value at one point: a number, a vector, or an argument for each component. It is given many
    points at once if it then returns the same values.

    `starts` are points near the peaks, such as some draws. They are needed only for a peak that a scan would miss.

    Up to three dimensions are integrated. In more, only the joint mode is found.
    """

    def __init__(self, function: Callable[..., Any], bounds: Any, starts: Any = None) -> None:
        if not callable(function):
            raise InputTypeError("LogDensity needs a function. For a table of heights use Grid(points, density).")
        try:
            ends = np.array(bounds, object)
            self.bounds = np.where(np.equal(ends, np.array(None)), [-np.inf, np.inf], ends).astype(np.float64)
        except (TypeError, ValueError):
            ends = np.empty(0)
        if ends.shape[-1:] != (2,) or ends.ndim > 2 or not (self.bounds[..., 0] < self.bounds[..., 1]).all():
            raise InputError(f"The bounds are {bounds!r}. Give (low, high) with low < high, or a list of such pairs.")
        dimensions = self.bounds.size // 2
        self.function, self.starts = function, np.array([] if starts is None else starts, np.float64)
        if dimensions > 1 and self.starts.size and self.starts.shape[-1:] != (dimensions,):
            raise InputError(f"The starts are shaped {self.starts.shape}. Give a row of {dimensions} for each point.")
        self.starts = self.starts.reshape(-1, dimensions)
        if not np.isfinite(self.starts).all():
            raise InputError("The starts are not all finite. Give points near the peaks.")
        self._last: tuple[Floats, Posterior] | None = None

    def posterior(self) -> Posterior:
        """A second decision reuses the work of the first, unless the function's values have changed with its data."""
        box = Unbounding(*self.bounds.reshape(-1, 2).T)
        trials = box.bounded(np.random.default_rng(0).normal(size=(_TRIALS, len(box.low))))
        function = Batched(self.function, np.r_[self.starts[:2], trials], vector=self.bounds.ndim == 2)
        seen = function.at_trials
        if self._last and np.isfinite(seen).any() and np.array_equal(seen, self._last[0], equal_nan=True):
            return self._last[1]
        fast = function.layout is not None
        posterior: Posterior
        if len(box.low) == 1:
            shape = LineShape(function, box.low[0], box.high[0], self.starts[:, 0], 1 << 13 if fast else 1 << 10)
            posterior = Univariate(shape)
        else:
            posterior = JointDensity(function, box, self.starts, 1 << 22 if fast else 1 << 17)
        posterior.cell_shape = (1,) if self.bounds.shape == (1, 2) else ()
        self._last = seen, posterior
        return posterior
