"""SciPy's distributions as posteriors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayesaction.arrays import Array
from bayesaction.errors import InputError, InputTypeError
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.distributions.grid import Grid
from bayesaction.posteriors.distributions.normal import STANDARD_NORMAL
from bayesaction.posteriors.distributions.scipy_shapes import FamilyShape, VariableShape, parameters_of, with_parameters
from bayesaction.posteriors.distributions.scipy_vectors import Dirichlet, MultivariateT
from bayesaction.posteriors.distributions.shape import Shape
from bayesaction.posteriors.distributions.univariate import Univariate
from bayesaction.posteriors.gaussian.family import Gaussian

_MULTIVARIATE: dict[str, Callable[[Any], Posterior]] = {"dirichlet": Dirichlet, "multivariate_t": MultivariateT}


def from_family(family: Any) -> Posterior:
    """A family with nothing left to choose, such as a histogram, is a distribution already."""
    if family.shapes or family.name in ("norm", "uniform", "expon"):
        raise InputTypeError(f"{family.name} is a family of distributions. Call it with its parameters first.")
    return from_frozen(family())


def from_frozen(frozen: Any) -> Posterior:
    family = frozen.dist
    names = [name.strip() for name in (family.shapes or "").split(",") if name]
    given = {"loc": 0, "scale": 1, **dict(zip([*names, "loc", "scale"], frozen.args, strict=False)), **frozen.kwds}
    if hasattr(family, "xk"):
        return Grid(family.xk + given["loc"], mass=family.pk)
    location, scale, *parameters = (np.array(given[name], np.float64) for name in ("loc", "scale", *names))
    own_axes = int(family.name == "poisson_binom")  # Its parameter has an axis of trials.
    shapes = [each.shape[: each.ndim - own_axes] for each in parameters]
    cell_shape = np.broadcast_shapes(location.shape, scale.shape, *shapes)
    spread = cell_shape if any(np.prod(each) != 1 for each in shapes) else (1,) * len(cell_shape)
    trials = parameters[0].shape[-1:] if own_axes else ()
    shape = FamilyShape(family, [np.broadcast_to(each, spread + trials).reshape(-1, *trials) for each in parameters])
    return _placed(STANDARD_NORMAL if shape.name == "norm" else shape, location, scale, cell_shape, family.name)


def from_variable(variable: Any) -> Posterior:
    """Its location and scale come off where it has them, so that neither costs any digits."""
    cell_shape, kind = np.shape(variable.support()[0]), type(variable).__name__
    location, scale = np.zeros(()), np.ones(())
    if kind in ("Normal", "StandardNormal"):
        return _placed(STANDARD_NORMAL, variable.mean(), variable.standard_deviation(), cell_shape, kind)
    if cell_shape or kind == "ShiftedScaledDistribution":
        parameters = parameters_of(variable)
        if kind == "ShiftedScaledDistribution":
            location, scale = np.asarray(variable.loc), np.abs(variable.scale)
            signs = np.broadcast_to(np.sign(variable.scale), cell_shape).ravel()
            parameters |= {"loc": 0 * signs, "scale": signs}
        variable = with_parameters(variable, parameters)
    return _placed(VariableShape(variable), location, scale, cell_shape, "the distribution")


def _placed(shape: Shape, location: Array, scale: Array, cell_shape: tuple[int, ...], name: str) -> Univariate:
    if 0 in cell_shape:
        raise InputError(f"The parameters of {name} are empty. Give at least one value of each.")
    location, scale = (np.ravel(each + np.zeros(cell_shape)) for each in (location, scale))
    invalid = np.isnan(shape.support()[0]) | ~(np.isfinite(location) & np.isfinite(scale) & (scale > 0))
    if invalid.any():
        where = f" at {list(map(int, np.unravel_index(invalid.argmax(), cell_shape)))}" if cell_shape else ""
        raise InputError(f"The parameters of {name}{where} are missing or out of range. Check them against SciPy's.")
    posterior = Univariate(shape, location, scale)
    posterior.cell_shape = cell_shape
    return posterior


def from_multivariate(frozen: Any) -> Posterior | Gaussian:
    kind = type(frozen).__name__.removesuffix("_frozen")
    if kind == "multivariate_normal":
        return Gaussian(frozen.mean, frozen.cov)
    if kind not in _MULTIVARIATE:
        raise InputTypeError(
            "Of SciPy's multivariate distributions, multivariate_normal, multivariate_t and dirichlet can be "
            f"integrated, but not {kind}. Pass draws from its rvs method."
        )
    return _MULTIVARIATE[kind](frozen)
