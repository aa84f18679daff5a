"""How far to trust an optimum whose risks were means over a posterior's nodes."""

from bayesaction.losses.optimum import Optimality
from bayesaction.posteriors.base import Posterior


def optimality_on_nodes(posterior: Posterior) -> Optimality:
    """A density in several dimensions is integrated on fixed nodes, which give a few digits and no bound."""
    several_dimensions = bool(posterior.event_shape) or posterior.dtype.kind == "c"
    return "searched" if posterior.continuous and several_dimensions else "exact"
