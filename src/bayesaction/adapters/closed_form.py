"""Posteriors that come without draws."""

from typing import Any

from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import Prepared
from bayesaction.adapters.samples import Style
from bayesaction.losses.base import Loss
from bayesaction.posteriors.base import Posterior


def prepare_closed_form(source: Any, loss: Loss, event_dim: str | None) -> tuple[Prepared, Style] | None:
    """The posterior and the style of its results, or `None` if `source` holds draws."""
    if not isinstance(source, Posterior):
        return None
    cells = Labels("theta", (source.cells,))
    return Prepared(source, cells, Labels("theta", (source.cells, *source.event_shape))), "array"
