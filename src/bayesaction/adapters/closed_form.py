"""The table of posteriors that come without draws."""

from collections.abc import Callable
from copy import copy
from functools import lru_cache
from importlib import import_module
from typing import Any

from bayesaction.adapters.arrays import DEFAULT_NAME
from bayesaction.adapters.categorical import prepare_categorical
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import Prepared
from bayesaction.adapters.samples import Style
from bayesaction.errors import InputError, InputTypeError
from bayesaction.losses.base import Loss
from bayesaction.posteriors.base import Posterior

Adapter = Callable[[Any, Loss, str | None], tuple[Prepared, Style]]


def _prepare_posterior(posterior: Posterior, loss: Loss, event_dim: str | None) -> tuple[Prepared, Style]:
    """A vector stays whole for a loss that takes one, or that seeks a joint mode; otherwise its parts are cells."""
    if event_dim is not None and not (posterior.event_shape and loss.event_ndim):
        raise InputError("A distribution has no named dimensions, so event_dim has no use. Leave it out.")
    shape = (posterior.cells,) if posterior.cell_shape is None else posterior.cell_shape
    whole = Labels(DEFAULT_NAME, (*shape, *posterior.event_shape))
    if loss.event_ndim and not posterior.event_shape:
        raise InputTypeError(
            f"{loss} needs a vector θ, but this distribution is of single numbers. "
            "Pass a multivariate one, such as a Gaussian, or draws of the vector."
        )
    # A decision may mark its posterior, so it gets a copy of the user's.
    if posterior.event_shape and not loss.event_ndim and getattr(loss, "joint", False) is False:
        return Prepared(copy(posterior.marginals()), whole, whole), "array"
    return Prepared(copy(posterior), Labels(DEFAULT_NAME, shape), whole), "array"


def _prepare_gaussian(source: Any, loss: Loss, event_dim: str | None) -> tuple[Prepared, Style]:
    from bayesaction.posteriors.gaussian.vectors import as_posterior

    return _prepare_posterior(as_posterior(source, bool(loss.event_ndim)), loss, event_dim)


def _from_scipy(converter: str) -> Adapter:
    def adapt(source: Any, loss: Loss, event_dim: str | None) -> tuple[Prepared, Style]:
        converted = getattr(import_module("bayesaction.adapters.scipy_distributions"), converter)(source)
        return (_prepare_posterior if isinstance(converted, Posterior) else _prepare_gaussian)(
            converted, loss, event_dim
        )

    return adapt


# By package and class name, so that recognising an object imports nothing.
CLOSED_FORMS: dict[tuple[str, str], Adapter] = {
    ("bayesaction", "Categorical"): prepare_categorical,
    ("bayesaction", "GaussianMixture"): _prepare_gaussian,
    ("bayesaction", "LogDensity"): lambda source, *rest: _prepare_posterior(source.posterior(), *rest),
    ("bayesaction", "Posterior"): _prepare_posterior,
    ("scipy", "rv_frozen"): _from_scipy("from_frozen"),
    ("scipy", "rv_generic"): _from_scipy("from_family"),
    ("scipy", "_ProbabilityDistribution"): _from_scipy("from_variable"),
    ("scipy", "multi_rv_frozen"): _from_scipy("from_multivariate"),
}


@lru_cache(256)
def _adapter_for(kind: type) -> Adapter | None:
    keys = ((each.__module__.partition(".")[0], each.__name__) for each in kind.__mro__)
    return next((CLOSED_FORMS[key] for key in keys if key in CLOSED_FORMS), None)


def is_closed_form(source: Any) -> bool:
    return _adapter_for(source.__class__) is not None


def prepare_closed_form(source: Any, loss: Loss, event_dim: str | None) -> tuple[Prepared, Style] | None:
    """The posterior and the style of its results, or `None` if `source` holds draws."""
    adapter = _adapter_for(source.__class__)
    return adapter(source, loss, event_dim) if adapter else None
