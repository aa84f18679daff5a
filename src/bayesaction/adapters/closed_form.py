"""The table of posteriors that come without draws."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from bayesaction.adapters.arrays import DEFAULT_NAME
from bayesaction.adapters.categorical import Categorical, prepare_categorical
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import Prepared
from bayesaction.adapters.samples import Style
from bayesaction.errors import InputError, InputTypeError
from bayesaction.losses.base import Loss
from bayesaction.posteriors.base import Posterior

Adapter = Callable[[Any, Loss, str | None], tuple[Prepared, Style]]


def _prepare_posterior(posterior: Posterior, loss: Loss, event_dim: str | None) -> tuple[Prepared, Style]:
    """A vector stays whole for a loss that takes one, or that seeks a joint mode; otherwise its parts are cells."""
    if event_dim is not None:
        raise InputError("A distribution has no named dimensions, so event_dim has no use. Leave it out.")
    shape = getattr(posterior, "cell_shape", (posterior.cells,))
    whole = Labels(DEFAULT_NAME, (*shape, *posterior.event_shape))
    if loss.event_ndim and not posterior.event_shape:
        raise InputTypeError(
            f"{loss} needs a vector θ, but this distribution is of single numbers. "
            "Pass a multivariate one, such as a Gaussian, or draws of the vector."
        )
    if posterior.event_shape and not loss.event_ndim and getattr(loss, "joint", False) is False:
        return Prepared(posterior.marginals(), whole, whole), "array"  # type: ignore[attr-defined]
    return Prepared(posterior, Labels(DEFAULT_NAME, shape), whole), "array"


# By package and class name, so that recognising an object imports nothing.
CLOSED_FORMS: dict[tuple[str, str], Adapter] = {
    ("bayesaction", Categorical.__name__): prepare_categorical,
    ("bayesaction", Posterior.__name__): _prepare_posterior,
}


@lru_cache(256)
def _adapter_for(kind: type) -> Adapter | None:
    keys = ((each.__module__.partition(".")[0], each.__name__) for each in kind.__mro__)
    return next((CLOSED_FORMS[key] for key in keys if key in CLOSED_FORMS), None)


def prepare_closed_form(source: Any, loss: Loss, event_dim: str | None) -> tuple[Prepared, Style] | None:
    """The posterior and the style of its results, or `None` if `source` holds draws."""
    adapter = _adapter_for(source.__class__)
    return adapter(source, loss, event_dim) if adapter else None
