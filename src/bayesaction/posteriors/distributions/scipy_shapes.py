"""SciPy's distributions of one number, in both of its styles, as shapes."""

from abc import abstractmethod
from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.posteriors.base import Moments
from bayesaction.posteriors.distributions.shape import Shape

_QUARTILES = np.array([[0.25], [0.5], [0.75]])
# Elsewhere SciPy may find moments and quantiles by rough quadrature, or give a finite value to one that is infinite.
_CLOSED_FORMS = {
    *("beta", "cauchy", "chi2", "expon", "f", "gamma", "invgamma", "laplace", "logistic", "lognorm", "pareto", "t"),
    *("uniform", "bernoulli", "binom", "geom", "nbinom", "poisson"),
}
# NaN where there is no single peak. See `Shape.peak` for counts.
_PEAKS: dict[str | None, Callable[..., Floats]] = {
    "beta": lambda a, b: np.where((a > 1) & (b > 1), (a - 1) / (a + b - 2), np.nan),
    "chi2": lambda df: np.maximum(df - 2, 0),
    "gamma": lambda a: np.maximum(a - 1, 0),
    "invgamma": lambda a: 1 / (a + 1),
    "lognorm": lambda s: np.exp(-s * s),
    "binom": lambda n, p: np.minimum((n + 1) * p, n + 0.5),
    "geom": np.ones_like,
    "nbinom": lambda n, p: np.maximum((n - 1) * (1 - p) / p, 0),
    "poisson": np.copy,
}


class _ScipyShape(Shape):
    @abstractmethod
    def _call(self, old_name: str, new_name: str, *points: Any) -> Any:
        """Call the method that has one of these names, as the style requires."""

    def log_density(self, points: Floats) -> Floats:
        name = "logpmf" if self.discrete else "logpdf"
        return np.asarray(self._call(name, name, points), np.float64)

    @cached_property
    def _support(self) -> tuple[Floats, Floats]:
        low, high = (np.zeros(self.cells) + end for end in self._call("support", "support"))
        return low, high

    def support(self) -> tuple[Floats, Floats]:
        return self._support

    def landmarks(self) -> Floats:
        low = self.support()[0]
        if self.discrete and np.isfinite(low).all():
            # SciPy sums its way to a quantile, which under a heavy tail may never end.
            first = self.log_density(low + np.arange(3.0)[:, np.newaxis])
            if (np.diff(first, axis=0) < 0).all() and np.isinf(self.support()[1]).all():
                return low + np.zeros((3, 1))
        quartiles = np.asarray(self._call("ppf", "icdf", _QUARTILES), np.float64)
        if not self.discrete and (crushed := quartiles[1] - low < 1e-30).any():  # As under a gamma of tiny shape.
            return np.where(crushed, low + _QUARTILES * (self._call("ppf", "icdf", 1 - 1e-12) - low), quartiles)
        return quartiles

    def log_tail(self, points: Floats, upper: bool) -> Floats:
        low, high = self.support()
        points = np.clip(np.floor(points) if self.discrete else points, low - self.discrete, high)
        found: Floats = np.log(self._call(*(("sf", "ccdf") if upper else ("cdf", "cdf")), points))
        return found


class FamilyShape(_ScipyShape):
    """An `rv_continuous` or `rv_discrete`, and its shape parameters with the cells first."""

    def __init__(self, family: Any, parameters: list[Array]) -> None:
        import scipy.stats

        self.family, self.parameters = family, parameters
        self.cells = len(parameters[0]) if parameters else 1
        self.discrete = isinstance(family, scipy.stats.rv_discrete)
        name: str = family.name
        self.name = name if type(family) is type(getattr(scipy.stats, name, None)) else None

    def take_cells(self, cells: slice) -> Self:
        return type(self)(self.family, [each[cells] for each in self.parameters])

    def _call(self, old_name: str, new_name: str, *points: Any) -> Any:
        return getattr(self.family, old_name)(*points, *self.parameters)

    def log_density(self, points: Floats) -> Floats:
        if self.name not in _CLOSED_FORMS:
            return super().log_density(points)
        # The hooks that SciPy documents for subclasses. Its checks would cost more than a whole integral.
        low, high = self.support()
        heights = (self.family._logpmf if self.discrete else self.family._logpdf)(points, *self.parameters)
        impossible = (points < low) | (points > high) | (self.discrete and points != np.floor(points))
        return np.where(impossible, -np.inf, heights)

    def support(self) -> tuple[Floats, Floats]:
        if self.name == "vonmises":  # SciPy repeats its density along the whole line.
            return np.array([-np.pi]), np.array([np.pi])
        return super().support()

    def landmarks(self) -> Floats:
        if self.discrete and (known := self.moments()):
            marks: Floats = np.round(known.mean + np.sqrt(known.variance) * np.array([[-1.0], [0.0], [1.0]]))
            return marks
        bin_edges = getattr(self.family, "_hbins", np.empty(0))  # Of a histogram. Without them it is only slower.
        return np.concatenate([super().landmarks(), bin_edges[:, np.newaxis] + np.zeros(self.cells)])

    @cached_property
    def _moments(self) -> Moments:
        with np.errstate(all="ignore"):
            if self.name == "lognorm":  # SciPy's variance cancels when the spread is small.
                square = self.parameters[0] ** 2
                return Moments(np.exp(square / 2), np.exp(square) * np.expm1(square))
            mean, variance = (np.zeros(self.cells) + each for each in self.family.stats(*self.parameters))
        return Moments(mean, np.where(np.isnan(variance), np.inf, variance))

    def moments(self) -> Moments | None:
        return self._moments if self.name in _CLOSED_FORMS else None

    def quantile(self, level: Floats) -> Floats | None:
        if self.name not in _CLOSED_FORMS:
            return None
        found: Floats = self._call("ppf", "icdf", np.clip(level, 0, 1))
        return None if np.isnan(found).any() else found

    def peak(self) -> Floats | None:
        found = _PEAKS[self.name](*self.parameters) if self.name in _PEAKS else None
        return None if found is None or np.isnan(found).any() else found


class VariableShape(_ScipyShape):
    """A random variable of the newer style, such as `scipy.stats.Normal()`, with its cells in a flat list."""

    def __init__(self, variable: Any) -> None:
        self.variable, self.cells = variable, np.size(variable.support()[0])
        self.discrete = any(kind.__name__ == "DiscreteDistribution" for kind in type(variable).__mro__)

    def take_cells(self, cells: slice) -> Self:
        sliced = {name: each[cells] for name, each in parameters_of(self.variable).items()}
        return type(self)(with_parameters(self.variable, sliced))

    def _call(self, old_name: str, new_name: str, *points: Any) -> Any:
        return getattr(self.variable, new_name)(*points)

    def landmarks(self) -> Floats:
        if not hasattr(self.variable, "components"):
            return super().landmarks()
        heaviest = self.variable.components[np.argmax(self.variable.weights)]
        levels = np.array([[0.0], [1e-12], [0.5], [1 - 1e-12], [1.0]])
        return np.concatenate([heaviest.icdf(_QUARTILES), *(each.icdf(levels) for each in self.variable.components)])


# SciPy has no public way to take some cells of a random variable. These two functions alone reach inside it.


def parameters_of(variable: Any) -> dict[str, Array]:
    """Those that it was made with, each as a flat list over the cells."""
    given = variable._original_parameters
    return dict(zip(given, (each.ravel() for each in np.broadcast_arrays(*given.values())), strict=True))


def with_parameters(variable: Any, parameters: dict[str, Array]) -> Any:
    other = copy(variable)
    other._original_parameters = {}
    other._update_parameters(**parameters)
    return other
